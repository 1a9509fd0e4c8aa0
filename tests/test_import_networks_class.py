"""`add-network FILE --model net.py:Net` loads a state dict into the user's own class."""

import sys
from argparse import Namespace
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
import safetensors.torch
import torch

from digitviz.datasets import built_in
from digitviz.errors import UserError
from digitviz.importing.networks import DoubtfulGuess, from_file
from tests.learners import taught

pytestmark = pytest.mark.usefixtures("own_pickles")

DIGITS = built_in("digits")
NET = """
from torch import nn

class Net(nn.Module):
    def __init__(self, filters=6):
        super().__init__()
        self.stem, self.conv = nn.Conv2d(1, filters, 3), nn.Conv2d(filters, filters, 3, padding=1)
        self.norm, self.fc = nn.BatchNorm2d(filters), nn.Linear(36 * filters, 10)

    def forward(self, x):
        x = self.stem(x)
        return self.fc((x + self.norm(self.conv(x)).relu()).flatten(1))
"""
SCRIPT = f"""
from __future__ import annotations
import argparse
from no_such_library import datasets
images = datasets.MNIST(download=True)
parser = argparse.ArgumentParser()
parser.add_argument("--filters", default=6)
args = parser.parse_args()
{NET.replace("filters=6", "filters: Filters = args.filters")}
def main() -> NoSuchType:
    open("trained", "w").write(str(Net()))

main()
"""


@cache
def original():
    exec(NET, names := {})
    return taught(names["Net"], DIGITS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["digitviz", "add-network", "weights.pt"])
    Path("code").mkdir()
    Path("code/blocks_of_net.py").write_text(NET)
    Path("code/net.py").write_text(NET)
    torch.save(original().state_dict(), "weights.pt")


def added(model="code/net.py:Net", file="weights.pt"):
    return from_file(Path(file), file, DIGITS, model=model, trusted=True)


def assert_exact(run):
    images = DIGITS.images("test")
    wanted = original()(torch.from_numpy(images)[:, None]).softmax(1).detach()
    np.testing.assert_allclose(run.predict(images), wanted, atol=1e-5)


@pytest.mark.parametrize("prefix", ["", "module.", "_orig_mod.", "module._orig_mod."])
def test_a_prefix_makes_no_difference(prefix):
    weights = {prefix + key: values.contiguous() for key, values in original().state_dict().items()}
    safetensors.torch.save_file(weights, "weights.safetensors")
    assert_exact(added(file="weights.safetensors"))


def test_a_checkpoint_with_numpy_values_and_a_namespace():
    extras = {"args": Namespace(lr=0.1, out=Path("runs")), "best": np.float64(0.9), "losses": np.ones(3, "f4")}
    torch.save({"model": original().state_dict(), "epoch": np.int64(3), **extras}, "weights.pt")
    assert_exact(added())


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (SCRIPT.replace("args.filters", "6"), "Net"),
        (NET + "other = nn.Linear(2, 2)\nopen('trained', 'w')\nlog = open('trained', 'a')", "Net"),
        (NET.replace("relu", "tanh") + "model = Net()" + NET, "Net"),
        (NET.replace("from torch import nn", "import no_such_library, torch.nn as nn"), "Net"),
        (NET + "if __name__ == '__main__':\n    model = Net()\n    open('trained', 'w')", "model"),
        (NET + "model = Net()\nmodel.norm = nn.Tanh()\nmodel.norm = nn.BatchNorm2d(6)", "model"),
        (NET + "model = nn.Sequential(nn.Tanh())\nmodel[0] = nn.Identity()\nmodel.append(Net())", "model"),
        (
            NET + "try:\n    from no_such_library import N\nexcept ImportError:\n    N = 6\n    open('trained', 'w')",
            "Net(N)",
        ),
        ("from blocks_of_net import Net", "Net"),
        (NET.replace("filters=6", "filters"), "Net(filters=6)"),
        (NET + "model = Net()\nmodel.fit()", "model"),
        (NET + "def wrapped():\n    return nn.Sequential(nn.Identity(), Net())", "wrapped"),
    ],
    ids=[
        "a script",
        "other work",
        "defined twice",
        "one import of two",
        "under main",
        "attributes",
        "items",
        "a block",
        "a neighbour",
        "arguments",
        "a variable",
        "a wrapper",
    ],
)
def test_the_users_file_is_run_only_for_its_model(code, name):
    Path("code/net.py").write_text(code)
    path = list(sys.path)
    assert_exact(added(f"code/net.py:{name}"))
    assert (Path("trained").exists(), sys.path, len(sys.argv)) == (False, path, 3)


