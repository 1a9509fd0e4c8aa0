"""The command line. Each command imports what it needs, so that `--help` and `list` never wait for torch."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import digitviz
from digitviz.datasets import APP
from digitviz.errors import UserError
from digitviz.recipe import CHOICES, MEANINGS, Recipe, parse
from digitviz.server import process
from digitviz.store import folders

if TYPE_CHECKING:
    from digitviz.run import Run

app = typer.Typer(
    help="Open up trained digit networks.", no_args_is_help=True, add_completion=False, rich_markup_mode=None
)

Network = Annotated[str, Argument(help="A network, as `digitviz list` names it.")]
NewName = Annotated[str, Option(help="The name to store it under.")]
Classes = Annotated[str, Option(help="The classes' names in order, with commas between.")]
Label = Annotated[str, Option(help="A CSV file's label column: first, last or its name.")]
Shape = Annotated[str, Option(help="Such as 28x20, for rows that are not square images.")]
AsJson = Annotated[bool, Option("--json", help="Print the figures.")]


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def serve(context: typer.Context) -> None:
    """Run the dashboard. Any options go to `streamlit run`."""
    import runpy

    sys.argv = ["streamlit", "run", str(APP / "dashboard.py"), *context.args]
    runpy.run_module("streamlit", run_name="__main__")


@app.command("list")
def list_all() -> None:
    """Show the networks and data sets."""
    print(f"{'NETWORK':<24} {'DATA':<12} {'PARAMETERS':>10}  RIGHT ON TEST")
    for name in folders.network_names():
        try:
            with folders.reading(folders.network_folder(name)) as about:
                correct, total = about["test_correct"], about["test_size"]
                score = f"{correct:,} of {total:,} ({correct / total:.1%})"
                print(f"{name:<24} {about['recipe']['data']:<12} {about['parameters']:>10,}  {score}")
        except UserError as error:
            print(f"{name:<24} {error}")
    print(f"\nData sets: {', '.join(folders.data_names())}\nYour own are kept in {folders.home()}")


def with_recipe_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put one option for each setting of a recipe in place of a command's **settings."""
    *own, _ = inspect.signature(command, eval_str=True).parameters.values()
    for setting, meaning in MEANINGS.items():
        option = Option(None, help=meaning, metavar="|".join(CHOICES.get(setting, ["VALUE"])))
        own.append(inspect.Parameter(setting, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=str))
    command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    return command


@app.command()
@with_recipe_options
def train(network: Network, name: NewName = "", **settings: str | None) -> None:
    """Train a network's recipe, with any changes. A recipe is trained once, then found in the cache."""
    from digitviz.analysis.units import measure_all
    from digitviz.store import runs

    changes = {setting: parse(setting, text) for setting, text in settings.items() if text is not None}
    recipe = replace(digitviz.load(network).recipe, **changes)
    if name:
        folders.check_free(name)
    run = _trained(recipe)
    if name:
        measure_all(run)
        run = runs.save(run, name)
    _announce(run)


def _trained(recipe: Recipe) -> Run:
    from digitviz.store import runs
    from digitviz.training import trainer

    data = digitviz.load_data(recipe.data)
    if found := runs.find(recipe, data):
        return found
    with typer.progressbar(length=100, label="Training", file=sys.stderr) as bar:
        run = trainer.train(recipe, data, lambda progress: bar.update(int(100 * progress.done) - bar.pos))
        bar.update(100 - bar.pos)
    return runs.cache(run)


def _announce(run: Run) -> None:
    from digitviz.analysis.gradients import diagnosis
    from digitviz.analysis.responses import score

    print(f"{run.name} reads {score(run)} on the test images.", *diagnosis(run))
    print(f"On the dashboard it is at /?net={run.name}")


@app.command()
def report(network: Network, as_json: AsJson = False) -> None:
    """Print a network's one-page write-up."""
    from digitviz.analysis import report, summary
    from digitviz.relatives import linear_for

    run = digitviz.load(network)
    linear = None if run.data.one_set else run if linear_for(run) == run.recipe else _trained(linear_for(run))
    print(json.dumps(summary.figures(run, linear), indent=1) if as_json else report.markdown(run, linear))


