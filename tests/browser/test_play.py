"""Play, beside an epoch slider; large tiles; and the four pixels."""

import pytest
from playwright.sync_api import expect

from benchmarks.harness import settle
from tests.browser.tools import button, go_to, heading, press, query, screen

WATCH = """() => {
    window.seen = []
    document.addEventListener("digitviz:drawn", () => {
        const { value } = document.querySelector("[data-key=epoch]").dataset
        if (seen.at(-1) !== value) seen.push(value)
    })
}"""


def top_of(locator):
    return locator.bounding_box()["y"]


@pytest.mark.parametrize("name", ["Units", "Mistakes"])
def test_play_draws_every_stop_from_the_first_and_back_undoes_it(slowly, name):
    page = slowly(f"/{name}?net=mnist-cnn", "phone")
    top = top_of(button(page, "Play"))
    page.evaluate(WATCH)
    button(page, "Play").tap()
    expect(page.locator(".lead")).to_contain_text("at epoch 1")
    assert top_of(button(page, "Pause")) == pytest.approx(top, abs=2)
    expect(button(page, "Play")).to_be_visible(timeout=60_000)
    assert page.evaluate("seen")[-5:] == ["0", "1", "2", "3", "4"]
    page.go_back()
    assert query(page) == {"net": "mnist-cnn"}


def test_play_starts_from_the_first_epoch_and_pause_leaves_a_view_that_a_link_gives(visit):
    page = visit("/Mistakes?versus=digits-linear")  # the kept epoch is 21 of 30
    page.evaluate(WATCH)
    press(page, "Play")
    page.wait_for_function("seen.includes('2')")
    press(page, "Pause")
    settle(page)
    epoch = query(page)["epoch"]
    page.wait_for_timeout(1000)
    assert query(page)["epoch"] == epoch and int(epoch) < 21
    expect(page.locator(".lead")).to_contain_text(f"digits-mlp at epoch {epoch} reads")
    linked = visit(f"/Mistakes?versus=digits-linear&epoch={epoch}")
    assert [line for line in screen(page) if "min-height" not in line and "class=dv" not in line] == [
        line for line in screen(linked) if "class=dv" not in line
    ]


def test_two_quick_taps_are_play_and_pause(slowly):
    page = slowly("/Mistakes?epoch=3")
    button(page, "Play").dblclick()
    settle(page)
    page.wait_for_timeout(1000)
    assert query(page) == {"epoch": "4"}
    expect(button(page, "Play")).to_be_visible()


def test_another_tap_ends_it(visit):
    page = visit("/Units")
    press(page, "Play")
    go_to(page, "Mistakes")
    page.wait_for_timeout(1000)
    assert query(page) == {}
    expect(button(page, "Play")).to_be_visible()


def test_large_tiles_and_all(visit):
    page = visit("/Units?net=mnist-mlp")
    tiles = page.get_by_role("group", name="Units").get_by_role("button")
    expect(tiles).to_have_count(32)
    large = tiles.first.bounding_box()["width"]
    press(page, "All")
    expect(tiles).to_have_count(128)
    assert large > 1.5 * tiles.first.bounding_box()["width"]


def test_four_pixels_are_edited_without_enter(visit):
    page = visit("/Playground?view=why", "phone")
    page.get_by_label("Order").fill("3 2 1 0")
    page.get_by_label("Pixels x").tap()
    expect(heading(page, "keeps it whole")).to_be_visible()
    page.go_back()
    expect(heading(page, "tears it")).to_be_visible()
    expect(page.get_by_label("Order")).to_have_value("2,0,3,1")
