"""Our architectures, other people's models as stored operations, and one way to look inside them all."""

from digitviz.networks.activations import ACTIVATIONS
from digitviz.networks.building import build, settings_of
from digitviz.networks.layers import PIXELS, Layer
from digitviz.networks.network import Network, Weights

__all__ = ["ACTIVATIONS", "PIXELS", "Layer", "Network", "Weights", "build", "settings_of"]
