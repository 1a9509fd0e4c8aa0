"""Activation functions, and what it means for a unit to be active under each."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn


@dataclass(frozen=True)
class Activation:
    name: str
    module: type[nn.Module] = nn.Identity  # for building a network with it
    is_active: Callable[[Tensor], Tensor] = lambda output: output > 0
    active: str = "above zero"
    idle: str = "inactive"  # the word for a unit that is active on no training image


_UNSATURATED = "clear of its flat ends", "saturated"
ACTIVATIONS = {
    activation.name: activation
    for activation in (
        Activation("relu", nn.ReLU, idle="dead"),
        Activation("leaky-relu", nn.LeakyReLU),
        Activation("elu", nn.ELU),
        Activation("gelu", nn.GELU),
        Activation("silu", nn.SiLU),
        Activation("tanh", nn.Tanh, lambda output: output.abs() < 0.98, *_UNSATURATED),
        Activation("sigmoid", nn.Sigmoid, lambda output: (output - 0.5).abs() < 0.49, *_UNSATURATED),
    )
}
NO_ACTIVATION = Activation("none", nn.Identity, lambda output: output != 0, "not zero", "silent")
_RARER = {"prelu", "relu6", "selu", "celu", "mish", "softplus", "hardtanh", "hardswish", "hardsigmoid", "clamp"}
_RARER |= {"softsign", "rrelu", "log_sigmoid", "threshold", "clamp_min", "hardshrink", "softshrink"}


def activation_of(operation: str) -> Activation | None:
    """The activation that a torch operation is, if it is one."""
    return Activation(operation) if operation in _RARER else ACTIVATIONS.get(operation.replace("_", "-"))
