"""An opened image, as every page shows it: the diagram, the chosen node's arithmetic, and why it got its answer."""

from digitviz.ui import address, controls
from digitviz.ui.browser import show

from digitviz.analysis.arithmetic import arithmetic, softmax
from digitviz.analysis.attribution import why
from digitviz.analysis.contributions import Place
from digitviz.analysis.diagram import diagram
from digitviz.analysis.reading import Reading, explain_test_image
from digitviz.analysis.shifts import explain_shifted
from digitviz.analysis.wording import shift_words
from digitviz.cache import drawn
from digitviz.figures import arithmetic as arithmetic_figures
from digitviz.figures import diagram as diagram_figures
from digitviz.figures import reading as reading_figures
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, answering, join, tag
from digitviz.keys import CELL_KEYS
from digitviz.run import Run


def test_image(run: Run, index: int | None, reader: str = "", key: str = "node", dx: int = 0) -> None:
    """Where a page shows two networks, `reader` names each, and each has a `key` for its chosen node."""
    reading = None if index is None else explain_shifted(run, index, dx) if dx else explain_test_image(run, index)
    what = f"{reader}: test image {index}" if reader else f"Test image {index}"
    what += f", {shift_words(dx)}," if dx else ""
    show(f"diagram {key}", reading and _diagram(run, reading, what, chosen(run, key), key, index))
    show(f"details {key}", reading and details(run, reading, key))


def drawing(run: Run, reading: Reading, what: str) -> Figure:
    """The diagram of a visitor's own image, which no cache would be asked for again."""
    return diagram_figures.view(diagram(run, reading, chosen(run)), what)


def details(run: Run, reading: Reading, key: str = "node") -> Html:
    row = controls.Row()
    method = row.segments("Method", "why", reading_figures.METHODS)
    control = row.switch("Beside an untrained network", "control", hint="A map that survives this explains little.")
    place = chosen(run, key)
    worked = place and [
        arithmetic_figures.node(arithmetic(run, reading, place), key),
        place.layer == "output" and arithmetic_figures.softmax(softmax(reading), place.unit),
    ]
    return join(
        worked and answering(key, tag("div.worked-out", worked)), _why(run, reading, method, control, row.html())
    )


def chosen(run: Run, key: str = "node") -> Place | None:
    def parse(text: str) -> Place:
        layer, _, unit = text.rpartition(",")
        row, column = (address.read(name, int, None) for name in CELL_KEYS[key])
        cell = None if row is None or column is None else (row, column)
        return Place(layer, range(run.model.layers[layer].units).index(int(unit)), cell)

    return address.read(key, parse, None)


@drawn
def _diagram(run: Run, reading: Reading, what: str, place: Place | None, key: str, index: int | None) -> Figure:
    return diagram_figures.view(diagram(run, reading, place), what, key, current={"image": index})


@drawn
def _why(run: Run, reading: Reading, method: str, control: bool, row: Html) -> Figure:
    return reading_figures.why(why(run, reading, method, control), row)
