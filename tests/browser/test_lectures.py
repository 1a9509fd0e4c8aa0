"""Lectures, with a projector and three phones."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.harness import SEVEN, settle, stroke
from digitviz.ink import CANVAS
from digitviz.store import lectures, rooms
from tests.browser.test_focus import faults
from tests.browser.tools import button, download, go_to, heading, press, query, restart, strokes_on
from tests.test_lectures import PATHS, SHIPPED

OWN = """
## Shift
/Playground?view=shift&focus=shifted-classes
> How many?
Vote: percent
Phones: try
## Shuffle
/Playground?guess=none&focus=scores
> How well?
Vote: guess
## Draw
/Draw?net=mnist-mlp&focus=diagram
## Uncentred
/Draw?net=mnist-mlp&skip=centre&focus=diagram
"""


def onward(page, key="ArrowRight"):
    page.keyboard.press(key)
    settle(page)


def open_room(page, visit, server, count):
    press(page, "Open a room")
    code = page.locator(".slide .invitation b").inner_text()
    phones = [visit(f"/Classroom?room={code}", "phone", server) for _ in range(count)]
    expect(page.locator(".tally")).to_contain_text(f"{count} phone")
    onward(page)
    return phones


def vote(phone, choice):
    """A choice's place, or a percentage."""
    expect(phone.locator(".counted")).to_be_empty()
    if phone.locator(".ballot input").count():
        phone.locator(".ballot input").fill(str(choice))
        choice = 0
    phone.locator("[data-vote]").nth(choice).tap()
    expect(phone.locator(".counted")).to_contain_text("Counted")


def own_lecture(server):
    (server.home / "lectures").mkdir(parents=True, exist_ok=True)
    (server.home / "lectures/own.md").write_text(OWN)
    return "/?lecture=own&step=1"


def more_students(code):
    room = rooms.find(code)
    for token in ("dee", "eve", "flo"):
        rooms.send(room, rooms.join(room, token), 0, [CANVAS * np.array(SEVEN)])


def scrolls(page):
    return page.evaluate("""[...document.querySelectorAll(".slide, .lectern h2")].some((each) =>
        each.scrollHeight > each.clientHeight + 2 || each.scrollWidth > each.clientWidth + 2)""")


def run_any_job(page):
    """Only the presenter starts one."""
    expect(page.locator(".job")).to_have_count(0)
    start = page.locator("[data-set^='do%3A']:visible")
    start = start.filter(has_text=re.compile(r"^(Run the|Train$|Train it$|Train \d|Train on the room$)"))
    if start.count():
        start.first.click()
        expect(start).to_have_count(0, timeout=60_000)
        expect(page.locator(".job")).to_have_count(0, timeout=60_000)
        settle(page)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_whole_lecture_in_one_tab(visit, fresh, name, monkeypatch):
    monkeypatch.setenv("DIGITVIZ_HOME", str(fresh.home))
    page = visit(f"/?lecture={name}&step=1", at=fresh)
    page.evaluate("window.sameTab = true")
    phones = open_room(page, visit, fresh, 3)
    for number, step in enumerate(lectures.load(name, PATHS).steps, start=1):
        assert query(page)["step"] == str(number)
        if step.question:
            expect(page.locator(".slide h1")).to_have_text(step.question)
            assert not page.locator(".card:visible").count() and not scrolls(page), step.heading
            if step.vote:
                for choice, phone in enumerate(phones):
                    expect(phone.locator(".ballot h2")).to_have_text(step.question)
                    vote(phone, choice)
                expect(page.locator(".tally")).to_contain_text("3 votes")
                onward(page)
                run_any_job(page)
                expect(page.locator(".slide .rounds")).to_contain_text("✓")
                assert not scrolls(page), step.heading
            onward(page)
        if step.query["focus"] == "wall":
            for phone in phones:
                for sent in range(1, 4):
                    expect(phone.locator(".prompt")).to_contain_text("Draw a")
                    stroke(phone, SEVEN, touch=True)
                    press(phone, "Send")
                    expect(phone.get_by_text(re.compile(f"{sent} drawings? sent"))).to_be_visible()
            expect(page.locator(".wall svg")).to_have_count(9)
        if step.query["focus"] == "tuning":
            more_students(query(page)["hall"])
            expect(button(page, "Train on the room")).to_be_enabled()
        run_any_job(page)
        expect(page.locator(f".card[data-name='{step.query['focus']}']:visible")).to_have_count(1)
        assert (faults(page), scrolls(page), page.locator(".notice:visible").count()) == ([], False, 0), step.heading
        onward(page, "PageDown")
    assert page.evaluate("window.sameTab")


