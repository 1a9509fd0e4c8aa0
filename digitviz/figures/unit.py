"""One unit in detail."""

import numpy as np

from digitviz.analysis import units
from digitviz.analysis.report import circumstances
from digitviz.analysis.responses import score
from digitviz.analysis.wording import counted
from digitviz.cache import drawn
from digitviz.figures import gallery
from digitviz.figures.toolkit.charts import class_bars, class_name
from digitviz.figures.toolkit.markup import Html, button, card, join, note, side_by_side, strong, tag
from digitviz.figures.portraits import Look, has_weights, portrait
from digitviz.figures.units import class_weights_are, idle, noun, share_text, switchboard
from digitviz.run import Run

FRAMES = 8  # in the strip of epochs


def _life(run: Run, layer: str, unit: int) -> Html:
    found, activation = units.activity(run, layer), run.model.layers[layer].activation
    if unit not in found.dead:
        return join("It is active on ", strong(share_text(found.share[unit])), " of the training images.")
    alive = units.epochs_alive(run, layer, unit)
    before, after = [epoch for epoch in alive if epoch < run.epoch], [epoch for epoch in alive if epoch > run.epoch]
    return join(
        strong(activation.idle.title()),
        f": {activation.active} on no training image. ",
        bool(before) and f"It was last seen active at epoch {before[-1]}. ",
        f"By epoch {after[0]} it is active." if after else _outlook(run, layer),
    )


def _outlook(run: Run, layer: str) -> str:
    match idle(run, layer):
        case "dead" if has_weights(run, layer):
            return "It gets no gradient and its inputs never change, so it cannot learn its way back."
        case "dead":
            return "It gets no gradient, but training changes its inputs, and that could revive it."
        case "saturated":
            return "Its slope there is almost zero, so it hardly learns. It still passes its value on."
        case "inactive":
            return "Unlike a ReLU it is not cut off below zero, so it can still pass something on, and learn."
    return "It passes nothing on."


def _cost(run: Run, correct: int) -> Html:
    lost, total = score(run).correct - correct, score(run).total
    change = "as many as" if lost == 0 else f"{abs(lost):,} {'fewer' if lost > 0 else 'more'} than"
    return join("Without it alone, the network reads ", strong(f"{correct:,} of {total:,}"), f": {change} with all on.")


def _strip(run: Run, layer: str, unit: int, look: Look) -> Html:
    """The unit through training. A click moves the whole page to that epoch."""
    places = np.unique(np.geomspace(1, len(run.epochs), FRAMES).round().astype(int) - 1)
    frames = []
    for then in (run.at(run.epochs[place]) for place in places):
        image = has_weights(run, layer) and portrait(then, layer, unit, look)
        share = layer != "output" and share_text(units.activity(then, layer).share[unit])
        caption = tag("span", tag("small", then.epoch), share)
        frames.append(button("tile", {"epoch": then.epoch}, f"Go to epoch {then.epoch}", image, caption))
    return join(tag("h4", "From its initial weights on"), gallery.tiles(frames, "Epochs"))


@drawn
def detail(run: Run, layer: str, unit: int, look: Look, off: tuple[int, ...]) -> Html:
    classes, selectivity = run.data.classes, units.selectivity(run, layer)
    columns = {"Mean score by class" if layer == "output" else "Mean response by class": selectivity.by_class[:, unit]}
    if layer == "output":
        kind = class_weights_are(run)
        title = join(f"The {kind} for ", class_name(classes, unit))
        pooled = " at each place, pooled over the places" if kind == "filter" else ""
        words = tag("p", f"Its score is the sum of weight × pixel, plus a bias{pooled}. The highest is the answer.")
    else:
        title, ablation = join(f"{noun(run, layer).title()} {unit}"), units.ablation(run, layer, unit)
        words = join(tag("p", _life(run, layer, unit)), tag("p", _cost(run, int(ablation[0]))))
        weights = units.output_weights(run.model, layer, unit)
        columns |= (
            {"What it adds to each score": ablation[1:]} if weights is None else {"Weights to the outputs": weights}
        )
    excited = gallery.test_images(run.without(layer, off), selectivity.top[unit])
    if not selectivity.by_class[:, unit].any():
        excited = note(f"None of the {counted(len(run.test), 'test image')} excites it.")
    return card(
        join(title, circumstances(run)),
        tag("div.portrait", portrait(run, layer, unit, look), tag("div", words)),
        layer != "output" and switchboard(run, layer, unit, off),
        side_by_side(tag("div.half", tag("h4", name), class_bars(classes, values)) for name, values in columns.items()),
        tag("h4", "The test images that excite it most"),
        excited,
        len(run.epochs) > 1 and _strip(run, layer, unit, look),
        rows=[("class", *columns), *zip(classes, *columns.values(), strict=True)],
        current={"unit": unit},
    )
