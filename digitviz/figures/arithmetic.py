"""One node's work on one image, in numbers."""

import math
import re
from typing import Any

import numpy as np

from digitviz.analysis.arithmetic import Arithmetic, Softmax, Stage, Terms, Window
from digitviz.analysis.contributions import Contribution
from digitviz.analysis.wording import counted, probability
from digitviz.cache import drawn
from digitviz.figures.reading import unit_link
from digitviz.figures.toolkit.charts import class_name, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import (
    Html,
    action,
    button,
    card,
    cell_intent,
    hint,
    join,
    map_button,
    note,
    strong,
    table,
    tag,
)
from digitviz.figures.toolkit.pixels import Scale
from digitviz.keys import CELL_KEYS

MOST_WRITTEN = 25  # numbers in a grid
ARROWS = {"Left": ("←", 1, -1), "Up": ("↑", 0, -1), "Down": ("↓", 0, 1), "Right": ("→", 1, 1)}  # sign, axis, step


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
    maps = _maps(found, key) if cell else []
    inputs = _stage("words", "Its strongest inputs", _inputs(found, key))
    return card(
        "node",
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
    scale = Scale.for_activations(terms.whole)
    framed = tag("div.marked", _framed(title, terms.whole, scale, terms.patch))
    return join(_stage("picture", title, framed, scale.legend()), shown)


def _grid(name: str, values: np.ndarray) -> Html:
    """A few values are written out. Of more, each channel is a tile of one picture."""
    scale = Scale.for_activations(values) if name == "Inputs" else Scale(float(np.abs(values).max()))
    if values.ndim == 1:
        across = _across(len(values), 1)
        values = np.pad(values, (0, -len(values) % across)).reshape(1, -1, across)
    elif len(values) == 1 and values.size <= MOST_WRITTEN and values.shape[2] <= 5:
        cells = [
            tag(
                "span.deep" if scale.is_dark(value) else "span",
                re.sub(r"\b0\.", ".", _number(value, 2)),
                style=f"background:{colour}",
            )
            for value, colour in zip(values.ravel().tolist(), scale.colours(values.ravel()), strict=True)
        ]
        return _stage("worked", name, tag("div.numbers", cells, style=f"--across:{values.shape[2]}"))
    count, height, width = values.shape
    across = _across(count, height / width)
    tiles = np.pad(values, ((0, -count % across), (0, 0), (0, 0))).reshape(-1, across, height, width)
    mosaic = scale.picture(tiles.swapaxes(1, 2).reshape(-1, across * width), name)
    lines = f"--across:{across};--down:{len(tiles)}" if count > 1 else None
    return _stage("picture", name, tag("div.marked", mosaic, style=lines), scale.legend())


def _across(count: int, tallness: float) -> int:
    """Tiles in a row, for a picture that is nearly square and has the fewest empty places."""
    square = min(math.ceil(math.sqrt(count * tallness)), count)
    return min(range(square, 2 * square), key=lambda across: -count % across)


def _framed(title: str, values: np.ndarray, scale: Scale, window: Window) -> Html:
    """A map, with a frame round some of its cells."""
    (rows, columns), (height, width) = window, values.shape
    left, top, right, bottom = columns.start / width, rows.start / height, columns.stop / width, rows.stop / height
    frame = tag("i", style=f"left:{left:.2%};top:{top:.2%};width:{right - left:.2%};height:{bottom - top:.2%}")
    return scale.picture(values, title) + frame


def _maps(found: Arithmetic, key: str) -> list[Html]:
    """The unit's map at each stage. A tap on the first moves the frame. A value that is pooled keeps its colour."""
    maps = []
    for stage in found.stages:
        assert stage.cell
        row, column = stage.cell
        if stage.kind != "pool":
            scale = Scale.for_activations(stage.values)
        title = _name(stage) if stage.kind != "sum" else "All its sums" if found.terms else "All its values"
        framed = _framed(title, stage.values, scale, (slice(row, row + 1), slice(column, column + 1)))
        if stage.kind == "sum":
            node = f"{found.place.layer},{found.place.unit}"
            shown = map_button("marked", key, node, stage.values.shape, "Choose a cell", framed)
        else:
            shown = tag("div.marked", framed)
        maps.append(_stage("picture", title, shown, scale.legend()))
    return maps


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


def _inputs(found: Arithmetic, key: str) -> Html:
    def one(each: Contribution) -> Html:
        (layer, unit, cell), amount = each.source, strong(signed(each.amount))
        if layer == "pixels" and cell:
            return tag("span.term", "row {}, column {} ".format(*cell), amount)
        there = {key: f"{layer},{unit}"} | (cell_intent(key, cell) if cell else {})
        return button("term", there, f"Go back to {layer}, number {unit}", f"{layer} #{unit} ", amount)

    if not found.strongest:
        return note("No input adds anything for this image.")
    maps = any(source.cell and source.layer != "pixels" for source, _ in found.strongest)
    what = "sum" if found.terms else "unit"
    meaning = note(f"Each is a value × the slope of this {what}", maps and ", added up over its map", ".")
    return tag("div.terms", map(one, found.strongest)) + meaning


def _ways_on(found: Arithmetic, key: str) -> Html:
    (layer, unit, cell), arrows = found.place, []
    if cell:
        here = {f"start:{name}": at for name, at in cell_intent(key, cell).items()}
        axes = CELL_KEYS[key]
        arrows = [
            button(
                "action",
                here | {f"step:{axes[axis]}": by},
                f"Slide the patch {way.lower()}",
                sign,
                data_press=f"Arrow{way}",
            )
            for way, (sign, axis, by) in ARROWS.items()
        ]
    more = layer != "output" and hint(unit_link("inline", found.reading.subject, layer, unit, "See it on Units"))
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

    power = join("e", tag("sup", "score", _less(found.shift)))
    total = _exponential(found.exponentials.sum())
    loss = reading.label is not None and f" The loss is −ln p of the right class, {classes[reading.label]}."
    return card(
        "softmax",
        join("From scores to probabilities", reading.subject.circumstances),
        tag("div.softmax", table(("Class", "Score", power, "p", "−ln p"), map(line, range(len(classes))))),
        note(f"Each p is its exponential over their total, {total}.", loss),
        about=reading.subject.title,
        rows=[("class", "score", f"exp(score{_less(found.shift)})", "probability", "-ln p"), *rows],
    )


def _less(shift: int) -> str:
    return f" {'−' if shift > 0 else '+'} {abs(shift)}" if shift else ""


def _exponential(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"
