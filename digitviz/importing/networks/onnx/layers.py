"""ONNX's layers, pools and norms. Parameters have the names and defaults of its attributes."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from digitviz.importing.networks.onnx import arithmetic, shapes
from digitviz.importing.networks.onnx.tracing import (
    CONSTANTS,
    Numbers,
    Operand,
    Traced,
    Tracer,
    Unbiased,
    constant,
    from_end,
    learned,
    numbers,
    only,
    require,
)


def dense(t: Tracer, x: Traced, weight: Tensor, bias: Tensor | None = None) -> Traced:
    t.spend(CONSTANTS, weight.numel())
    *positions, inputs = x.shape
    require(weight.shape[1] == inputs, f"has weights for {weight.shape[1]} inputs, and is given {inputs}")
    rows = t.hold(x, [1, *(size for size in positions if size > 1), inputs])
    y = t.traced(t.builder.dense(rows.step, weight, bias), rows.held.new_empty(*rows.shape[:-1], len(weight)))
    y = t.view(y, [*positions, len(weight)])
    return replace(y, unbiased=Unbiased(len(weight), 1, partial(dense, t, x, weight))) if bias is None else y


def matmul(t: Tracer, a: Operand, b: Operand) -> Operand:
    if isinstance(a, Traced) and isinstance(b, Tensor) and b.ndim == 2:
        return dense(t, a, b.T)
    if isinstance(a, Tensor) and isinstance(b, Traced) and (a.ndim, b.ndim) == (2, 1):
        return dense(t, b, a)
    require(min(a.ndim, b.ndim) >= 2, "multiplies by a vector")
    return t.apply("matmul", a, b, axes=[-2, -1])


def gemm(
    t: Tracer, a: Operand, b: Operand, c: Operand | None = None, *,
    alpha: float = 1, beta: float = 1, transA: int = 0, transB: int = 0,
) -> Operand:  # fmt: skip
    def scaled(x: Operand, factor: float) -> Operand:
        return x if factor == 1 else t.apply("mul.Tensor", x, factor)

    y = matmul(t, shapes.transpose(t, a) if transA else a, scaled(shapes.transpose(t, b) if transB else b, alpha))
    return y if c is None else arithmetic.add(t, y, scaled(c, beta))


class Window(NamedTuple):
    """How a filter or a pool moves along one side of the maps."""

    size: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    def stops(self, ceil: int = 0) -> int:
        """With `ceil`, the last may hang over the end of the padding, if it starts on the map."""
        room = self.before + self.size + self.after - self.span
        last = math.ceil(room / self.stride) if ceil else room // self.stride
        return last if ceil and last * self.stride >= self.before + self.size else last + 1


def windows(
    x: Operand, kernel_shape: Numbers,
    auto_pad: str = "NOTSET", dilations: Numbers = None, pads: Numbers = None, strides: Numbers = None,
) -> list[Window]:  # fmt: skip
    """Down and across. A sequence is taken as maps of one row."""
    n = x.ndim - 2
    require(n in (1, 2), f"works in {n} dimensions, and not in one or two")
    strides, dilations, pads = numbers(strides) or [1] * n, numbers(dilations) or [1] * n, numbers(pads) or [0] * 2 * n
    only("auto_pad", auto_pad, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    require(min(pads) >= 0 and (auto_pad == "NOTSET" or not any(pads)), f"has pads={pads} with auto_pad={auto_pad}")
    sides = [Window(1, 1)] * (2 - n)
    for settings in zip(x.shape[2:], numbers(kernel_shape), strides, dilations, pads[:n], pads[n:], strict=True):
        side = Window(*settings)
        require(min(side.kernel, side.stride, side.dilation) > 0, "has a kernel, stride or dilation below 1")
        if auto_pad.startswith("SAME"):
            missing = (math.ceil(side.size / side.stride) - 1) * side.stride + side.span - side.size
            require(side.dilation == 1, f"has dilations={dilations} with auto_pad={auto_pad}")
            require(missing >= -1, f"has strides={strides} with auto_pad={auto_pad}, on which runtimes disagree")
            missing = max(missing, 0)
            before = missing // 2 if auto_pad == "SAME_UPPER" else missing - missing // 2
            side = side._replace(before=before, after=missing - before)
        require(side.stops() > 0, f"has a window of {side.span} for a side of {side.size}")
        sides.append(side)
    return sides


def _as_maps(t: Tracer, x: Operand) -> Traced:
    return t.hold(x, [*x.shape[:2], *[1] * (4 - x.ndim), *x.shape[2:]])


def _from_maps(t: Tracer, maps: Traced, like: Operand) -> Traced:
    return t.view(maps, maps.shape[:2] + maps.shape[2 - like.ndim :])


def _padded(t: Tracer, x: Operand, sides: list[Window], ceil: int = 0, level: float = 0) -> Traced:
    """Maps that reach from the first window's start to the last one's end, for padding that torch's layers lack."""
    amounts = []
    for side in reversed(sides):
        end = (side.stops(ceil) - 1) * side.stride + side.span
        amounts += [side.before, end - side.before - side.size]
    return t.call("pad", _as_maps(t, x), amounts, "constant", level)


