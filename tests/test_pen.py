"""Who gets answers while the pen is down."""

import pytest
from cachetools import TTLCache

from digitviz.ui import pen

from digitviz.server.queue import jobs_slowed


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(pen, "_pens", TTLCache(pen.MOST_PENS, pen.SECONDS_HELD, lambda: now[0]))
    return now


def test_a_few_pens_keep_their_places_until_they_rest(clock):
    assert [pen.admit(visitor) for visitor in "abcda"] == [True, True, True, False, True]
    clock[0] = 0.9
    assert pen.admit("a") and not pen.admit("d")
    clock[0] = 1.5
    assert [pen.admit(visitor) for visitor in "defa"] == [True, True, False, True]


def test_no_pen_is_answered_while_pages_wait(clock):
    with jobs_slowed(), jobs_slowed():
        assert not pen.admit("a")
    assert pen.admit("a")
