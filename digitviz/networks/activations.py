"""Activation functions, and what it means for a unit to be active under each."""

from dataclasses import dataclass

from torch import Tensor, nn


@dataclass(frozen=True)
class Activation:
    name: str
    module: type[nn.Module] = nn.Identity  # for building a network with it
    active: str = "above zero"
    idle: str = "inactive"  # the word for a unit that is active on no training image

    def is_active(self, output: Tensor) -> Tensor:
        match self.name:
            case "tanh":
                return output.abs() < 0.98
            case "sigmoid":
                return (output - 0.5).abs() < 0.49
            case "none":
                return output != 0
        return output > 0


ACTIVATIONS = {
    activation.name: activation
    for activation in (
        Activation("relu", nn.ReLU, idle="dead"),
        Activation("leaky-relu", nn.LeakyReLU),
        Activation("elu", nn.ELU),
        Activation("gelu", nn.GELU),
        Activation("silu", nn.SiLU),
        Activation("tanh", nn.Tanh, "clear of its flat ends", "saturated"),
        Activation("sigmoid", nn.Sigmoid, "clear of its flat ends", "saturated"),
    )
}
NO_ACTIVATION = Activation("none", nn.Identity, "not zero", "silent")
_RARER = {"prelu", "relu6", "selu", "celu", "mish", "softplus", "hardtanh", "hardswish", "hardsigmoid", "clamp"}
_RARER |= {"softsign", "rrelu", "log_sigmoid", "threshold", "clamp_min", "hardshrink", "softshrink"}


def activation_of(operation: str) -> Activation | None:
    """The activation that a torch operation is, if it is one."""
    return Activation(operation) if operation in _RARER else ACTIVATIONS.get(operation.replace("_", "-"))
