"""Any torch module as a Graph, by way of torch.export."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, fx, nn
from torch._ops import OpOverload
from torch.export import ExportedProgram
from torch.utils._pytree import tree_leaves

from digitviz.errors import UserError
from digitviz.networks.graph import Graph
from digitviz.networks.graph_builder import Batch, Builder, Value
from digitviz.networks.network import Weights, copy_of
from digitviz.networks.randomness import seeded
from digitviz.networks.tracing import Call, Intercept, tensors_in

FEW, MORE = 3, 5  # images in the two batches that are exported: a size that follows the batch differs between them
_UNCHANGED = {"dropout", "clone", "alias", "detach", "contiguous"}
_RENAMED = {"view": "reshape", "_unsafe_view": "reshape"}  # a view would depend on how the images lie in memory
_PLACEMENT = {"device", "layout", "pin_memory", "memory_format"}
_PARALLEL = nn.DataParallel, nn.parallel.DistributedDataParallel
_DEPENDS_ON_BATCH = "This model takes other steps for other numbers of images, so no one graph can stand for it."


class _Scores(nn.Module):
    """A model that takes (n, 1, height, width) and gives only scores, with dropout off even if its forward forgot."""

    def __init__(self, model: nn.Module, takes: tuple[int, ...], classes: int) -> None:
        super().__init__()
        self.model, self.takes, self.classes = model, takes, classes

    def forward(self, images: Tensor) -> Tensor:
        with Intercept(_for_export):
            results = list(tensors_in(self.model(images.reshape(-1, *self.takes).clone())))
        rows = [result for result in results if result.ndim > 1 and result.shape[0] == images.shape[0]]
        scores = next((result for result in rows if result.shape[1:].numel() == self.classes), rows[0])
        return scores if scores.ndim == 2 else scores.flatten(1)


def _for_export(call: Call) -> Any:
    if "dropout" in call.operation:
        return call.args[0]
    if call.operation == "lstm":  # an older torch gives the final states an extra axis while it exports
        outputs, *states = call.run()
        return outputs, *(state if state.ndim == 3 else state.flatten(0, -3) for state in states)
    return call.run()


def capture(model: nn.Module, images: np.ndarray, classes: int) -> tuple[Graph, Tensor]:
    """The model's graph, and its own probabilities for (n, height, width) images. The model is left as it is."""
    with _fitted(model, images, classes) as (module, outputs):
        (graph,) = _graphs(module, images, outputs, [state_of(module.model)])
    return graph, outputs if _are_probabilities(outputs) else outputs.softmax(1)


def capture_states(model: nn.Module, images: np.ndarray, classes: int, states: Iterable[Weights]) -> list[Graph]:
    """The model's graph in each of these states. It is exported only once, which is the slow part."""
    with _fitted(model, images, classes) as (module, outputs):
        return list(_graphs(module, images, outputs, states))


def outputs_of(model: nn.Module, images: np.ndarray, likely: int) -> Tensor:
    """(n, classes), from a copy in evaluation mode. `likely` is how many classes are expected."""
    with _fitted(model, images, likely) as (_, outputs):
        return outputs


def state_of(model: nn.Module) -> Weights:
    """Its very parameters and buffers. Unlike a state dict, this runs no hook and has a shared tensor once."""
    model = unwrapped(model)
    return dict(model.named_parameters()) | dict(model.named_buffers())


def copy_in_state(model: nn.Module, state: Weights) -> nn.Module:
    with torch.inference_mode(False):
        return _load(_evaluation_copy(model), state)


@torch.no_grad()
def _load(model: nn.Module, state: Weights) -> nn.Module:
    for name, values in state_of(model).items():
        values.copy_(state[name])
    return model


@contextmanager
def _fitted(model: nn.Module, images: np.ndarray, classes: int) -> Iterator[tuple[_Scores, Tensor]]:
    with (
        warnings.catch_warnings(action="ignore"),
        seeded(),
        torch.inference_mode(False),
        torch.autocast("cpu", enabled=False),
    ):
        yield _fit_to_images(_evaluation_copy(model), _as_batch(images), classes)


def _as_batch(images: np.ndarray) -> Tensor:
    return torch.tensor(images[:, None], dtype=torch.float32)


def _are_probabilities(outputs: Tensor) -> bool:
    return bool((outputs >= 0).all()) and torch.allclose(outputs.sum(1), torch.ones(1), atol=1e-4)


def _graphs(module: _Scores, images: np.ndarray, outputs: Tensor, states: Iterable[Weights]) -> Iterator[Graph]:
    few, more = (_export(module, _as_batch(images[np.arange(count) % len(images)])) for count in (FEW, MORE))
    for state in states:
        _load(module.model, state)  # the exported programs hold the module's own tensors
        builder = Builder((images.shape[1], images.shape[2]))
        result = _translate(few, more, builder)
        yield builder.finish(builder.call("log", result) if _are_probabilities(outputs) else result)


def unwrapped(model: nn.Module) -> nn.Module:
    while isinstance(model, _PARALLEL) or "_orig_mod" in model._modules:  # _orig_mod is what torch.compile wraps
        model = next(model.children())
    return model


def _evaluation_copy(model: nn.Module) -> nn.Module:
    model = unwrapped(model)
    if any(isinstance(module, torch.jit.ScriptModule) for module in model.modules()):
        raise UserError(
            "This is a TorchScript model, which torch cannot export. Pass the module that it was made from."
        )
    try:
        return copy_of(model, {}).to("cpu", torch.float32).eval()
    except Exception as error:
        raise UserError(f"The model could not be copied: {error}") from error


