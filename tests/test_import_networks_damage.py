"""Whatever a file holds, reading it gives a working Run or a UserError."""

import io
import json
from dataclasses import asdict

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from digitviz import networks
from digitviz.datasets import built_in
from digitviz.errors import UserError
from digitviz.importing.networks import export, from_file
from digitviz.recipe import Recipe
from digitviz.run import Run

DIGITS = built_in("digits")
RECIPE = Recipe(architecture="cnn", filters=(2,), widths=(3,))
MODEL = networks.Network(networks.steps_for(RECIPE, (8, 8), 10), (8, 8)).initialise(0)
EXPORTED = export(Run(RECIPE, DIGITS, MODEL))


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
        run = from_file(io.BytesIO(packed), filename, DIGITS, trusted=filename.endswith(".pt"))
    except UserError:
        return
    probabilities = run.predict(run.test[:5].images)
    assert probabilities.shape == (5, 10)
    assert np.isfinite(probabilities).all()


def described(change):
    """The exported file, after `change` has been at its description."""
    header = json.loads(EXPORTED[8 : 8 + int.from_bytes(EXPORTED[:8], "little")])
    about = json.loads(header["__metadata__"]["digitviz"])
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
    works_or_is_refused(safetensors.torch.save(arrays), "x.safetensors")


SCALARS = st.integers(-1, 4) | st.integers() | st.floats() | st.sampled_from([None, True, "same", "meta"])
SETTINGS = st.sampled_from(["kernel_size", "stride", "padding", "dilation", "output_size", "scale", "offset", "device"])


@pytest.mark.filterwarnings("ignore:Initializing zero-element")
@settings(max_examples=100)
@given(
    st.integers(0, len(MODEL.steps) - 1),
    st.none() | st.sampled_from(list(networks.MODULES)),
    st.dictionaries(SETTINGS, SCALARS | st.lists(SCALARS, max_size=3), max_size=2),
)
def test_changed_steps(place, kind, changes):
    step = {"kind": kind, "settings": {}} if kind else asdict(MODEL.steps[place])
    step["settings"] |= changes
    works_or_is_refused(described(lambda about: about["steps"].__setitem__(place, step)), "x.safetensors")


def blown_up(about):
    about["steps"][0]["settings"]["padding"] = 100_000
    about["steps"][1] = {"kind": "adaptive-max-pool", "settings": {"output_size": 4}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (blown_up, "values from one step"),
        (lambda about: about["steps"].extend([{"kind": "relu", "settings": {}}] * 99), "106 steps"),
        (lambda about: about["steps"][0]["settings"].update(out_channels=2**30, device="cpu"), "damaged"),
        (lambda about: about["arrangement"].update(frame=200), "side of its frame"),
        (lambda about: about.update(format=2), "newer digitviz"),
    ],
)
def test_a_small_file_cannot_ask_for_much(change, message):
    with pytest.raises(UserError, match=message):
        from_file(io.BytesIO(described(change)), "x.safetensors", DIGITS)
