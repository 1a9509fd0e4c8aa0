"""Figures that leave the dashboard: by its Save menus, and as a notebook shows them."""

from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

import digitviz
from benchmarks.harness import SCREENS, settle
from digitviz import plot
from digitviz.figures.export.notebook import Timeline
from digitviz.figures.toolkit import markup
from digitviz.figures.toolkit.figure import Figure

RUN = digitviz.load("digits-mlp")


def save(card, kind):
    card.get_by_text("Save", exact=True).click()
    with card.page.expect_download() as download:
        card.get_by_role("button", name=kind, exact=True).click()
    expect(card.get_by_role("button", name=kind, exact=True)).to_be_hidden()
    return download.value


@pytest.mark.parametrize("screen", SCREENS)
def test_the_dashboard_saves_the_same_files_as_python(visit, tmp_path, screen):
    card = visit("/Units?epoch=3", screen).locator(".card").first
    for kind in ("SVG", "PNG"):
        plot.units(RUN.at(3)).save(file := tmp_path / f"units.{kind}")
        assert Path(save(card, kind).path()).read_bytes() == file.read_bytes()
    plot.units(RUN.at(3)).save(file := tmp_path / "units.pdf", grey=True)
    saved = save(card, "Grey PDF")
    assert PdfReader(saved.path()).pages[0].extract_text() == PdfReader(file).pages[0].extract_text()
    assert saved.suggested_filename == "the-units-of-hidden1-at-epoch-3-digits-mlp-grey.pdf"


def test_each_of_two_cards_side_by_side_saves_itself(visit):
    cards = visit("/Mistakes?versus=digits-linear").locator(".card:has(.matrix)")
    assert [save(card, "SVG").suggested_filename for card in cards.all()] == ["digits-mlp.svg", "digits-linear.svg"]
    assert Path(save(cards.first, "CSV").path()).read_text().splitlines()[9].startswith("8,0,2,")
    assert Image.open(save(cards.first, "PNG").path()).width == 2040


def test_the_menu_shows_that_a_file_is_on_its_way(slowly):
    page = slowly("/Units")
    name, after = page.locator(".tools summary").first, "(name) => getComputedStyle(name, '::after').content"
    name.click()
    with page.expect_download():
        page.get_by_role("button", name="PNG").click()
        assert name.evaluate(after) == '"…"'
    settle(page)
    assert name.evaluate(after) == "none"


def test_the_menu_works_by_keyboard(visit):
    page = visit("/Units")
    name, menu = page.locator(".tools summary").first, page.locator(".tools[open]")
    for last in ("Escape", "Enter"):
        name.press("Enter")
        page.keyboard.press("Tab")
        expect(menu.get_by_role("button", name="PNG")).to_be_focused()
        page.keyboard.press(last)
        expect(menu).to_have_count(0)
        expect(name).to_be_focused()


@pytest.fixture
def notebook(browser):
    """Shows figures on a page whose own styles would spoil them. Nothing may be fetched."""
    context, faults = browser.new_context(), []

    def show(*figures):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: asked.url.startswith("data:") or faults.append(asked.url))
        page.set_content("<style>h3 { display: none }</style>" + "".join(each._repr_html_() for each in figures))
        return page

    yield show
    context.close()
    assert faults == []


def test_a_timeline_is_scrubbed_and_played(notebook):
    first, second = notebook(plot.confusion(RUN), plot.confusion(RUN)).locator("digitviz-figure").all()
    expect(first.locator(".lead:visible")).to_contain_text("349 of 360")
    expect(first.locator("output")).to_have_text("epoch 21")
    first.get_by_role("slider").press("Home")
    expect(first.locator("h3:visible")).to_have_text("Confusion matrix at epoch 0 · digits-mlp")
    expect(first.locator(".lead:visible")).to_contain_text(
        f"{(RUN.at(0).predict(RUN.test.images).argmax(1) == RUN.test.labels).sum()} of 360"
    )
    first.get_by_role("button", name="Play").click()
    expect(first.locator("output")).to_have_text("epoch 30")
    expect(first.get_by_role("button")).to_have_text("Play")
    expect(second.locator("output")).to_have_text("epoch 21")


def test_a_timeline_keeps_its_height(notebook):
    def draw(epoch):
        return markup.card("Title", [markup.note("A line")] * (1 + epoch)).markup

    figure = notebook(Figure(draw(2), timeline=Timeline("epoch", range(3), 2, 3, draw))).locator("digitviz-figure")
    before = figure.bounding_box()
    figure.get_by_role("slider").press("Home")
    expect(figure.locator(".note:visible")).to_have_count(1)
    assert figure.bounding_box() == before


def test_a_figure_follows_the_notebooks_theme(notebook):
    page = notebook(plot.curves(RUN))
    expect(page.locator(".card").first).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("img")).to_be_hidden()
    page.evaluate("document.body.style.color = '#eee'")
    expect(page.locator(".card").first).to_have_css("background-color", "rgb(27, 24, 38)")


def test_without_scripts_a_saved_page_shows_a_picture(browser, tmp_path):
    plot.units(RUN).save(tmp_path / "units.html")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((tmp_path / "units.html").as_uri())
        assert page.get_by_alt_text("The units of hidden1 · digits-mlp").bounding_box()["width"] == 680
        assert page.inner_text("body") == ""
