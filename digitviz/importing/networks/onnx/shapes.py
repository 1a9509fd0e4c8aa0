"""ONNX's operations that make, move or pick numbers. Parameters have the names and defaults of its attributes."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from digitviz.importing.networks.onnx.tracing import (
    CONSTANTS,
    Numbers,
    Operand,
    Traced,
    Tracer,
    constant,
    from_end,
    numbers,
    only,
    require,
)
from digitviz.networks.graph_builder import Batch


def literal(t: Tracer, **attributes: Any) -> Tensor:
    ((name, value),) = attributes.items()
    require(name.startswith(("value_int", "value_float")) or name == "value", f"holds a {name}")
    return torch.as_tensor(value, dtype=torch.int64 if name.startswith("value_int") else None)


def constant_of_shape(t: Tracer, shape: Numbers, *, value: Tensor | None = None) -> Tensor:
    return t.call("expand", torch.zeros(()) if value is None else value.reshape(()), numbers(shape))


def arange(t: Tracer, start: Numbers, limit: Numbers, delta: Numbers) -> Tensor:
    [first], [last], [step] = numbers(start), numbers(limit), numbers(delta)
    return first + step * _places(t, math.ceil((last - first) / step))


def _places(t: Tracer, count: int) -> Tensor:
    t.spend(CONSTANTS, 8 * count)  # with the few sums that are done on them
    return torch.arange(max(count, 0))


def shape_of(t: Tracer, x: Operand, *, start: int = 0, end: int | None = None) -> Tensor:
    return torch.tensor(t.declared(x)[start:end], dtype=torch.int64)


def reshape(t: Tracer, x: Operand, shape: Numbers, *, allowzero: int = 0) -> Operand:
    before = t.declared(x)
    wanted = [before[axis] if size == 0 and not allowzero else size for axis, size in enumerate(numbers(shape))]
    after = list(torch.empty(before, device="meta").reshape(wanted).shape)
    if isinstance(x, Traced) and t.batch and after:
        if after[0] % t.batch:
            t.move_first_axis()
        after[0] //= t.batch
    return t.view(x, after)


def flatten(t: Tracer, x: Operand, *, axis: int = 1) -> Operand:
    return reshape(t, x, [math.prod(t.declared(x)[:axis]), -1])


def squeeze(t: Tracer, x: Operand, axes: Numbers = None) -> Operand:
    sizes = dict(enumerate(t.declared(x), start=-x.ndim))
    batch = -x.ndim if isinstance(x, Traced) and t.batch is None and t.batch_is_first else None
    ones = [axis for axis, size in sizes.items() if size == 1 and axis != batch]
    dropped = [from_end(axis, x) for axis in numbers(axes) or ones]
    return reshape(t, x, [size for axis, size in sizes.items() if axis not in dropped], allowzero=1)


def unsqueeze(t: Tracer, x: Operand, axes: Numbers) -> Operand:
    shape, added = t.declared(x), numbers(axes)
    for axis in sorted(range(x.ndim + len(added))[axis] for axis in added):
        if axis == 0 and isinstance(x, Traced):
            t.move_first_axis()
        shape.insert(axis, 1)
    return reshape(t, x, shape, allowzero=1)


def transpose(t: Tracer, x: Operand, *, perm: Numbers = None) -> Operand:
    order = numbers(perm) or list(reversed(range(x.ndim)))
    require(sorted(order) == list(range(x.ndim)), f"cannot put {x.ndim} axes in the order {order}")
    if isinstance(x, Tensor):
        return t.call("permute", x, order)
    if any(order[:1]):
        t.move_first_axis()
    shape = [x.shape[axis] for axis in order]
    after = [axis for axis in order if x.shape[axis] > 1]  # moving an axis of length 1 moves no number
    before = sorted(after)
    if after != before:
        held = t.hold(x, [1, *(x.shape[axis] for axis in before)])
        x = t.call("permute", held, [0, *(1 + before.index(axis) for axis in after)])
    return t.view(x, shape)


def expand(t: Tracer, x: Operand, shape: Numbers) -> Operand:
    wanted = list(torch.broadcast_shapes(t.declared(x), numbers(shape)))
    if isinstance(x, Tensor):
        return t.call("expand", x, wanted)
    if len(wanted) == x.ndim and wanted[:1] == t.declared(x)[:1]:
        wanted[:1] = x.shape[:1]
    else:
        t.move_first_axis()
    held = t.hold(x, (1,) * (1 + len(wanted) - x.ndim) + x.shape)
    return t.view(t.call("expand", held, [-1, *wanted]), wanted)


def for_each_image(t: Tracer, x: Operand) -> Traced:
    """A constant, such as a transformer's class token, repeated through the batch."""
    return x if isinstance(x, Traced) else t.view(t.call("expand", x, [Batch(1), *x.shape]), x.shape)


