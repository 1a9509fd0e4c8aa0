"""From an ONNX graph's input, through its nodes, to its scores."""

import math
from collections.abc import Sequence
from typing import Any

import onnx
import torch
from onnx import AttributeProto, GraphProto, NodeProto

from digitviz.errors import UserError
from digitviz.importing.networks import limits
from digitviz.importing.networks.onnx import parsing
from digitviz.importing.networks.onnx.arithmetic import REALS
from digitviz.importing.networks.onnx.operations import OPERATIONS
from digitviz.importing.networks.onnx.tracing import ONE_IMAGE, Operand, Traced, Tracer, Unsupported, require
from digitviz.networks.graph import Graph
from digitviz.transforms import Shape


def read(packed: bytes, shape: Shape, trusted: bool, classes: Sequence[str] = ()) -> Graph:
    """The network in a file, for images of this shape. Of several outputs, it takes one that fits the classes."""
    model = parsing.parse(packed, trusted)
    graph = model.graph
    name, batch, image = _input(graph, shape)
    t = Tracer(shape, batch, parsing.opset(model), trusted)
    _check_labels(graph, classes)
    outputs = [each.name for each in graph.output if each.type.tensor_type.elem_type in (*REALS, 0)]
    nodes, needed = _leading_to(outputs, graph)
    if unknown := sorted({_kind(node)[:40] for node in nodes} - OPERATIONS.keys()):
        raise UserError(f"This file uses ONNX operations that digitviz does not know: {', '.join(unknown[:8])}.")

    values: dict[str, Operand] = {each.name: parsing.tensor(each) for each in graph.initializer if each.name in needed}
    values[name] = t.view(t.images, image)
    for node in nodes:
        values |= _translate(t, node, values)
    rows = [x for x in map(values.get, outputs) if isinstance(x, Traced) and math.prod(x.shape) in x.shape]
    if not rows:
        raise UserError("None of this file's outputs is a row of scores for each image.")
    try:
        return _finish(t, next((x for x in rows if math.prod(x.shape) == len(classes)), rows[0]))
    except (RuntimeError, IndexError) as error:
        raise UserError(f"This file's network does not run: {_first_line(error)}") from error


def _input(graph: GraphProto, shape: Shape) -> tuple[str, int | None, tuple[int, ...]]:
    """Its name, its batch size if that is fixed, and its shape for one image."""
    weights = {each.name for each in graph.initializer}  # which old files list among the inputs
    inputs = [each for each in graph.input if each.name not in weights]
    if len(inputs) != 1:
        raise UserError(f"This file has {len(inputs)} inputs. Export it with the images as its only input.")
    kind = inputs[0].type.tensor_type
    if kind.elem_type not in REALS:
        raise UserError("This file's input is not a tensor of real numbers. Export it with a float32 input.")
    sizes = [dim.dim_value if dim.dim_value > 0 else None for dim in kind.shape.dim[:8]]
    height, width = shape
    if sizes == [height * width]:
        return inputs[0].name, 1, (height * width,)
    for image in (1, height, width), (height, width, 1), (height, width), (height * width,), (1, height * width):
        if len(sizes) == 1 + len(image) and all(
            size in (None, fit) for size, fit in zip(sizes[1:], image, strict=True)
        ):
            return inputs[0].name, sizes[0], (1, *image)
    raise UserError(
        f"This file takes an input of {'×'.join(str(size or 'n') for size in sizes) or 'no stated shape'}, and these "
        f"images are {height}×{width} with one channel. Was it trained on other data? If the images were resized, "
        "padded or given three channels, do that in the model's forward and export it again."
    )


