"""One call to a torch function as links. A translator takes the same arguments as the function that it stands for."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from digitviz.importing.networks import links
from digitviz.importing.networks.links import Link

RESHAPES = {"view", "view_as", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "getitem"}
COPIES = {"contiguous", "clone", "detach", "to", "type", "type_as", "float", "double", "cpu"}
ARITHMETIC = {"batch_norm", "add", "iadd", "sub", "rsub", "isub", "mul", "imul", "div", "truediv"}


def _sides(value: Any) -> int | list[int]:
    """A size as JSON will give it back, so that a stored network equals the one that was saved."""
    return [int(side) for side in value] if isinstance(value, tuple | list) else int(value)


def _window(kernel_size: Any, stride: Any, padding: Any) -> dict[str, Any]:
    return {"kernel_size": _sides(kernel_size), "stride": _sides(stride or kernel_size), "padding": _sides(padding)}


def _conv(
    weight: Tensor, bias: Any = None, stride: Any = 1, padding: Any = 0, dilation: Any = 1, groups: int = 1
) -> Link:
    padding = padding if isinstance(padding, str) else _sides(padding)
    return links.conv(weight, bias, stride=_sides(stride), padding=padding, dilation=_sides(dilation), groups=groups)


def _max_pool(
    kernel_size: Any, stride: Any = None, padding: Any = 0, dilation: Any = 1, ceil_mode: bool = False, **_: Any
) -> Link:
    return links.plain(
        "max-pool", **_window(kernel_size, stride, padding), dilation=_sides(dilation), ceil_mode=ceil_mode
    )


def _mean_pool(
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    *_: Any,
) -> Link:
    window = _window(kernel_size, stride, padding)
    return links.plain("mean-pool", **window, ceil_mode=ceil_mode, count_include_pad=count_include_pad)


ON_VECTORS: dict[str, Callable[..., Link]] = {
    "linear": links.dense,
    "matmul": lambda other: links.dense(other.T),
    "mm": lambda mat2: links.dense(mat2.T),
}
ON_MAPS: dict[str, Callable[..., Link]] = {
    "conv2d": _conv,
    "max_pool2d": _max_pool,
    "avg_pool2d": _mean_pool,
    "adaptive_max_pool2d": lambda output_size, **_: links.plain("adaptive-max-pool", output_size=_sides(output_size)),
    "adaptive_avg_pool2d": lambda output_size: links.plain("adaptive-mean-pool", output_size=_sides(output_size)),
    "mean": lambda *_, **__: links.plain("adaptive-mean-pool", output_size=1),
}
ON_ANY: dict[str, Callable[..., Link]] = {
    "relu": lambda inplace=False: links.plain("relu"),
    "leaky_relu": lambda negative_slope=0.01, inplace=False: links.plain("leaky-relu", negative_slope=negative_slope),
    "elu": lambda alpha=1.0, inplace=False: links.plain("elu", alpha=alpha),
    "gelu": lambda approximate="none": links.plain("gelu", approximate=approximate),
    "silu": lambda inplace=False: links.plain("silu"),
    "tanh": lambda: links.plain("tanh"),
    "sigmoid": lambda: links.plain("sigmoid"),
}
TRANSLATORS = ON_VECTORS | ON_MAPS | ON_ANY


def arithmetic(function: Callable[[Tensor], Tensor], like: Tensor, on_pixels: bool) -> Link:
    """A batch-norm, or arithmetic with constants, is a straight line for each unit: its values at 0 and 1 give it."""
    at_zero, at_one = (function(torch.full_like(like, value))[0].reshape(like.shape[1], -1)[:, 0] for value in (0, 1))
    scale = at_one.double() - at_zero
    if on_pixels and (scale == scale[0]).all() and (at_zero == at_zero[0]).all():
        return links.plain("rescale", scale=scale[0].item(), offset=at_zero[0].item())
    return links.norm(scale, at_zero)
