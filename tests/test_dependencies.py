"""requirements.txt has the pins, and pyproject.toml the ranges. `make test-lowest` tries their lower ends."""

import tomllib

import pytest
import torch
from packaging.requirements import Requirement
from torch.torch_version import TorchVersion

import digitviz
from digitviz.datasets import APP
from digitviz.errors import UserError
from digitviz.importing.networks import from_file


def by_name(lines):
    return {each.name: each for each in map(Requirement, lines)}


def test_every_pin_lies_in_its_range():
    ranges = by_name(tomllib.loads((APP / "pyproject.toml").read_text())["project"]["dependencies"])
    pins = by_name(line for line in (APP / "requirements.txt").read_text().splitlines() if line[:1].isalpha())
    assert pins.keys() == ranges.keys()
    for name, pin in pins.items():
        (exact,) = pin.specifier
        assert exact.operator == "==" and exact.version in ranges[name].specifier, name
        assert pin.marker == ranges[name].marker, name
        assert ">=" in {bound.operator for bound in ranges[name].specifier}, name


@pytest.mark.parametrize(("version", "safe"), [("2.6.0", False), ("2.9.1+cu128", False), ("2.10.0+cpu", True)])
def test_only_a_safe_torch_opens_a_pickle(version, safe, tmp_path, monkeypatch):
    run = digitviz.load("digits-linear")
    torch.save(run.model.state_dict(), path := tmp_path / "weights.pt")
    monkeypatch.setattr(torch, "__version__", TorchVersion(version))
    if safe:
        assert from_file(path, path.name, run.data, trusted=True).model.size == run.model.size
    else:
        monkeypatch.delattr(torch, "load")
        with pytest.raises(UserError, match=r"(?s)Install torch 2\.10 or later.*save_model"):
            from_file(path, path.name, run.data, trusted=True)
