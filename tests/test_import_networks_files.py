"""Files of weights, as PyTorch, Keras, scikit-learn and digitviz write them."""

import io
import pickle
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

import digitviz
from digitviz.datasets import built_in
from digitviz.errors import UserError
from digitviz.importing.networks import BROWSER_BYTES, export, from_file
from digitviz.recipe import SHIPPED, Recipe

pytestmark = pytest.mark.usefixtures("own_pickles")

DIGITS = built_in("digits")
TEST = DIGITS.images("test")
MLP = digitviz.load("digits-mlp")
W1, B1, W2, B2 = (values.numpy() for values in MLP.model.state_dict().values())


@cache
def trained(**changes):
    return digitviz.train(Recipe(**{"optimiser": "adam", "rate": 0.01, "epochs": 4} | changes))


def npz(*arrays, **named):
    file = io.BytesIO()
    np.savez(file, *arrays, **named)
    return file, "model.npz"


def pt(saved):
    file = io.BytesIO()
    torch.save(saved, file)
    return file, "model.pt"


def safe(state):
    return io.BytesIO(safetensors.torch.save(state)), "model.safetensors"


def renamed(run, *layers):
    keys = [f"{layer}.{part}" for layer in layers for part in ("weight", "bias")]
    return dict(zip(keys, run.model.snapshot().values(), strict=True))


def assert_same(run, original):
    np.testing.assert_allclose(run.predict(TEST), original.predict(TEST), atol=1e-5)


@pytest.mark.parametrize(
    "file",
    [
        npz(W1, B1, W2, B2),
        npz(W1.T, B1, W2.T, B2),
        npz(W1=W1.astype(">f8"), W2=W2, b1=B1[:, None], b2=B2[:, None]),
        safe(renamed(MLP, "fc9", "fc10")),
        safe(renamed(MLP, "hidden", "classifier")),
    ],
)
def test_bare_weights_are_read_as_relu_and_say_so(file):
    run = from_file(*file, DIGITS)
    assert_same(run, MLP)
    assert all(words in run.origin for words in ("Assumed", "relu", "pixels from 0 to 1"))


STATE = renamed(MLP, "zebra", "aardvark")
ADAM = {"state": {0: {"exp_avg": torch.ones(32, 64)}}, "param_groups": [{"lr": 0.1}]}


@pytest.mark.parametrize(
    "saved",
    [
        STATE,
        renamed(MLP, "module.net.0", "module.net.2"),
        dict(reversed(STATE.items())),
        {"epoch": 3, "loss": torch.tensor(0.1), "weights": STATE, "optimiser": ADAM},
        {"weights": STATE, "confusion": torch.ones(10, 10), "history": defaultdict(list, loss=[0.1])},
        (STATE, {"torch": torch.__version__, "at": datetime.now(UTC), "out": PureWindowsPath("C:/runs")}),
        {"ema": {name: values * 0 for name, values in STATE.items()}, "state_dict": STATE},
    ],
)
def test_the_command_line_reads_state_dicts(saved, tmp_path):
    torch.save(saved, tmp_path / "model.pt")
    assert_same(from_file(tmp_path / "model.pt", "model.pt", DIGITS, trusted=True), MLP)


def test_square_layers_are_turned_and_ordered_rightly():
    deep = trained(widths=(64, 64, 64))
    assert_same(from_file(*npz(*(values.numpy().T for values in deep.model.snapshot().values())), DIGITS), deep)
    run = from_file(*safe(renamed(deep, "first", "second", "and_then", "last")), DIGITS)
    assert_same(run, deep)
    assert "layer first with relu; layer second with relu; layer and_then with relu" in run.origin


def test_another_activation_and_scaling_can_be_named():
    tanh = trained(activation="tanh")
    assert_same(from_file(*safe(tanh.model.snapshot()), DIGITS, activation="tanh"), tanh)
    assert_same(from_file(*npz(W1 / 255, B1, W2, B2), DIGITS, scaling="0-255"), MLP)
    with pytest.raises(UserError, match="Check the scaling"):
        from_file(*npz(W1 / 255, B1, W2, B2), DIGITS)
    with pytest.raises(UserError, match="activation must be one of"):
        from_file(*npz(W1, B1, W2, B2), DIGITS, activation="swish")


def test_convolutions_from_pytorch_and_keras():
    cnn = trained(architecture="cnn", filters=(6, 8), epochs=10)
    run = from_file(*safe(cnn.model.snapshot()), DIGITS)
    assert_same(run, cnn)
    assert "conv2 (padded) with relu, 2×2 max-pooling" in run.origin

    c1, b1, c2, b2, w3, b3, w4, b4 = cnn.model.snapshot().values()
    channels_last = w3.reshape(32, 8, 2, 2).permute(2, 3, 1, 0).reshape(32, 32)
    keras = npz(c1.permute(2, 3, 1, 0), b1, c2.permute(2, 3, 1, 0), b2, channels_last, b3, w4.T, b4)
    assert_same(from_file(*keras, DIGITS), cnn)
    with pytest.raises(UserError, match=r"where chance gives.*--model net\.py:Net"):
        from_file(*safe(cnn.model_at(0).snapshot()), DIGITS)


def test_the_bare_weights_of_the_mnist_cnn_find_their_pooling():
    cnn = digitviz.load("mnist-cnn")
    run = from_file(*npz(*cnn.model.snapshot().values()), cnn.data)
    np.testing.assert_allclose(run.predict(cnn.test[:50].images), cnn.predict(cnn.test[:50].images), atol=1e-5)


