import json
import secrets
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import digitviz
from digitviz import UserError
from digitviz.analysis.responses import score
from digitviz.classroom import tuning_figures
from digitviz.classroom.scoring import Drawings, room_score
from digitviz.classroom.tuning import Change, since, split, tune
from digitviz.server import limits
from digitviz.store.rooms import Drawing

SEVEN = json.dumps([[[70, 50], [210, 50], [120, 240]]])
RING = json.dumps([[[140, 40], [80, 90], [80, 190], [140, 240], [200, 190], [200, 90], [140, 40]]])
MLP = digitviz.load("mnist-mlp")


def room_of(students, habits=((SEVEN, 3), (RING, 4))):
    """Everybody has the same odd handwriting: by default, their 3 is a 7 and their 4 is a 0."""
    drawn = [(f"{place}-{secrets.token_hex(4)}", habits) for place in range(students)]
    rows = [(visitor, label, strokes) for visitor, own in drawn for strokes, label in own]
    return Drawings(tuple(Drawing(number, *row, number) for number, row in enumerate(rows)))


def imported():
    hidden, output = MLP.model.hidden1, MLP.model.output
    model = nn.Sequential(nn.Flatten(), hidden, nn.BatchNorm1d(128), nn.ReLU(), output).eval()
    return digitviz.from_model(model, data="mnist", scaling="0-1")


def test_no_student_is_on_both_sides():
    room = room_of(7)
    train, held_out = split(room)
    taught, others = ({one.visitor for one in half.items} for half in (train, held_out))
    assert (len(taught), len(others), taught & others) == (3, 4, set())
    assert {*train.items, *held_out.items} == set(room.items)


def test_too_few_students_are_told_what_to_do():
    with pytest.raises(UserError, match=r"the room has 4\. Ask 2 more"):
        tune(MLP, room_of(4, [(SEVEN, 7)] * 50))


@pytest.mark.parametrize("name", ["mnist-linear", "mnist-cnn-shuffled", "mnist-mlp-shifted", "imported"])
def test_a_shared_habit_is_learned_at_a_cost_and_on_a_copy(name):
    run = imported() if name == "imported" else digitviz.load(name)
    weights, done = run.model.snapshot(), []
    second_choices = [(strokes, int(run.read(json.loads(strokes)).argsort()[-2])) for strokes in (SEVEN, RING)]
    found = tune(run, room_of(12, second_choices), done.append)
    assert (found.room.before.correct, found.room.after.correct, found.room.after.total) == (0, 12, 12)
    assert found.test.before == score(run)
    assert (found.room.verdict, found.test.verdict) == ("The gain is more than noise.", "The loss is more than noise.")
    assert (done == sorted(done), done[-1]) == (True, pytest.approx(1))
    assert all(torch.equal(values, run.model.state_dict()[key]) for key, values in weights.items())
    assert not run.model.training


def test_the_held_out_students_teach_it_nothing():
    run, room = digitviz.load("digits-mlp"), room_of(8)
    train, held_out = split(room)
    relabelled = Drawings((*train.items, *(replace(one, label=9) for one in held_out.items)))
    first, second = tune(run, room), tune(run, relabelled)
    assert (first.test.after, first.test.after.total) == (second.test.after, 360)
    assert first.room.before == room_score(run, held_out).room


def change(gains, each=10):
    """Each student gains so many of their drawings."""
    after = np.concatenate([np.arange(each) < gain for gain in gains])
    return Change.of_students(np.zeros_like(after), after, np.arange(len(gains)).repeat(each))


def test_the_interval_counts_students():
    found = change([2, 4, 6, 8])  # their shares have a standard error of 0.1291, and t for four is 3.182
    assert (found.size, found.reach, found.clear) == (0.5, pytest.approx(0.4108, abs=1e-4), True)
    assert change([20, 40, 60, 80], each=100).reach == pytest.approx(found.reach)


def test_one_students_gain_is_within_the_noise_and_everybodys_is_not():
    assert change([10] + [0] * 9).verdict == "That is within the noise."
    assert change([1] * 10).verdict == "The gain is more than noise."
    assert change([1] * 10).reach > 0
    assert change([1, 1, 1], each=1).verdict == "That is within the noise: only 3 answers changed."
    assert change([0, 0, 0]).verdict == "It is right on exactly the same ones."


def test_the_card_keeps_text_as_text_and_says_what_has_changed_since():
    room = room_of(6)
    found = tune(digitviz.load("digits-linear"), room)
    assert "<i>x" not in tuning_figures.result(replace(found, title="<i>x", data="<i>x"), "").markup
    later = Drawings((*room.items[1:], Drawing(98, "a", 0, RING), Drawing(99, "a", 0, RING)))
    assert (since(found, room), since(found, later)) == ("", "Since then: 2 drawings added, 1 drawing removed.")


def test_the_browsers_limit_is_named(monkeypatch):
    limits.admit_tuning(digitviz.load("mnist-cnn-shifted"), 10_000)
    monkeypatch.setattr(limits, "MOST_WORK", 1e9)
    with pytest.raises(UserError, match="limit is 1 billion multiply-adds"):
        limits.admit_tuning(MLP, 100)
