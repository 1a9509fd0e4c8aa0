"""Files of arrays: NumPy's .npz, and IDX, the format of MNIST."""

import io
import math
import struct

import numpy as np

from digitviz.errors import UserError
from digitviz.importing.archives import read_npz
from digitviz.importing.data.options import MOST_CLASSES
from digitviz.importing.data.parts import Files, Part, Reading, blaming, quoted, split_of, words

ROLES = {
    **dict.fromkeys(["x", "image", "images", "imgs", "pixels", "data"], "images"),
    **dict.fromkeys(["y", "label", "labels", "target", "targets"], "labels"),
}
_NAME_KEYS = ("classes", "class_names", "label_names", "target_names")
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}

type Found = tuple[str, str, np.ndarray]  # an array's name, "images" or "labels", and the array


def read_npz_files(files: Files, reading: Reading) -> list[Part]:
    found: list[Found] = []
    for name, get in files.items():
        with blaming(name):
            found += _npz(name, get(), reading)
    return _paired(found, reading)


def read_idx_files(files: Files, reading: Reading) -> list[Part]:
    found: list[Found] = []
    for name, get in files.items():
        with blaming(name):
            array = _idx(get())
        found.append((name, "labels" if array.ndim == 1 else "images", array))
    return _paired(found, reading)


def _npz(name: str, content: bytes, reading: Reading) -> list[Found]:
    reading.count_members(content)
    arrays = read_npz(io.BytesIO(content), reading.left("unpacked bytes"))
    reading.spend("unpacked bytes", sum(array.nbytes for array in arrays.values()))
    keys = ", ".join(map(quoted, list(arrays)[:8])) or "nothing"
    for key in _NAME_KEYS:
        if (names := arrays.pop(key, None)) is not None:
            if names.ndim != 1 or len(names) > MOST_CLASSES or names.dtype.kind not in "USiu":
                raise UserError(f"{key!r} must be a list of at most {MOST_CLASSES} names.")
            reading.classes = tuple(map(as_text, names.tolist()))
    if arrays.keys() >= {"strokes", "centring"}:
        reading.drawn = arrays["strokes"], arrays["centring"]
    if "images" in arrays:
        arrays.pop("data", None)  # scikit-learn keeps the same pixels under both names
    if list(arrays) == ["arr_0", "arr_1"]:  # np.savez(file, images, labels)
        arrays = {"images": arrays["arr_0"], "labels": arrays["arr_1"]}
    found = []
    for key, array in arrays.items():
        said = words(name if key == "arr_0" else key)  # train-labels.npz with one unnamed array
        if roles := {ROLES[word] for word in said if word in ROLES}:
            found.append((f"{name}: {key}", "labels" if "labels" in roles else "images", array))
    if not found:
        raise UserError(f"It holds {keys}. Name the arrays images and labels, or x_train, y_train, x_test and y_test.")
    return found


def as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _idx(content: bytes) -> np.ndarray:
    """Two zero bytes, the type, the number of axes, four bytes for the length of each, and then the values."""
    try:
        zero, code, axes = struct.unpack_from(">HBB", content)
        shape, dtype = struct.unpack_from(f">{axes}I", content, 4), np.dtype(_IDX_TYPES[code])
    except (struct.error, KeyError):
        raise UserError("This is not an IDX file.") from None
    if zero or not 1 <= axes <= 4:
        raise UserError("This is not an IDX file.")
    start = 4 + 4 * axes
    if 0 in shape or math.prod(shape) * dtype.itemsize != len(content) - start:
        raise UserError(f"It claims a shape of {shape}, but holds {len(content) - start:,} bytes. It is damaged.")
    return np.frombuffer(content, dtype, offset=start).reshape(shape)


def _paired(found: list[Found], reading: Reading) -> list[Part]:
    """Each split's images with its labels."""
    splits: dict[str, dict[str, tuple[str, np.ndarray]]] = {}
    for name, role, array in found:
        pair = splits.setdefault(split_of(name) or "train", {})
        if role in pair:
            raise UserError(f"{quoted(pair[role][0])} and {quoted(name)} both hold {role} of one split. Keep one.")
        pair[role] = name, array
    parts = []
    for split, pair in splits.items():
        if "images" not in pair:
            raise UserError(f"{quoted(pair['labels'][0])} holds labels, but their images are missing.")
        name, images = pair["images"]
        if "labels" in pair:
            reading.spend("images or rows", len(images) if images.ndim else 0)
            reading.spend("pixels", images.size)
            reading.note(f"Read images from {quoted(name)} and labels from {quoted(pair['labels'][0])}.")
            parts.append(Part(name, split, images, pair["labels"][1]))
        elif split == "test" and "train" in splits:
            reading.note(f"Left out {quoted(name)}, which has no labels.")
        else:
            raise UserError(f"{quoted(name)} holds images, but their labels are missing.")
    return parts