@pytest.mark.parametrize("name", SHIPPED)
def test_an_exported_network_comes_back_exactly(name):
    run = digitviz.load(name)
    again = from_file(io.BytesIO(export(run)), "x.safetensors", run.data)
    assert again.model.layers == run.model.layers
    assert np.array_equal(again.test.pixels, run.test.pixels)
    np.testing.assert_array_equal(again.predict(run.test[:50].images), run.predict(run.test[:50].images))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


@pytest.mark.parametrize(
    ("filename", "model", "written"),
    [
        ("model.pkl", SimpleNamespace(coefs_=[W1.T, W2.T], intercepts_=[B1, B2]), "model.npz"),
        ("model.joblib", SimpleNamespace(coefs_=[W1.T, W2.T], intercepts_=[B1, B2]), "model.npz"),
        ("model.keras", SimpleNamespace(get_weights=lambda: [W1.T, B1, W2.T, B2]), "model.npz"),
        ("MODEL.H5", SimpleNamespace(get_weights=lambda: [W1.T, B1, W2.T, B2]), "model.npz"),
        ("model.pt", MLP.model, "model.safetensors"),
    ],
)
def test_an_unsafe_file_gets_two_lines_that_work(filename, model, written, tmp_path, monkeypatch):
    with pytest.raises(UserError) as refusal:
        from_file(io.BytesIO(pickle.dumps(Trap())), filename, DIGITS)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(str(refusal.value).splitlines()[-2:]), {"model": model})
    assert_same(from_file(tmp_path / written, written, DIGITS), MLP)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (pt(Trap()), "could run code"),
        (pt(nn.Linear(64, 10)), "whole saved model"),
        (pt({"student": STATE, "teacher": STATE}), "2 state dicts"),
        (pt(nn.Sequential(nn.Linear(64, 10), nn.LayerNorm(10)).state_dict()), "'1' is not a dense.*--model"),
        (pt(nn.Sequential(nn.BatchNorm1d(64), nn.Linear(64, 10)).state_dict()), "batch-norm '0' belongs.*--model"),
        (npz(np.array([Trap()])), "pickled"),
        (npz(), "0 look like weights"),
        (npz(W1, B1, W2), "2 look like weights and 1 like biases.*ONNX"),
        (npz(W1, B1 * np.nan, W2, B2), "'arr_1' holds NaN"),
        (npz(W1, B1, W2 * 1e20, B2), "out of bounds"),
        (npz(np.ones((10, 784)), B2), "10×784.*64 pixels of digits"),
        (npz(np.array(["a"])), "not an array of numbers"),
        ((io.BytesIO(export(MLP)[:-9]), "model.safetensors"), "damaged"),
        ((io.BytesIO(export(replace(MLP, recipe=Recipe(frame=9)))), "model.safetensors"), "takes images of 8×8"),
        ((io.BytesIO(), "model.txt"), "must end in"),
    ],
)
def test_a_refusal_names_its_cause(file, message):
    with pytest.raises(UserError, match=message):
        from_file(*file, DIGITS, trusted=True)


def test_a_missing_file(tmp_path):
    with pytest.raises(UserError, match="Could not read the file"):
        from_file(tmp_path / "none.npz", "none.npz", DIGITS, trusted=True)


def test_a_browser_is_told_the_limit_and_the_command_that_has_none():
    wide = npz(np.pad(W1, ((0, 993), (0, 0))), np.pad(B1, (0, 993)), np.pad(W2, ((0, 0), (0, 993))), B2)
    with pytest.raises(UserError, match=r"1,025 units in a layer.*1,024.*digitviz add-network"):
        from_file(*wide, DIGITS)
    assert from_file(*wide, DIGITS, trusted=True).model.first.units == 1025

    packed = io.BytesIO()
    np.savez_compressed(packed, np.zeros(BROWSER_BYTES + 1, np.uint8))
    for file in (packed, io.BytesIO(bytes(BROWSER_BYTES + 1))):
        with pytest.raises(UserError, match=r"8 MB.*digitviz add-network"):
            from_file(file, "model.npz", DIGITS)


@pytest.mark.filterwarnings("ignore")
def test_an_onnx_file_is_held_to_the_limits_only_in_a_browser(tmp_path):
    model = nn.Sequential(nn.Flatten(), nn.Linear(64, 1025), nn.ReLU(), nn.Linear(1025, 10)).eval()
    torch.onnx.export(model, (torch.zeros(1, 1, 8, 8),), path := tmp_path / "wide.onnx", external_data=False)
    with pytest.raises(UserError, match="1,025 units in a layer"):
        from_file(path, path.name, DIGITS, untrained=True)
    run = from_file(path, path.name, DIGITS, untrained=True, scaling="0-1", trusted=True)
    np.testing.assert_allclose(run.predict(TEST), model(torch.tensor(TEST)).softmax(1).detach(), atol=1e-5)


def test_one_output_for_two_classes():
    labels = {split: digits % 2 for split, digits in DIGITS.labels.items()}
    data = replace(DIGITS, name="parity", fingerprint="parity", labels=labels, classes=("even", "odd"))
    model = LogisticRegression().fit(DIGITS.images("train").reshape(-1, 64), labels["train"])
    run = from_file(*npz(model.coef_, model.intercept_), data)
    np.testing.assert_allclose(run.predict(TEST), model.predict_proba(TEST.reshape(-1, 64)), atol=1e-5)
