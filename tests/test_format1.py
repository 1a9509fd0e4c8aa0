"""What the first release stored still opens whole. The files in format1/ were written by commit a101c58."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import digitviz
from digitviz.analysis.responses import score
from digitviz.importing.networks import from_file
from digitviz.store import rooms

FILES = Path(__file__).with_name("format1")
ANSWERS = json.loads((FILES / "answers.json").read_text())


@pytest.fixture(autouse=True)
def old_store(home):
    shutil.copytree(FILES / "home", home)


def assert_as_it_was(run, name):
    wanted = ANSWERS["networks"][name]
    assert (list(run.model.layers), score(run).correct) == (wanted["layers"], wanted["right"])
    assert run.predict(run.test.images[:1])[0] == pytest.approx(wanted["first"], abs=1e-5)


@pytest.mark.parametrize("name", ANSWERS["networks"])
def test_a_network(name):
    run = digitviz.load(name)
    assert_as_it_was(run, name)
    assert run.epochs == ANSWERS["networks"][name]["epochs"]


@pytest.mark.parametrize("name", ["cnn", "imported", "steps", "maps"])
def test_an_exported_file(name):
    assert_as_it_was(
        from_file(FILES / f"{name}.safetensors", f"{name}.safetensors", digitviz.load_data("digits")),
        name,
    )


def test_a_data_set():
    data = digitviz.load_data("three")
    assert (data.classes, data.shape, sum(map(len, data.labels.values()))) == (("nought", "one", "two"), (8, 6), 107)


def test_a_room():
    room = rooms.find(ANSWERS["room"]["code"])
    assert room.opens_with([ANSWERS["room"]["key"]])
    assert (room.network, room.paused, room.centring, room.wall) == ("mnist-mlp", True, True, True)
    assert [(drawing.number, drawing.label) for drawing in rooms.drawings(room)] == [(0, 1), (2, 2), (3, 3)]
    rooms.change(room, "paused", False)
    rooms.send(room, rooms.join(room, "a new phone"), 0, [np.array([[9, 9], [99, 99]])])
    assert rooms.drawings(room)[-1].label == 3
