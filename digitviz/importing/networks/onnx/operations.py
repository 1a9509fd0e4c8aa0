"""Every ONNX operation that digitviz knows. Each is given a Tracer, a node's inputs, and its attributes by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from digitviz.importing.networks.onnx import arithmetic, layers, shapes
from digitviz.importing.networks.onnx.arithmetic import binary, of_many, pointwise, reduce, softmax

_SAME_IN_TORCH = "Relu Tanh Sigmoid Softplus Mish HardSwish Abs Neg Exp Log Sqrt Erf Reciprocal Floor Ceil Sin Cos"

OPERATIONS: dict[str, Callable[..., Any]] = {
    # Layers
    "Conv": layers.conv,
    "Gemm": layers.gemm,
    "MatMul": layers.matmul,
    **{cell: partial(layers.recurrent, cell) for cell in ("LSTM", "GRU", "RNN")},
    "MaxPool": layers.max_pool,
    "AveragePool": layers.average_pool,
    "GlobalMaxPool": partial(layers.global_pool, "max_pool2d"),
    "GlobalAveragePool": partial(layers.global_pool, "avg_pool2d"),
    "BatchNormalization": layers.batch_norm,
    "InstanceNormalization": layers.group_norm,
    "GroupNormalization": layers.group_norm,
    "LayerNormalization": layers.layer_norm,
    "Dropout": arithmetic.dropout,
    # Activations and arithmetic
    **{name: partial(pointwise, name.lower()) for name in _SAME_IN_TORCH.split()},
    "LeakyRelu": lambda t, x, alpha=0.01: pointwise("leaky_relu", t, x, alpha),
    "Elu": lambda t, x, alpha=1.0: pointwise("elu", t, x, alpha),
    "Celu": lambda t, x, alpha=1.0: pointwise("celu", t, x, alpha),
    "Selu": arithmetic.selu,
    "Gelu": arithmetic.gelu,
    "PRelu": arithmetic.prelu,
    "HardSigmoid": arithmetic.hard_sigmoid,
    "Swish": lambda t, x, alpha=1.0: pointwise(
        "mul.Tensor", t, x, pointwise("sigmoid", t, pointwise("mul.Tensor", t, x, alpha))
    ),
    "Softsign": lambda t, x: t.apply("div.Tensor", x, t.apply("add.Tensor", t.apply("abs", x), 1)),
    "Clip": arithmetic.clip,
    "Softmax": partial(softmax, "softmax.int"),
    "LogSoftmax": partial(softmax, "log_softmax.int"),
    "Add": arithmetic.add,
    "Sub": partial(binary, "sub.Tensor"),
    "Mul": partial(binary, "mul.Tensor"),
    "Div": arithmetic.divide,
    "Mod": arithmetic.modulo,
    "Pow": arithmetic.power,
    "Sum": partial(of_many, "add.Tensor"),
    "Max": partial(of_many, "maximum"),
    "Min": partial(of_many, "minimum"),
    "Equal": partial(of_many, "eq.Tensor"),
    "Greater": partial(of_many, "gt.Tensor"),
    "GreaterOrEqual": partial(of_many, "ge.Tensor"),
    "Less": partial(of_many, "lt.Tensor"),
    "LessOrEqual": partial(of_many, "le.Tensor"),
    "Not": partial(pointwise, "logical_not"),
    "Where": lambda t, condition, a, b: t.apply("where.self", condition, a, b),
    "ReduceMean": partial(reduce, "mean.dim"),
    "ReduceSum": partial(reduce, "sum.dim_IntList"),
    "ReduceMax": partial(reduce, "amax"),
    "ReduceMin": partial(reduce, "amin"),
    "ReduceProd": partial(reduce, "prod.dim_int"),
    "ReduceL2": arithmetic.length,
    "Cast": arithmetic.cast,
    "CastLike": arithmetic.cast_like,
    # Shapes
    "Identity": lambda t, x: x,
    "Constant": shapes.literal,
    "ConstantOfShape": shapes.constant_of_shape,
    "Range": shapes.arange,
    "Shape": shapes.shape_of,
    "Reshape": shapes.reshape,
    "Flatten": shapes.flatten,
    "Squeeze": shapes.squeeze,
    "Unsqueeze": shapes.unsqueeze,
    "Transpose": shapes.transpose,
    "Expand": shapes.expand,
    "Tile": shapes.tile,
    "Concat": shapes.concat,
    "Gather": shapes.gather,
    "Slice": shapes.cut,
    "Split": shapes.split,
    "Pad": shapes.pad,
    "Resize": shapes.resize,
    "Upsample": shapes.upsample,
    # From scikit-learn
    "ai.onnx.ml.LinearClassifier": layers.linear_classifier,
    "ai.onnx.ml.Normalizer": layers.normalizer,
    "ai.onnx.ml.Scaler": layers.scaler,
    "ai.onnx.ml.ZipMap": lambda t, x, **labels: x,
}
