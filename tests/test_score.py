import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import digitviz
from digitviz.analysis.other_data import MARGIN
from digitviz.classroom.scoring import Drawings, answers, as_npz, room_score
from digitviz.datasets import DIGIT_NAMES
from digitviz.store import rooms
from digitviz.store.strokes import Strokes, as_table
from tests import test_cli

NETWORKS = ["digits-mlp", "digits-mlp-shuffled", "mnist-linear", "mnist-cnn", "mnist-mlp-shifted"]
SEVEN = [np.array([[70, 50], [210, 50], [120, 240]])]
DIGITS, MNIST = digitviz.load_data("digits"), digitviz.load_data("mnist")

run = test_cli.run  # a fixture


@pytest.fixture
def figures(run):
    return lambda line: json.loads(run(f"score {line} --json"))


def download(room):
    Path("room.npz").write_bytes(as_npz(rooms.find(room.code), MNIST))


def room_of_one_seven():
    room = rooms.create("mnist-mlp", DIGIT_NAMES)
    rooms.send(room, rooms.join(room, "ann"), 6, SEVEN)
    download(room)


@pytest.mark.parametrize("centring", [True, False])
def test_a_download_gives_the_rooms_scores(run, figures, centring):
    room, random = rooms.create("mnist-mlp", DIGIT_NAMES), np.random.default_rng(0)
    rooms.change(room, "centring", centring)
    reader, visitors = digitviz.load("mnist-linear"), [rooms.join(room, str(place)) for place in range(100)]
    for place, visitor in enumerate(visitors):  # scribbles, whose readings the least change would upset
        strokes = [random.integers(-20, 300, (3, 2)) for _ in range(1 + place % 2)]
        drawing = rooms.Drawing(0, visitor, 0, json.dumps([stroke.tolist() for stroke in strokes]))
        (read,) = answers(reader, Drawings((drawing,), centring)).tolist()
        rooms.send(room, visitor, (read - rooms.prompt(room, visitor, 0)) % 10, strokes)
    rooms.remove_visitor(room, visitors[0])
    download(room)
    run("add-data room.npz --name room")

    drawings = Drawings(tuple(rooms.drawings(room)), centring)
    wanted = {name: room_score(digitviz.load(name), drawings).room.correct for name in NETWORKS}
    assert wanted["mnist-linear"] == 99
    for data in ("room.npz", "room"):
        found = figures(f"{' '.join(NETWORKS)} --data {data}")
        assert {name: each["correct"] for name, each in found["networks"].items()} == wanted
        assert (found["total"], found["source"], found["centring"]) == (99, "strokes", centring)


def test_strokes_come_back_as_they_were():
    drawings = ["[[[1, 2], [3, 4]], [[-280, 560]]]", "[[[5, 6], [5, 6]]]", "[[[7, 8]]]"]
    assert Strokes(as_table(drawings), np.zeros(3), True).drawings() == drawings


def test_a_room_too_small_to_split_is_scored(run):
    room_of_one_seven()
    assert "not enough" in run("add-data room.npz --name room")
    assert "mnist-cnn reads 1 of 1" in run("score mnist-cnn --data room.npz")


def test_an_older_download_is_scored_from_its_pictures(run):
    room_of_one_seven()
    with np.load("room.npz") as room:
        np.savez("old.npz", **{key: room[key] for key in ("images", "labels", "classes")})
    printed = run("score mnist-cnn digits-mlp --data old.npz")
    assert ("from pictures" in printed, "mnist-cnn reads 1 of 1" in printed) == (True, True)


def test_every_split_is_read_and_training_images_are_warned_of(run, figures):
    network = digitviz.load("digits-mlp")
    right = sum((network.predict(DIGITS.images(split)).argmax(1) == y).sum() for split, y in DIGITS.labels.items())
    found, trained = figures("digits-mlp --data digits")["networks"]["digits-mlp"], len(DIGITS.labels["train"])
    assert (found["correct"], found["total"], found["trained_on"]) == (right, 1797, trained)
    printed = run("score digits-mlp --data digits")
    assert "every split: 1,797 images" in printed
    assert f"Warning: it was trained on {trained:,} of these very images" in printed


