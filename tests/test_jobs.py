"""The queue, and the limits on what a browser may ask of it."""

from dataclasses import replace
from threading import Event

import pytest

import digitviz
from digitviz import Recipe, UserError
from digitviz.figures.training import QUESTIONS
from digitviz.recipe import SHIPPED
from digitviz.server import limits
from digitviz.server import queue as jobs


@pytest.fixture
def queue():
    """A queue that is held up by a first job until `queue.drain()`."""
    queue, gate = jobs.Queue(), Event()
    queue.submit("first", "somebody", lambda job: gate.wait())

    def drain():
        done = Event()
        queue.submit("last", "nobody", lambda job: done.set())
        gate.set()
        done.wait()

    queue.drain = drain
    yield queue
    gate.set()


def test_visitors_see_their_place_and_equal_work_is_shared(queue):
    done = []
    ann, bob, cat = (queue.submit(key, name, done.append) for name, key in (("ann", 1), ("bob", 2), ("cat", 1)))
    assert ann is cat
    assert (queue.place(ann, "ann"), queue.place(bob, "bob")) == (1, 2)
    queue.drain()
    assert done == [ann, bob]


def test_a_job_stops_only_when_all_who_want_it_have(queue):
    done = []
    shared = queue.submit(1, "ann", done.append)
    queue.submit(1, "bob", None)
    lone = queue.submit(2, "cat", done.append)
    queue.leave(shared, "ann")
    queue.leave(lone, "cat")
    queue.drain()
    assert done == [shared]


def test_a_visitor_who_leaves_during_training_holds_nobody_up(queue):
    def abandoned(job):
        job.visitors["ann"] -= jobs.TIMEOUT
        digitviz.training.trainer.train(Recipe(epochs=10_000), digitviz.load_data("digits"), job.watch)

    done = []
    left, waiting = queue.submit(1, "ann", abandoned), queue.submit(2, "bob", done.append)
    queue.drain()
    assert ("nobody had looked at it for 10 minutes" in left.error, done) == (True, [waiting])


def test_a_failure_is_one_visitors_alone(queue):
    failed, fine = queue.submit(1, "ann", lambda job: 1 / 0), queue.submit(2, "bob", str)
    queue.drain()
    assert ("failed unexpectedly" in failed.error, fine.finished, fine.error) == (True, True, "")


def test_the_queue_is_bounded(queue, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_WAITING", 2)
    queue.submit(1, "ann", str)
    queue.submit(2, "ann", str)  # takes the place of her first
    with pytest.raises(UserError, match="limit of 2 jobs"):
        queue.submit(3, "bob", str)


@pytest.mark.parametrize("recipe", [*SHIPPED.values(), *(Recipe(**changes) for changes in QUESTIONS.values())])
def test_shipped_recipes_are_within_the_limits(recipe):
    assert limits.training_work(recipe, digitviz.load_data(recipe.data)) < limits.MOST_WORK


@pytest.mark.parametrize(
    "change", [{"widths": (60_000, 60_000)}, {"epochs": 100}, {"batch_size": 60_000}, {"frame": 200}]
)
def test_a_refusal_names_the_limit_and_the_command(change):
    with pytest.raises(UserError, match=r"limit is [\d,]+ .*digitviz train mnist-cnn.* --"):
        limits.admit([replace(SHIPPED["mnist-cnn"], **change)], digitviz.load_data("mnist"))
