"""`add-network FILE --model net.py:Net` loads a state dict into the user's own class."""

import sys
from argparse import Namespace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from digitviz.datasets import built_in
from digitviz.errors import UserError
from digitviz.importing.networks import from_file
from tests.learners import taught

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
        (SCRIPT, "Net"),
        ("from blocks_of_net import Net", "Net"),
        (NET.replace("filters=6", "filters"), "Net(filters=6)"),
        (NET + "model = Net()\nmodel.fit()", "model"),
        (NET + "def wrapped():\n    return nn.Sequential(nn.Identity(), Net())", "wrapped"),
    ],
    ids=["a script", "a neighbour", "arguments", "a variable", "a wrapper"],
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
        (SCRIPT, "code/net.py:CNN", "has no CNN. Its classes are: Net"),
        (NET.replace("filters=6", "filters"), "code/net.py:Net", "(?s)argument: 'filters'.*go after the name"),
        (NET, "code/net.py:Net(7)", "size mismatch for stem.weight"),
        (NET.replace("self.fc", "self.head"), "code/net.py:Net", '(?s)Missing.*"head.weight".*Unexpected.*"fc.weight"'),
        (NET.replace("from torch", "from no_such_library"), "code/net.py:Net", "Line 2 .*no_such_library"),
        (SCRIPT.replace("default=6", "required=True"), "code/net.py:Net", "Line 8 .*SystemExit"),
        ("class Net(", "code/net.py:Net", "never closed"),
        ("Net = dict", "code/net.py:Net", "not a torch module"),
    ],
)
def test_an_error_names_its_cause(code, model, message):
    Path("code/net.py").write_text(code)
    with pytest.raises(UserError, match=message):
        added(model)
    assert not Path("trained").exists()


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_torchscript_is_refused():
    torch.jit.trace(original(), torch.zeros(2, 1, 8, 8)).save("weights.pt")
    with pytest.raises(UserError, match=r"(?s)is TorchScript.*save_model"):
        added()