def _check_labels(graph: GraphProto, classes: Sequence[str]) -> None:
    """scikit-learn sorts its labels, so that its outputs may be in another order than the data's classes."""
    names = {node.input[0] for node in graph.node if node.op_type == "ArrayFeatureExtractor" and node.input}
    tables = [each.string_data or parsing.tensor(each).flatten() for each in graph.initializer if each.name in names]
    attributes = (each for node in graph.node for each in node.attribute)
    tables += [each.strings or each.ints for each in attributes if str(each.name).startswith("classlabels_")]
    for table in tables:
        labels = [x.decode(errors="replace") if isinstance(x, bytes) else f"{x:g}" for x in table[: len(classes) + 1]]
        if classes and labels not in (list(classes), [str(number) for number in range(len(classes))]):
            raise UserError(
                f"This file's classes ({', '.join(labels)[:200]}) are not those of the data, in their order "
                f"({', '.join(classes)}). Fit the model on the classes' numbers, or pass it to digitviz.add_network."
            )


def _leading_to(outputs: list[str], graph: GraphProto) -> tuple[list[NodeProto], set[str]]:
    """The nodes that these outputs depend on, and the names of all the values that those use."""
    nodes, needed = [], set(outputs)
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            if any(each.type in (AttributeProto.GRAPH, AttributeProto.GRAPHS) for each in node.attribute):
                raise UserError(f"{_named(node)} holds a subgraph. digitviz opens no branches or loops.")
            nodes.append(node)
            needed.update(filter(None, node.input))
    return nodes[::-1], needed


def _kind(node: NodeProto) -> str:
    return str(node.op_type) if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


def _named(node: NodeProto) -> str:
    return f"This file's {node.op_type[:40]} node {node.name[-60:]!r}".removesuffix(" ''")


def _translate(t: Tracer, node: NodeProto, values: dict[str, Operand]) -> dict[str, Operand]:
    t.spend("operations in its ONNX file", 1 + len(node.input) // 4)
    try:
        for name in filter(None, node.input):
            require(name in values, f"needs {name[:60]!r}, which digitviz finds in no earlier node")
        inputs = [values[name] if name else None for name in node.input]
        results = OPERATIONS[_kind(node)](t, *inputs, **_attributes(node, t.opset))
    except UserError:
        raise
    except Unsupported as error:
        raise UserError(f"{_named(node)} {error}.") from error
    except Exception as error:
        if t.batch and t.batch > 1:  # such as a class token for each image
            raise UserError(f"{_named(node)} is damaged, or tied to a batch of {t.batch}. {ONE_IMAGE}.") from error
        raise UserError(f"{_named(node)} is damaged, or does not fit its inputs: {_first_line(error)}") from error
    named = zip(node.output, results if isinstance(results, list) else [results], strict=False)
    return {name: result for name, result in named if result is not None}


def _attributes(node: NodeProto, opset: int) -> dict[str, Any]:
    """A node's attributes by name, once they have been held to ONNX's own definition of its operation."""
    schema = onnx.defs.get_schema(node.op_type, opset, node.domain if "." in _kind(node) else "")
    require(schema.min_input <= len(node.input) <= schema.max_input, f"has {len(node.input)} inputs")
    types: dict[str, Any] = {name: attribute.type for name, attribute in schema.attributes.items()}
    for each in node.attribute:
        proper = each.name in types and each.type == int(types[each.name])
        require(proper, f"has {each.name[:60]}, which digitviz does not support")
    attributes = {each.name: parsing.attribute(each) for each in node.attribute}
    return attributes | {"num_outputs": len(node.output)} if node.op_type == "Split" else attributes


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]


@torch.no_grad()
def _finish(t: Tracer, scores: Traced) -> Graph:
    """Probabilities that come from no final softmax are turned into scores by their logarithm."""
    b, result = t.builder, t.hold(scores, [1, math.prod(scores.shape)]).step
    network = b.finish(result)
    if not t.trusted:
        limits.within("parameters", sum(each.numel() for each in network.state_dict().values()))
        limits.check(network)
    if b.ends_in_softmax(result):
        return network
    outputs = network(torch.rand(8, *b.shape, generator=torch.Generator().manual_seed(0)))
    if (outputs >= 0).all() and torch.allclose(outputs.sum(1), torch.ones(1), atol=1e-4):
        return b.finish(b.call("log", b.call("clamp_min", result, 1e-30)))
    return network
