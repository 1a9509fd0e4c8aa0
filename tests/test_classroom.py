import secrets
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import digitviz
from digitviz import UserError
from digitviz.classroom.scoring import Drawings, answers, as_npz, confusion, plotted, room_score, wall
from digitviz.datasets import DIGIT_NAMES
from digitviz.importing.data import Options, from_uploads
from digitviz.server import links
from digitviz.store import rooms

SEVEN = [np.array([[70, 50], [210, 50], [120, 240]])]
MNIST = digitviz.load("mnist-mlp")


@pytest.fixture
def room():
    return rooms.create("mnist-mlp", DIGIT_NAMES)


def fill(room, visitors, turns):
    for visitor in [rooms.join(room, secrets.token_hex()) for _ in range(visitors)]:
        for turn in range(turns):
            rooms.send(room, visitor, turn, SEVEN)


def test_prompts_balance_the_classes(room):
    fill(room, visitors=20, turns=3)
    assert set(Counter(drawing.label for drawing in rooms.drawings(room)).values()) == {6}


def test_a_turn_sent_many_times_at_once_is_kept_once(room):
    visitor = rooms.join(room, "ann")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda turn: rooms.send(room, visitor, turn % 4, SEVEN), range(32)))
    assert (len(rooms.drawings(room)), rooms.progress(room, visitor)[0]) == (4, 4)


