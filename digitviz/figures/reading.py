"""The network's view of one image: the one piece that every page with an image shares."""

from typing import Any
from urllib.parse import urlencode

import numpy as np

from digitviz.analysis.reading import Reading, explain_test_image
from digitviz.analysis.report import circumstances
from digitviz.analysis.wording import probability
from digitviz.cache import drawn
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import Bar, bars, class_name, signed
from digitviz.figures.gallery import tiles
from digitviz.figures.toolkit.markup import Html, card, join, link, note, strong, tag
from digitviz.figures.toolkit.pixels import Scale, picture
from digitviz.figures.portraits import portrait, portraits_are
from digitviz.run import Run

MOST_CELLS = 256  # units of a dense layer that are each a link
MOST_MAPS = 32
PUSHERS = 6


def probabilities(run: Run, reading: Reading, with_scores: bool = True) -> Html:
    def bar(label: int) -> Bar:
        chance = float(reading.probabilities[label])
        text = (strong if label == reading.answer else join)(probability(chance))
        score = tag("small.score", signed(reading.scores[label], ".1f")) if with_scores else None
        return Bar(class_name(run.data.classes, label), chance, join(text, score), palette.class_colour(label))

    return bars([bar(label) for label in range(len(reading.scores))], most=1)


def _layer_query(run: Run, layer: str) -> dict[str, Any]:
    return {"net": run.name, **({} if run.epoch == run.kept else {"epoch": run.epoch}), "layer": layer}


def _to_unit(run: Run, layer: str, unit: int, classes: str, /, *children: Any, **attributes: Any) -> Html:
    return link(classes, "Units", _layer_query(run, layer) | {"unit": unit}, *children, **attributes)


def _layer(run: Run, name: str, output: np.ndarray) -> Html:
    scale = Scale.for_activations(output)
    if output.ndim == 3:
        maps = [
            _to_unit(run, name, unit, "tile", scale.picture(values), title=f"Filter {unit}")
            for unit, values in enumerate(output[:MOST_MAPS])
        ]
        shown = f"{MOST_MAPS} of " if len(output) > MOST_MAPS else ""
        return _stage(f"{name}: {shown}{len(output)} feature maps", tiles(maps, name, "maps"), scale.legend())
    across = int(np.ceil(np.sqrt(2 * len(output))))
    if len(output) > MOST_CELLS:
        cells = scale.picture(np.pad(output, (0, -len(output) % across)).reshape(-1, across))
    else:
        query = join(urlencode(_layer_query(run, name)))
        start = f'<a href="./Units?{query}&amp;unit='  # written out: this is most of a click's tags
        links = "".join(
            f'{start}{unit}" data-page title="Unit {unit}: {value:.2f}" style="background:{colour}"></a>'
            for unit, (value, colour) in enumerate(zip(output.tolist(), scale.colours(output), strict=True))
        )
        cells = tag("div.tiles.cells", Html(links), style=f"--across:{across}", role="group", aria_label=name)
    return _stage(f"{name}: {len(output)} activations", cells, scale.legend())


def _stage(title: str, *children: Any, kind: str = "hidden") -> Html:
    return tag(f"div.stage.{kind}", tag("h4", title), *children)


def _pushes(run: Run, reading: Reading) -> Html:
    answer, rival = (run.data.classes[label] for label in (reading.answer, reading.rival))
    title = f"Why {answer} and not {rival}?"
    if not run.model.hidden:
        scale = Scale.for_weights(reading.pushes)
        legend = scale.legend(f"Red pixels push towards {answer}, and blue ones towards {rival}.")
        return _stage(title, tag("div.narrow", scale.picture(reading.pushes)), legend, kind="why")
    layer = run.model.hidden[-1].name
    units = [unit for unit in np.argsort(-reading.pushes)[:PUSHERS].tolist() if reading.pushes[unit] > 0]
    if not units:
        return _stage(title, note(f"No unit pushes towards {answer}: the output's biases decide."), kind="why")
    shown = [
        _to_unit(
            run,
            layer,
            unit,
            "tile",
            portrait(run, layer, unit),
            tag("span", unit, strong(signed(reading.pushes[unit], ".1f"))),
        )
        for unit in units
    ]
    meaning = f"The units that add most to {answer}'s lead, and how much. Each shows {portraits_are(run, layer)}."
    return _stage(title, tiles(shown, "Deciding units", "pushers"), note(meaning), kind="why")


def view(run: Run, reading: Reading, what: str, current: dict[str, Any] | None = None) -> Html:
    classes = run.data.classes
    answer = class_name(classes, reading.answer)
    if reading.label is None:
        title = join(what, " is read as ", answer)
    elif reading.label == reading.answer:
        title = join(what, " is rightly read as ", answer)
    else:
        title = join(what, " is ", class_name(classes, reading.label), ", misread as ", answer)
    flow = tag(
        "div.flow",
        _stage("Input", picture(reading.image, what), kind="input"),
        [_layer(run, name, output) for name, output in reading.hidden.items()],
        _stage("Probabilities and scores", probabilities(run, reading), kind="output"),
        _pushes(run, reading),
    )
    rows = [("class", "score", "probability"), *zip(classes, reading.scores, reading.probabilities, strict=True)]
    return card(join(title, circumstances(run)), flow, rows=rows, current=current)


@drawn
def test_image(run: Run, index: int, reader: str = "") -> Html:
    """`reader` names the network, where a page shows more than one."""
    what = f"{reader}: test image {index}" if reader else f"Test image {index}"
    return view(run, explain_test_image(run, index), what, {"image": index})
