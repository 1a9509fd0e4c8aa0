"""ONNX files, made here, against onnxruntime."""

import contextlib
import io
import warnings

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from onnx import numpy_helper
from torch import nn
from torch.nn import functional as F

from digitviz.errors import UserError
from digitviz.importing.networks import limits
from digitviz.importing.networks.onnx import read

SHAPE = 12, 10
IMAGES = np.random.default_rng(0).random((5, *SHAPE), dtype=np.float32)
onnxruntime.set_default_logger_severity(4)


def weights(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32) / np.float32(np.prod(shape[1:]) ** 0.25)


def written(body, takes="N,1,12,10", opset=18, gives="float[N,K] y", **constants):
    """A file from ONNX's own text form. Its input is x."""
    header = f'<ir_version: 8, opset_import: ["": {opset}, "ai.onnx.ml": 1]>'
    model = onnx.parser.parse_model(f"{header} net (float[{takes}] x) => ({gives}) {{ {body} }}")
    for name, values in constants.items():
        values = np.asarray(values)
        values = values.astype(np.float32) if values.dtype == np.float64 else values
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    return model.SerializeToString()


def runtime(packed, images, output=0):
    """onnxruntime's answers, in batches of the size that the file wants."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(packed, options)
    given = session.get_inputs()[0]
    batch, *image = given.shape
    batch = batch if isinstance(batch, int) else len(images)
    filled = np.resize(images, (len(images) * batch, *image)).reshape(-1, batch, *image)
    answers = np.concatenate([np.reshape(session.run(None, {given.name: x})[output], (batch, -1)) for x in filled])
    return answers[: len(images)]


def same(packed, last=lambda scores: scores, output=0, trusted=False, classes=()):
    network, wanted = read(packed, SHAPE, trusted, classes), runtime(packed, IMAGES, output)
    assert np.ptp(wanted, axis=0).max() > 1e-3, "every image has the same answer, so this would prove little"
    for count in 1, 2, 5:
        got = last(network(torch.from_numpy(IMAGES[:count]))).detach()
        np.testing.assert_allclose(got, wanted[:count], rtol=1e-4, atol=2e-5 * max(1, np.abs(wanted).max()))
    return network


def softmax(scores):
    return scores.softmax(1)


def described(network):
    return [f"{layer.name} {layer.kind} {layer.units} {layer.activation.name}" for layer in network.layers.values()]


def around(body, opset=18, batch="N", **constants):
    """A file in which `body` makes z from m, which is four maps of 12×10."""
    body = f"m = Conv<pads=[1,1,1,1]>(x, filters) {body} y = Flatten(z)"
    return written(body, f"{batch},1,12,10", opset, filters=weights(4, 1, 3, 3), **constants)


class Model(nn.Module):
    def __init__(self, forward, **parts):
        super().__init__()
        self.steps = forward
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.steps(self, x)


def cnn():
    return Model(
        lambda m, x: m.last(m.rest(F.max_pool2d(m.conv(x).relu(), 2)).view(x.size(0), -1)),
        conv=nn.Conv2d(1, 4, 3, padding=1),
        rest=nn.Sequential(nn.Conv2d(4, 6, 3), nn.SiLU(), nn.BatchNorm2d(6), nn.Dropout()),
        last=nn.Sequential(nn.Linear(72, 16), nn.GELU(), nn.Linear(16, 10)),
    )


def residual():
    def forward(m, x):
        x = m.stem(F.interpolate(F.pad(x, (1, 1, 0, 0), "reflect"), size=16, mode="bilinear"))
        first, second = (x + m.block(x)).relu().chunk(2, dim=1)
        return m.last(F.adaptive_avg_pool2d(torch.cat([second, first * 2], 1), 1).flatten(1))

    stem = nn.Sequential(nn.Conv2d(1, 4, 3), nn.GroupNorm(2, 4), nn.PReLU(4))
    block = nn.Sequential(nn.Conv2d(4, 4, 3, padding="same"), nn.InstanceNorm2d(4, affine=True), nn.Mish())
    return Model(forward, stem=stem, block=block, last=nn.Linear(4, 10))


def transformer():
    def forward(m, x):
        tokens = torch.cat([m.token.expand(x.shape[0], -1, -1), m.patches(x).flatten(2).transpose(1, 2)], 1)
        return m.last(m.block(tokens)[:, 0])

    block = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    token = nn.Parameter(torch.randn(1, 1, 8))
    return Model(forward, patches=nn.Conv2d(1, 8, 4, 4), token=token, block=block, last=nn.Linear(8, 10))


def lstm():
    cell = nn.LSTM(10, 6, 2, batch_first=True, bidirectional=True)
    return Model(lambda m, x: m.last(m.cell(x.squeeze(1))[0][:, -1]), cell=cell, last=nn.Linear(12, 10))


def last_state(cell):
    return Model(lambda m, x: m.last(m.cell(x[:, 0].transpose(0, 1))[1][-1]), cell=cell, last=nn.Linear(6, 10))


def conv1d():
    layers = nn.Conv1d(12, 5, 3), nn.ReLU(), nn.MaxPool1d(2), nn.BatchNorm1d(5), nn.Flatten(), nn.Linear(20, 10)
    return nn.Sequential(nn.Flatten(1, 2), *layers)


MODELS = {
    "cnn": cnn,
    "residual": residual,
    "transformer": transformer,
    "lstm": lstm,
    "gru": lambda: last_state(nn.GRU(10, 6)),
    "rnn": lambda: last_state(nn.RNN(10, 6, nonlinearity="relu", bias=False)),
    "conv1d": conv1d,
}


def exported(name, batch, dynamo=False, opset=17):
    torch.manual_seed(0)
    model, example = MODELS[name](), (torch.rand(batch or 2, 1, *SHAPE),)
    model(torch.rand(8, 1, *SHAPE))  # gives batch-norms some statistics
    with warnings.catch_warnings(action="ignore"):
        if dynamo:
            sizes = None if batch else ({0: torch.export.Dim("n")},)
            program = torch.onnx.export(model.eval(), example, dynamic_shapes=sizes, dynamo=True, verbose=False)
            return program.model_proto.SerializeToString()
        file, axes = io.BytesIO(), None if batch else {"x": {0: "n"}}
        torch.onnx.export(model, example, file, input_names=["x"], dynamic_axes=axes, opset_version=opset, dynamo=False)
        return file.getvalue()


@pytest.mark.parametrize("batch", [1, None])
@pytest.mark.parametrize("name", MODELS)
def test_files_from_torchs_older_exporter(name, batch):
    same(exported(name, batch))


@pytest.mark.skipif(torch.__version__ < "2.10", reason="needs a later version of that exporter")
@pytest.mark.parametrize(("name", "batch"), [("cnn", None), ("residual", 1), ("transformer", None), ("lstm", 1)])
def test_files_from_torchs_newer_exporter(name, batch):
    same(exported(name, batch, dynamo=True))


@pytest.mark.parametrize("name", ["cnn", "residual"])
def test_a_fixed_batch_of_several_images(name):
    same(exported(name, 4, opset=11))


def test_layers_keep_their_activations_even_where_those_were_spelled_out():
    network = same(exported("cnn", 1, opset=9))
    assert described(network) == [
        "conv1 conv 4 relu",
        "conv2 conv 6 silu",
        "hidden1 dense 16 gelu",
        "output dense 10 none",
    ]
    assert network.size == sum(each.numel() for each in cnn().parameters())


def test_a_recurrent_layer_is_one_layer():
    assert described(same(exported("gru", 1))) == ["recurrent1 recurrent 6 none", "output dense 10 none"]


def test_keras_channels_last_and_biases_in_nodes_of_their_own():
    body = """
        a = Reshape(x, first)  b = Conv<auto_pad="SAME_UPPER", strides=[2,2]>(a, w1, b1)  c = Relu(b)
        d = MaxPool<auto_pad="SAME_UPPER", kernel_shape=[2,2], strides=[2,2]>(c)
        e = Transpose<perm=[0,2,3,1]>(d)  f = Reshape(e, flat)  g = MatMul(f, w2)  h = Add(g, b2)  y = Softmax(h)
    """
    learned = {"w1": weights(4, 1, 3, 3), "b1": weights(4), "w2": weights(36, 10), "b2": weights(10)}
    network = same(written(body, "N,12,10,1", 13, first=[-1, 1, 12, 10], flat=[-1, 36], **learned), softmax)
    assert described(network) == ["conv1 conv 4 relu", "output dense 10 none"]
    assert np.array_equal(network.output.bias.detach(), learned["b2"])
    assert network.activations(torch.from_numpy(IMAGES))["conv1"].shape == (5, 4, 3, 3)


def test_a_bias_is_found_behind_a_reshape_but_only_along_the_units():
    body = "a = Conv(m, w)  b = Reshape(a, s)  c = Add(b, bias)  z = Relu(c)"
    shared = {"w": weights(4, 4, 11, 9), "s": [0, 4, 4]}  # four units, each with four places
    assert "output.bias" in same(around(body, bias=weights(4, 1), **shared)).state_dict()
    assert "output.bias" not in same(around(body, bias=weights(4), **shared)).state_dict()


def test_the_model_zoos_opset_8():
    body = """
        w = Reshape(w2, matrix)  a = Conv<auto_pad="SAME_UPPER", kernel_shape=[5,5]>(x, w1)  b = Add(a, b1)  c = Relu(b)
        d = MaxPool<kernel_shape=[3,3], strides=[3,3], pads=[0,0,0,0]>(c)  e = Reshape(d, row)  f = MatMul(e, w)
        y = Add(f, b2)
    """
    learned = {"w1": weights(8, 1, 5, 5), "b1": weights(8, 1, 1), "w2": weights(8, 4, 3, 10), "b2": weights(1, 10)}
    network = same(written(body, "1,1,12,10", 8, matrix=[96, 10], row=[1, 96], **learned))
    assert np.array_equal(network.conv1.bias.detach(), learned["b1"].ravel())
    assert network.size == sum(each.size for each in learned.values())


def scikit(labels):
    body = """
        a = Cast<to=1>(x)  b = MatMul(a, w1)  c = Add(b, b1)  d = Tanh(c)  e = MatMul(d, w2)  f = Add(e, b2)
        g = Softmax(f)  y = Identity(g)  best = ArgMax<axis=1>(y)
        label = ai.onnx.ml.ArrayFeatureExtractor(classes, best)
    """
    learned = {"w1": weights(120, 7), "b1": weights(1, 7), "w2": weights(7, 3), "b2": weights(1, 3)}
    return written(body, "N,120", gives="int64[M,N] label, float[N,3] y", classes=labels, **learned)


def test_scikit_learns_mlp():
    network = same(scikit([0, 1, 2]), softmax, output=1, classes=["zero", "one", "two"])
    assert described(network) == ["hidden1 dense 7 tanh", "output dense 3 none"]
    assert network.field == SHAPE


@pytest.mark.parametrize("transform", ["SOFTMAX", "LOGISTIC"])
def test_scikit_learns_logistic_regression(transform):
    learned = f"coefficients={(weights(3, 120) / 9).ravel().tolist()}, intercepts=[0.5, 0.0, -0.5]"
    body = f"""
        label, p = ai.onnx.ml.LinearClassifier<{learned}, classlabels_ints=[0,1,2], post_transform="{transform}">(x)
        y = ai.onnx.ml.Normalizer<norm="L1">(p)
    """
    same(written(body, "N,120"), softmax, classes="abc")
    with pytest.raises(UserError, match=r"classes \(0, 1, 2\)"):
        read(written(body, "N,120"), SHAPE, False, "abcd")


def test_labels_in_another_order_than_the_datas_are_refused():
    with pytest.raises(UserError, match=r"\(one, two, zero\) are not those of the data"):
        read(scikit(np.array(["one", "two", "zero"], object)), SHAPE, False, ["zero", "one", "two"])


def test_probabilities_that_come_from_no_softmax():
    body = "a = MatMul(x, w)  p = Sigmoid(a)  q = Sub(one, p)  y = Concat<axis=1>(q, p)"
    same(written(body, "N,120", w=weights(120, 1) / 9, one=1.0), softmax)


def test_the_scores_are_chosen_among_several_outputs():
    body, gives = "a = Flatten(x)  f = MatMul(a, w1)  y = MatMul(f, w2)", "float[N,7] f, float[N,3] y"
    same(written(body, "N,12,10", gives=gives, w1=weights(120, 7), w2=weights(7, 3)), output=1, classes="abc")


PLAIN = "Relu Tanh Sigmoid Softplus Softsign Mish HardSwish HardSigmoid Selu Abs Neg Exp Erf Floor Ceil Sin Cos Dropout"
NODES = [
    *((f"z = {name}(m)", {}) for name in [*PLAIN.split(), "GlobalMaxPool", "GlobalAveragePool"]),
    *((f"z = {name}<alpha=0.3>(m)", {}) for name in ("LeakyRelu", "Elu", "Celu", "HardSigmoid")),
    *((f"z = {name}(m, c)", {"c": weights(4, 1, 1)}) for name in ("Mul", "Div", "Sum", "Max", "Min", "PRelu")),
    *((f"z = {name}(c, m)", {"c": 0.5}) for name in ("Add", "Sub", "Mul", "Pow")),
    *((f"z = {name}(m, c)", {"c": weights(10)}) for name in ("Add", "PRelu")),
    *((f"z = Reduce{name}(m, c)", {"c": [1, -1]}) for name in ("Mean", "Sum", "Max", "Min", "L2")),
    *((f"a = {name}(m, c)  z = Cast<to=1>(a)", {"c": 0.1}) for name in ("Greater", "LessOrEqual")),
    ("a = Less(m, c)  b = Not(a)  z = Where(b, c, m)", {"c": 0.1}),
    ("a = Exp(m)  b = Sqrt(a)  c = Reciprocal(b)  z = Log(c)", {}),
    ("a = Sigmoid(m)  b = Mul(a, c)  z = Mul(m, b)", {"c": 1.001}),
    ('z = Gelu<approximate="tanh">(m)', {"opset": 20}),
    ("z = Swish<alpha=1.5>(m)", {"opset": 24}),
    ("z = Clip<min=-0.2, max=0.4>(m)", {"opset": 9}),
    ("z = Clip(m, , c)", {"c": 0.3}),
    ("z = LogSoftmax<axis=2>(m)", {"opset": 11}),
    ("z = Softmax<axis=2>(m)", {}),
    ("z = ReduceMean<axes=[2], keepdims=0>(m)", {"opset": 11}),
    ("a = ReduceMax(m)  z = Div(m, a)", {"batch": 1}),
    ("z = LayerNormalization<axis=2, epsilon=0.1>(m, c)", {"c": weights(12, 10)}),
    ("z = GroupNormalization<num_groups=2>(m, c, c)", {"c": weights(4), "opset": 21}),
    ("a = Flatten(m)  z = Gemm<alpha=0.5, beta=2.0, transB=1>(a, w, c)", {"w": weights(3, 480), "c": weights(3)}),
    ("a = Flatten(m)  z = ai.onnx.ml.Scaler<offset=[0.5], scale=[3.0]>(a)", {}),
    ("z = MatMul(c, m)", {"c": weights(3, 12)}),
    ("a = Conv(m, w)  b = Conv<pads=[1,1,1,1], dilations=[2,2]>(m, w)  z = Add(a, b)", {"w": weights(2, 4, 3, 3)}),
    ("z = Transpose<perm=[0,3,1,2]>(m)", {}),
    ("a = GlobalMaxPool(m)  z = Squeeze(a)", {}),
    ("a = Unsqueeze(m, c)  z = Expand(a, s)", {"c": [-1], "s": [1, 1, 1, 3]}),
    ("z = Tile(m, c)", {"c": [1, 2, 1, 3]}),
    ("z = Gather<axis=2>(m, c)", {"c": [[0, -1], [5, 5]]}),
    ("z = Slice(m, a, b, c, d)", {"a": [1, -2], "b": [2**63 - 1, -(2**63)], "c": [2, 3], "d": [3, -2]}),
    ("z = Slice<starts=[1], ends=[-1], axes=[1]>(m)", {"opset": 9}),
    ("a, z = Split<axis=3>(m, c)", {"c": [3, 7]}),
    ("a, b, z = Split<axis=3, num_outputs=3>(m)", {}),
    ("z = Pad<pads=[0,1,2,0,0,0,-1,3], value=0.5>(m)", {"opset": 9}),
    *(
        (f'z = Pad<mode="{mode}">(m, c, , a)', {"c": [2, 1, 0, 3], "a": [2, 3], "opset": 19})
        for mode in ("reflect", "edge", "wrap")
    ),
    ('z = Upsample<mode="linear">(m, c)', {"c": [1, 1, 2, 1.5], "opset": 9}),
    ("z = Resize(m, c)", {"c": [1, 1, 2, 1.5], "opset": 10}),
    ("s = Shape<start=3>(m)  a = Div(s, c)  b = Mod(a, d)  e = Cast<to=1>(b)  z = Mul(m, e)", {"c": [-3], "d": [5]}),
    ("a = Range(b, c, d)  e = CastLike(a, m)  z = Add(m, e)", {"b": 30, "c": 1, "d": -3}),
]


@pytest.mark.parametrize(("body", "constants"), NODES, ids=[body for body, _ in NODES])
def test_each_operation(body, constants):
    network = same(around(body, **constants), trusted=True)
    assert {step["op"] for step in network.blueprint["steps"]} <= limits.OPERATIONS


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("coordinates", ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"])
def test_resize(mode, coordinates):
    node = f'z = Resize<mode="{mode}", coordinate_transformation_mode="{coordinates}">'
    same(around(f"{node}(m, , c)", c=[1, 1, 1.7, 0.5]))
    same(around(f"{node}(m, , , c)", batch=1, c=[1, 4, 8, 25]))


def pairs(least, most):
    return st.lists(st.integers(least, most), min_size=2, max_size=2)


@settings(max_examples=150)
@given(st.sampled_from(["Conv", "MaxPool", "AveragePool"]), pairs(1, 5), pairs(1, 4), st.data())
def test_windows(kind, kernel, strides, data):
    attributes, inputs, constants = {"kernel_shape": kernel, "strides": strides}, "m", {}
    if auto_pad := data.draw(st.sampled_from([None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER"])):
        spare = kind == "Conv"  # onnxruntime's pools fail on SAME with a stride longer than the kernel
        assume(auto_pad == "VALID" or all(stride <= side + spare for stride, side in zip(strides, kernel, strict=True)))
        attributes["auto_pad"] = f'"{auto_pad}"'
    else:
        attributes["pads"] = [data.draw(st.integers(0, side - 1)) for side in kernel * 2]
        attributes["dilations"] = [1, 1] if kind == "AveragePool" else data.draw(pairs(1, 2))
    if kind == "Conv":
        attributes["group"] = group = data.draw(st.sampled_from([1, 2, 4]))
        inputs, constants = "m, w, b", {"w": weights(8, 4 // group, *kernel), "b": weights(8)}
    else:
        attributes["ceil_mode"] = data.draw(st.integers(0, 1))
    if kind == "AveragePool":
        attributes["count_include_pad"] = data.draw(st.integers(0, 1))
    listed = ", ".join(f"{name}={value}" for name, value in attributes.items())
    same(around(f"z = {kind}<{listed}>({inputs})", 22, **constants), trusted=True)


BRANCH = "g () => (float[N,4,12,10] r) { r = Relu(m) }"
REFUSED = [
    ("does not know: Hardmax, LRN", around("a = LRN<size=3>(m)  z = Hardmax(a)")),
    ("does not know: mine.Relu", around("z = mine.Relu(m)")),
    ("If node holds a subgraph", around(f"z = If<then_branch={BRANCH}, else_branch={BRANCH}>(c)", c=True)),
    ("Relu node has slope", around("z = Relu<slope=2.0>(m)")),
    ("Resize node has antialias=1", around('z = Resize<mode="linear", antialias=1>(m, , c)', c=[1, 1, 0.5, 0.5])),
    ("runtimes disagree", around('z = MaxPool<kernel_shape=[1,1], strides=[4,4], auto_pad="SAME_UPPER">(m)')),
    ("Dropout node is switched on", around("z = Dropout(m, a, b)", a=0.5, b=True)),
    ("into INT64", around("a = Cast<to=7>(m)  z = Cast<to=1>(a)")),
    ("Softmax node works across the batch", around("z = Softmax<axis=0>(m)")),
    ("ReduceMax node works across the batch", around("a = ReduceMax(m)  z = Div(m, a)", batch=4)),
    ("tied to a batch of 4", around("z = Concat<axis=1>(m, c)", batch=4, c=weights(4, 1, 12, 10))),
    ("fixed batch of 4", around("z = Transpose<perm=[1,0,2,3]>(m)", batch=4)),
    ("weights or settings that depend on the image", around("z = Conv(m, m)")),
    ("weights for 7 inputs, and is given 10", around("z = MatMul(m, w)", w=weights(7, 3))),
    ("Reshape node is damaged, or does not fit", around("z = Reshape(m, c)", c=[1, 7])),
    ("needs 'nowhere'", around("z = Add(m, nowhere)")),
    ("opset 6", around("z = Relu(m)", 6)),
    ("input of n×3×32×32, and these images are 12×10", written("y = Flatten(x)", "N,3,32,32")),
    ("row of scores", written("y = Identity(c)", c=weights(1, 10))),
    ("damaged", b""),
    ("damaged", b"not an ONNX file"),
    ("damaged", around("z = Relu(m)")[:-40]),
]


@pytest.mark.parametrize(("cause", "packed"), REFUSED, ids=[cause for cause, _ in REFUSED])
@pytest.mark.parametrize("trusted", [False, True])
def test_refusals_name_the_cause(cause, packed, trusted):
    with pytest.raises(UserError, match=cause):
        read(packed, SHAPE, trusted)


def test_external_data_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.load_from_string(around("z = Relu(m)")), "model.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(UserError, match="external_data=False") as refusal:
        read((tmp_path / "model.onnx").read_bytes(), SHAPE, False)
    exec(str(refusal.value).partition("run:\n")[2])
    same((tmp_path / "whole.onnx").read_bytes())


VAST = 10**12  # which no machine could allocate
TOO_LARGE = [
    ("constants", "a = ConstantOfShape(c)  z = Add(m, a)", {"c": [VAST]}),
    ("constants", "a = Expand(c, c)  z = Add(m, a)", {"c": [VAST]}),
    ("constants", "a = Range(b, c, b)  z = Add(m, a)", {"b": 1, "c": VAST}),
    ("constants", "a = Tile(c, c)  z = Add(m, a)", {"c": [VAST]}),
    ("constants", "a = ConstantOfShape(c)  b = MatMul(a, a)  z = Add(m, b)", {"c": [1000, 1000]}),
    ("constants", "z = Resize(m, , , c)", {"c": [1, 4, 12, VAST]}),
    ("from one step", "z = Pad(m, c)", {"c": [0] * 7 + [VAST]}),
    ("from one step", f"z = AveragePool<kernel_shape=[1,1], pads=[0,0,0,{VAST}]>(m)", {}),
    ("steps", "a = Reshape(m, c)  z = RNN<hidden_size=1>(a, w, w)", {"c": [-1, 1, 1], "w": weights(1, 1, 1)}),
    ("operations in its ONNX file", "a = Identity(m) " * 5000 + "z = Identity(a)", {}),
    ("operations for each image", "z = MaxPool<kernel_shape=[200,200], pads=[100,100,100,100]>(m)", {}),
]


@pytest.mark.parametrize(("limit", "body", "constants"), TOO_LARGE, ids=[body[:50] for _, body, _ in TOO_LARGE])
def test_a_browsers_file_is_held_to_the_limits_before_it_costs_anything(limit, body, constants):
    with pytest.raises(UserError, match=f"{limit}.*, and a browser may bring"):
        read(around(body, **constants), SHAPE, False)


def test_a_file_of_countless_empty_nodes_is_refused_before_it_is_parsed():
    with pytest.raises(UserError, match="fields in its ONNX file"):
        read(
            onnx.ModelProto(graph=onnx.GraphProto(node=[onnx.NodeProto()] * 300_000)).SerializeToString(), SHAPE, False
        )


def test_a_tensor_that_declares_more_than_it_holds():
    model = onnx.load_from_string(around("z = Relu(m)"))
    model.graph.initializer[0].dims[0] = VAST
    with pytest.raises(UserError, match="'filters' in this file is damaged"):
        read(model.SerializeToString(), SHAPE, False)


@settings(max_examples=150)
@given(st.data())
def test_a_damaged_file_opens_or_is_refused(data):
    packed = bytearray(around("a = MaxPool<kernel_shape=[2,2]>(m)  b = Reshape(a, c)  z = Relu(b)", c=[0, -1]))
    packed[data.draw(st.integers(0, len(packed) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(UserError):
        assert len(read(bytes(packed), SHAPE, False)(torch.from_numpy(IMAGES))) == len(IMAGES)
