"""A zip or .npz file is held to what it declares, and a bad claim costs next to no memory."""

import io
import struct
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib import format as npy

from digitviz.errors import UserError
from digitviz.importing.archives import TooLarge, open_zip, read_npz

MB = 1 << 20


def zipped(content, method=zipfile.ZIP_DEFLATED, declares=None):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("x.npy", content)
        if declares is not None:
            archive.getinfo("x.npy").file_size = declares
    return file


def header(shape, descr="<f8"):
    file = io.BytesIO()
    npy.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": shape})
    return file.getvalue()


def npz(save=np.savez, **arrays):
    file = io.BytesIO()
    save(file, **arrays)
    return file


def refuses_within_a_megabyte(read, error, message):
    tracemalloc.start()
    try:
        with pytest.raises(error, match=message):
            read()
        assert tracemalloc.get_traced_memory()[1] < MB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_come_back_in_their_order(save):
    arrays = {"z": np.arange(6).reshape(2, 3).T, "a": np.array(["cat", "dog"]), "m": np.array([1.5], ">f4")}
    found = read_npz(npz(save, **arrays), MB)
    assert list(found) == ["z", "a", "m"]
    np.testing.assert_equal(found, arrays)


@pytest.mark.parametrize("read", [open_zip, read_npz])
def test_a_huge_declared_size_is_refused(read):
    file = zipped(header((2**37,)), declares=2**40)
    refuses_within_a_megabyte(lambda: read(file, 8 * MB), TooLarge, "1,048,576.0 MB, and the limit is 8 MB")


def test_the_limit_is_for_all_members_together():
    file = npz(np.savez_compressed, a=np.zeros(5 * MB, np.uint8), b=np.zeros(5 * MB, np.uint8))
    refuses_within_a_megabyte(lambda: read_npz(file, 8 * MB), TooLarge, "10.0 MB")


@pytest.mark.parametrize(
    ("shape", "descr"), [((2**40,), "<f8"), ((2**40, 0), "<f8"), ((-(2**20), -4), "<f8"), ((1,), "<U99999999")]
)
def test_an_array_that_claims_more_than_it_holds_is_refused(shape, descr):
    file = zipped(header(shape, descr) + bytes(64))
    refuses_within_a_megabyte(lambda: read_npz(file, 8 * MB), UserError, "claims a shape")


def test_a_header_that_claims_to_be_huge_is_refused():
    file = zipped(npy.magic(2, 0) + struct.pack("<I", 2**32 - 1) + bytes(4 * MB))
    refuses_within_a_megabyte(lambda: read_npz(file, 8 * MB), UserError, "damaged")


def test_a_member_that_holds_more_than_it_declares_is_not_unpacked():
    file = zipped(header((4 * MB,)) + bytes(32 * MB), declares=1000)
    refuses_within_a_megabyte(lambda: open_zip(file, MB).read("x.npy"), UserError, "damaged")
    refuses_within_a_megabyte(lambda: read_npz(file, MB), UserError, "damaged")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (io.BytesIO(b""), "not a zip"),
        (io.BytesIO(npz(x=np.ones(9)).getvalue()[:-30]), "damaged"),
        (zipped(b"hello"), "not a NumPy array"),
        (zipped(header((0,)), zipfile.ZIP_BZIP2), "unusual kind of compression"),
        (npz(x=np.array([{}])), "pickled"),
    ],
)
def test_a_refusal_names_its_cause(file, message):
    with pytest.raises(UserError, match=message):
        read_npz(file, MB)


@settings(max_examples=100)
@given(st.sampled_from([np.savez, np.savez_compressed]), st.dictionaries(st.integers(0, 999), st.integers(0, 255)))
def test_changed_bytes_give_arrays_or_a_message(save, changes):
    packed = bytearray(npz(save, x=np.eye(3), y=np.arange(3)).getvalue())
    for place, byte in changes.items():
        packed[place % len(packed)] = byte
    with suppress(UserError):
        assert all(isinstance(values, np.ndarray) for values in read_npz(io.BytesIO(packed), MB).values())