def concat(t: Tracer, *parts: Operand, axis: int) -> Operand:
    require(all(part.ndim == parts[0].ndim for part in parts), "joins tensors with different numbers of axes")
    if any(isinstance(part, Traced) for part in parts):
        parts = tuple(for_each_image(t, part) for part in parts if math.prod(part.shape))
    axis = from_end(axis, parts[0])
    return t.apply("cat", list(parts), axis, axes=[axis])


def _pick(t: Tracer, x: Operand, axis: int, places: Tensor) -> Operand:
    return t.apply("index_select", x, from_end(axis, x), places, axes=[from_end(axis, x)])


def tile(t: Tracer, x: Operand, repeats: Numbers) -> Operand:
    for axis, (size, times) in enumerate(zip(x.shape, numbers(repeats), strict=True)):
        if times != 1:
            x = _pick(t, x, axis, _places(t, size * times) % size)
    return x


def gather(t: Tracer, x: Operand, indices: Operand, *, axis: int = 0) -> Operand:
    axis = x.ndim + from_end(axis, x)
    size, places = t.declared(x)[axis], t.call("reshape", constant(indices), [-1])
    require(((-size <= places) & (places < size)).all(), f"picks places beyond an axis of length {size}")
    if len(places) == 1:
        picked = cut(t, x, [int(places) % size], [int(places) % size + 1], [axis])
    else:
        picked = _pick(t, x, axis, places % size)
    return t.view(picked, [*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])


def cut(t: Tracer, x: Operand, starts: Numbers, ends: Numbers, axes: Numbers = None, steps: Numbers = None) -> Operand:
    starts, ends = numbers(starts), numbers(ends)
    axes, steps = numbers(axes) or range(len(starts)), numbers(steps) or [1] * len(starts)
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        axis = from_end(axis, x)
        size = t.declared(x)[axis]
        kept = range(size)[max(start, -size) : end : step]
        if step < 0:
            x = _pick(t, x, axis, kept.start + step * _places(t, len(kept)))
        elif len(kept) < size:
            x = t.apply("slice.Tensor", x, axis, kept.start, kept.stop, min(step, size), axes=[axis])
    return x


def split(t: Tracer, x: Operand, split: Numbers = None, *, axis: int = 0, num_outputs: int) -> list[Operand]:
    sizes = numbers(split) or numbers([math.ceil(t.declared(x)[axis] / num_outputs)] * num_outputs)
    edges = itertools.accumulate(sizes, initial=0)
    return [cut(t, x, [start], [end], [axis]) for start, end in itertools.pairwise(edges)]


def pad(
    t: Tracer, x: Operand, pads: Numbers, value: Operand | float | None = None, axes: Numbers = None, *,
    mode: str = "constant",
) -> Operand:  # fmt: skip
    only("mode", mode, "constant", "reflect", "edge", "wrap")
    pads, axes = numbers(pads), [from_end(axis, x) for axis in numbers(axes) or range(x.ndim)]
    sides = zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True)
    padded = {axis: (before, after) for axis, before, after in sides if before or after}
    if padded and mode == "constant":
        [level] = numbers([value] if isinstance(value, float) else value) or [0.0]
        amounts = [side for axis in range(-1, min(padded) - 1, -1) for side in padded.get(axis, (0, 0))]
        return t.apply("pad", x, amounts, mode, level, axes=list(padded))
    for axis, (before, after) in padded.items():
        require(min(before, after) >= 0, f"crops with mode={mode}")
        last = x.shape[axis] - 1
        places = _places(t, before + last + 1 + after) - before
        if mode == "reflect":
            places = last - (places % max(2 * last, 1) - last).abs()
        x = _pick(t, x, axis, places % (last + 1) if mode == "wrap" else places.clamp(0, last))
    return x


