import re
import sqlite3
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.harness import ONE, SEVEN, settle, stroke
from digitviz.store import rooms
from tests.browser.tools import (
    button,
    choose,
    download,
    go_to,
    menu,
    press,
    query,
    restart,
    strokes_on,
    toast,
    wait_until_offline,
    wait_until_online,
)


@pytest.fixture
def store(fresh, monkeypatch):
    """The server's rooms, for the test to look into."""
    monkeypatch.setenv("DIGITVIZ_HOME", str(fresh.home))
    return rooms


def open_room(page):
    press(page, "Open a room")
    expect(page.locator(".count")).to_have_text("0 drawings")
    return f"/Classroom?room={query(page)['room']}"


def send(student, points):
    stroke(student, points, touch=True)
    press(student, "Send")


def test_a_room_from_opening_to_deleting(visit, fresh, store):
    presenter = visit("/Classroom", at=fresh)
    joining = open_room(presenter)
    expect(menu(presenter, "Network")).to_have_value("mnist-cnn")
    presenter.get_by_label("This computer's address").fill("192.0.2.7")
    presenter.keyboard.press("Enter")
    expect(presenter.locator(".invitation a")).to_have_text(f"http://192.0.2.7:{fresh.port}{joining}")

    student = visit("/Classroom", "phone", fresh)
    student.get_by_label("The room's code").fill(joining[-5:].lower())
    press(student, "Join")
    expect(student.locator(".prompt")).to_have_text("Draw a 1")
    press(student, "Send")
    expect(toast(student)).to_contain_text("nothing to send yet")
    send(student, ONE)
    expect(student.get_by_text("Read as 1")).to_be_visible()
    expect(presenter.locator(".count")).to_have_text("1 drawing")
    student = visit(joining, at=fresh, beside=student)  # scanned again
    expect(student.locator(".prompt")).to_have_text("Draw a 2")
    send(student, SEVEN)
    expect(student.get_by_text("Misread as 7")).to_be_visible()
    expect(presenter.locator(".count")).to_have_text("2 drawings")

    for guess in ("&key=wrong", "&view=project", "&view=present"):
        stranger = visit(joining + guess, at=fresh)
        expect(stranger.get_by_text("does not hold the room's key")).to_be_visible()
        expect(stranger.locator("svg.ink, .count")).to_have_count(0)

    go_to(presenter, "Classroom")
    presenter.get_by_role("button", name="Back to room").click()
    presenter.get_by_text("Keep or delete", exact=True).click()
    assert np.load(download(presenter, "Download the drawings (.npz)").path())["labels"].tolist() == [1, 2]

    presenter.get_by_label("Pause the room").check()
    settle(presenter)
    send(student, ONE)
    expect(student.locator(".notice")).to_contain_text("Your drawing is still here")
    presenter.get_by_label("Pause the room").uncheck()
    expect(student.locator(".notice")).to_have_count(0)
    expect(student.get_by_text("paused")).to_have_count(0)
    assert strokes_on(student) == 1

    presenter.get_by_text("Delete the room…").dblclick()
    presenter.get_by_text("Delete the room…").click()
    assert len(store.every()) == 1
    press(presenter, "Delete it for good")
    expect(button(presenter, "Open a room")).to_be_visible()
    assert store.every() == []
    press(student, "Send")
    expect(student.get_by_text("no room with that code")).to_be_visible()


def test_settings_and_key_outlast_reloads_and_restarts_in_every_window(visit, fresh, store):
    desk = visit("/Classroom", at=fresh)
    joining = open_room(desk)
    (room,) = store.every()
    projector = visit(f"{joining}&key={room.key}&view=project", at=fresh)  # another computer, with the link
    student = visit(joining, "phone", fresh)
    send(student, ONE)
    expect(projector.locator("svg.ink")).to_have_count(1)
    desk.get_by_label("Show the wall").click()
    desk.get_by_label("Centring").click()
    choose(desk, "Network", "mnist-linear")
    expect(projector.locator(".count + .lead")).to_contain_text("mnist-linear reads")
    restart(fresh, desk, projector)
    projector.reload()
    for window in (desk, projector):
        expect(window.locator(".count")).to_have_text("1 drawing")
        expect(window.get_by_label("Centring")).not_to_be_checked()
        expect(window.locator("svg.ink")).to_have_count(0)
        assert "key" not in query(window)
    assert room.key not in projector.content()


@pytest.mark.parametrize("delay", [0, 300])
def test_a_double_click_opens_one_room_and_switches_nothing(visit, slowly, fresh, store, delay):
    for page in (visit("/Classroom", at=fresh), slowly("/Classroom", at=fresh)):
        box = button(page, "Open a room").bounding_box()
        for _ in range(2):
            page.mouse.click(box["x"] + 20, box["y"] + 10)
            page.wait_for_timeout(delay)
        expect(page.locator(".count")).to_be_visible()
        settle(page)
    assert [(room.centring, room.wall, room.paused) for room in store.every()] == [(True, True, False)] * 2