def conv(t: Tracer, x: Operand, w: Operand, b: Operand | None = None, /, group: int = 1, **window: Any) -> Traced:
    only("kernel_shape", window.pop("kernel_shape", None), None, list(w.shape[2:]))
    sides = windows(x, w.shape[2:], **window)
    _, kernel, stride, dilation, before, after = zip(*sides, strict=True)
    weight = t.view(constant(w), [*w.shape[:2], *kernel])
    maps, padding = (_as_maps(t, x), before) if before == after else (_padded(t, x, sides), (0, 0))

    def layer(bias: Tensor | None) -> Traced:
        require(bias is None or bias.shape == weight.shape[:1], "has a bias that does not fit its filters")
        t.spend(CONSTANTS, weight.numel())
        held = torch.conv2d(maps.held, weight.to("meta"), None, stride, padding, dilation, group)
        return _from_maps(
            t, t.traced(t.builder.conv(maps.step, weight, bias, stride, padding, dilation, group), held), x
        )

    y = layer(None if b is None else constant(b))
    return replace(y, unbiased=Unbiased(len(weight), math.prod(y.shape[2:]), layer)) if b is None else y


def max_pool(t: Tracer, x: Operand, /, ceil_mode: int = 0, storage_order: int = 0, **window: Any) -> Traced:
    sides = windows(x, **window)
    _, kernel, stride, dilation, before, _ = zip(*sides, strict=True)
    for ceil in False, True:
        if _torch_can_pad(sides, ceil_mode, ceil):
            return _from_maps(t, t.call("max_pool2d", _as_maps(t, x), kernel, stride, before, dilation, ceil), x)
    maps = _padded(t, x, sides, ceil_mode, torch.finfo(torch.float32).min)
    return _from_maps(t, t.call("max_pool2d", maps, kernel, stride, (0, 0), dilation), x)


def average_pool(t: Tracer, x: Operand, /, ceil_mode: int = 0, count_include_pad: int = 0, **window: Any) -> Traced:
    sides = windows(x, **window)
    _, kernel, stride, dilation, before, after = zip(*sides, strict=True)
    only("dilations", list(dilation), [1, 1])
    for ceil in False, True:
        if _torch_can_pad(sides, ceil_mode, ceil) and (before == after or not count_include_pad):
            means = t.call("avg_pool2d", _as_maps(t, x), kernel, stride, before, ceil, bool(count_include_pad))
            return _from_maps(t, means, x)
    means = t.call("avg_pool2d", _padded(t, x, sides, ceil_mode), kernel, stride)
    down, across = (_share_counted(side, ceil_mode, count_include_pad) for side in sides)
    return _from_maps(t, t.apply("div.Tensor", means, down.outer(across)), x)


def _torch_can_pad(sides: list[Window], ceil_mode: int, ceil: bool) -> bool:
    """Whether the windows are the same with torch's padding, which is equal at both ends and at most half a kernel."""
    return all(
        side.before <= side.kernel // 2 and side._replace(after=side.before).stops(ceil) == side.stops(ceil_mode)
        for side in sides
    )


def _share_counted(side: Window, ceil: int, with_padding: int) -> Tensor:
    """How much of each window goes into its mean."""
    first, last = (-side.before, side.size + side.after) if with_padding else (0, side.size)
    starts = torch.arange(side.stops(ceil)) * side.stride - side.before
    return ((starts + side.kernel).clamp(max=last) - starts.clamp(min=first)) / side.kernel


def global_pool(name: str, t: Tracer, x: Operand) -> Traced:
    maps = _as_maps(t, x)
    return _from_maps(t, t.call(name, maps, maps.shape[2:]), x)


def batch_norm(
    t: Tracer, x: Operand, scale: Operand, bias: Operand, mean: Operand, variance: Operand, *,
    epsilon: float = 1e-5, momentum: float = 0.9, spatial: int = 1, training_mode: int = 0,
) -> Traced:  # fmt: skip
    only("spatial", spatial, 1)
    only("training_mode", training_mode, 0)
    weights = learned(scale), learned(bias), constant(mean), constant(variance)
    held = _as_maps(t, x) if x.ndim == 3 else t.hold(x, x.shape)
    return t.view(t.call("batch_norm", held, *weights, False, momentum, epsilon, False), x.shape)


def group_norm(
    t: Tracer, x: Operand, scale: Operand, bias: Operand, *,
    epsilon: float = 1e-5, num_groups: int | None = None, stash_type: int = 1,
) -> Traced:  # fmt: skip
    """With a group for each channel, this is InstanceNormalization."""
    return t.call("group_norm", t.hold(x, x.shape), num_groups or x.shape[1], learned(scale), learned(bias), epsilon)


