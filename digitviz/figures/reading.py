"""The network's view of one image: the one piece that every page with an image shares."""

import math

import numpy as np

from digitviz.analysis.reading import Reading
from digitviz.analysis.subject import Subject
from digitviz.analysis.wording import probability
from digitviz.cache import drawn
from digitviz.figures.gallery import tiles
from digitviz.figures.thumbnails import pictures
from digitviz.figures.toolkit.charts import Bar, bars, class_name, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, Intent, card, hint, href, join, link, note, strong, tag
from digitviz.figures.toolkit.palette import class_colour
from digitviz.figures.toolkit.pixels import BLUE, RED, Scale, picture, sequence

MOST_CELLS = 256  # units of a dense layer that are each a link
MOST_MAPS = 32


@drawn
def test_image(reading: Reading, index: int, reader: str = "") -> Figure:
    """`reader` names the network, where a page shows more than one."""
    return view(reading, f"{reader}: test image {index}" if reader else f"Test image {index}", {"image": index})


def view(reading: Reading, what: str, current: Intent | None = None) -> Figure:
    classes = reading.subject.classes
    answer = class_name(classes, reading.answer)
    if reading.label is None:
        title = join(what, " is read as ", answer)
    elif reading.label == reading.answer:
        title = join(what, " is rightly read as ", answer)
    else:
        title = join(what, " is ", class_name(classes, reading.label), ", misread as ", answer)
    flow = tag(
        "div.flow",
        _stage("input", "Input", picture(reading.image, what)),
        [_layer(reading.subject, name, output) for name, output in reading.hidden.items()],
        _stage("output", "Probabilities and scores", probabilities(reading)),
        _stage("why", f"Why {classes[reading.answer]} and not {classes[reading.rival]}?", _contributions(reading)),
    )
    rows = [("class", "score", "probability"), *zip(classes, reading.scores, reading.probabilities, strict=True)]
    shown = len(reading.hidden)
    some = shown < reading.depth and note(
        f"These are {shown} of its {reading.depth} hidden layers. ", hint("Units has them all.")
    )
    subject = reading.subject
    return card(join(title, subject.circumstances), flow, some, about=subject.title, rows=rows, current=current)


def probabilities(reading: Reading, with_scores: bool = True) -> Html:
    def bar(label: int) -> Bar:
        chance = float(reading.probabilities[label])
        text = (strong if label == reading.answer else join)(probability(chance))
        score = with_scores and tag("small.score", signed(reading.scores[label], ".1f"))
        return Bar(class_name(reading.subject.classes, label), chance, join(text, score), class_colour(label))

    return bars([bar(label) for label in range(len(reading.scores))], most=1)


def _stage(kind: str, title: str, *children: Html) -> Html:
    return tag(f"div.stage.{kind}", tag("h4", title), *children)


def _query(subject: Subject, layer: str) -> Intent:
    return {"net": subject.network, **({} if subject.epoch is None else {"epoch": subject.epoch}), "layer": layer}


def _layer(subject: Subject, name: str, output: np.ndarray) -> Html:
    scale, query = Scale.for_activations(output), _query(subject, name)
    if output[0].size > 1 and output.shape[1] == 1:
        title = f"{name}: {len(output)} units across, {output.shape[2]} positions down"
        return _stage("hidden", title, link("tile", "Units", query, sequence(output, scale, name)), scale.legend())
    if output[0].size > 1:
        maps = [
            link("tile", "Units", query | {"unit": unit}, scale.picture(values), title=f"Filter {unit}")
            for unit, values in enumerate(output[:MOST_MAPS])
        ]
        shown = f"{MOST_MAPS} of " if len(output) > MOST_MAPS else ""
        return _stage("hidden", f"{name}: {shown}{len(output)} feature maps", tiles(maps, name, "maps"), scale.legend())
    output = output.ravel()
    across = math.ceil(math.sqrt(2 * len(output)))
    if len(output) > MOST_CELLS:
        blanks = math.ceil(len(output) / across) * across - len(output)
        cells = scale.picture(np.pad(output, (0, blanks)).reshape(-1, across))
    else:
        start = join(href("Units", query | {"unit": ""}))
        links = "".join(  # written out: these are most of a click's tags
            f'<a href="{start}{unit}" data-page title="Unit {unit}: {value:.2f}" style="background:{colour}"></a>'
            for unit, (value, colour) in enumerate(zip(output.tolist(), scale.colours(output), strict=True))
        )
        cells = tag("div.tiles.cells", Html(links), style=f"--across:{across}", role="group", aria_label=name)
    return _stage("hidden", f"{name}: {len(output)} activations", cells, scale.legend())


def _contributions(reading: Reading) -> Html:
    answer, rival = (reading.subject.classes[label] for label in (reading.answer, reading.rival))
    contributions, deciding = reading.contributions, reading.deciding
    if contributions is None:
        return note("Its scores are not a weighted sum of the last hidden layer, so contributions would not add up.")
    if deciding is None:
        scale = Scale.for_weights(contributions)
        legend = scale.legend(
            ["The ", RED, f" pixels push towards {answer}, and the ", BLUE, f" ones towards {rival}."]
        )
        return tag("div.narrow", scale.picture(contributions)) + legend
    if not deciding.units:
        return note(f"No unit pushes towards {answer}: the output's biases decide.")

    def tile(unit: int, image: Html) -> Html:
        caption = tag("span", unit, " ", strong(signed(contributions[unit], ".1f")))
        return link("tile", "Units", _query(reading.subject, deciding.layer) | {"unit": unit}, image, caption)

    meaning = f"The units that add most to {answer}'s lead, and how much. Each shows {deciding.meaning}."
    return tiles(map(tile, deciding.units, pictures(deciding)), "Deciding units", "deciding") + note(meaning)
