"""The bytes of an ONNX file, as nodes, attributes and tensors. No other file is ever opened."""

from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.descriptor import Descriptor
from torch import Tensor

from digitviz.errors import UserError
from digitviz.importing.networks import limits

DAMAGED = "The file is damaged, or is not an ONNX file."
EXTERNAL = (
    "This file keeps its weights in another file (external data), which digitviz does not open. "
    "To save everything in one file, pass external_data=False to torch.onnx.export, or run:\n"
    'import onnx\nonnx.save(onnx.load("model.onnx"), "whole.onnx")'
)
_LISTS = ("dims", "floats", "ints", "int64_data", "uint64_data")  # each of whose bytes may become a number
OPSETS = range(7, onnx.defs.onnx_opset_version() + 1)


def parse(packed: bytes, trusted: bool) -> onnx.ModelProto:
    try:
        if not trusted:
            _count_fields(memoryview(packed), onnx.ModelProto.DESCRIPTOR, 0)
        model = onnx.ModelProto.FromString(packed)
    except UserError:
        raise
    except Exception as error:
        raise UserError(DAMAGED) from error
    if not (model.graph.input and model.graph.output and model.opset_import):
        raise UserError(DAMAGED)
    return model


def opset(model: onnx.ModelProto) -> int:
    """The version of ONNX's operations that the file uses."""
    version = max((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), default=OPSETS[-1])
    if version not in OPSETS:
        raise UserError(f"This file uses opset {version}. Export it with one from {OPSETS[0]} to {OPSETS[-1]}.")
    return version


def tensor(stored: onnx.TensorProto) -> Tensor:
    """Real numbers become float32, and whole numbers int64."""
    if stored.data_location == onnx.TensorProto.EXTERNAL:
        raise UserError(EXTERNAL)
    try:
        array = onnx.numpy_helper.to_array(stored)
        return torch.from_numpy(
            array.astype({"f": np.float32, "i": np.int64, "u": np.int64, "b": bool}[array.dtype.kind])
        )
    except Exception as error:
        raise UserError(f"{stored.name[:60]!r} in this file is damaged, or is not a plain array of numbers.") from error


def attribute(stored: onnx.AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(stored)
    if stored.type == onnx.AttributeProto.STRINGS:
        return [text.decode(errors="replace") for text in value]
    if stored.type == onnx.AttributeProto.STRING:
        return value.decode(errors="replace")
    return tensor(value) if stored.type == onnx.AttributeProto.TENSOR else value


def _count_fields(message: memoryview, kind: Descriptor, count: int) -> int:
    """Add a protobuf message's fields to a count, without parsing it: that makes 200 bytes of an empty one's two."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, encoding = divmod(tag, 8)
        if encoding == 0:  # a whole number
            _, at = _varint(message, at)
        elif encoding == 2:  # a length, and that many bytes
            length, at = _varint(message, at)
            field = kind.fields_by_number.get(number)
            if field and field.message_type:
                count = _count_fields(message[at : at + length], field.message_type, count)
            elif field and field.name in _LISTS:
                count += length
            at += length
        else:
            at += {1: 8, 5: 4}[encoding]  # a double or a float
        count += 1
        limits.within("fields in its ONNX file", count)
    return count


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    """The whole number that starts here, seven bits to a byte, and where it ends."""
    value = 0
    for place, byte in enumerate(message[at : at + 10]):
        value |= (byte & 127) << (7 * place)
        if byte < 128:
            return value, at + place + 1
    raise UserError(DAMAGED)