def test_training_images_are_known_in_a_file_of_any_name_and_scale(figures):
    images = np.concatenate([DIGITS.images("train")[:7], DIGITS.images("test")[:30]])
    np.savez("own.npz", x_train=images[:20], y_train=[1] * 20, x_test=images[20:], y_test=[2] * 17)
    found = figures("digits-mlp --data own.npz")["networks"]["digits-mlp"]
    assert (found["total"], found["trained_on"], found["preparation"]) == (37, 7, "none")


def test_another_size_is_read_as_pictures_are(figures):
    pixels, network = MNIST.pixels("test")[:60], digitviz.load("digits-mlp")
    pictures = [Image.fromarray(np.pad(image, MARGIN)) for image in pixels]
    np.savez("own.npz", images=pixels, labels=[network.read(picture).argmax() for picture in pictures])
    found = figures("digits-mlp --data own.npz")["networks"]["digits-mlp"]
    assert (found["correct"], found["preparation"], found["trained_on"]) == (60, "pictures", 0)


def test_digits_that_fill_their_image_are_found(figures):
    np.savez("own.npz", images=DIGITS.pixels("train")[:60], labels=DIGITS.labels["train"][:60])
    found = figures("mnist-cnn --data own.npz")["networks"]["mnist-cnn"]
    assert (found["blank"], found["correct"] > 42) == (0, True)


def test_the_same_size_is_prepared_only_if_its_style_differs(figures):
    pixels, labels = MNIST.pixels("test")[:60], MNIST.labels["test"][:60]
    moved = [np.roll(image, 4 if place % 2 else -4, axis=1) for place, image in enumerate(pixels)]
    np.savez("moved.npz", images=moved, labels=labels)
    np.savez("alike.npz", images=pixels.clip(0, 250), labels=labels)
    moved, alike = (figures(f"mnist-mlp --data {name}.npz")["networks"]["mnist-mlp"] for name in ("moved", "alike"))
    assert (moved["preparation"], alike["preparation"]) == ("pictures", "none")
    assert moved["correct"] > 50


def test_classes_are_matched_by_name(run, figures):
    pixels, labels = DIGITS.pixels("test"), DIGITS.labels["test"]
    np.savez("own.npz", images=pixels, labels=9 - labels, classes=DIGIT_NAMES[::-1])
    assert figures("digits-mlp --data own.npz")["networks"]["digits-mlp"]["correct"] == 349
    np.savez("pets.npz", images=pixels[:2], labels=["cat", "dog"])
    assert "digits-mlp has none called 'cat'" in run("score digits-mlp --data pets.npz")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"strokes": np.zeros((0, 4), int)}, "one drawing for each"),
        ({"strokes": np.ones((5, 4), int)}, "one drawing for each"),
        ({"strokes": "line"}, "four whole numbers"),
        ({"strokes": np.array([{}])}, "pickled"),
        ({"centring": [True, False]}, "True or False"),
    ],
)
def test_a_damaged_download_names_its_fault(run, change, cause):
    room_of_one_seven()
    with np.load("room.npz") as room:
        np.savez("bad.npz", **dict(room) | change)
    assert cause in run("score digits-mlp --data bad.npz")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("nothing --data digits", "no network called 'nothing'"),
        ("digits-mlp --data nowhere.npz", "neither a file nor a data set"),
        ("digits-mlp --data digits --shape 4x16", "describe a file"),
        ("digits-mlp --data .", "Found no data"),
    ],
)
def test_an_error_names_its_cause(run, line, cause):
    assert cause in run(f"score {line}")


def test_help_does_not_load_torch():
    code = "import sys; from digitviz import cli; cli.app(['score', '--help'], standalone_mode=False)"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)
