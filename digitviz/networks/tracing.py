"""Watch the torch calls that any module makes. No hook is left on it, and other threads notice nothing."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from torch import Tensor
from torch.overrides import TorchFunctionMode


class Call(NamedTuple):
    operation: str  # such as "linear", "relu" or "add"
    number: int  # how many of that operation came before
    function: Callable[..., Any]
    args: tuple
    kwargs: dict[str, Any]

    @property
    def key(self) -> tuple[str, int]:
        return self.operation, self.number

    def run(self) -> Any:
        return self.function(*self.args, **self.kwargs)

    def run_on(self, first: Tensor) -> Any:
        """The same call on another input."""
        return self.function(first, *self.args[1:], **self.kwargs)

    def argument(self, position: int, name: str) -> Any:
        return self.args[position] if position < len(self.args) else self.kwargs[name]


class Intercept(TorchFunctionMode):
    """Inside `with Intercept(handle)`, every torch call gives `handle(call)` in place of its own result."""

    def __init__(self, handle: Callable[[Call], Any]) -> None:
        super().__init__()
        self.handle, self.counts = handle, Counter[str]()

    def __torch_function__(self, func: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        operation = func.__name__.partition(".")[0].strip("_")
        if args and isinstance(args[0], Tensor) and args[0].ndim == 0 and not args[0].is_floating_point():
            operation = "count"  # such as a batch-norm's of its batches, which only training adds to
        self.counts[operation] += 1
        return self.handle(Call(operation, self.counts[operation] - 1, func, args, kwargs or {}))


def tensors_in(thing: Any) -> Iterator[Tensor]:
    if isinstance(thing, Tensor):
        yield thing
    elif isinstance(thing, tuple | list | dict):
        for item in thing.values() if isinstance(thing, dict) else thing:
            yield from tensors_in(item)


@dataclass(eq=False)
class Node:
    """A tensor that depends on the images, and the call that made it."""

    call: Call
    slot: int  # which of that call's tensors it is
    tensor: Tensor
    inputs: list["Node"]
    in_place: bool = False
    depth: int = 0  # calls on the longest path from the images
    readers: list["Node"] = field(default_factory=list)


def trace(forward: Callable[[Tensor], Tensor], images: Tensor) -> list[Node]:
    """The nodes that lead from the images to the scores, in the order in which they are computed."""
    nodes = [Node(Call("images", 0, forward, (), {}), 0, images, [])]
    newest = {images: nodes[0]}  # tensors are keys by their identity

    def note(call: Call) -> Any:
        inputs = [newest[tensor] for tensor in tensors_in((call.args, call.kwargs)) if tensor in newest]
        versions = [node.tensor._version for node in inputs]
        result = call.run()
        in_place = versions != [node.tensor._version for node in inputs]
        for slot, tensor in enumerate(tensors_in(result)):
            if inputs and (in_place or tensor not in newest):  # dropout that is off hands back its input
                nodes.append(Node(call, slot, tensor, inputs, in_place, 1 + max(node.depth for node in inputs)))
                newest[tensor] = nodes[-1]
        return result

    with Intercept(note):
        scores = forward(images)
    needed = {nodes[0], newest.get(scores)}
    for node in reversed(nodes):
        if node in needed:
            needed.update(node.inputs)
            for source in node.inputs:
                source.readers.append(node)
    return [node for node in nodes if node in needed]