SOURCES: dict[str, Callable[[Tensor, Tensor, int, int], Tensor]] = {  # where each new pixel lies among the old
    "asymmetric": lambda at, scale, old, new: at / scale,
    "half_pixel": lambda at, scale, old, new: (at + 0.5) / scale - 0.5,
    "pytorch_half_pixel": lambda at, scale, old, new: (at + 0.5) / scale - 0.5 if new > 1 else at.float(),
    "tf_half_pixel_for_nn": lambda at, scale, old, new: (at + 0.5) / scale,
    "align_corners": lambda at, scale, old, new: at * (old - 1) / max(new - 1, 1),
}
ROUNDINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "floor": torch.floor,
    "ceil": torch.ceil,
    "round_prefer_floor": lambda at: (at - 0.5).ceil(),
    "round_prefer_ceil": lambda at: (at + 0.5).floor(),
}


def resize(
    t: Tracer, x: Operand, roi: Numbers = None, scales: Numbers = None, sizes: Numbers = None, *,
    antialias: int = 0, axes: Numbers = None, coordinate_transformation_mode: str = "half_pixel",
    cubic_coeff_a: float = -0.75, exclude_outside: int = 0, extrapolation_value: float = 0,
    keep_aspect_ratio_policy: str = "stretch", mode: str = "nearest", nearest_mode: str = "round_prefer_floor",
) -> Operand:  # fmt: skip
    if t.opset < 11 and roi is not None:
        return upsample(t, x, roi, mode=mode)
    only("antialias", antialias, 0)
    only("coordinate_transformation_mode", coordinate_transformation_mode, *SOURCES)
    only("exclude_outside", exclude_outside, 0)
    only("keep_aspect_ratio_policy", keep_aspect_ratio_policy, "stretch")
    only("mode", mode, "nearest", "linear", "cubic")
    only("nearest_mode", nearest_mode, *ROUNDINGS)
    sizes = numbers(sizes)
    for axis, asked in zip(numbers(axes) or range(x.ndim), sizes or numbers(scales), strict=True):
        old = t.declared(x)[axis]
        scale = torch.tensor(asked / old if sizes else asked)  # float32, so that ties fall as in onnxruntime
        new = asked if sizes else int(scale * old)
        if scale == 1:
            continue
        source = SOURCES[coordinate_transformation_mode](_places(t, new), scale, old, new)
        if mode == "nearest":
            x = _pick(t, x, axis, ROUNDINGS[nearest_mode](source).long().clamp(0, old - 1))
        else:
            x = _interpolate(t, x, from_end(axis, x), source, cubic_coeff_a if mode == "cubic" else None)
    return x


def upsample(t: Tracer, x: Operand, scales: Numbers, *, mode: str = "nearest") -> Operand:
    """Resize, as it was up to opset 10."""
    require(min(numbers(scales)) >= 1, "shrinks its input. Export it with opset 11 or later")
    return resize(t, x, scales=scales, mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode="floor")


def _interpolate(t: Tracer, x: Operand, axis: int, source: Tensor, a: float | None) -> Operand:
    """A weighted sum of two neighbours, or of four by Keys's cubic with the coefficient `a`."""
    terms = []
    for offset in (0, 1) if a is None else (-1, 0, 1, 2):
        neighbour = source.floor() + offset
        d = (source - neighbour).abs()
        if a is None:
            share = 1 - d
        else:
            share = torch.where(d <= 1, (a + 2) * d**3 - (a + 3) * d**2 + 1, a * (d**3 - 5 * d**2 + 8 * d - 4))
        values = _pick(t, x, axis, neighbour.long().clamp(0, x.shape[axis] - 1))
        terms.append(t.apply("mul.Tensor", values, share.reshape(-1, *[1] * (-1 - axis))))
    return functools.reduce(lambda total, term: t.apply("add.Tensor", total, term), terms)
