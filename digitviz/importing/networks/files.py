"""Named arrays out of a weights file, without ever running code from it."""

import io
import json
import warnings
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from digitviz.errors import UserError
from digitviz.importing import archives
from digitviz.importing.networks import exports, limits
from digitviz.networks import Weights

FROM_TORCH = 'from safetensors.torch import save_model\nsave_model(model, "model.safetensors")'
FROM_KERAS = 'import numpy as np\nnp.savez("model.npz", *model.get_weights())'
FROM_PYTHON = 'import digitviz\ndigitviz.add_network(model, data="mnist", name="mine")'
FROM_SCIKIT = (
    'import numpy as np\nnp.savez("model.npz", *[a for pair in zip(model.coefs_, model.intercepts_) for a in pair])'
)

SAFE_TORCH = "2.10"  # before it, a crafted file could run code in spite of weights_only

_TORCH = (".pt", ".pth", ".ckpt", ".bin", ".tar")
_CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model", "net")
_PATHS = ("PosixPath", "WindowsPath", "PurePosixPath", "PureWindowsPath")
_UNWANTED = {
    "builtins": ("list", "dict", "int", "float"),  # as a defaultdict names them
    "collections": ("defaultdict",),
    "datetime": ("datetime", "date", "timedelta", "timezone"),
    "pathlib": _PATHS,
    "pathlib._local": _PATHS,  # as Python 3.13 names them
}


class Contents(NamedTuple):
    arrays: Weights
    ordered: bool  # whether the file keeps the order in which they were saved
    description: str | None = None  # of the network, if digitviz wrote the file


def read(file: Path | BinaryIO, filename: str, trusted: bool) -> Contents | bytes:
    """A file's arrays, or for ONNX its bytes."""
    suffix = PurePath(filename).suffix.lower()
    _check_kind(suffix, trusted)
    packed = _bytes(file, trusted)
    if suffix == ".onnx":
        return packed
    contents = _torch(packed) if suffix in _TORCH else (_npz if suffix == ".npz" else _safetensors)(packed, trusted)
    for name, values in contents.arrays.items():
        if values.is_complex() or values.is_quantized or values.is_sparse or values.is_meta or not values.numel():
            raise UserError(f"{name[:60]!r} in this file is not a plain array of weights.")
    return contents


def _check_kind(suffix: str, trusted: bool) -> None:
    never = "can run code when they are opened, so digitviz never opens them. Where the model is loaded, run:"
    if suffix in (".pkl", ".pickle", ".joblib", ".sav"):
        raise UserError(
            f"Pickle and joblib files {never}\n{FROM_PYTHON}\nOr, for a file of an MLPClassifier:\n{FROM_SCIKIT}"
        )
    if suffix in (".keras", ".h5", ".hdf5"):
        raise UserError(f"Keras files {never}\n{FROM_KERAS}")
    if suffix in _TORCH and not trusted:
        raise UserError(
            "PyTorch's own files are pickles, which only the command `digitviz add-network` opens. "
            f"For a file to upload, export the model as ONNX, or run:\n{FROM_TORCH}"
        )
    if suffix in _TORCH and torch.__version__ < SAFE_TORCH:
        raise UserError(
            f"With torch {torch.__version__}, a PyTorch file can run code when it is opened. "
            f"Install torch {SAFE_TORCH} or later. Or, where the model is loaded, run:\n{FROM_TORCH}"
        )
    if suffix not in (".onnx", ".safetensors", ".npz", *_TORCH):
        raise UserError("A network's file must end in .onnx, .safetensors or .npz, or on the command line .pt or .pth.")


def _bytes(file: Path | BinaryIO, trusted: bool) -> bytes:
    most = -1 if trusted else limits.BROWSER_BYTES + 1
    try:
        if isinstance(file, Path):
            with file.open("rb") as opened:
                return _bytes(opened, trusted)
        file.seek(0)
        packed = file.read(most)
    except OSError as error:
        raise UserError(f"Could not read the file: {error.strerror}.") from error
    if len(packed) == most:
        raise UserError(f"The file is over the browser's limit of {limits.BROWSER_BYTES >> 20} MB. {limits.NO_LIMIT}")
    return packed


