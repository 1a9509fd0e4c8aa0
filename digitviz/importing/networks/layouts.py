"""What lies between bare weights: activations, padding and pooling. The usual layouts are tried on training images."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.importing.networks import limits, links, scaling
from digitviz.importing.networks.bare import USE_PYTHON, Slab
from digitviz.importing.networks.links import Link
from digitviz.importing.networks.scaling import Scaling

MOST_CONVOLUTIONS = 4
MOST_LAYOUTS = 40
CONVINCING = 0.8  # the share of training images that a guessed layout must read

_SHRINKS = {"max-pool": "2×2 max-pooling", "mean-pool": "2×2 mean-pooling", "stride": "a stride of 2", "": "no pooling"}


class Plan(NamedTuple):
    """The choices for one convolution."""

    padded: bool
    shrink: str  # a key of _SHRINKS


class Layout(NamedTuple):
    chain: list[Link]
    assumed: str


def choose(orders: list[list[Slab]], activation: str, given: Scaling, data: Dataset, trusted: bool) -> Layout:
    """The layout of lowest loss, among those in which the shapes fit."""
    layouts = _all_layouts(orders, activation, data)
    if not trusted:
        layouts = _within_limits(layouts, data)
    these = scaling.sample(data)
    scores = [scaling.trial(given.links + layout.chain, these) for layout in layouts]
    best, *rest = sorted(range(len(layouts)), key=lambda at: scores[at])
    chain, assumed = layouts[best]
    right = scores[best][1]
    scaling.check(chain, given, data)
    if right < CONVINCING and orders[0][0].is_conv:
        raise UserError(
            f"The file does not say what lies between its layers, and the best usual layout, with {activation}, reads "
            f"only {right:.1%} of {len(these)} training images. {USE_PYTHON}"
        )
    if rest:
        assumed += (
            f" The file is ambiguous: {len(layouts)} layouts fit its shapes. This one has the lowest loss on "
            f"{len(these)} training images and reads {right:.1%} of them; the next reads {scores[rest[0]][1]:.1%}."
        )
    return Layout(chain, assumed)


def _all_layouts(orders: list[list[Slab]], activation: str, data: Dataset) -> list[Layout]:
    fitting = [(slabs, plans) for slabs in orders for plans in _plans(slabs) if _fits(slabs, plans, data)]
    if not fitting:
        raise UserError(f"No usual padding and pooling fits these convolutions to {data.name}'s images. {USE_PYTHON}")
    if len(fitting) > MOST_LAYOUTS:
        raise UserError(f"These weights are ambiguous: too many layouts fit their shapes. {USE_PYTHON}")
    return [Layout(list(_chain(*fit, activation)), _describe(*fit, activation)) for fit in fitting]


def _within_limits(layouts: list[Layout], data: Dataset) -> list[Layout]:
    """Layouts that are too large are not tried. If that is all of them, the refusal says why."""
    small = []
    for layout in layouts:
        with suppress(UserError):
            limits.check(links.assemble(layout.chain, data.shape))
            small.append(layout)
    if not small:
        limits.check(links.assemble(layouts[0].chain, data.shape))
    return small


def _plans(slabs: list[Slab]) -> list[dict[Slab, Plan]]:
    """Padding on every convolution, none or only the first; and one way of shrinking, after any of them."""
    convs = [slab for slab in slabs if slab.is_conv]
    if len(convs) > MOST_CONVOLUTIONS:
        raise UserError(f"The layout of more than {MOST_CONVOLUTIONS} convolutions cannot be guessed. {USE_PYTHON}")
    plans = {
        tuple(Plan(place < padded, shrink) for place, shrink in enumerate(shrinks))
        for padded, kind in product((0, 1, len(convs)), _SHRINKS)
        for shrinks in product(("", kind), repeat=len(convs))
    }
    return [dict(zip(convs, plan, strict=True)) for plan in sorted(plans)]


def _padding(slab: Slab, plan: Plan) -> list[int]:
    return [(size - 1) // 2 * plan.padded for size in slab.weight.shape[2:]]


def _fits(slabs: list[Slab], plans: dict[Slab, Plan], data: Dataset) -> bool:
    """Whether the convolutions leave as many values as the first dense layer takes."""
    channels, sides = 1, list(data.shape)
    for slab, plan in plans.items():
        if slab.turned and plan == Plan(True, "stride"):  # Keras pads these on one side only, which no step here does
            return False
        sizes = zip(sides, _padding(slab, plan), slab.weight.shape[2:], strict=True)
        channels, sides = len(slab.weight), [side + 2 * padding - size + 1 for side, padding, size in sizes]
        if plan.shrink:
            sides = [(side + (plan.shrink == "stride")) // 2 for side in sides]
        if min(sides) < 1:
            return False
    return channels * math.prod(sides) == slabs[len(plans)].weight.shape[1]


def _chain(slabs: list[Slab], plans: dict[Slab, Plan], activation: str) -> Iterator[Link]:
    for place, slab in enumerate(slabs):
        plan, weight = plans.get(slab), slab.weight
        if place == len(plans):
            yield links.plain("flatten")
            if plans and slab.turned:  # Keras flattens with the channels last
                weight = weight.unflatten(1, (-1, len(slabs[place - 1].weight))).transpose(1, 2).flatten(1)
        if plan:
            yield links.conv(weight, slab.bias, padding=_padding(slab, plan), stride=1 + (plan.shrink == "stride"))
        elif slab is slabs[-1] and len(weight) == 1:
            yield links.two_scores(links.dense(weight, slab.bias))
        else:
            yield links.dense(weight, slab.bias)
        if slab is not slabs[-1]:
            yield links.plain(activation)
        if plan and plan.shrink.endswith("pool"):
            yield links.plain(plan.shrink, kernel_size=2)


def _describe(slabs: list[Slab], plans: dict[Slab, Plan], activation: str) -> str:
    if len(slabs) == 1:
        return "It holds the bare weights of one linear layer."
    names = ", ".join(slab.name[:40] for slab in slabs)
    text = f"It holds bare weights, so the layers are assumed to run in the order {names}, with {activation} between."
    for slab, (padded, shrink) in plans.items():
        text += f" {slab.name[:40]} is assumed to have {'' if padded else 'no '}padding and {_SHRINKS[shrink]}."
    return text
