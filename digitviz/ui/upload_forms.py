"""Forms for a visitor's own network and own data. Files are read in the queue, one visitor's at a time."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from digitviz.ui import browser, controls, jobs, uploads, visitors
from digitviz.ui.browser import show
from digitviz.ui.recipe_form import choose_data
from digitviz.ui.uploads import Files

from digitviz.analysis.responses import score
from digitviz.analysis.training import preview
from digitviz.analysis.units import measure_all
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.figures import training
from digitviz.figures.toolkit.markup import (
    Html,
    action,
    answering,
    button,
    do,
    join,
    lead,
    note,
    notice,
    side_by_side,
    strong,
    tag,
)
from digitviz.importing import data as data_files
from digitviz.importing import networks as network_files
from digitviz.networks import ACTIVATIONS
from digitviz.run import Run
from digitviz.store.folders import OWN_DATA, OWN_NETWORK


def _files_for(name: str, label: str, megabytes: int, several: bool = False) -> Files:
    """The files that the visitor has chosen, each with a button that takes it out."""
    visitor, waiting = visitors.current(), f"{name} files"
    earlier: Files = visitor.things.get(waiting, {})

    def take(new: Files) -> Files:
        files = earlier | new if several else new
        if sum(map(len, files.values())) > megabytes << 20:
            raise UserError(f"Together the files are over the browser's limit of {megabytes} MB.")
        return files

    browser.on("forget", lambda file: visitor.keep(waiting, {key: earlier[key] for key in earlier.keys() - {file}}))
    widget = partial(st.file_uploader, label, accept_multiple_files=several, max_upload_size=megabytes)
    files = uploads.receive(waiting, widget, megabytes, take) or {}
    chips = [button("chip", do("forget", file), f"Take out {file}", f"{file} ✕") for file in files]
    show("files", tag("div.actions.files", chips or note("No file is chosen yet.")))
    return files


def _add(label: str, name: str, files: Files, read: Callable[[], None], main: bool = True) -> None:
    """The button that has the files read. After an error they stay, for another try."""

    def add(_: object) -> None:
        if not files:
            raise UserError("Choose a file first.")
        read()

    jobs.offer(label, jobs.Work("add", "Reading your files", _key(name, files), add), main)


def _key(name: str, files: Files) -> int:
    """With other files or settings, it is another job, and the last one's error or question no longer holds."""
    return hash((name, visitors.current().token, *files.items(), *browser.query().items()))


def _keep(visitor: visitors.Visitor, name: str, added: Run | Dataset) -> None:
    visitor.keep(f"{name} doubtful", None)
    visitor.keep(name, added)
    visitor.keep(f"{name} files", None)


def _limits(command: str) -> Html:
    return note(
        "Only this browser sees it, until you bring another or stay away for "
        f"{visitors.KEPT // 3600} hours. To keep it for everybody: ",
        tag("code", command),
    )


def network_form(run: Run) -> None:
    show("invitation", lead("Bring a network that you trained elsewhere, and open it on every page."))
    visitor, doubtful = visitors.current(), f"{OWN_NETWORK} doubtful"
    files = _files_for(
        OWN_NETWORK,
        "An ONNX file, or bare weights: safetensors, or .npz of weights and biases in turn",
        network_files.BROWSER_BYTES >> 20,
    )
    with controls.row() as row:
        data = choose_data(row, "The data that it reads", run)
        activation = row.menu("Activation", "assume", {"": "guess it", **{name: name for name in ACTIVATIONS}})
        hint = f"Pixels: {', '.join(network_files.SCALINGS)}, or a mean and a deviation such as 0.1307,0.3081."
        scaling = row.text("Pixels it was trained on", "scaling", str, "", hint)
        untrained = row.switch("Untrained", "untrained", hint="Accept a score near chance.")
        row.add(note(f"{hint} If left empty, they are guessed."))

    key = _key(OWN_NETWORK, files)

    def read() -> None:
        ((name, content),) = files.items()
        stated: dict[str, Any] = {"activation": activation or None, "scaling": scaling or None, "untrained": untrained}
        visitor.keep(doubtful, None)
        try:
            added, doubt = network_files.from_file(io.BytesIO(content), name, data, **stated), ""
        except network_files.DoubtfulGuess as guess:
            way_out = (
                "the activation or the pixels above, or upload an ONNX file" if guess.of_layout else "the pixels above"
            )
            added, doubt = guess.run, f"{guess} If the guess is wrong, give {way_out}."
        measure_all(added)
        if doubt:
            visitor.keep(doubtful, {key: (added.renamed(OWN_NETWORK), doubt)})
        else:
            _keep(visitor, OWN_NETWORK, added.renamed(OWN_NETWORK))

    def asked() -> tuple[Run, str] | None:
        return visitor.things.get(doubtful, {}).get(key)

    def accept(_: str) -> None:
        if waiting := asked():
            _keep(visitor, OWN_NETWORK, waiting[0])

    browser.on("accept", accept)
    waiting, own = asked(), visitors.own(OWN_NETWORK)
    show("question", waiting and _question(*waiting))  # above the button that was tapped, where the screen has room
    _add("Add the network", OWN_NETWORK, files, read, main=not waiting)
    result = not waiting and own and answering("add accept", training.added_network(own.name, score(own), own.origin))
    show("own", result, _limits("digitviz add-network FILE --data D --name NEW"))


def _question(run: Run, doubt: str) -> Html:
    return join(
        lead(strong("Is this the network that you trained? "), run.origin),
        notice(doubt),
        tag("div.actions", action("Yes, add it", do("accept"), main=True)),
    )


def data_form(run: Run) -> None:
    show("invitation", lead("Bring small grey images in 2 to 64 classes, and train a network on them."))
    files = _files_for(
        OWN_DATA,
        ".npz, CSV, IDX files, or a zip with a folder of pictures for each class",
        data_files.BROWSER_BYTES >> 20,
        several=True,
    )
    with controls.row() as row, row.folded("If the file does not say") as more:
        classes = more.text("Class names", "names", str, "", "--classes: in order, with commas between.")
        label = more.text("Label column", "label", str, "", "--label: first, last or its name.")
        shape = more.text("Shape", "shape", str, "", "--shape: such as 28x20, for rows that are not square images.")
        seed = more.number("Seed of the split", "split", 2**32)

    visitor = visitors.current()

    def read() -> None:
        options = data_files.options_from(classes, label, shape, seed)
        _keep(visitor, OWN_DATA, data_files.from_uploads(files, OWN_DATA, options))

    _add("Add the data", OWN_DATA, files, read)
    own = visitors.own(OWN_DATA)
    limits = _limits("digitviz add-data PATH --name NEW")
    show("own", own and answering("add", side_by_side(training.added_data(preview(own), run.name))), limits)
