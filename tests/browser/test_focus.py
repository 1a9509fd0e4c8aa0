"""A card that fills the screen can be read from the back row."""

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.harness import SEVEN, settle, stroke
from digitviz.ink import CANVAS
from digitviz.store import rooms
from tests.browser.tools import button, press, query, screen

FAULTS = """() => {
    const found = new Set()
    const room = document.querySelector(".stMainBlockContainer").getBoundingClientRect()
    const tooWide = (box) => box.scrollWidth > box.clientWidth + 1
    for (const box of document.querySelectorAll("html, .stMain, .stMainBlockContainer, [data-part=card]")) {
        const tooTall = box.scrollHeight > box.clientHeight + 1
        if (tooWide(box) || tooTall) found.add(`overflow: ${box.dataset.name ?? "page"}`)
    }
    for (const element of document.querySelectorAll(".dv *:not(.st-key-figure-lecture *, option)")) {
        const words = [...element.childNodes].map((node) => node.nodeType === 3 ? node.data : "").join("").trim()
        if (!words && !element.matches("select, input, img")) continue
        if (!element.checkVisibility({ visibilityProperty: true })) continue
        const name = words.slice(0, 20) || element.tagName
        const { left, top, right, bottom } = element.getBoundingClientRect()
        if (parseFloat(getComputedStyle(element).fontSize) < 24) found.add(`small: ${name}`)
        if (Math.max(-left, room.top - top, right - innerWidth, bottom - innerHeight) > 1) found.add("off the screen")
        for (const frame of [element, element.parentElement]) {
            if (getComputedStyle(frame).overflowX === "hidden" && tooWide(frame)) found.add(`clipped: ${name}`)
        }
    }
    return [...found]
}"""


def faults(page):
    """What overflows, is cut off, or is written smaller than 24 px."""
    return page.evaluate(FAULTS)


def focused(page):
    return page.locator("[data-part=card]")


def under_a_bar(page):
    """As in a lecture."""
    page.evaluate("document.documentElement.style.setProperty('--top', '56px')")
    settle(page)
    return page


def sweep(page):
    """The faults of each card on a page."""
    found = {}
    for intent in page.locator(".to-focus").evaluate_all("(all) => all.map((each) => each.dataset.set)"):
        page.locator(f'.to-focus[data-set="{intent}"]').dispatch_event("click")
        settle(page)
        assert focused(page).is_visible()
        found[intent.removeprefix("focus=")] = faults(page)
    return found


ADDRESSES = [
    "/?node=output,3",
    "/?net=mnist-cnn&node=conv1,3",
    "/Units?unit=20",
    "/Units?net=mnist-cnn&layer=conv2&unit=19",
    "/Embedding?live=0",
    "/Mistakes?net=mnist-mlp&versus=mnist-cnn",
    "/Mistakes?view=trust&guess=none",
    "/Playground?guess=none",
    *(f"/Playground?view={view}&guess=none" for view in ("why", "architectures", "shift", "frames", "fool")),
    "/Train?runs=digits-mlp-shuffled,digits-mlp",
    "/Train?view=step&moment=2",
    "/Train?view=step&moment=3",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_every_card_fits_the_screen_in_large_type(visit, address):
    found = sweep(under_a_bar(visit(address)))
    assert found
    assert {name: wrong for name, wrong in found.items() if wrong} == {}


def test_a_full_room_fits_too(visit, server, monkeypatch):
    monkeypatch.setenv("DIGITVIZ_HOME", str(server.home))
    room = rooms.create("mnist-cnn", tuple("0123456789"))
    for visitor in range(50):
        rooms.send(room, f"{visitor}-test", 0, [CANVAS * np.array(SEVEN)])
    found = sweep(under_a_bar(visit(f"/Classroom?room={room.code}&key={room.key}")))
    rooms.delete(room)
    assert found["wall"] == found["room-scores"] == found["confusion"] == []


def test_the_picture_grows_with_the_screen(visit):
    page = visit("/Playground?focus=shuffled-images")
    digit = focused(page).locator("img").first
    width = digit.bounding_box()["width"]
    assert width > 150
    page.set_viewport_size({"width": 1920, "height": 1080})
    settle(page)
    assert digit.bounding_box()["width"] > 1.4 * width
    assert faults(page) == []


@pytest.mark.parametrize("leave", [lambda page: press(page, "Exit"), lambda page: page.keyboard.press("Escape")])
def test_leaving_gives_back_the_page_as_it_was(visit, leave):
    page = visit("/?node=hidden1,3")
    before = screen(page)
    page.locator("[data-name=node] .to-focus").click()
    settle(page)
    assert query(page)["focus"] == "node"
    expect(page.locator("nav")).to_be_hidden()
    leave(page)
    settle(page)
    assert query(page) == {"node": "hidden1,3"}
    assert screen(page) == before


def test_the_focus_follows_a_tap_and_one_back_returns(visit):
    page = visit("/Mistakes?versus=digits-linear&focus=confusion-2")
    expect(focused(page)).to_contain_text("digits-linear")
    focused(page).locator(".right").first.click()
    expect(focused(page)).to_have_attribute("data-name", "cell")
    page.go_back()
    settle(page)
    assert query(page) == {"versus": "digits-linear", "focus": "confusion-2"}
    expect(focused(page)).to_have_attribute("data-name", "confusion")


def test_closing_a_node_returns_to_the_diagram(visit):
    page = visit("/?focus=diagram")
    page.get_by_title("Output 3").click()
    expect(focused(page)).to_have_attribute("data-name", "node")
    settle(page)
    press(page, "Close")
    expect(focused(page)).to_have_attribute("data-name", "diagram")


def test_a_control_stays_under_the_finger(visit):
    page = visit("/Train?view=step&focus=diagram")
    place = button(page, "Step").bounding_box()
    for moment in "1234":
        press(page, "Step")
        settle(page)
        assert (query(page)["moment"], button(page, "Step").bounding_box(), faults(page)) == (moment, place, [])


def test_the_canvas_stays_with_its_diagram(visit):
    page = under_a_bar(visit("/Draw?focus=diagram"))
    assert page.locator("canvas.upper-canvas").bounding_box() == page.locator("[data-ink]").bounding_box()
    stroke(page, SEVEN)
    expect(focused(page).locator(".answer")).to_have_text("7")
    settle(page)
    assert faults(page) == []


def test_a_card_that_needs_a_job_offers_it(visit):
    page = visit("/Train?view=questions&question=zero&guess=none&first_seed=41&focus=experiment")
    assert faults(page) == []
    expect(page.locator(".no-card")).to_be_hidden()
    press(page, "Run the experiment")
    expect(focused(page)).to_be_visible(timeout=60_000)


def test_a_name_that_makes_no_sense_is_told_as_text(visit):
    page = visit("/Units?focus=<b>nonsense")
    expect(page.locator(".no-card")).to_contain_text("no card called “<b>nonsense”")
    expect(button(page, "Exit")).to_be_visible()
    page.get_by_role("button", name="units", exact=True).click()
    expect(focused(page)).to_have_attribute("data-name", "units")


def test_a_phone_keeps_its_own_sizes(visit):
    page = visit("/Mistakes?focus=confusion", "phone")
    expect(focused(page)).to_be_in_viewport(ratio=1)
    expect(button(page, "Exit")).to_be_in_viewport()