@torch.no_grad()
def _fit_to_images(model: nn.Module, pixels: Tensor, classes: int) -> tuple[_Scores, Tensor]:
    """Find out whether the model wants its images with a channel, flat, or as rows."""
    height, width = pixels.shape[2:]
    working, errors = [], []
    for takes in ((1, height, width), (height * width,), (height, width)):
        try:
            module = _Scores(model, takes, classes)
            working.append((module, module(pixels)))
        except Exception as error:
            errors.append(error)
    if working:
        return next((pair for pair in working if pair[1].shape[1] == classes), working[0])
    for channels, side in ((1, 32), (3, height), (3, 32), (1, 64), (3, 64), (1, 224), (3, 224)):
        with suppress(Exception):
            _Scores(model, (channels, side, side), classes)(torch.zeros(2, channels, side, side))
            break
    else:
        raise UserError(
            f"The model does not give a row of scores for each image of {height}×{width}, flat or not. "
            f"Was it trained on other data? It says: {errors[0]}"
        )
    x = "x" if (side, side) == (height, width) else f'nn.functional.interpolate(x, {side}, mode="bilinear")'
    raise UserError(
        f"The model takes images of {channels}×{side}×{side}, and these are 1×{height}×{width}. "
        "Add Wrapped(model) in its place, changing the images as you did to train it:\n"
        "class Wrapped(nn.Sequential):\n"
        f"    def forward(self, x): return self[0]({x}{'.repeat(1, 3, 1, 1)' if channels == 3 else ''})"
    )


def _export(module: nn.Module, pixels: Tensor) -> ExportedProgram:
    try:
        with redirect_stderr(io.StringIO()):  # where a failure prints its whole graph
            program = torch.export.export(module, (pixels,), strict=False)
            operations = [node.target for node in program.graph.nodes if isinstance(node.target, OpOverload)]
            in_place = any(operation._schema.is_mutable for operation in operations)
            return program.run_decompositions({}) if in_place else program  # which rewrites those as pure ones
    except Exception as error:
        raise UserError(
            "torch cannot export this model. Does its forward choose a path by the values in an image, or leave "
            f"torch for NumPy? torch says: {str(error).strip().splitlines()[0][:300]}"
        ) from error


def _translate(few: ExportedProgram, more: ExportedProgram, builder: Builder) -> Value:
    stored: dict[str, Any] = few.state_dict | few.constants
    known: dict[str, Any] = {}  # by node: a Value of the graph, or a constant
    for spec in few.graph_signature.input_specs:
        tensor = stored[spec.target].detach().requires_grad_(spec.kind.name == "PARAMETER") if spec.target else None
        known[spec.arg.name] = builder.images if tensor is None else tensor

    def for_any_batch(ours: Any, theirs: Any) -> Any:
        if isinstance(ours, fx.Node):
            return known.get(ours.name)
        if isinstance(ours, tuple | list) and len(ours) == len(theirs):
            return list(map(for_any_batch, ours, theirs))
        if ours == theirs:
            return ours
        if isinstance(ours, int) and ours * MORE == theirs * FEW:
            return Batch(ours // FEW)
        raise UserError(_DEPENDS_ON_BATCH)

    for node, twin in zip(few.graph.nodes, more.graph.nodes, strict=False):
        if node.target != twin.target:
            raise UserError(_DEPENDS_ON_BATCH)
        if node.op == "call_function" and node.meta.get("val") is not None:  # an assertion has no value
            kwargs = {key: for_any_batch(value, twin.kwargs[key]) for key, value in node.kwargs.items()}
            known[node.name] = _step(node, for_any_batch(node.args, twin.args), kwargs, builder)
    result = known[few.graph_signature.user_outputs[0]]
    if not isinstance(result, Value):
        raise UserError("The model's scores do not depend on the images.")
    return result


@torch.enable_grad()  # so that whatever is computed from parameters counts as one
def _step(node: Any, args: list[Any], kwargs: dict[str, Any], builder: Builder) -> Any:
    if not any(isinstance(item, Value | Batch) for item in tree_leaves((args, kwargs))):
        return node.target(*args, **kwargs)
    name = node.target.__name__.removesuffix(".default")
    kwargs = {key: value for key, value in kwargs.items() if key not in _PLACEMENT}
    x, *rest = args
    fixed = [isinstance(item, Tensor | None) for item in rest]
    if name in _UNCHANGED or (name == "getitem" and "batch_norm" in str(node.args[0].target)):
        return x
    if name.partition(".")[0] in ("to", "_to_copy", "type_as"):
        dtype = node.meta["val"].dtype
        return x if dtype == node.args[0].meta["val"].dtype else builder.call("_to_copy", x, dtype=dtype)
    if name == "squeeze":  # which would also drop a batch of one
        ones = [axis for axis, size in enumerate(node.args[0].meta["val"].shape) if size == 1]
        return builder.call("squeeze.dims", x, ones)
    if name == "_native_batch_norm_legit_no_training":
        return builder.call("batch_norm", *args[:5], False, *args[5:], False)
    if name == "linear" and all(fixed) and rest[0].ndim == 2:
        return builder.dense(*args, **kwargs)
    if name in ("matmul", "mm") and all(fixed) and rest[0].ndim == 2 and rest[0].requires_grad:
        return builder.dense(x, rest[0].T)
    if name == "addmm" and isinstance(x, Tensor) and x.ndim == 1 and fixed[1] and not kwargs:
        return builder.dense(rest[0], rest[1].T, x)
    if name in ("conv2d", "conv2d.padding") and all(fixed[:2]):
        return builder.conv(*args, **kwargs)
    return builder.call(_RENAMED.get(name, name), *args, **kwargs)