@pytest.mark.parametrize(
    ("code", "model", "message"),
    [
        (NET, "code/net.py", "as in net.py:Net"),
        (NET, "none.py:Net", "none.py.*No such file"),
        (SCRIPT, "code/net.py:CNN", "has no CNN.* Its classes are: Net"),
        (NET.replace("filters=6", "filters"), "code/net.py:Net", "(?s)argument: 'filters'.*go after the name"),
        (NET, "code/net.py:Net(7)", "size mismatch for stem.weight"),
        (NET.replace("self.fc", "self.head"), "code/net.py:Net", '(?s)Missing.*"head.weight".*Unexpected.*"fc.weight"'),
        (NET.replace("from torch", "from no_such_library"), "code/net.py:Net", "Line 2 .*no_such_library"),
        (SCRIPT.replace("default=6", "required=True"), "code/net.py:Net", "Line 8 .*SystemExit"),
        (NET.replace("x = self.stem(x)", "x = f(x)") + "from absent import f", "code/net.py:Net", "Line 13 .*absent"),
        (NET + "for _ in range(2):\n    model = Net()", "code/net.py:model", "Line 13 .*no loop"),
        ("class Net(", "code/net.py:Net", "never closed"),
        ("Net = dict", "code/net.py:Net", "not a torch module"),
    ],
)
def test_an_error_names_its_cause(code, model, message):
    Path("code/net.py").write_text(code)
    with pytest.raises(UserError, match=message):
        added(model)
    assert not Path("trained").exists()


@pytest.mark.parametrize(
    "work",
    ["torch.save({}, 'weights.pt')", "open('weights.pt', 'w')", "model(torch.ones(2, 1, 8, 8)).sum().backward()"],
)
def test_what_the_model_needs_may_not_train_or_overwrite(work):
    fit = f"import torch\ndef fit(model):\n    {work}\n    return model\nmodel = Net()\nmodel = fit(model)"
    Path("code/net.py").write_text(NET + fit)
    before = Path("weights.pt").read_bytes()
    with pytest.raises(DoubtfulGuess, match=r"Line 18 .*does not let a script train") as doubt:
        added("code/net.py:model")
    assert_exact(doubt.value.run)
    assert Path("weights.pt").read_bytes() == before


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (SCRIPT, "options at their defaults"),
        (NET.replace("x = self.stem(x)", "x = self.stem(x * (torch.arange(8) < 5))") + "import torch", "low enough"),
    ],
)
def test_a_model_that_may_not_be_the_trained_one_is_asked_about(code, message):
    Path("code/net.py").write_text(code)
    with pytest.raises(DoubtfulGuess, match=message):
        added()


def test_a_class_has_its_own_activation():
    with pytest.raises(UserError, match="only for bare weights"):
        from_file(Path("weights.pt"), "weights.pt", DIGITS, model="code/net.py:Net", activation="tanh", trusted=True)


def test_torchscript_is_refused():
    torch.save(original().state_dict(), "weights.pt")
    with ZipFile("weights.pt", "a") as archive:
        archive.writestr("weights/constants.pkl", b"")  # how torch tells such a file, which it can no longer write
    with pytest.raises(UserError, match=r"(?s)is TorchScript.*save_model"):
        added()
