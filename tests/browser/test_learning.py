"""Train's views of learning, by clicking."""

from playwright.sync_api import expect

from benchmarks.harness import settle
from tests.browser.tools import button, choose, go_to, heading, press, query


def test_quick_steps_all_count_and_a_node_shows_its_update(slowly):
    page = slowly("/Train")
    press(page, "What does one step do?")
    for _ in range(6):
        press(page, "Step")
    expect(page.get_by_text("Step 2, gradient.")).to_be_visible()
    page.locator(".diagram [data-set='node=hidden1%2C20']").click()
    expect(heading(page, "The update of unit 20 of hidden1")).to_be_visible()
    press(page, "Play")
    expect(page.get_by_text("Step 3, back.")).to_be_visible()


def test_a_guess_runs_the_experiment_on_a_phone(slowly):
    page = slowly("/Train", "phone")
    choose(page, "View", "What helps it learn?")
    press(page, "What if all weights start at zero?")
    expect(page.get_by_text("Start every weight and bias at zero")).to_be_visible()
    press(page, "More slowly")
    expect(page.get_by_text("32 of its 32 hidden units still have only zeros")).to_be_in_viewport()
    press(page, "Does dropout help?")
    expect(button(page, "Just show me")).to_be_visible()


def test_runs_stay_through_other_pages_until_they_are_dropped(visit):
    page = visit("/Train")
    press(page, "Can four sigmoid layers learn?")
    expect(page.get_by_text("The gradient shrinks on its way back")).to_be_in_viewport()
    expect(page.get_by_text("B: widths 32,32,32,32, activation sigmoid")).to_be_visible()
    settle(page)
    press(page, "Are two units enough?")
    expect(page.get_by_text("C: widths 2, activation relu")).to_be_visible()
    page.wait_for_function("new URLSearchParams(location.search).get('runs').split(',').length === 3")
    go_to(page, "Units")
    go_to(page, "Train")
    press(page, "Drop B")
    expect(page.get_by_text("B: widths 2")).to_be_visible()
    assert query(page)["runs"].count(",") == 1
