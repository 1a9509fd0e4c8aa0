"""One node's work on one image, in numbers."""

import math
from typing import Any

import numpy as np

from digitviz.analysis.arithmetic import Arithmetic, Softmax, Stage, Terms, Window
from digitviz.analysis.contributions import Contribution
from digitviz.analysis.wording import counted, probability
from digitviz.cache import drawn
from digitviz.figures.reading import unit_link
from digitviz.figures.toolkit.charts import class_name, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, Intent, action, button, card, hint, join, note, strong, table, tag
from digitviz.figures.toolkit.pixels import Scale

MOST_WRITTEN = 25  # numbers in a grid
ARROWS = {"Left": ("←", "column", -1), "Up": ("↑", "row", -1), "Down": ("↓", "row", 1), "Right": ("→", "column", 1)}


@drawn
def node(found: Arithmetic, key: str = "node") -> Figure:
    subject, (layer, unit, cell), terms = found.reading.subject, found.place, found.terms
    name = (
        join("The score for ", class_name(subject.classes, unit))
        if layer == "output"
        else f"{layer}, {'filter' if found.layer.kind == 'conv' else 'unit'} {unit}"
    )
    where = cell and ", at row {}, column {}".format(*cell)
    pictures = (
        _terms(terms)
        if terms
        else _stage("words", "", note("It is no plain weighted sum, so there are no products to show."))
    )
    ledger = _stage("words", "", _ledger(found), _ways_on(found, key))
    maps = [_map(stage, {key: f"{layer},{unit}"}) for stage in found.stages if cell]
    inputs = _stage("words", "Its strongest inputs", _inputs(found.strongest, key))
    return card(
        join(name, where, subject.circumstances),
        [tag("div.flow", pictures, ledger), tag("div.flow", maps, inputs)]
        if maps
        else tag("div.flow", pictures, ledger, inputs),
        about=subject.title,
        rows=_rows(terms) if terms else (),
        current={key: f"{layer},{unit}"},
    )


def _stage(kind: str, title: str, *children: Any) -> Html:
    return tag(f"div.stage.{kind}", title and tag("h4", title), *children)


def _terms(terms: Terms) -> Html:
    parts = {"Inputs": terms.inputs, "× weights": terms.weights, "= products": terms.products}
    shown = [_grid(name, values) for name, values in parts.items()]
    if terms.whole is None or terms.patch is None:
        return join(shown)
    title = "The patch" if len(terms.inputs) == 1 else f"Patch in input {terms.channel}"
    return join(_marked(title, terms.whole, terms.patch), shown)


def _grid(name: str, values: np.ndarray) -> Html:
    """A few values are written out. Of more, each channel is a tile of one picture."""
    scale = Scale.for_activations(values) if name == "Inputs" else Scale(float(np.abs(values).max()))
    if values.ndim == 1:
        across = math.ceil(math.sqrt(len(values)))
        values = np.pad(values, (0, -len(values) % across)).reshape(1, -1, across)
    elif len(values) == 1 and values.size <= MOST_WRITTEN and values.shape[2] <= 5:
        cells = [
            tag(
                "span.deep" if scale.is_dark(value) else "span",
                _number(value, 2).replace("0.", ".", abs(value) < 1),
                style=f"background:{colour}",
            )
            for value, colour in zip(values.ravel().tolist(), scale.colours(values.ravel()), strict=True)
        ]
        return _stage("worked", name, tag("div.numbers", cells, style=f"--across:{values.shape[2]}"))
    count, height, width = values.shape
    across = min(math.ceil(math.sqrt(count * height / width)), count)
    tiles = np.pad(values, ((0, -count % across), (0, 0), (0, 0))).reshape(-1, across, height, width)
    mosaic = scale.picture(tiles.swapaxes(1, 2).reshape(-1, across * width), name)
    lines = f"--across:{across};--down:{len(tiles)}" if count > 1 else None
    return _stage("picture", name, tag("div.marked", mosaic, style=lines), scale.legend())


def _marked(title: str, values: np.ndarray, window: Window, choice: Intent | None = None) -> Html:
    """A map, with a frame round some of its cells. With a `choice`, a tap moves the frame."""
    (rows, columns), (height, width), scale = window, values.shape, Scale.for_activations(values)
    left, top, right, bottom = columns.start / width, rows.start / height, columns.stop / width, rows.stop / height
    frame = tag("i", style=f"left:{left:.2%};top:{top:.2%};width:{right - left:.2%};height:{bottom - top:.2%}")
    shown = scale.picture(values, title) + frame
    whole = (
        button("marked", choice, "Choose a cell", shown, data_cells=f"{height},{width}")
        if choice
        else tag("div.marked", shown)
    )
    return _stage("picture", title, whole, scale.legend())