def layer_norm(
    t: Tracer, x: Operand, scale: Operand, bias: Operand | None = None, *,
    axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1,
) -> Operand:  # fmt: skip
    shape = x.shape[from_end(axis, x) :]
    weights = [None if each is None else t.call("expand", constant(each), shape) for each in (scale, bias)]
    if isinstance(x, Traced):
        weights = [None if each is None else learned(each) for each in weights]
    return t.apply("layer_norm", x, shape, *weights, epsilon, axes=[-len(shape)])


# torch's operation for each list of activations, and where ONNX keeps each of torch's gates
_CELLS: dict[str, tuple[dict[tuple[str, ...], str], list[int]]] = {
    "LSTM": ({("Sigmoid", "Tanh", "Tanh"): "lstm.input"}, [0, 2, 3, 1]),
    "GRU": ({("Sigmoid", "Tanh"): "gru.input"}, [1, 0, 2]),
    "RNN": ({("Tanh",): "rnn_tanh.input", ("Relu",): "rnn_relu.input"}, [0]),
}


def recurrent(
    cell: str, t: Tracer, x: Operand, w: Operand, r: Operand, b: Operand | None = None, lengths: Numbers = None,
    first_state: Operand | None = None, first_memory: Operand | None = None, peepholes: Operand | None = None, *,
    activations: list[str] | None = None, direction: str = "forward", hidden_size: int | None = None,
    input_forget: int = 0, layout: int = 0, linear_before_reset: int = 0,
) -> list[Traced]:  # fmt: skip
    """The state after every step, then the last state, and for an LSTM its last memory."""
    (steps, rows, inputs), units, ways = x.shape, r.shape[-1], 2 if direction == "bidirectional" else 1
    operations, gates = _CELLS[cell]
    known = [list(names) * ways for names in operations]
    only("activations", activations, None, *known)
    only("direction", direction, "forward", "bidirectional")
    only("input_forget", input_forget, 0)
    only("layout", layout, 0)
    only("linear_before_reset", linear_before_reset, int(cell == "GRU"))
    require(peepholes is None, "has peepholes")
    require(rows == 1, "reads each image as more than one sequence")
    require(numbers(lengths) in ([], [steps]), "stops before the end of its sequence")
    t.move_first_axis()
    t.spend("steps", steps * ways)

    weights = []
    for way in range(ways):
        for part in constant(w)[way], constant(r)[way], *(() if b is None else constant(b)[way].chunk(2)):
            weights.append(learned(t.call("cat", [part.chunk(len(gates))[gate] for gate in gates])))
    states = []
    for first in (first_state, first_memory) if cell == "LSTM" else (first_state,):
        first = shapes.for_each_image(t, shapes.constant_of_shape(t, [ways, 1, units]) if first is None else first)
        states.append(t.call("permute", t.hold(first, [1, ways, units]), [1, 0, 2]))
    operation = list(operations.values())[known.index(activations) if activations else 0]
    settings = (
        b is not None,
        1,
        0.0,
        False,
        ways == 2,
        True,
    )  # biases, layers, dropout, training, both ways, batch first
    sequence = t.hold(x, [1, steps, inputs])
    every, *lasts = t.call(operation, sequence, states if cell == "LSTM" else states[0], weights, *settings)
    lasts = [t.view(t.call("permute", last, [1, 0, 2]), [ways, 1, units]) for last in lasts]
    return [t.view(every, [steps, ways, 1, units]), *lasts]


def linear_classifier(
    t: Tracer, x: Operand, *, coefficients: list[float], intercepts: list[float],
    multi_class: int = 0, post_transform: str = "NONE", classlabels_ints: Any = None, classlabels_strings: Any = None,
) -> list[Operand | None]:  # fmt: skip
    """scikit-learn's LogisticRegression. Its first output, the label, is not needed."""
    only("post_transform", post_transform, "NONE", "SOFTMAX", "LOGISTIC")
    scores = gemm(t, x, torch.tensor(coefficients).reshape(len(intercepts), -1), torch.tensor(intercepts), transB=1)
    if post_transform == "SOFTMAX":
        return [None, t.apply("softmax.int", scores, -1, axes=[-1])]
    return [None, t.apply("sigmoid", scores) if post_transform == "LOGISTIC" else scores]


def normalizer(t: Tracer, x: Operand, *, norm: str = "MAX") -> Operand:
    only("norm", norm, "L1")
    if isinstance(x, Traced) and x.shape == x.held.shape and t.builder.ends_in_softmax(x.step):
        return x
    return t.apply("div.Tensor", x, arithmetic.reduce("sum.dim_IntList", t, t.apply("abs", x), [-1]))


def scaler(t: Tracer, x: Operand, *, offset: list[float], scale: list[float]) -> Operand:
    return t.apply("mul.Tensor", t.apply("sub.Tensor", x, torch.tensor(offset)), torch.tensor(scale))
