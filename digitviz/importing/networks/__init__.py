"""Other people's networks in, and ours out. Each becomes a Graph, which is a Network like any other."""

from digitviz.importing.networks.exports import export
from digitviz.importing.networks.limits import BROWSER_BYTES, BROWSER_LIMITS
from digitviz.importing.networks.scaling import SCALINGS
from digitviz.importing.networks.sources import DoubtfulGuess, from_file, from_model

__all__ = [
    "BROWSER_BYTES",
    "BROWSER_LIMITS",
    "SCALINGS",
    "DoubtfulGuess",
    "export",
    "from_file",
    "from_model",
]
