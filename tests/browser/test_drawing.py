import re

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from benchmarks.harness import ONE, SEVEN, settle, stroke


def press(page, name):
    page.get_by_role("button", name=name, exact=True).and_(page.locator(":not(.dc-icon-button)")).click()


@pytest.mark.parametrize("screen", ["projector", "phone"])
def test_draw_undo_and_clear(visit, screen):
    page = visit("/Draw?net=mnist-cnn", screen)
    answer, touch = page.locator(".verdict .answer"), screen == "phone"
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
    expect(page.locator(".verdict .answer")).to_have_text("7")
    expect(page.get_by_alt_text("Your drawing")).to_have_count(2)
    received = page.get_by_alt_text("What the network receives")
    before = received.get_attribute("src")
    press(page, "centre")
    expect(page).to_have_url(re.compile("skip=centre"))
    expect(received).not_to_have_attribute("src", before)


def test_a_scribble_gets_an_answer_and_a_remark(visit):
    page = visit("/Draw?net=mnist-mlp")
    stroke(page, [(0.1, 0.1), (0.9, 0.9), (0.9, 0.1), (0.1, 0.9), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)])
    expect(page.locator(".verdict .answer")).to_be_visible()
    expect(page.get_by_text("far from the images")).to_be_visible()


def test_the_pad(visit):
    page = visit("/Draw?source=pad", "phone")
    for column in (0.45, 0.55):
        stroke(page, [(column, 0.02), (column, 0.98)], ".pad", touch=True)
        expect(page.get_by_label(f"Row 7, column {int(8 * column)}: 100% ink")).to_be_visible()
    expect(page.locator(".verdict .answer")).to_have_text("1")
    page.get_by_text("Erase").click()
    expect(page).to_have_url(re.compile("brush=0"))
    page.get_by_label("Row 0, column 3").press("Enter")
    expect(page.get_by_label("Row 0, column 3: 0% ink")).to_be_visible()
    press(page, "Load the next test image")
    expect(page).to_have_url(re.compile("image=0"))


def test_a_picture_and_a_file_that_is_none(visit, tmp_path):
    picture = Image.new("L", (600, 400), 200)
    ImageDraw.Draw(picture).line([(300 * x, 300 * y) for x, y in SEVEN], 30, 5)
    picture.save(tmp_path / "seven.jpg")
    (tmp_path / "words.png").write_text("no picture")
    page = visit("/Draw?net=mnist-cnn&source=picture")
    page.locator("input[type=file]").set_input_files(tmp_path / "words.png")
    expect(page.locator(".notice")).to_contain_text("picture")
    page.locator("input[type=file]").set_input_files(tmp_path / "seven.jpg")
    expect(page.locator(".verdict .answer")).to_have_text("7")


def send(student, points):
    stroke(student, points, touch=True)
    student.wait_for_timeout(400)  # the canvas holds a stroke back for 200 ms
    settle(student)
    student.get_by_role("button", name="Send").dblclick()


def test_a_room_from_opening_to_deleting(visit):
    presenter = visit("/Classroom?net=mnist-cnn")
    press(presenter, "Open a room")
    presenter.get_by_label("This computer's address").fill("192.0.2.7")
    presenter.keyboard.press("Enter")
    link = presenter.locator(".invitation a")
    expect(link).to_have_text(re.compile(r"^http://192\.0\.2\.7:\d+/Classroom\?room=[A-Z]{5}$"))
    joining = "/Classroom?" + link.inner_text().partition("?")[2]

    student = visit(joining, "phone")
    expect(student.locator(".prompt")).to_have_text("Draw a 1")
    press(student, "Send")
    expect(student.get_by_text("Nothing was sent")).to_be_visible()
    send(student, ONE)
    expect(student.get_by_text("Read as 1")).to_be_visible()
    expect(presenter.locator(".count")).to_have_text("1 drawing")
    student.reload()
    expect(student.locator(".prompt")).to_have_text("Draw a 2")
    send(student, SEVEN)
    expect(student.get_by_text("Misread as 7")).to_be_visible()
    expect(presenter.locator(".count")).to_have_text("2 drawings")

    for guess in ("&key=wrong", "&view=project"):
        expect(visit(joining + guess).locator("svg.ink, .count")).to_have_count(0)

    presenter.reload()
    presenter.locator("nav").get_by_text("Classroom").click()
    presenter.get_by_role("button", name="Back to room").click()
    press(presenter, "Keep or delete")
    with presenter.expect_download() as download:
        press(presenter, "Download the drawings (.npz)")
    assert download.value.path().read_bytes().startswith(b"PK")
    presenter.keyboard.press("Escape")
    presenter.get_by_role("button", name="Projector view").click()
    expect(presenter).not_to_have_url(re.compile("key="))
    presenter.get_by_role("button", name=re.compile("2, read as 7")).click()
    press(presenter, "Remove this drawing")
    expect(presenter.locator(".count")).to_have_text("1 drawing")
    presenter.get_by_text("Show the wall").click()
    expect(presenter.locator("svg.ink")).to_have_count(0)
    press(presenter, "Pause the room")
    expect(presenter.get_by_role("button", name="Reopen the room")).to_be_visible()
    send(student, ONE)
    expect(student.get_by_text("Your drawing is still here")).to_be_visible()

    press(presenter, "Leave the projector view")
    press(presenter, "Keep or delete")
    press(presenter, "Delete the room and its drawings for good")
    expect(presenter.get_by_role("button", name="Open a room")).to_be_visible()
    press(student, "Send")
    expect(student.get_by_text("no room with that code")).to_be_visible()
