"""A model as a Run, with nothing stored."""

from typing import Any

from torch import nn

from digitviz.importing import networks
from digitviz.importing.networks.capture import unwrapped
from digitviz.own.data import data_for
from digitviz.run import Run


def from_model(model: Any, source: Any, scaling: str | None, name: str | None) -> Run:
    data, given = data_for(model, source)
    return networks.from_model(model, data, scaling, given=given, strict=False).renamed(name_of(model, name))


def name_of(model: Any, name: str | None) -> str:
    return str(name or type(unwrapped(model) if isinstance(model, nn.Module) else model).__name__)
