"""How large a network a browser may bring. A small file can describe a vast computation, so both are bounded."""

import torch

from digitviz.errors import UserError
from digitviz.examples import CHUNK
from digitviz.networks import Network
from digitviz.networks.cost import Cost, cost_of
from digitviz.networks.graph import references

BROWSER_BYTES = 8 << 20
TRUSTED_BYTES = 16 << 30

BROWSER_LIMITS = {
    "arrays": 200,
    "characters in its description": 60_000,
    "steps": 400,
    "parameters": 2_000_000,
    "units in a layer": 1024,
    "pixels in the side of its frame": 48,
    "values from one step for each image": 40_000,
    "values from all steps for each image": 200_000,
    "values under one layer's filters for each image": 200_000,
    "operations for each image": 15_000_000,
    "fields in its ONNX file": 200_000,
    "operations in its ONNX file": 4000,
    "values read or made in computing its constants": 20_000_000,
}
NO_LIMIT = "The command `digitviz add-network` has no such limit."

# Each gives results whose shapes, and whose cost, follow from the shapes of its arguments.
SIZED = {"reshape", "expand", "zeros", "ones", "full", "new_zeros"}  # only these may be told the number of images
OPERATIONS = SIZED | {
    *("dense", "conv", "conv1d", "linear", "matmul", "bmm", "mm", "scaled_dot_product_attention"),
    *("lstm.input", "gru.input", "rnn_tanh.input", "rnn_relu.input"),
    *("batch_norm", "layer_norm", "group_norm", "instance_norm"),
    *("max_pool2d", "avg_pool2d", "adaptive_max_pool2d", "adaptive_avg_pool2d", "max_pool1d", "avg_pool1d"),
    *("relu", "relu6", "leaky_relu", "prelu", "elu", "selu", "celu", "gelu", "silu", "mish", "tanh", "sigmoid"),
    *("softplus", "hardtanh", "hardswish", "hardsigmoid", "clamp", "clamp_min", "softmax.int", "log_softmax.int"),
    *("add.Tensor", "sub.Tensor", "rsub.Scalar", "mul.Tensor", "div.Tensor", "pow.Tensor_Scalar", "maximum", "minimum"),
    *("neg", "abs", "exp", "log", "sqrt", "rsqrt", "erf", "reciprocal", "mean.dim", "sum.dim_IntList", "amax"),
    *("flatten.using_ints", "unflatten.int", "squeeze.dim", "squeeze.dims", "unsqueeze", "permute", "transpose.int"),
    *("cat", "stack", "select.int", "slice.Tensor", "split.Tensor", "split_with_sizes", "chunk", "getitem"),
    *("unbind.int", "repeat", "pad", "upsample_nearest2d.vec", "upsample_bilinear2d.vec"),
    *("index_select", "amin", "floor", "ceil", "sin", "cos", "pow.Tensor_Tensor", "where.self", "logical_not"),
    *("eq.Tensor", "gt.Tensor", "gt.Scalar", "ge.Tensor", "lt.Tensor", "le.Tensor"),
}


def within(what: str, count: int) -> None:
    if count > BROWSER_LIMITS[what]:
        raise UserError(
            f"This network has {count:,} {what}, and a browser may bring {BROWSER_LIMITS[what]:,}. {NO_LIMIT}"
        )


def check(model: Network) -> None:
    """Refuse a network that is too large, or uses other operations. Its cost is found from shapes alone."""
    within("parameters", model.size)
    for step in model.blueprint.get("steps", ()):
        if step["op"] not in (SIZED if any(references(step, "batch")) else OPERATIONS):
            raise UserError(f"A browser may not bring a network that uses {step['op'][:60]} like this. {NO_LIMIT}")
    shapes = model.with_weights({name: values.to("meta") for name, values in model.state_dict().items()})
    try:
        cost_of(shapes, torch.empty(CHUNK, 1, *model.shape, device="meta"), _check_cost)
    except UserError:
        raise
    except (RuntimeError, TypeError, ValueError, LookupError, AssertionError) as error:
        raise UserError(f"This network's steps do not fit together: {str(error)[:200]}") from error
    within("units in a layer", max(layer.units for layer in model.layers.values()))


def _check_cost(cost: Cost) -> None:
    within("steps", cost.steps)
    within("values from one step for each image", cost.largest_step // CHUNK)
    within("values from all steps for each image", cost.values // CHUNK)
    within("values under one layer's filters for each image", cost.largest_patches // CHUNK)
    within("operations for each image", cost.operations // CHUNK)