@app.command()
def score(
    networks: Annotated[list[str], Argument(help="Networks, as `digitviz list` names them.")],
    data: Annotated[str, Option(help="A data set's name, or a path that add-data reads, such as a room's download.")],
    as_json: AsJson = False,
    classes: Classes = "",
    label: Label = "",
    shape: Shape = "",
) -> None:
    """Score networks on the whole of a data set: every split."""
    from digitviz.analysis import other_data
    from digitviz.importing.data import options_from, to_score

    runs = [digitviz.load(network) for network in dict.fromkeys(networks)]
    dataset, strokes = to_score(data, options_from(classes, label, shape, 0))
    with typer.progressbar(length=100, label="Reading", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        found = other_data.scores(runs, dataset, strokes, lambda done: bar.update(int(100 * done) - bar.pos))
    print(json.dumps(found.figures, indent=1) if as_json else found.text)


@app.command()
def read(network: Network, pictures: list[Path]) -> None:
    """Read pictures of one digit each."""
    from digitviz import ink

    run, failed = digitviz.load(network), False
    for path in pictures:
        try:
            chances = run.read(ink.open_picture(path))
        except (UserError, OSError) as error:
            print(f"{path}: {getattr(error, 'strerror', error)}", file=sys.stderr)
            failed = True
            continue
        answer = "no ink to read" if chances is None else f"{run.data.classes[chances.argmax()]} ({chances.max():.1%})"
        print(f"{path}: {answer}")
    raise typer.Exit(failed)


@app.command()
def add_network(
    file: Annotated[Path, Argument(help=".onnx, .safetensors, .npz, .pt or .pth", exists=True, dir_okay=False)],
    data: Annotated[str, Option(help="The data set that it reads.")],
    name: NewName,
    model: Annotated[str | None, Option(metavar="FILE.py:CLASS", help="The class that the weights belong to.")] = None,
    activation: Annotated[str | None, Option(help="For bare weights. Guessed unless given.")] = None,
    scaling: Annotated[
        str | None, Option(help="Its pixels: 0-1, standard, -1-1, 0-255, 0-16 or MEAN,STD. Guessed unless given.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Accept a doubtful guess without asking.")] = False,
    untrained: Annotated[bool, Option("--untrained", help="Accept a score near chance.")] = False,
) -> None:
    """Store a network that was trained elsewhere."""
    from digitviz.analysis.units import measure_all
    from digitviz.importing.networks import DoubtfulGuess, from_file
    from digitviz.store import runs

    folders.check_free(name)
    stated: dict[str, Any] = {"model": model, "activation": activation, "scaling": scaling, "untrained": untrained}
    try:
        run = from_file(file, file.name, digitviz.load_data(data), trusted=True, **stated)
        print(run.origin)
    except DoubtfulGuess as doubt:
        run = doubt.run
        print(f"{run.origin}\n{doubt}", flush=True)
        if not yes and not (sys.stdin.isatty() and typer.confirm("Is that the network that you trained?")):
            options = "--activation, --scaling or --model" if doubt.of_layout else "--scaling"
            options += " or in the model's file" if model else ""
            raise UserError(f"Nothing was stored. Accept this with --yes, or correct it with {options}.") from None
    print("Measuring its units, so that no page has to wait for that.", file=sys.stderr)
    measure_all(run)
    _announce(runs.save(run, name))


@app.command()
def add_data(
    path: Annotated[Path, Argument(help=".npz, CSV, IDX files, or a folder or zip of pictures", exists=True)],
    name: NewName,
    classes: Classes = "",
    label: Label = "",
    shape: Shape = "",
    seed: Annotated[int, Option(help="Decides the split.", min=0)] = 0,
) -> None:
    """Store a data set of small grey images."""
    from digitviz.importing.data import options_from, read_path
    from digitviz.store import data

    folders.check_free(name)
    found, strokes = read_path(path, name, options_from(classes, label, shape, seed))
    data.save(found, strokes=strokes)
    print(f"{found.about}\nTrain on it with: digitviz train mnist-mlp --data {name} --name {name}-mlp")


@app.command()
def export(network: Network, file: Path, force: Annotated[bool, Option(help="Replace FILE.")] = False) -> None:
    """Write a network as a safetensors file, which add-network reads back exactly."""
    from digitviz.importing import networks

    if file.suffix != ".safetensors":
        raise UserError(f"The file will be in the safetensors format, so call it {file.stem}.safetensors.")
    if file.exists() and not force:
        raise UserError(f"{file} exists. Pass --force to replace it.")
    file.write_bytes(networks.export(digitviz.load(network)))
    print(f"Wrote {file}")


@app.command()
def remove(name: str) -> None:
    """Delete one of your networks or data sets."""
    folders.remove(name)
    print(f"Removed {name}")


@app.command()
def rooms(delete: Annotated[str, Option(metavar="CODE", help="Delete this room and its drawings.")] = "") -> None:
    """Show the classrooms, each with its presenter's address."""
    from digitviz.store import rooms

    if delete:
        rooms.delete(rooms.find(delete))
    for room in rooms.every():
        print(f"{room.code}  drawings: {len(rooms.drawings(room)):<6} /Classroom?room={room.code}&key={room.key}")


def main() -> None:
    process.make_reproducible()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # a terminal may lack × or é
    try:
        app(prog_name="digitviz")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
