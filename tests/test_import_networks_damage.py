"""Whatever a file holds, reading it gives a working Run or a UserError."""

import io
import json

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import example, given, reject, settings
from hypothesis import strategies as st

from digitviz.datasets import built_in
from digitviz.errors import UserError
from digitviz.importing.networks import DoubtfulGuess, export, from_file, limits
from digitviz.networks.graph_builder import Builder
from digitviz.recipe import Recipe
from digitviz.run import Run

pytestmark = pytest.mark.usefixtures("own_pickles")

DIGITS = built_in("digits")


def small_graph():
    b = Builder((8, 8))
    x = b.conv(b.images, torch.linspace(-1, 1, 18).view(2, 1, 3, 3), torch.ones(2))
    x = b.call("flatten.using_ints", b.call("max_pool2d", b.call("relu", x), [2, 2]), 1)
    return b.finish(b.dense(x, torch.linspace(-1, 1, 180).view(10, 18)))


MODEL = small_graph()
EXPORTED = export(Run(Recipe(), DIGITS, MODEL))


def written(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


FILES = {
    "x.safetensors": EXPORTED,
    "x.npz": written(lambda file: np.savez(file, np.ones((64, 2), "f2"), np.ones(2), np.ones((2, 10)), np.ones(10))),
    "x.pt": written(lambda file: torch.save({"fc.weight": torch.ones(10, 64, dtype=torch.float16)}, file)),
}


def works_or_is_refused(packed, filename):
    try:
        run = from_file(io.BytesIO(packed), filename, DIGITS, untrained=True, trusted=filename.endswith(".pt"))
    except DoubtfulGuess as doubt:
        run = doubt.run
    except UserError:
        return
    probabilities = run.predict(run.test[:5].images)
    assert probabilities.shape == (5, 10)
    assert np.isfinite(probabilities).all()


def described(change):
    """The exported file, after `change` has been at its description."""
    header = json.loads(EXPORTED[8 : 8 + int.from_bytes(EXPORTED[:8], "little")])
    about = json.loads(header["__metadata__"]["digitviz"])
    del about["network"]["scores"]  # which would give every change away
    change(about)
    return safetensors.torch.save(MODEL.snapshot(), {"digitviz": json.dumps(about)})


@given(st.sampled_from(list(FILES)), st.integers(0, 3000), st.binary())
def test_random_bytes_after_a_true_beginning(filename, kept, rest):
    works_or_is_refused(FILES[filename][:kept] + rest, filename)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=100)
@given(st.sampled_from(list(FILES)), st.dictionaries(st.integers(0, 3000), st.integers(0, 255), max_size=3))
def test_changed_bytes(filename, changes):
    packed = bytearray(FILES[filename])
    for place, byte in changes.items():
        packed[place % len(packed)] = byte
    works_or_is_refused(packed, filename)


SIDES = st.sampled_from([0, 1, 2, 3, 10, 64])
NAMES = st.sampled_from(["a.weight", "a.bias", "b.weight", "b.bias", "weight", "w1", "w2", "b1", "b2", ""])
SHAPES = st.lists(SIDES, max_size=3) | st.sampled_from([(10, 64), (64, 10), (10,), (1, 1, 3, 3), (3, 3, 1, 1), (1,)])
TYPES = st.sampled_from([torch.float32, torch.bfloat16, torch.float8_e4m3fn, torch.int8, torch.bool, torch.complex64])


@settings(max_examples=100)
@given(st.dictionaries(NAMES, SHAPES, max_size=4), TYPES)
def test_arrays_of_any_name_shape_and_type(shapes, dtype):
    arrays = {name: torch.ones(shape).to(dtype) for name, shape in shapes.items()}
    try:
        packed = safetensors.torch.save(arrays)
    except KeyError:  # an older safetensors has no complex numbers
        reject()
    works_or_is_refused(packed, "x.safetensors")


SCALARS = st.integers(-1, 4) | st.integers() | st.floats() | st.sampled_from([None, True, "same", "meta"])
ARGUMENTS = SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(st.sampled_from(["step", "batch"]), SCALARS)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=100)
@example(1, "slice.Tensor", [0, -1])
@given(st.integers(1, 4), st.sampled_from(sorted(limits.OPERATIONS)), st.lists(ARGUMENTS, max_size=2))
def test_changed_steps(place, op, arguments):
    step = {"op": op, "args": [{"step": place}, *arguments], "kwargs": {}}
    works_or_is_refused(described(lambda about: about["network"]["steps"].__setitem__(place, step)), "x.safetensors")


def first_step(about):
    return about["network"]["steps"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda about: first_step(about)["kwargs"].update(padding=100_000), "values from one step"),
        (
            lambda about: about["network"]["steps"].extend([{"op": "relu", "args": [{"step": 5}], "kwargs": {}}] * 400),
            "401 steps",
        ),
        (lambda about: about["arrangement"].update(frame=200), "side of its frame"),
        (lambda about: about.update(format=99), "newer digitviz"),
    ],
)
def test_a_small_file_cannot_ask_for_much(change, message):
    with pytest.raises(UserError, match=message):
        from_file(io.BytesIO(described(change)), "x.safetensors", DIGITS)