def test_the_second_half_of_a_double_click_misses_what_the_first_put_there(visit):
    page = visit("/Classroom")
    open_room(page)
    box = button(page, "Projector view").bounding_box()
    # The two halves are stamped 0.1 s apart, however long the page takes between them.
    clicks, start = page.context.new_cdp_session(page), time.time()
    for half in (0, 1):
        for kind in ("mousePressed", "mouseReleased"):
            place = {"x": box["x"] + 20, "y": box["y"] + 10, "timestamp": start + half / 10}
            clicks.send("Input.dispatchMouseEvent", {"type": kind, "button": "left", "clickCount": half + 1, **place})
        settle(page)
        expect(button(page, "Leave the projector view")).to_be_visible()


def test_an_action_that_a_cut_swallows_is_sent_again(slowly):
    page = slowly("/Classroom")
    press(page, "Open a room")
    page.connection.cut()
    wait_until_offline(page)
    page.connection.open = True
    expect(page.locator(".count")).to_have_text("0 drawings")


def test_send_takes_the_last_stroke_counts_once_and_outlasts_a_cut(visit, slowly, fresh, store):
    student = slowly(open_room(visit("/Classroom", at=fresh)), "phone", fresh)
    stroke(student, ONE, touch=True)
    stroke(student, SEVEN, touch=True)
    button(student, "Send").dblclick()
    expect(student.get_by_text("1 drawing sent")).to_be_visible()
    settle(student)
    assert (toast(student).inner_text(), strokes_on(student)) == ("", 0)

    student.connection.cut()
    wait_until_offline(student)
    send(student, ONE)
    expect(toast(student)).to_contain_text("sent when it is back")
    press(student, "Clear")  # too late to change what was sent
    student.connection.open = True
    wait_until_online(student)
    expect(student.get_by_text("2 drawings sent")).to_be_visible()
    assert [drawing.strokes.count("[[") for drawing in store.drawings(*store.every())] == [2, 1]


def test_drawings_keep_their_places_and_a_removed_visitor_stays_out(visit, fresh, store):
    presenter = visit("/Classroom", at=fresh)
    rude, (room,) = visit(open_room(presenter), "phone", fresh), store.every()
    send(rude, SEVEN)
    tile = presenter.get_by_role("button", name="Number 1:")
    place, other = tile.bounding_box(), store.join(room, "another")
    for turn in range(20):
        store.send(room, other, turn, [np.array(ONE) * 280])
    expect(presenter.locator(".count")).to_have_text("21 drawings")
    assert tile.bounding_box() == pytest.approx(place, abs=1)

    neighbour = presenter.get_by_role("button", name="Number 2:")
    place = neighbour.bounding_box()
    tile.click()
    expect(button(presenter, "Remove it")).to_be_enabled()
    expect(presenter.locator(".diagram")).to_have_count(0)
    press(presenter, "Remove its visitor")
    expect(presenter.locator(".count")).to_have_text("20 drawings")
    assert neighbour.bounding_box() == pytest.approx(place, abs=1)
    rude.reload()
    expect(rude.locator(".notice")).to_contain_text("takes no more from you")
    expect(button(rude, "Send")).to_be_disabled()
    neighbour.click()
    press(presenter, "Enlarge it")
    expect(presenter.get_by_role("heading", name=re.compile("^Drawing 2"))).to_be_in_viewport()


def test_quick_taps_on_the_wall_all_count_in_order(slowly, fresh, store):
    presenter = slowly("/Classroom", at=fresh)
    open_room(presenter)
    (room,) = store.every()
    for number in range(200):
        store.send(room, store.join(room, str(number)), 0, [np.array(ONE) * 280])
    expect(presenter.locator(".count")).to_have_text("200 drawings")
    for name, upto in (("Older", "80"), ("Older", "60"), ("Newer", "180"), ("Newer", "200")):
        button(presenter, name).dblclick()
        settle(presenter)
        assert query(presenter)["upto"] == upto
    expect(presenter.locator(".wall button")).to_have_count(60)

    presenter.get_by_role("button", name="Number 150:").click()
    settle(presenter)
    presenter.get_by_role("button", name="Number 160:").click()
    press(presenter, "Remove it")  # before the screen says 160
    settle(presenter)
    assert set(range(1, 201)) - {drawing.id for drawing in store.drawings(room)} == {160}


def test_a_setting_that_cannot_be_saved_says_so_and_springs_back(visit, fresh):
    presenter = visit("/Classroom", at=fresh)
    open_room(presenter)
    database = sqlite3.connect(fresh.home / "rooms.sqlite")
    database.execute("CREATE TRIGGER refuse BEFORE UPDATE ON rooms BEGIN SELECT RAISE(FAIL, 'disk is full'); END")
    database.close()
    presenter.get_by_label("Pause the room").click()
    expect(toast(presenter)).to_contain_text("disk is full")
    expect(presenter.get_by_label("Pause the room")).not_to_be_checked()
