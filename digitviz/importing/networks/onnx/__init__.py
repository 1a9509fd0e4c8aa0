"""An ONNX file as a Graph."""

from digitviz.importing.networks.onnx.translation import read

__all__ = ["read"]
