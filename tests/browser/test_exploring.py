import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import PAGES, serve, settle, stroke
from tests.browser.tools import choose, heading


@pytest.mark.parametrize("name", PAGES)
def test_a_deep_link_into_a_fresh_server_fits_a_phone_without_plotly(visit, name):
    with serve() as fresh:
        page = visit(f"/{name}?net=mnist-cnn&unit=nonsense", "phone", at=fresh)
        expect(page.locator("nav [aria-current]")).to_have_text(name or "Overview")
        expect(page.locator(".stException, .dv .notice")).to_have_count(0)
        assert page.evaluate("document.querySelector('.stMain').scrollWidth") <= 390
        assert not page.evaluate("performance.getEntriesByType('resource').some(each => /plotly/i.test(each.name))")


def test_the_network_follows_from_page_to_page_and_back_works(visit):
    page = visit("/")
    choose(page, "Network", "mnist-mlp")
    expect(page.get_by_text("101,770", exact=True)).to_be_visible()
    page.evaluate("window.stillHere = true")
    page.locator("nav").get_by_text("Units").click()
    expect(page.get_by_text("Of 128 units")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("101,770", exact=True)).to_be_visible()
    assert page.evaluate("window.stillHere")


def test_units_by_click_and_keyboard(visit):
    page = visit("/Units")
    page.get_by_role("button", name="Unit 20, active on 0%, dead").click()
    expect(heading(page, "^Unit 20$")).to_be_visible()
    expect(page).to_have_url(re.compile("unit=20"))
    for key in ("ArrowRight", "ArrowUp", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(heading(page, "^Unit 21$")).to_be_visible()
    page.get_by_role("button", name="Switch off the 6 rare").click()
    expect(page.get_by_text("With 6 units off")).to_be_visible()
    page.locator(".heatmap [data-set='unit=5']").click()
    expect(heading(page, "^Unit 5$")).to_be_in_viewport()
    page.get_by_title("Go to epoch 0").click()
    expect(page.locator(".lead")).to_contain_text("at epoch 0, 0 are dead")
    expect(page.get_by_role("slider", name="Epoch")).to_have_value("0")


def test_one_tap_leads_from_a_cell_to_an_image_to_a_unit(visit):
    page = visit("/Mistakes", "phone")
    page.get_by_role("button", name="8 read as 1: 2").tap()
    expect(heading(page, "8 read as 1: 2 images")).to_be_in_viewport()
    page.get_by_role("button", name=re.compile("8, read as 1")).last.tap()
    expect(page).to_have_url(re.compile("image="))
    expect(heading(page, "is 8, misread as 1")).to_be_in_viewport()
    page.locator(".deciding a").first.tap()
    expect(heading(page, r"^Unit \d+$")).to_be_in_viewport()


def test_comparing_two_networks(visit):
    page = visit("/Mistakes")
    choose(page, "Compare with", "digits-linear")
    expect(page.get_by_text("The gap is 0.56 points")).to_be_visible()
    page.get_by_role("group", name="digits-linear").get_by_role("button", name="3 read as 3").click()
    expect(heading(page, "3 read as 3 by digits-linear")).to_be_visible()
    expect(page.get_by_text("The gap is 0.56 points")).to_be_visible()


@pytest.mark.parametrize("screen", ["projector", "phone"])
def test_lasso_and_tap_on_the_embedding(visit, screen):
    page = visit("/Embedding", screen)
    page.locator("[data-lasso]").scroll_into_view_if_needed()
    stroke(page, [(0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99)], "[data-lasso]", touch=screen == "phone")
    expect(heading(page, "360 in the lasso, 11 misread")).to_be_visible()
    page.locator("[data-lasso]").click()
    expect(heading(page, "and its neighbours in hidden1")).to_be_visible()
    settle(page)
    choose(page, "Layer", "output")
    expect(heading(page, "and its neighbours in output")).to_be_visible()


def test_picking_out_a_class_moves_nothing(visit):
    page = visit("/Embedding")
    label = page.locator(".pin", has_text="4")
    before = label.get_attribute("style")
    page.get_by_title("Pick out 4").click()
    expect(page.locator(".pin")).to_have_count(1)
    assert label.get_attribute("style") == before


def test_guess_then_retrain_another_shuffle(visit):
    page = visit("/Playground")
    page.get_by_role("button", name="About the same").click()
    expect(page.get_by_text("You were right")).to_be_visible()
    choose(page, "Shuffle", "New for each image")
    settle(page)
    page.get_by_role("button", name="Just show me").click()
    page.get_by_role("button", name="Retrain it").click()
    expect(page.get_by_text("only the amounts of ink are left")).to_be_visible()


def test_the_map_and_the_sliders_move_each_other(visit):
    page = visit("/Playground?view=shift")
    page.get_by_role("button", name="dx 0, dy 0: 349 right").click()
    expect(page.locator(".lead", has_text="left as it is")).to_be_visible()
    settle(page)
    page.get_by_role("slider").first.press("ArrowLeft")
    expect(page.locator(".lead")).to_contain_text("167 of 360")


@pytest.mark.parametrize(
    ("address", "button", "result"),
    [
        ("/Playground?view=why", "Check it", "agree in all 1,020 steps"),
        ("/Playground?view=seeds&seeds=5", "Train 10 networks", "Over 5 seeds each way"),
        ("/Train?view=grid&epochs=2", "Train 9 networks", "within one standard error"),
        ("/Train", "Run two quick checks", "ln(classes) = 2.30"),
    ],
)
def test_experiments_run_on_a_click(visit, address, button, result):
    page = visit(address)
    page.get_by_role("button", name=button).click()
    expect(page.get_by_text(result)).to_be_visible()
