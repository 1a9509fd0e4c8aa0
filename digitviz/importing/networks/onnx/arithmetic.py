"""ONNX's arithmetic, activations and reductions. Parameters have the names and defaults of its attributes."""

import functools
import math
from dataclasses import replace
from typing import Any

import torch
from onnx import TensorProto
from torch import Tensor

from digitviz.importing.networks.onnx.tracing import (
    CONSTANTS,
    Numbers,
    Operand,
    Traced,
    Tracer,
    aten,
    constant,
    from_end,
    learned,
    numbers,
    only,
    require,
)

REALS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16)

_POINTS = torch.linspace(-14, 14, 281, dtype=torch.float64).sinh()  # close together near zero, and out to 600,000
_SPELLED_OUT = {name: aten(name)(_POINTS) for name in ("silu", "gelu", "mish", "hardswish")}


def pointwise(name: str, t: Tracer, *args: Any) -> Operand:
    """Exporters spell some activations out, as in x × sigmoid(x). Those are known by their curves, and get one step."""
    y = t.apply(name, *args)
    curves = {x: x.curve or (x, _POINTS) for x in args if isinstance(x, Traced)}
    sources = {source for source, _ in curves.values()}
    if len(sources) != 1 or any(isinstance(x, Tensor) for x in args) or any(x.held.dtype == torch.bool for x in curves):
        return y
    source, values = sources.pop(), aten(name)(*(curves[x][1] if x in curves else x for x in args))
    for activation, wanted in _SPELLED_OUT.items():
        if name != activation and torch.allclose(values.double(), wanted, rtol=1e-6, atol=1e-6):
            y = t.apply(activation, source)
    return replace(y, curve=(source, values))


def binary(name: str, t: Tracer, a: Operand, b: Operand) -> Operand:
    """A single number goes into the step as it is."""
    if isinstance(a, Traced) and _is_number(b, a):
        return pointwise(name, t, a, constant(b).item())
    if isinstance(b, Traced) and _is_number(a, b) and name in ("add.Tensor", "mul.Tensor"):
        return binary(name, t, b, a)
    return pointwise(name, t, a, b)


def _is_number(x: Operand, beside: Operand) -> bool:
    return isinstance(x, Tensor) and x.numel() == 1 and x.ndim <= beside.ndim


def add(t: Tracer, a: Operand, b: Operand) -> Operand:
    """Many exporters add a layer's bias in a node of its own. It goes back into the layer."""
    for x, bias in (a, b), (b, a):
        if isinstance(x, Traced) and x.unbiased and isinstance(bias, Tensor) and 0 < bias.ndim <= x.ndim:
            units, run, with_bias = x.unbiased
            axis = bias.shape.index(max(bias.shape)) - bias.ndim
            if bias.numel() == bias.shape[axis] == x.shape[axis] == units and math.prod(x.shape[axis:]) == units * run:
                return t.view(with_bias(bias.flatten()), x.shape)
    return binary("add.Tensor", t, a, b)


def divide(t: Tracer, a: Operand, b: Operand) -> Operand:
    if isinstance(a, Tensor) and not a.is_floating_point():  # whole numbers round towards zero
        return t.call("floor_divide", t.call("sub.Tensor", a, t.call("fmod.Tensor", a, constant(b))), b)
    return binary("div.Tensor", t, a, b)


def modulo(t: Tracer, a: Operand, b: Operand, *, fmod: int = 0) -> Operand:
    return t.call("fmod.Tensor" if fmod else "remainder.Tensor", constant(a), constant(b))


def power(t: Tracer, x: Operand, exponent: Operand) -> Operand:
    if isinstance(x, Traced) and _is_number(exponent, x):
        return pointwise("pow.Tensor_Scalar", t, x, constant(exponent).item())
    y = t.apply("pow.Tensor_Tensor", x, exponent)
    return y.to(x.dtype) if isinstance(x, Tensor) and isinstance(y, Tensor) else y


def of_many(name: str, t: Tracer, *parts: Operand) -> Operand:
    return functools.reduce(lambda a, b: t.apply(name, a, b), parts)


def clip(t: Tracer, x: Operand, min: Operand | float | None = None, max: Operand | float | None = None) -> Operand:
    bounds = [constant(bound).item() if isinstance(bound, Operand) else bound for bound in (min, max)]
    return x if bounds == [None, None] else pointwise("clamp", t, x, *bounds)