def test_votes_are_hidden_until_the_reveal_and_outlast_a_restart(visit, fresh):
    page = visit(own_lecture(fresh), at=fresh)
    ann, bob = open_room(page, visit, fresh, 2)
    vote(ann, 90)
    vote(bob, 80)
    expect(page.locator(".tally")).to_contain_text("2 votes")
    assert "%" not in page.locator(".slide").inner_text() and "167" not in page.locator("body").inner_text()
    press(page, "Vote again")
    expect(ann.get_by_text("Second vote")).to_be_visible()
    vote(ann, 41)
    restart(fresh, page, ann)
    ann.reload()
    expect(ann.locator(".counted")).to_contain_text("Counted: 41%")
    onward(page)
    for each in (page, ann):
        expect(each.get_by_text("It is 46.4%. The hall's median guess was 85%, and then 41%.")).to_be_visible()
    assert download(page, "Download the votes").path().read_text().count("\n") == 4

    onward(page)
    ann.get_by_text("Open this view").tap()
    expect(ann.get_by_text("167 of 360").first).to_be_visible()
    page.get_by_role("slider", name="Right (dx)").fill("0")
    press(page, "Send to phones")
    ann.get_by_text("Open the new view").tap()
    expect(ann.get_by_text("With every test image moved 4 left")).to_be_visible()
    onward(page)
    expect(ann.locator(".ballot h2")).to_have_text("How well?")


def test_an_open_vote_outlasts_an_aside_a_second_window_and_a_typo(visit, fresh):
    page = visit(own_lecture(fresh), at=fresh)
    (phone,) = open_room(page, visit, fresh, 1)
    for key in ("ArrowRight", "ArrowLeft"):  # one press too many
        onward(page, key)
    vote(phone, 40)
    second = visit(page.url.removeprefix(fresh.url).replace("stage=question", "stage=answer"), at=fresh, beside=page)
    second.reload()
    settle(second)
    press(page, "Ask the hall")
    press(page, "Cancel")
    press(page, "Ask the hall")
    press(page, "Ask about a misread image")
    expect(phone.locator(".ballot img")).to_be_visible()
    page.locator(".lectern .code").click()
    expect(page.locator(".slide .invitation")).to_be_visible()
    onward(page)
    onward(page)
    expect(page.get_by_text("Its label is")).to_be_visible()
    onward(page)
    (fresh.home / "lectures/own.md").write_text(OWN.replace("Vote: guess", "Vote: gues"))
    expect(page.locator(".mistake")).to_contain_text("own.md, line 10")
    own_lecture(fresh)
    expect(page.locator(".tally")).to_contain_text("1 vote · 1 phone")
    expect(phone.locator(".counted")).to_contain_text("Counted: 40%")


def test_a_slow_phones_last_tap_counts_even_if_the_quick_way_is_blocked(visit, slowly, server):
    page = visit(own_lecture(server).replace("step=1", "step=2"))
    open_room(page, visit, server, 0)
    phone = slowly(f"/Classroom?room={query(page)['hall']}", "phone")
    press(phone, "Clearly worse")
    press(phone, "No better than chance")
    expect(phone.locator(".counted")).to_contain_text("Counted")
    phone.route("**/hall/*", lambda route: route.abort())
    press(phone, "About the same")
    expect(phone.locator("[data-own='2'] .counted")).to_contain_text("Counted")
    onward(page)
    expect(page.get_by_text("Of the hall, 100% had it right.")).to_be_visible()


def test_quick_presses_all_count_and_a_drawing_and_the_place_survive_wandering(slowly, server):
    page = slowly(own_lecture(server))
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    expect(heading(page, "3/4 Draw")).to_be_visible()
    settle(page)
    stroke(page, SEVEN)
    onward(page)
    assert (query(page)["skip"], strokes_on(page)) == ("centre", 1)
    page.keyboard.press("Escape")
    go_to(page, "Units")
    expect(heading(page, "The units of")).to_be_visible()
    page.get_by_text("Back to the step").click()
    expect(heading(page, "Your drawing is read as")).to_be_visible()
    settle(page)
    assert (query(page)["step"], query(page)["focus"]) == ("4", "diagram")


def test_a_question_on_the_spot_from_the_classroom(visit):
    page = visit("/Classroom")
    press(page, "Open a room")
    expect(button(page, "Ask the hall")).to_be_visible()
    phone = visit(f"/Classroom?room={query(page)['room']}", "phone")
    press(page, "Ask the hall")
    page.get_by_label("Your question").fill("Is <b>this</b> clear?")
    page.get_by_label("Its choices").fill("Quite; Not at all")
    press(page, "Ask with these choices")
    expect(phone.locator(".ballot h2")).to_have_text("Is <b>this</b> clear?")
    vote(phone, 1)
    press(page, "Reveal")
    page.get_by_label("The true answer").select_option(label="Not at all")
    expect(phone.get_by_text("Of the hall, 100% had it right.")).to_be_visible()
    onward(page, "PageDown")
    expect(phone.locator(".prompt")).to_contain_text("Draw a")

    page.locator(".lectern").get_by_text("Ask the hall").click()
    press(page, "Ask about a misread image")
    expect(phone.locator(".ballot img")).to_be_visible()
    onward(page)
    expect(page.get_by_text("Its label is 2, and mnist-cnn reads 7.")).to_be_visible()
    press(page, "Leave the room")
    expect(phone.locator(".prompt")).to_contain_text("Draw a")
    expect(page.locator(".lectern")).to_have_count(0)