def test_an_acknowledged_drawing_survives_a_kill(room):
    code = f"""
import os, signal, numpy
from digitviz.store import rooms
room = rooms.find("{room.code}")
rooms.send(room, rooms.join(room, "ann"), 0, [numpy.array([[1, 2], [30, 40]])])
os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert [drawing.strokes for drawing in rooms.drawings(room)] == ["[[[1,2],[30,40]]]"]


def test_removing_one_drawing_or_one_visitors(room):
    fill(room, visitors=2, turns=3)
    first, *_, last = rooms.drawings(room)
    rooms.remove(room, last)
    rooms.remove_visitor(room, first.visitor)
    assert [drawing.visitor for drawing in rooms.drawings(room)] == [last.visitor] * 2
    assert rooms.progress(room, last.visitor) == (3, None)
    with pytest.raises(UserError, match="takes no more from you"):
        rooms.send(room, first.visitor, 3, SEVEN)
    rooms.readmit(room)
    rooms.send(room, first.visitor, 3, SEVEN)


def test_a_browser_is_one_visitor_however_often_it_joins(room):
    ann, bob, again = (rooms.join(room, token) for token in ("ann", "bob", "ann"))
    assert (ann, rooms.prompt(room, ann, 0), rooms.prompt(room, bob, 0)) == (again, 1, 2)


def test_a_drawing_is_read_alike_alone_and_on_the_wall(room):
    run = digitviz.train(digitviz.Recipe(shuffle="each", epochs=1))
    fill(room, visitors=4, turns=5)
    drawings = rooms.drawings(room)
    alone = [answers(run, Drawings((one,)))[0] for one in drawings]
    assert answers(run, Drawings(tuple(drawings))).tolist() == alone


def test_opening_a_room_twice_with_one_secret_opens_one():
    first, again, other = (rooms.create("mnist-mlp", DIGIT_NAMES, secret) for secret in "aab")
    assert (again, rooms.every()) == (first, [first, other])


def test_one_room_cannot_touch_another(room):
    fill(room, 1, 1)
    other = rooms.create("mnist-mlp", DIGIT_NAMES)
    rooms.remove(other, rooms.drawings(room)[0])
    rooms.remove_visitor(other, rooms.drawings(room)[0].visitor)
    rooms.delete(other)
    assert len(rooms.drawings(room)) == 1
    assert [room.opens_with([key]) for key in (room.key, other.key, "", "é")] == [True, False, False, False]


@pytest.mark.parametrize(
    ("limit", "words"),
    [("MOST_POINTS", "2 points"), ("MOST_A_MINUTE", "2 drawings a minute"), ("MOST_DRAWINGS", "limit of 2")],
)
def test_a_limit_is_named(room, monkeypatch, limit, words):
    monkeypatch.setattr(rooms, limit, 2)
    with pytest.raises(UserError, match=words):
        fill(room, 1, 3)


def test_a_paused_room_takes_nothing(room):
    rooms.change(room, "paused", True)
    with pytest.raises(UserError, match="paused"):
        fill(room, 1, 1)
    assert rooms.drawings(room) == []


def test_only_empty_rooms_expire(room, monkeypatch):
    fill(room, 1, 1)
    rooms.create("mnist-mlp", DIGIT_NAMES)
    monkeypatch.setattr(rooms, "EMPTY_HOURS", -1)
    newest = rooms.create("mnist-mlp", DIGIT_NAMES)
    assert rooms.every() == [room, newest]
    fill(newest, 1, 1)
    monkeypatch.setattr(rooms, "MOST_ROOMS", 2)
    with pytest.raises(UserError, match="limit of 2 rooms"):
        rooms.create("mnist-mlp", DIGIT_NAMES)


def test_damaged_rooms_give_a_message(home):
    home.mkdir()
    (home / "rooms.sqlite").write_text("not a database" * 100)
    with pytest.raises(UserError, match="cannot be read"):
        rooms.every()


def test_a_room_of_sevens_is_a_tenth_right(room):
    fill(room, visitors=10, turns=10)
    drawings = Drawings(tuple(rooms.drawings(room)))
    assert room_score(MNIST, drawings).room.correct == 10
    assert confusion(MNIST, drawings).counts[:, 7].tolist() == [10] * 10
    assert not np.allclose(plotted(MNIST, drawings).places, plotted(MNIST, Drawings(drawings.items, False)).places)


def test_add_data_reads_the_download(room):
    fill(room, visitors=5, turns=10)
    data = from_uploads({"room.npz": as_npz(room, MNIST.data)}, "room", Options())
    assert (data.classes, data.shape, sum(map(len, data.labels.values()))) == (DIGIT_NAMES, (28, 28), 50)
    assert set(MNIST.predict(data.images("train")).argmax(1)) == {7}


@pytest.mark.parametrize(
    ("page", "host", "wanted"),
    [
        ("https://mine.example/~/+/Classroom", "", "https://mine.example/Classroom"),
        ("https://mine.example/lecture/Classroom?key=secret", "10.0.0.2", "https://mine.example/lecture/Classroom"),
        ("http://localhost:8501/Classroom", "10.0.0.2", "http://10.0.0.2:8501/Classroom"),
        ("http://[::1]:8501/Classroom", "10.0.0.2", "http://10.0.0.2:8501/Classroom"),
        ("http://0.0.0.0/Classroom", "laptop.local", "http://laptop.local/Classroom"),
        ("http://127.0.0.1:8501/Classroom", "", None),
    ],
)
def test_the_join_link_has_no_key_and_is_never_local(room, monkeypatch, page, host, wanted):
    monkeypatch.setattr(links, "own_host", lambda: host)
    assert links.join_link(page, room) == (wanted and f"{wanted}?room={room.code}")


def test_the_wall_keeps_places_and_stops_at_its_ends(room):
    fill(room, visitors=7, turns=10)
    drawings = Drawings(tuple(rooms.drawings(room)))

    def numbers(upto=None, chosen=None, cell=None):
        return {place: one.number for place, (one, _) in wall(MNIST, drawings, cell, upto, chosen).places.items()}

    assert numbers() == numbers(upto=999) == {number % 60: number for number in range(10, 70)}
    assert numbers(upto=-5) == {number: number for number in range(60)}
    assert numbers(chosen=drawings.items[3])[3] == 3
    assert sorted(numbers(cell=(2, 7)).values()) == [one.number for one in drawings.items if one.label == 2]
