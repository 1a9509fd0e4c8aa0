"""One step of gradient descent, a quarter at a time."""

import numpy as np

from digitviz.analysis.wording import counted, rounded
from digitviz.cache import drawn
from digitviz.figures.gallery import captioned, tiles
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import Axis, Bar, Plot, bars, class_name, key, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, button, card, join, lead, note, notice, strong, tag
from digitviz.figures.toolkit.palette import ACCENT, SECOND
from digitviz.figures.toolkit.pixels import Scale
from digitviz.learning.step import MOST_STEPS, Descent, Outcome, Step, UnitGradients

MOST_CLASSES = 10
DIVERGED = notice("The steps end here: the next one takes the loss out of all bounds. Lower the rate to go on.")


def story(found: Step, phase: str, outcome: Outcome) -> Html:
    name = class_name(found.subject.classes, found.label)
    words = {
        "Forward": ["The right class is ", name, f", so the loss is −ln p of that class: {rounded(found.loss, 3)}."],
        "Back": "The error p − y sets out from the output, and each layer hands it on to the one before.",
        "Gradient": "A weight's gradient is the error at its unit × the input that it weighs.",
        "Update": outcome.verdict,
    }
    return lead(strong(f"Step {found.number}, {phase.lower()}. "), words[phase])


def of_phase(
    phase: str, found: Step, units: UnitGradients | None, outcome: Outcome, so_far: Descent, chosen: bool
) -> Html:
    """What stands beside the diagram. A `chosen` node's update is there in every phase."""
    change = units and (chosen or phase == "Update") and update(units)
    match phase:
        case "Forward":
            return join(change, descent(so_far) if found.number > 1 else rates(outcome))
        case "Update":
            return join(change, rates(outcome), descent(so_far))
        case "Gradient" if units:
            return join(gradients(units), change)
    return join(change, errors(found))


def _classes(found: Step) -> list[int]:
    """Of many, those with the largest errors."""
    return sorted(np.argsort(-np.abs(found.errors), kind="stable")[:MOST_CLASSES].tolist())


@drawn
def errors(found: Step) -> Figure:
    classes, values = found.subject.classes, found.errors.tolist()
    rows = [
        Bar(
            class_name(classes, label),
            values[label],
            signed(values[label], ".3f"),
            palette.POSITIVE if values[label] > 0 else palette.NEGATIVE,
        )
        for label in _classes(found)
    ]
    return card(
        "error",
        "The error, p − y",
        bars(rows),
        note("y is 1 for the right class and 0 for the others. This is the loss's slope for each class's score."),
        about=found.subject.full_title,
        rows=[("class", "p - y"), *zip(classes, values, strict=True)],
    )


def _lie(found: UnitGradients) -> str:
    return "" if found.are_pixels else " Its inputs are not pixels, so they are laid out in rows."


@drawn
def gradients(found: UnitGradients) -> Figure:
    scale, layer = Scale.for_weights(found.gradients), found.layer
    shown = [
        button("tile", {"node": f"{layer.name},{unit}"}, f"Unit {unit}", scale.picture(image), tag("span", unit))
        for unit, image in zip(found.units, found.gradients, strict=True)
    ]
    some = len(shown) < layer.units and f" These are units {found.units[0]} to {found.units[-1]}."
    return card(
        "unit-gradients",
        f"The gradient of each unit of {layer.name}",
        tiles(shown, "Gradients"),
        scale.legend(),
        note(
            f"Blank, and so not changed by this step: {found.blank or 'none'} of {counted(layer.units, 'unit')}.",
            some,
            _lie(found),
        ),
        about=found.subject.full_title,
        rows=[
            ("unit", "size of its gradient"),
            *zip(found.units, np.linalg.norm(found.gradients, axis=(1, 2)), strict=True),
        ],
    )


@drawn
def update(found: UnitGradients) -> Figure:
    before, after = found.weights[found.unit], found.updated[found.unit]
    scale, change = Scale.for_weights(np.stack([before, after])), before - after
    pictures = [
        captioned(scale.picture(values, name), name)
        for name, values in (("weights", before), ("rate × gradient", change), ("new weights", after))
    ]
    numbers = zip(range(before.size), before.ravel(), found.gradients[found.unit].ravel(), after.ravel(), strict=True)
    return card(
        "update",
        f"The update of unit {found.units[found.unit]} of {found.layer.name}",
        tag("div.update", pictures[0], tag("b", "−"), pictures[1], tag("b", "="), pictures[2]),
        scale.legend(),
        note(
            f"Its largest change is {rounded(np.abs(change).max())}. Every weight and bias moves in this way.",
            _lie(found),
        ),
        about=found.subject.full_title,
        rows=[("input", "weight", "gradient", "new weight"), *numbers],
    )


@drawn
def rates(found: Outcome) -> Figure:
    powers, (own, others) = np.log10(list(found.after)), np.nan_to_num(list(found.after.values()), nan=1e9).T
    top = 2.5 * max(*found.before, 0.01)
    plot = Plot(Axis("Rate", powers[0], powers[-1], "log"), Axis("Loss after the step", 0, top))
    lines = {"this image": (own, ACCENT, "solid"), f"{found.others} other training images": (others, SECOND, "dashed")}
    marks, here = [], np.log10(found.rate)
    for values, colour, style in lines.values():
        marks.append(plot.line(*_below(powers, values, top), colour, style))
    marks.append(plot.line([here, here], [0, top], palette.MUTED, "thin"))
    return card(
        "rates",
        "Too short a step, or too long?",
        plot.draw(marks, plot.flag(here, top, f"rate {found.rate:g}")),
        key(*((name, colour, style) for name, (_, colour, style) in lines.items())),
        note(found.verdict),
        about=found.subject.full_title,
        rows=[("rate", *lines), (0, *found.before), *((rate, *both) for rate, both in found.after.items())],
    )


def _below(xs: np.ndarray, ys: np.ndarray, top: float) -> tuple[np.ndarray, np.ndarray]:
    """A line, as far as where it leaves the top of the plot."""
    fine = np.linspace(xs[0], xs[-1], 200)
    heights = np.interp(fine, xs, ys)
    inside = np.logical_and.accumulate(heights <= top)
    return fine[inside], heights[inside]


@drawn
def descent(found: Descent) -> Figure:
    steps, losses = range(len(found.losses)), np.array(found.losses)
    plot = Plot(Axis("Step", 0, MOST_STEPS, "d"), Axis("Loss", 0, 1.2 * losses.max()))
    return card(
        "descent",
        "The loss so far",
        plot.draw([plot.line(steps, losses, SECOND), plot.dots([(steps[-1], losses[-1])], SECOND, 12)]),
        note(f"The mean of the {found.images} training images that take turns. It is {rounded(losses[-1], 3)} now."),
        about=found.subject.full_title,
        rows=[("step", "loss"), *enumerate(found.losses)],
    )
