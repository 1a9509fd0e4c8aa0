"""Why a network gave its answer to one image: the pixels and the units that decided."""

from typing import Any

import numpy as np

from digitviz.analysis.attribution import Why
from digitviz.analysis.reading import Reading
from digitviz.analysis.subject import Subject
from digitviz.analysis.wording import probability
from digitviz.figures.gallery import tiles
from digitviz.figures.thumbnails import pictures
from digitviz.figures.toolkit.charts import Bar, bars, class_name, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, card, join, link, note, strong, tag
from digitviz.figures.toolkit.palette import class_colour
from digitviz.figures.toolkit.pixels import BLUE, RED, Scale

METHODS = {"integrated": "Integrated gradients", "gradient": "Gradient × input", "occlusion": "Occlusion"}
MEANINGS = {
    "integrated": "Each pixel × the mean slope of the lead, as the image fades in from blank.",
    "gradient": "Each pixel × the slope of the lead at this image.",
    "occlusion": "How far the lead falls when that pixel alone is blanked.",
}


def why(found: Why, controls: Html | None = None) -> Figure:
    reading, control, subject = found.reading, found.control, found.reading.subject
    answer, rival = (subject.classes[label] for label in (reading.answer, reading.rival))
    maps = [_map(METHODS[found.method], found.parts), control and _map(control.name, control.parts)]
    likeness = control and [
        control.correlation is not None
        and f"Over the ink, the two maps' correlation is {signed(control.correlation)}. ",
        "What they share is owed to the image and the architecture, and not to learning.",
    ]
    words = [
        tag("p", "The ", RED, f" pixels push towards {answer}, and the ", BLUE, f" ones towards {rival}."),
        note(
            f"{MEANINGS[found.method]} These add up to {signed(found.parts.sum(), '.1f')}. "
            f"The lead itself is {signed(found.lead, '.1f')}, and on a blank image {signed(found.blank_lead, '.1f')}."
        ),
        likeness and note(likeness),
    ]
    columns = {"part": found.parts} | ({control.name.lower(): control.parts} if control else {})
    rows = [(*at, *(parts[at] for parts in columns.values())) for at in map(tuple, np.argwhere(reading.image).tolist())]
    return card(
        "attribution",
        f"Why {answer} and not {rival}{subject.circumstances}?",
        controls and tag("div.hint", controls),
        tag("div.flow", maps, tag("div.stage.words", words), _deciding(reading)),
        about=subject.title,
        rows=[("row", "column", *columns), *rows],
    )


def _map(name: str, parts: np.ndarray) -> Html:
    scale = Scale(float(np.abs(parts).max()))
    return tag("div.stage.worked", tag("h4", name), tag("div.marked", scale.picture(parts, name)), scale.legend())


def _deciding(reading: Reading) -> Html | None:
    answer, contributions, deciding = reading.subject.classes[reading.answer], reading.contributions, reading.deciding
    if contributions is None:
        shown = note("Its scores are not a weighted sum of the last hidden layer, so contributions would not add up.")
    elif deciding is None:
        return None
    elif not deciding.units:
        shown = note(f"No unit pushes towards {answer}: the output's biases decide.")
    else:
        each = [
            unit_link(
                "tile",
                reading.subject,
                deciding.layer,
                unit,
                image,
                tag("span", unit, " ", strong(signed(contributions[unit], ".1f"))),
            )
            for unit, image in zip(deciding.units, pictures(deciding), strict=True)
        ]
        meaning = f"The units that add most to {answer}'s lead, and how much. Each shows {deciding.meaning}."
        shown = tiles(each, "Deciding units", "deciding") + note(meaning)
        shown += Scale(deciding.limit).legend() if deciding.are_weights else ""
    return tag("div.stage.words", tag("h4", "The deciding units"), shown)


def unit_link(classes: str, subject: Subject, layer: str, unit: int, *children: Any) -> Html:
    epoch = {} if subject.epoch is None else {"epoch": subject.epoch}
    return link(classes, "Units", {"net": subject.network, **epoch, "layer": layer, "unit": unit}, *children)


def probabilities(reading: Reading) -> Html:
    def bar(label: int) -> Bar:
        chance = float(reading.probabilities[label])
        text = (strong if label == reading.answer else join)(probability(chance))
        return Bar(class_name(reading.subject.classes, label), chance, text, class_colour(label))

    return bars([bar(label) for label in range(len(reading.scores))], most=1)