def _map(stage: Stage, choice: Intent) -> Html:
    assert stage.cell
    row, column = stage.cell
    window = slice(row, row + 1), slice(column, column + 1)
    if stage.kind == "sum":
        return _marked("All its sums", stage.values, window, choice)
    return _marked(_name(stage), stage.values, window)


def _name(stage: Stage) -> str:
    operation = stage.operation.removesuffix("1d").removesuffix("2d").replace("_", " ")
    return {"sum": "Sum", "skip": "With the skip"}.get(stage.kind, f"After {operation.replace('relu', 'ReLU')}")


def _number(value: float, places: int = 3) -> str:
    return signed(value, f".{places}f").lstrip("+")


def _ledger(found: Arithmetic) -> Html:
    rows: list[tuple[Any, Any]] = []
    if terms := found.terms:
        rows += [(f"{counted(terms.products.size, 'product')} add up to", _number(terms.products.sum(dtype=float)))]
        rows += [("Bias", signed(terms.bias, ".3f"))]
    for stage in found.stages:
        name = _name(stage) if terms or stage.kind != "sum" else "Its value"
        if stage.pooled is not None:
            each = ", ".join(_number(value, 2) for value in stage.pooled.ravel()[:4].tolist())
            name += f" of {each}" if stage.pooled.size <= 4 else " of {}×{} cells".format(*stage.pooled.shape)
        rows.append((name, strong(_number(stage.value))))
    if found.off:
        rows.append(("Switched off", strong(_number(0))))
    if found.layer.name == "output" and not (found.stages and found.place.cell is None):
        rows.append(("Its score", strong(_number(found.reading.scores[found.place.unit]))))
    return join(
        table(("Step", "Value"), rows), found.dropped and note("Pooling leaves this cell out: no window reaches it.")
    )


def _inputs(strongest: list[Contribution], key: str) -> Html:
    def one(each: Contribution) -> Html:
        (layer, unit, cell), amount = each.source, strong(signed(each.amount))
        if layer == "pixels" and cell:
            return tag("span.term", "row {}, column {} ".format(*cell), amount)
        return button(
            "term", {key: f"{layer},{unit}"}, f"Go back to {layer}, number {unit}", f"{layer} #{unit} ", amount
        )

    return tag("div.terms", map(one, strongest)) if strongest else note("No input adds anything for this image.")


def _ways_on(found: Arithmetic, key: str) -> Html:
    (layer, unit, cell), arrows = found.place, []
    if cell:
        here = {"start:row": cell[0], "start:column": cell[1]}
        arrows = [
            button(
                "action", here | {f"step:{axis}": by}, f"Slide the patch {way.lower()}", sign, data_press=f"Arrow{way}"
            )
            for way, (sign, axis, by) in ARROWS.items()
        ]
    more = hint(unit_link("inline", found.reading.subject, layer, unit, "See it on Units"))
    return tag("div.actions", arrows, action("Close", {key: ""}, data_press="Escape"), more)


def _rows(terms: Terms) -> list[tuple]:
    each = zip(*(values.ravel().tolist() for values in (terms.inputs, terms.weights, terms.products)), strict=True)
    return [("input", "weight", "product"), *each, (1, terms.bias, terms.bias)]


def softmax(found: Softmax, chosen: int) -> Figure:
    reading, classes = found.reading, found.reading.subject.classes
    columns = (
        reading.scores.tolist(),
        found.exponentials.tolist(),
        reading.probabilities.tolist(),
        found.losses.tolist(),
    )
    rows = list(zip(classes, *columns, strict=True))

    def line(label: int) -> list[Any]:
        _, score, exponential, chance, loss = rows[label]
        cells = (
            _number(score, 2),
            _exponential(exponential),
            probability(chance),
            f"{loss:.3f}" if loss >= 0.001 else f"{loss:.1e}",
        )
        return [class_name(classes, label), *map(strong if label == chosen else join, cells)]

    power = join("e", tag("sup", "score", f" − {found.shift}" if found.shift else ""))
    total = _exponential(found.exponentials.sum())
    loss = reading.label is not None and f" The loss is −ln p of the right class, {classes[reading.label]}."
    return card(
        join("From scores to probabilities", reading.subject.circumstances),
        tag("div.softmax", table(("Class", "Score", power, "p", "−ln p"), map(line, range(len(classes))))),
        note(f"Each p is its exponential over their total, {total}.", loss),
        about=reading.subject.title,
        rows=[("class", "score", f"exp(score - {found.shift})", "probability", "-ln p"), *rows],
    )


def _exponential(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"
