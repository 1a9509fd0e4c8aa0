import pytest
from playwright.sync_api import expect

from benchmarks.harness import settle
from tests.browser.tools import heading, press, query, screen


def test_from_a_guess_to_a_bin_to_a_shifted_mistake(slowly, visit):
    page = slowly("/Mistakes")
    expect(page.locator(".matrix")).to_be_in_viewport(ratio=1)
    press(page, "Can you trust 99%?")
    expect(page.locator(".guess")).to_be_in_viewport(ratio=1)
    press(page, "Under 90%")
    expect(page.locator(".lead")).to_contain_text("You said “under 90%”. With every image moved 1 pixel left")
    expect(page.get_by_text("Calibration error:")).to_be_in_viewport(ratio=1)

    page.get_by_role("switch", name="Use the temperature").click()
    page.get_by_role("button", name="80% to 90% sure").click()
    expect(heading(page, "^Mistakes at 80% to 90%, moved 1 pixel left, at temperature")).to_be_visible()
    page.locator(".surest button").first.click()
    expect(heading(page, r"^Test image \d+, moved 1 pixel left, is .*misread")).to_be_in_viewport()

    page.get_by_role("slider", name="Threshold").press("ArrowRight")
    expect(page.get_by_text("Below 95% it says")).to_be_visible()
    press(page, "Show all bins")
    expect(heading(page, "^Its surest mistakes")).to_be_visible()
    settle(page)
    assert query(page).keys() == {"view", "guess", "tempered", "image", "threshold"}
    assert screen(page) == screen(visit(page.url.removeprefix(page.connection.url)))


@pytest.mark.parametrize("net", ["digits-mlp", "mnist-mlp"])
def test_on_a_phone_a_guess_leads_back_to_the_answer(visit, net):
    page = visit(f"/Mistakes?view=trust&net={net}", "phone")
    press(page, "Just show me")
    expect(page.get_by_text("With every image moved").and_(page.locator(".lead"))).to_be_in_viewport()
    assert page.evaluate("document.querySelector('.stMain').scrollWidth") <= 390


def test_a_guess_is_answered_after_the_slider_has_been_tried(visit):
    page = visit("/Mistakes?view=trust")
    for key in ("ArrowRight", "ArrowLeft"):
        page.get_by_role("slider", name="Shift right").press(key)
        settle(page)
    press(page, "Under 90%")
    expect(page.locator(".lead")).to_contain_text("You said “under 90%”. With every image moved 1 pixel left")
