import re

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from benchmarks.harness import ONE, SEVEN, settle, stroke
from tests.browser.tools import button, go_to, press, query, restart, strokes_on


@pytest.mark.parametrize("screen", ["projector", "phone"])
def test_draw_undo_and_clear(visit, screen):
    page = visit("/Draw", screen)
    answer, touch = page.locator("h3 .answer"), screen == "phone"
    expect(page.get_by_text("Draw in the black square")).to_be_visible()
    stroke(page, ONE[::-1], touch=touch)
    expect(answer).to_have_text("1")
    assert page.evaluate("document.querySelector('.stMain').scrollTop") == 0
    stroke(page, [(0.35, 0.15), (0.15, 0.55), (0.7, 0.55)], touch=touch)
    expect(answer).to_have_text("4")
    expect(answer).to_be_in_viewport(ratio=1)
    press(page, "Undo")
    expect(answer).to_have_text("1")
    press(page, "Clear")
    expect(answer).to_have_count(0)


def test_steps_and_modes(visit):
    page = visit("/Draw?net=mnist-mlp&mode=retrained&embedding=1")
    stroke(page, [(x / 3, y / 3) for x, y in SEVEN])
    expect(page.locator("h3 .answer")).to_have_text("7")
    expect(page.get_by_alt_text("Your drawing")).to_have_count(2)
    received = page.locator(".diagram div.map img")
    before = received.get_attribute("src")
    press(page, "centre")
    expect(page).to_have_url(re.compile("skip=centre"))
    expect(received).not_to_have_attribute("src", before)


def test_a_scribble_gets_an_answer_and_a_remark(visit):
    page = visit("/Draw?net=mnist-mlp")
    stroke(page, [(0.1, 0.1), (0.9, 0.9), (0.9, 0.1), (0.1, 0.9), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)])
    expect(page.locator("h3 .answer")).to_be_visible()
    expect(page.get_by_text("far from the images")).to_be_visible()


def test_the_pad(visit):
    page = visit("/Draw?source=pad", "phone")
    for column in (0.45, 0.55):
        stroke(page, [(column, 0.02), (column, 0.98)], ".pad", touch=True)
        expect(page.get_by_label(f"Row 7, column {int(8 * column)}: 100% ink")).to_be_visible()
    expect(page.locator("h3 .answer")).to_have_text("1")
    press(page, "Erase")
    expect(page).to_have_url(re.compile("brush=0"))
    page.get_by_label("Row 0, column 3").press("Enter")
    expect(page.get_by_label("Row 0, column 3: 0% ink")).to_be_visible()
    press(page, "Load the next test image")
    expect(page.get_by_label("Row 0, column 4: 100% ink")).to_have_count(0)
    assert query(page) == {"source": "pad", "brush": "0", "image": "1"}


def test_a_picture_and_a_file_that_is_none(visit, tmp_path):
    picture = Image.new("L", (600, 400), 200)
    ImageDraw.Draw(picture).line([(300 * x, 300 * y) for x, y in SEVEN], 30, 5)
    picture.save(tmp_path / "seven.jpg")
    (tmp_path / "words.png").write_text("no picture")
    page = visit("/Draw?net=mnist-cnn&source=picture")
    page.locator("input[type=file]").set_input_files(tmp_path / "words.png")
    expect(page.locator(".notice")).to_contain_text("picture")
    page.locator("input[type=file]").set_input_files(tmp_path / "seven.jpg")
    expect(page.locator("h3 .answer")).to_have_text("7")


def test_a_file_over_the_limit_says_so_and_a_picture_outlasts_a_reload(visit, tmp_path):
    picture = Image.new("L", (300, 300), 200)
    ImageDraw.Draw(picture).line([(300 * x, 300 * y) for x, y in SEVEN], 30, 5)
    picture.save(tmp_path / "seven.jpg")
    (tmp_path / "huge.png").write_bytes(bytes(13_000_000))
    page = visit("/Draw?source=picture")
    page.locator("input[type=file]").set_input_files(tmp_path / "seven.jpg")
    expect(page.locator("h3 .answer")).to_have_text("7")
    page.reload()
    expect(page.locator("h3 .answer")).to_have_text("7")
    page.locator("input[type=file]").set_input_files(tmp_path / "huge.png")
    expect(page.locator(".notice")).to_have_text("huge.png is over the browser's limit of 12 MB.")
    expect(page.locator("h3 .answer")).to_have_count(0)


def test_ink_outlasts_a_reload_a_restart_and_other_views(visit, fresh):
    page = visit("/Draw", at=fresh)
    answer = page.locator("h3 .answer")
    stroke(page, ONE)
    press(page, "Clear")
    stroke(page, SEVEN)
    for journey in (
        page.reload,
        lambda: restart(fresh, page),
        lambda: (press(page, "Picture"), settle(page), press(page, "Pen")),
        lambda: (go_to(page, "Units"), page.go_back()),
    ):
        journey()
        settle(page)
        expect(answer).to_have_text("7")
        assert strokes_on(page) == 1
    press(page, "Undo")
    expect(answer).to_have_count(0)


def test_nothing_moves_or_is_lost_when_undo_is_tapped_twice(slowly):
    page = slowly("/Draw", "phone")
    for points in (SEVEN, ONE, ONE):
        stroke(page, points, touch=True)
    settle(page)
    place = button(page, "Undo").bounding_box()
    button(page, "Undo").dblclick()
    assert strokes_on(page) == 1
    press(page, "Clear")
    stroke(page, ONE, touch=True)
    expect(page.locator("h3 .answer")).to_have_text("1")
    settle(page)
    assert (button(page, "Undo").bounding_box(), strokes_on(page), query(page)) == (place, 1, {})


def test_the_pad_keeps_every_stroke_on_a_slow_connection(slowly):
    page = slowly("/Draw?source=pad")
    for column in (0.05, 0.45, 0.95):
        stroke(page, [(column, 0.02), (column, 0.98)], ".pad")
    settle(page)
    assert page.get_by_label("100% ink").count() == 24