def _safetensors(packed: bytes, trusted: bool) -> Contents:
    try:
        header = json.loads(packed[8 : 8 + int.from_bytes(packed[:8], "little")])  # `load` drops the metadata
        metadata = header.pop("__metadata__", None) or {}
        if not trusted:
            limits.within("arrays", len(header))
        return Contents(safetensors.torch.load(packed), False, metadata.get(exports.KEY))
    except UserError:
        raise
    except Exception as error:
        raise UserError("The file is damaged, or is not a safetensors file.") from error


def _npz(packed: bytes, trusted: bool) -> Contents:
    most = limits.TRUSTED_BYTES if trusted else limits.BROWSER_BYTES
    try:
        if not trusted:
            with archives.open_zip(io.BytesIO(packed), most) as archive:
                limits.within("arrays", len(archive.infolist()))
        arrays = archives.read_npz(io.BytesIO(packed), most)
    except archives.TooLarge as error:
        raise UserError(str(error) if trusted else f"{error} {limits.NO_LIMIT}") from error
    for name, values in arrays.items():
        if values.dtype.kind not in "fiu":
            raise UserError(f"{name[:60]!r} in this file is not an array of numbers.")
    return Contents({name: torch.from_numpy(values.astype(np.float64)) for name, values in arrays.items()}, True)


def _torch(packed: bytes) -> Contents:
    try:
        with torch.serialization.safe_globals(_plain_data()), warnings.catch_warnings(action="ignore"):
            saved = torch.load(io.BytesIO(packed), map_location="cpu", weights_only=True)
    except Exception as error:
        held = "is TorchScript" if "TorchScript" in str(error) else "is damaged, or holds more than weights"
        raise UserError(
            f"The file {held}. Opening a whole saved model could run code, so save the weights alone. "
            f"Where the model is loaded, run:\n{FROM_TORCH}"
        ) from error
    found = dict(_state_dicts(saved, ""))
    with_layers = {key: arrays for key, arrays in found.items() if any(name.endswith("weight") for name in arrays)}
    found = with_layers or found  # which leaves out such things as a confusion matrix
    usual = [key for key in _CHECKPOINT_KEYS if key in found]
    if len(found) != 1 and not usual:
        raise UserError(f"The file holds {len(found)} state dicts. Save one with torch.save(model.state_dict(), FILE).")
    return Contents(found[(usual or list(found))[0]], True)


def _plain_data() -> list[Any]:
    """What checkpoints often keep beside their weights. None of it is wanted, so an empty dict stands in for most."""
    makers: list[Any] = [np.float64().__reduce__()[0], np.empty(0).__reduce__()[0]]
    in_numpy_1 = [(maker, f"numpy.core.multiarray.{maker.__name__}") for maker in makers]
    dtypes = [type(np.dtype(code)) for code in "?bhilqBHILQefdU"]
    unwanted: list[Any] = [(lambda *_: {}, f"{module}.{name}") for module, names in _UNWANTED.items() for name in names]
    return [Namespace, type(torch.__version__), np.ndarray, np.dtype, *dtypes, *makers, *in_numpy_1, *unwanted]


def _state_dicts(saved: object, key: str) -> Iterator[tuple[str, Weights]]:
    """The dicts with weights in a checkpoint, by key. An optimiser's are under numbers, and are passed over."""
    if isinstance(saved, tuple | list):
        saved = {str(place): item for place, item in enumerate(saved) if isinstance(item, Mapping)}
    if not isinstance(saved, Mapping):
        return
    named = {name: value for name, value in saved.items() if isinstance(name, str)}
    tensors = {name: value.detach() for name, value in named.items() if isinstance(value, Tensor)}
    if any(values.ndim > 1 for values in tensors.values()):
        yield key, tensors
    for name, value in named.items():
        yield from _state_dicts(value, f"{key}/{name}" if key else name)
