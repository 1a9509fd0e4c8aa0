"""Forms for a visitor's own network and own data. Files are read in the queue, one visitor's at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from digitviz.ui import jobs, shelf, uploads
from digitviz.ui.screen import say, show

from digitviz.analysis.units import measure_all
from digitviz.figures import training
from digitviz.figures.markup import lead, note, tag
from digitviz.importing import data as data_files
from digitviz.importing import networks as network_files
from digitviz.networks import ACTIVATIONS
from digitviz.run import Run


def _take(pressed: bool, files: list[Any], read: Callable[[], Any]) -> None:
    """Read the files once the button is pressed, and keep the result. After an error they stay, for another try."""
    key = "upload", jobs.visitor(), *(file.file_id for file in files)
    if pressed and files:
        jobs.start(key, lambda job: read())
    if (result := jobs.follow(key)) is not None:
        shelf.keep(result)
        uploads.release(*files)
        st.rerun()


def _limits(megabytes: int, command: str) -> Any:
    return note(
        f"Up to {megabytes} MB. Only you see it, until you close this page or bring another. To keep it for "
        "everybody: ",
        tag("code", command),
    )


def network_form(run: Run) -> None:
    megabytes = network_files.BROWSER_BYTES >> 20
    own = shelf.find(shelf.OWN_NETWORK)
    show(
        "own",
        training.added_network(own)
        if own
        else lead("Bring a network that you trained elsewhere, and open it on every page."),
    )
    with st.form("network"):
        file = st.file_uploader(
            "Its weights: safetensors, or .npz of weights and biases in turn",
            key=uploads.key(),
            max_upload_size=megabytes,
        )
        with st.container(horizontal=True):
            names = shelf.data_names()
            name = st.selectbox(
                "The data that it reads", names, names.index(run.data.name) if run.data.name in names else 0
            )
            activation = st.selectbox("Activation", list(ACTIVATIONS), None, placeholder="as the file says, or relu")
            scaling = st.selectbox(
                "Pixels it was trained on",
                list(network_files.SCALINGS),
                accept_new_options=True,
                help="Or type a mean and a deviation: 0.1307,0.3081",
            )
        pressed = st.form_submit_button("Add the network", type="primary")
    data = shelf.data(name)

    def read() -> Run:
        assert file is not None
        added = network_files.from_file(
            file, file.name, data, activation=activation, scaling=scaling or "0-1", trusted=False
        )
        added = replace(added, name=shelf.OWN_NETWORK)
        measure_all(added)
        return added

    _take(pressed, [file] if file else [], read)
    say(_limits(megabytes, "digitviz add-network FILE --data D --name NEW"))


def data_form(run: Run) -> None:
    own = shelf.is_own(shelf.OWN_DATA) and training.added_data(shelf.data(shelf.OWN_DATA), run.name)
    show("own", own or lead("Bring small grey images in 2 to 64 classes, and train a network on them."))
    with st.form("data"):
        files = st.file_uploader(
            ".npz, CSV, IDX files, or a zip with a folder of pictures for each class",
            accept_multiple_files=True,
            key=uploads.key(),
        )
        with st.expander("If the file does not say"), st.container(horizontal=True):
            classes = st.text_input("Class names", help="`--classes`: in order, with commas between.")
            label = st.text_input("Label column", help="`--label`: first, last or its name.")
            shape = st.text_input("Shape", help="`--shape`: such as 28x20, for rows that are not square images.")
            seed = st.number_input("Seed of the split", 0, 2**32 - 1)
        pressed = st.form_submit_button("Add the data", type="primary")

    def read() -> Any:
        options = data_files.options_from(classes, label, shape, seed)
        return data_files.from_uploads({file.name: file.getvalue() for file in files}, shelf.OWN_DATA, options)

    _take(pressed, files, read)
    say(_limits(data_files.BROWSER_BYTES >> 20, "digitviz add-data PATH --name NEW"))
