"""One unit in detail."""

from typing import NamedTuple

import numpy as np

from digitviz.analysis.gallery import Gallery, gallery
from digitviz.analysis.patches import Optimised, Patches, optimised_patch, top_patches
from digitviz.analysis.responses import score
from digitviz.analysis.statistics import Score
from digitviz.analysis.subject import Subject, subject
from digitviz.analysis.thumbnails import Thumbnails, thumbnails
from digitviz.analysis.units import Activity, ablation, activity, has_weights, output_weights, selectivity
from digitviz.cache import Record, recorded
from digitviz.run import Run

STAGES = 8  # epochs at which a unit is shown
LEAKY = {"leaky-relu", "prelu", "elu", "selu", "celu", "gelu", "silu", "mish", "softsign"}  # not zero below zero


class Stage(NamedTuple):
    epoch: int
    weights: Thumbnails | None
    share: float | None  # see Activity


class Role(Record):
    """A hidden unit's part in the network."""

    activity: Activity
    outlook: str  # for a unit that is never active
    without_it: Score
    cost: str
    caveat: str  # on what switching it off does
    off: tuple[int, ...]  # the units of its layer that are switched off
    all_on: Score
    with_off: Score


class Unit(Record):
    subject: Subject
    number: int
    thumbnail: Thumbnails
    by_class: dict[str, np.ndarray]  # under what each list of values means
    patches: Patches
    top: Gallery  # the images that they are from
    optimised: Optimised | None  # for a hidden unit whose weights are no picture
    tested: int
    stages: list[Stage]
    role: Role | None  # None for an output


@recorded
def unit_detail(run: Run, layer: str, unit: int, off: tuple[int, ...] = (), unshuffle: bool = False) -> Unit:
    found, hidden = selectivity(run, layer), layer != "output"
    by_class = {"Mean response by class" if hidden else "Mean score by class": found.by_class[:, unit]}
    if hidden and (weights := output_weights(run.model, layer, unit)) is not None:
        by_class["Weights to the outputs"] = weights
    elif hidden:
        by_class["What it adds to each score"] = ablation(run, layer, unit)[1:]

    def stage(then: Run) -> Stage:
        weights = thumbnails(then, layer, (unit,), unshuffle) if has_weights(run, layer) else None
        return Stage(then.epoch, weights, activity(then, layer).share[unit] if hidden else None)

    patches = top_patches(run, layer, unit)
    places = np.unique(np.geomspace(1, len(run.epochs), STAGES).round().astype(int) - 1)
    return Unit(
        subject(run),
        unit,
        thumbnails(run, layer, (unit,), unshuffle),
        by_class,
        patches,
        top=gallery(run.without(layer, off), np.array(patches.indices, int)),
        optimised=optimised_patch(run, layer, unit) if hidden and not has_weights(run, layer) else None,
        tested=len(run.test),
        stages=[stage(run.at(run.epochs[place])) for place in places] if len(places) > 1 else [],
        role=_role(run, layer, unit, off) if hidden else None,
    )


def _role(run: Run, layer: str, unit: int, off: tuple[int, ...]) -> Role:
    found, all_on = activity(run, layer), score(run)
    without_it = Score(int(ablation(run, layer, unit)[0]), all_on.total)
    lost = all_on.correct - without_it.correct
    cost = "as many as" if lost == 0 else f"{abs(lost):,} {'fewer' if lost > 0 else 'more'} than"
    outlook = _outlook(run, layer, unit) if unit in found.dead else ""
    with_off = score(run.without(layer, off))
    return Role(found, outlook, without_it, f"{cost} with all on", _caveat(run, layer), off, all_on, with_off)


def _caveat(run: Run, layer: str) -> str:
    if run.model.layers[layer].kind == "recurrent":
        return (
            "Switched off, it passes nothing on to later layers, but still feeds its own layer's next step. "
            "Of a stack of recurrent layers in one module, only the top one is shown."
        )
    if sum(other.weights == run.model.layers[layer].weights for other in run.model.layers.values()) > 1:
        return "Its weights are used more than once. Each use is shown as a layer, and this switch acts on one."
    if f"{layer}.skip" in run.model.structure.points:
        return "Its values include what the skip connection adds, and its switch cuts that off too."
    return ""


def _outlook(run: Run, layer: str, unit: int) -> str:
    alive = [epoch for epoch in run.epochs if unit not in activity(run.at(epoch), layer).dead]
    before, after = [epoch for epoch in alive if epoch < run.epoch], [epoch for epoch in alive if epoch > run.epoch]
    past = f"It was last seen active at {run.clock} {before[-1]}. " if before else ""
    return past + (f"By {run.clock} {after[0]} it is active." if after else _can_it_learn(run, layer))


def _can_it_learn(run: Run, layer: str) -> str:
    activation = run.model.layers[layer].activation
    match activation.idle:
        case "dead" if layer == run.model.first.name and run.model.structure.is_chain:
            return "It gets no gradient and its inputs never change, so it cannot learn its way back."
        case "dead":
            return "It gets no gradient, so only a change in its inputs could revive it."
        case "saturated":
            return "Its slope there is almost zero, so it hardly learns. It still passes its value on."
        case "inactive" if activation.name in LEAKY:
            return "Unlike a ReLU it is not cut off below zero, so it can still pass something on, and learn."
    return ""
