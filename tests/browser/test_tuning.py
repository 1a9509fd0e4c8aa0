import numpy as np
from playwright.sync_api import expect

from benchmarks.harness import SEVEN
from digitviz.store import rooms
from tests.browser.test_rooms import open_room
from tests.browser.tools import button, choose, press


def test_training_on_a_room_that_keeps_changing(visit, fresh, monkeypatch):
    monkeypatch.setenv("DIGITVIZ_HOME", str(fresh.home))
    presenter = visit("/Classroom?net=digits-mlp", at=fresh)
    open_room(presenter)
    (room,), card = rooms.every(), presenter.locator("[data-name=tuning]")

    def draw(students, turns):
        for student in students:
            for turn in turns:
                rooms.send(room, rooms.join(room, student), turn, [np.array(SEVEN) * 280])

    draw("abcd", range(2))
    expect(card).to_contain_text("Ask 2 more")
    expect(button(presenter, "Train on the room")).to_be_disabled()
    draw("ef", range(2))
    expect(presenter.locator(".count")).to_have_text("12 drawings")
    press(presenter, "Train on the room")
    expect(card).to_contain_text("learned from 6 drawings by 3 students")

    for drawing in rooms.drawings(room)[::2]:
        rooms.remove(room, drawing)
    draw("abcdef", range(2, 5))
    expect(presenter.get_by_text("Since then: 18 drawings added, 6 drawings removed.")).to_be_visible()
    presenter.reload()
    expect(card).to_contain_text("learned from 6 drawings")
    press(presenter, "Train on the room again")
    expect(card).to_contain_text("learned from 12 drawings")
    choose(presenter, "Network", "digits-linear")
    expect(card).not_to_contain_text("learned from")
