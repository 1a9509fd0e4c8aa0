"""One unit in detail."""

import numpy as np

from digitviz.analysis import units
from digitviz.analysis.report import counted
from digitviz.analysis.responses import score
from digitviz.figures import gallery
from digitviz.figures.charts import class_bars, class_name
from digitviz.figures.markup import Html, button, card, join, note, side_by_side, strong, tag
from digitviz.figures.portraits import Look, has_weights, portrait
from digitviz.figures.units import noun, share_text, switchboard
from digitviz.memo import drawn
from digitviz.run import Run

FRAMES = 8  # in the strip of epochs


def _life(run: Run, layer: str, unit: int) -> Html:
    found, activation = units.activity(run, layer, run.kept), run.model.layers[layer].activation
    if unit not in found.dead:
        return join("It is active on ", strong(share_text(found.share[unit])), " of the training images.")
    last = units.last_alive(run, layer, unit)
    since = "It was dead from the start." if last is None else f"It was last active at epoch {last}."
    return join(
        strong("Dead"),
        f": {activation.active} on no training image. {since if run.history else ''} {activation.outlook}",
    )


def _cost(run: Run, correct: int) -> Html:
    lost, total = score(run).correct - correct, score(run).total
    change = "as many as" if lost == 0 else f"{abs(lost):,} {'fewer' if lost > 0 else 'more'} than"
    return join("Without it the network reads ", strong(f"{correct:,} of {total:,}"), f", {change} with it.")


def _strip(run: Run, layer: str, unit: int, look: Look) -> Html:
    """The unit through training. A click moves the whole grid to that epoch."""
    places = np.unique(np.geomspace(1, len(run.epochs), FRAMES).round().astype(int) - 1)
    frames = []
    for epoch in (run.epochs[place] for place in places):
        image = (
            portrait(run, layer, unit, Look(epoch, look.own_scale, look.unshuffled))
            if has_weights(run, layer)
            else None
        )
        share = "" if layer == "output" else share_text(units.activity(run, layer, epoch).share[unit])
        frames.append(
            button("tile", {"epoch": epoch}, f"Go to epoch {epoch}", image, tag("span", tag("small", epoch), share))
        )
    return join(tag("h4", "From its initial weights on"), gallery.tiles(frames, "Epochs"))


@drawn
def detail(run: Run, layer: str, unit: int, look: Look, off: tuple[int, ...]) -> Html:
    classes, tuning = run.data.classes, units.tuning(run, layer)
    columns = {"Mean score by class" if layer == "output" else "Mean response by class": tuning.by_class[:, unit]}
    if layer == "output":
        title = join("The template for ", class_name(classes, unit))
        words = tag(
            "p", "Its score for an image is the sum of weight × pixel, plus a bias. The highest score is the answer."
        )
    else:
        title, absence = join(f"{noun(run, layer).title()} {unit}"), units.absence(run, layer, unit)
        words = join(tag("p", _life(run, layer, unit)), tag("p", _cost(run, int(absence[0]))))
        weights = units.output_weights(run.model, layer, unit)
        columns |= (
            {"What it adds to each score": absence[1:]} if weights is None else {"Weights to the outputs": weights}
        )
    excited = gallery.test_images(run, tuning.top[unit])
    if not tuning.by_class[:, unit].any():
        excited = note(f"None of the {counted(len(run.test), 'test image')} excites it.")
    return card(
        title,
        tag("div.portrait", portrait(run, layer, unit, look), tag("div", words)),
        layer != "output" and switchboard(run, layer, unit, off),
        side_by_side(tag("div.half", tag("h4", name), class_bars(classes, values)) for name, values in columns.items()),
        tag("h4", "The test images that excite it most"),
        excited,
        len(run.epochs) > 1 and _strip(run, layer, unit, look),
        rows=[("class", *columns), *zip(classes, *columns.values(), strict=True)],
        current={"unit": unit},
    )