def hard_sigmoid(t: Tracer, x: Operand, *, alpha: float = 0.2, beta: float = 0.5) -> Operand:
    if math.isclose(alpha, 1 / 6, rel_tol=1e-6) and beta == 0.5:
        return pointwise("hardsigmoid", t, x)
    return clip(t, pointwise("add.Tensor", t, pointwise("mul.Tensor", t, x, alpha), beta), 0.0, 1.0)


def selu(t: Tracer, x: Operand, *, alpha: float = 1.6732632, gamma: float = 1.050701) -> Operand:
    only("alpha", round(alpha, 4), 1.6733)
    only("gamma", round(gamma, 4), 1.0507)
    return pointwise("selu", t, x)


def gelu(t: Tracer, x: Operand, *, approximate: str = "none") -> Operand:
    only("approximate", approximate, "none", "tanh")
    return t.view(t.call("gelu", x, approximate=approximate), x.shape)


def prelu(t: Tracer, x: Operand, slope: Operand) -> Operand:
    """torch's has a slope for each place along axis 1."""
    sizes = (1,) * (x.ndim - slope.ndim) + tuple(slope.shape)
    if x.ndim == len(sizes) > 1 and math.prod(sizes) == sizes[1]:
        return t.call("prelu", t.hold(x, x.shape), learned(t.view(slope, [sizes[1]])))
    return t.apply("where.self", t.apply("gt.Scalar", x, 0), x, t.apply("mul.Tensor", x, slope))


def softmax(name: str, t: Tracer, x: Operand, *, axis: int | None = None) -> Operand:
    if t.opset >= 13:
        axis = from_end(-1 if axis is None else axis, x)
        return t.apply(name, x, axis, axes=[axis])
    axis = from_end(1 if axis is None else axis, x)  # it used to take in all the later axes too
    rows = t.view(x, [*x.shape[:axis], math.prod(x.shape[axis:])])
    return t.view(t.apply(name, rows, -1, axes=[-1]), x.shape)


def reduce(
    name: str, t: Tracer, x: Operand, axes: Numbers = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
) -> Operand:
    if noop_with_empty_axes and not numbers(axes):
        return x
    axes = [from_end(axis, x) for axis in numbers(axes) or range(x.ndim)]
    if name == "prod.dim_int":  # which takes one axis at a time
        y = functools.reduce(lambda y, axis: t.call(name, y, axis, True), axes, constant(x))
    else:
        y = t.apply(name, x, axes, True, axes=axes)
    return y if keepdims else t.view(y, [size for axis, size in enumerate(x.shape, -x.ndim) if axis not in axes])


def length(t: Tracer, x: Operand, axes: Numbers = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0) -> Operand:
    squares = t.apply("pow.Tensor_Scalar", x, 2)
    total = reduce("sum.dim_IntList", t, squares, axes, keepdims=keepdims, noop_with_empty_axes=noop_with_empty_axes)
    return t.apply("sqrt", total)


def cast(t: Tracer, x: Operand, *, to: int, saturate: int = 1, round_mode: str = "up") -> Operand:
    if isinstance(x, Traced):
        require(to in REALS, f"turns values that depend on the image into {TensorProto.DataType.Name(to)}")
        return x if x.held.is_floating_point() else t.apply("mul.Tensor", x, 1.0)
    dtypes: dict[int, torch.dtype] = {
        TensorProto.INT32: torch.int64,
        TensorProto.INT64: torch.int64,
        TensorProto.BOOL: torch.bool,
    }
    only("to", to, *REALS, *dtypes)
    t.spend(CONSTANTS, x.numel())
    return x.to(dtypes.get(to, torch.float32))


def cast_like(t: Tracer, x: Operand, like: Operand, *, saturate: int = 1, round_mode: str = "up") -> Operand:
    dtype = like.held.dtype if isinstance(like, Traced) else like.dtype
    return cast(t, x, to={torch.int64: TensorProto.INT64, torch.bool: TensorProto.BOOL}.get(dtype, TensorProto.FLOAT))


def dropout(t: Tracer, x: Operand, ratio: Any = None, training_mode: Numbers = None, *, seed: int = 0) -> Operand:
    require(not any(numbers(training_mode)), "is switched on. Call model.eval() before exporting")
    return x
