"""Votes: one a phone, changeable until they close, anonymous and kept."""

import json
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from digitviz.ui import hall

import digitviz
from digitviz import UserError
from digitviz.analysis import votes
from digitviz.datasets import DIGIT_NAMES
from digitviz.figures import votes as figures
from digitviz.figures.toolkit.figure import to_csv
from digitviz.store import polls, rooms
from digitviz.store.polls import Question

COLOURS = Question("Which?", ("red", "green", "blue"))


@pytest.fixture
def room():
    return rooms.create("mnist-mlp", DIGIT_NAMES)


def ask(room, question, truth=None):
    poll = polls.ask(room, question.words, question, truth)
    rooms.change(room, "cue", poll.cue)
    return poll


def vote(room, token, value):
    room = rooms.find(room.code)
    poll = polls.cued(room)
    rooms.join(room, token)
    polls.vote(room, token, f"{poll.id} {poll.round} {value}")


def tally(room):
    return votes.tally(polls.cued(rooms.find(room.code)))


def test_a_phone_has_one_vote_which_it_can_change_until_the_reveal(room):
    poll = ask(room, COLOURS, 2)
    for token, value in [("ann", 0), ("bob", 2), ("ann", 1), ("ann", 1), ("cy", 2)]:
        vote(room, token, value)
    polls.reveal(poll)
    with pytest.raises(UserError, match="has closed"):
        vote(room, "ann", 2)
    assert tally(room).rounds == [{1: 1, 2: 2}] and polls.own_vote(room, poll, "ann") == 1
    assert tally(room).verdict == "Of the hall, 67% had it right."


def test_a_second_round_stands_beside_the_first_and_takes_no_late_vote_of_it(room):
    poll = ask(room, Question("How many?"), 46.39)
    polls.ask_again(poll)  # nobody has voted, so it is still the first
    for token, value in [("ann", 100), ("bob", 90), ("cy", 9)]:
        vote(room, token, value)
    polls.ask_again(poll)
    polls.ask_again(poll)
    assert hall.answer(room.code, json.dumps(["bob", f"{poll.id} 1 50"]).encode()) != hall.COUNTED
    vote(room, "ann", 40)
    found = tally(room)
    assert [found.grouped(each) for each in found.rounds] == [{9: 2, 0: 1}, {4: 1}] and found.row_of(46.39) == 4
    assert found.verdict == "It is 46.4%. The hall's median guess was 90%, and then 40%."
    assert to_csv(votes.table(room)).splitlines()[-2:] == ["1,How many?,1,100,1,46.39", "1,How many?,2,40,1,46.39"]


@pytest.mark.parametrize("sent", [["stranger", "{} 1 0"], ["ann", "{} 1 3"], ["ann", "{} 1 -1"], ["ann"], 5, [[], {}]])
def test_the_quick_way_refuses_what_is_not_a_vote_of_the_room(room, sent):
    poll = ask(room, COLOURS)
    rooms.join(room, "ann")
    assert hall.answer(room.code, json.dumps(sent).replace("{} ", f"{poll.id} ").encode()) != hall.COUNTED
    assert tally(room).total == 0
    assert hall.answer(room.code, json.dumps(["ann", f"{poll.id} 1 2"]).encode()) == hall.COUNTED


def test_a_removed_visitor_has_no_vote(room):
    ask(room, COLOURS)
    rooms.remove_visitor(room, rooms.join(room, "ann"))
    with pytest.raises(UserError, match="takes no vote"):
        vote(room, "ann", 0)


def test_votes_at_once_are_all_kept_and_tied_to_nobody(room, home):
    for words in ("One?", "Two?"):
        ask(room, Question(words))
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda phone: vote(room, f"phone {phone}", phone), range(40)))
        assert tally(room).rounds == [dict.fromkeys(range(40), 1)]
    database = sqlite3.connect(home / "rooms.sqlite")
    assert len(database.execute("SELECT voter FROM votes UNION SELECT digest FROM visitors").fetchall()) == 120
    database.close()


def test_an_acknowledged_vote_survives_a_kill_and_keeps_its_room(room, monkeypatch):
    poll = ask(room, COLOURS)
    rooms.join(room, "ann")
    code = f"""
import os, signal
from digitviz.store import polls, rooms
polls.vote(rooms.find("{room.code}"), "ann", "{poll.id} 1 2")
os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    monkeypatch.setattr(rooms, "EMPTY_HOURS", -1)
    rooms.create("mnist-mlp", DIGIT_NAMES)
    assert tally(room).rounds == [{2: 1}]


def test_the_hall_reads_a_misread_image_before_any_shuffle(room):
    run = digitviz.load("digits-mlp-shuffled")
    index = votes.misread_image(run, 1)
    question, truth = votes.image_question(run, index)
    assert np.allclose(np.array(question.image) / 255, run.data.images("test")[index], atol=0.003)
    assert truth == run.test.labels[index] != question.reading == run.predict(run.test.images)[index].argmax()
    ask(room, question, truth)
    vote(room, "ann", truth)
    assert tally(room).verdict.endswith(
        f"digits-mlp-shuffled reads {question.reading}. Of the hall, 100% had it right."
    )


def test_a_question_stays_text(room):
    ask(room, Question("=1+<b>x", ("<script>", "@b")), 0)
    found = tally(room)
    shown = figures.asked(found.poll.question) + figures.ballot(found, None) + figures.results(found)
    assert "<script" not in shown and "<b>x" not in shown
    assert to_csv(votes.table(room)).splitlines()[2] == "1,'=1+<b>x,1,'@b,0,<script>"
