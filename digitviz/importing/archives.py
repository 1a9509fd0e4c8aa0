"""Zip and .npz files from strangers: what they claim to hold is checked before any of it is unpacked."""

import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from digitviz.errors import UserError

_HEADER_BYTES = 1 << 14  # NumPy itself reads no header over 10,000 bytes


class TooLarge(UserError):
    """Apart from other errors, so that a caller can say how to get past the limit."""


class _BoundedZip(zipfile.ZipFile):
    def read(self, name: str | zipfile.ZipInfo, pwd: bytes | None = None) -> bytes:
        """Unpack no more than the directory declares. ZipFile's own `read` unpacks everything, then cuts it short."""
        member = name if isinstance(name, zipfile.ZipInfo) else self.getinfo(name)
        with _unpacking(), self.open(member) as file:
            return file.read(member.file_size)


def open_zip(file: BinaryIO | Path, most_bytes: int) -> zipfile.ZipFile:
    """A zip whose members declare at most this many bytes in all. Use its `read`, which holds them to their word."""
    with _unpacking():
        archive = _BoundedZip(file)
    try:
        _check_directory(archive.infolist(), most_bytes)
    except UserError:
        archive.close()
        raise
    return archive


def read_npz(file: BinaryIO | Path, most_bytes: int) -> dict[str, np.ndarray]:
    """The arrays of an .npz file, in the order in which they were stored. Nothing is unpickled."""
    with open_zip(file, most_bytes) as archive, _unpacking():
        for member in archive.infolist():
            _check_header(archive, member, most_bytes)
        return {member.filename.removesuffix(".npy"): _read_array(archive, member) for member in archive.infolist()}


def _check_directory(members: list[zipfile.ZipInfo], most_bytes: int) -> None:
    declared = sum(member.file_size for member in members)
    if declared > most_bytes:
        raise TooLarge(f"The file unpacks to {declared / 2**20:,.1f} MB, and the limit is {most_bytes / 2**20:,g} MB.")
    if any(member.flag_bits & 1 for member in members):
        raise UserError("The file is protected by a password. Save it again without one.")
    # Python cannot stop bzip2 or LZMA part of the way, so a few bytes of either could fill the memory.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise UserError("The file uses an unusual kind of compression. Save it again as an ordinary zip (deflate).")


def _check_header(archive: zipfile.ZipFile, member: zipfile.ZipInfo, most_bytes: int) -> None:
    name = repr(member.filename[:60])
    with archive.open(member) as file:
        start = io.BytesIO(file.read(_HEADER_BYTES))
    if not start.getvalue().startswith(npy.MAGIC_PREFIX):
        raise UserError(f"{name} in this file is not a NumPy array. Save the arrays with np.savez.")
    read_header = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(start)
    if dtype.hasobject:
        raise UserError(f"{name} holds pickled Python objects, which are never opened. Save plain arrays instead.")
    empty_but_vast = math.prod(max(side, 1) for side in shape) > most_bytes
    if empty_but_vast or not 0 <= math.prod(shape) * dtype.itemsize <= member.file_size - start.tell():
        raise UserError(f"{name} claims a shape of {shape}, which is not what it holds. The file is damaged.")


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as file:
        return npy.read_array(file, allow_pickle=False)


@contextmanager
def _unpacking() -> Iterator[None]:
    """zipfile, zlib and NumPy raise a dozen kinds of error on damaged bytes, and all mean the same to the user."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"The file is damaged, or is not a zip or .npz file ({str(error)[:120]}).") from error
