"""Walking through the diagram, and watching it move under the pen."""

import json
import time

import pytest
from playwright.sync_api import expect

from benchmarks.harness import ONE, settle, stroke
from tests.browser.tools import choose, heading, press, query, screen


@pytest.mark.parametrize("size", ["projector", "phone"])
def test_walk_back_from_the_answer_to_the_pixels(visit, size):
    page = visit("/", size)
    choose(page, "Network", "mnist-cnn")
    settle(page)
    page.get_by_title("Output 3").click()
    expect(heading(page, "The score for 3")).to_be_in_viewport()
    expect(heading(page, "From scores to probabilities")).to_be_visible()
    for layer in ("hidden1", "conv2", "conv1"):
        settle(page)
        page.wait_for_timeout(500)  # or it would count as a double tap
        page.locator("button.term").first.click()
        expect(heading(page, f"^{layer}, ")).to_be_visible()
    expect(page.locator("span.term").first).to_contain_text("row")
    assert {"row", "column"} <= query(page).keys()
    settle(page)
    assert screen(page) == screen(visit("/?" + page.url.partition("?")[2], size))
    assert page.evaluate("document.querySelector('.stMain').scrollWidth <= innerWidth")
    page.go_back()
    expect(heading(page, "^conv2, ")).to_be_visible()


@pytest.mark.parametrize("size", ["projector", "phone"])
def test_an_edge_ends_on_its_node(visit, size):
    page = visit("/?net=mnist-cnn&node=hidden1,37", size)
    x, y = page.locator(".diagram svg:visible path.lit").first.evaluate(
        "(path) => ((at) => [at.x, at.y])(path.getPointAtLength(1e6).matrixTransform(path.getScreenCTM()))"
    )
    box = page.locator(".diagram [aria-current]").bounding_box()
    assert (x, y) == pytest.approx((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2), abs=2)


def test_a_tap_chooses_a_cell_and_quick_arrow_keys_all_slide_it(slowly):
    page = slowly("/?net=mnist-cnn")
    tile = page.get_by_role("group", name="conv1").get_by_title("Map 2", exact=True)
    side = tile.bounding_box()["width"]
    tile.click(position={"x": side * 12.5 / 24, "y": side * 6.5 / 24})
    expect(heading(page, "conv1, filter 2, at row 6, column 12")).to_be_visible()
    settle(page)
    for key in ("ArrowRight", "ArrowRight", "ArrowUp"):
        page.keyboard.press(key)
    expect(heading(page, "at row 5, column 14")).to_be_visible()
    press(page, "←")
    expect(heading(page, "at row 5, column 13")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".worked-out")).to_have_count(0)
    assert query(page) == {"net": "mnist-cnn"}


def test_arrow_keys_slide_the_patch_of_a_link_and_leave_back_to_the_browser(visit):
    page = visit("/?net=mnist-cnn&node=conv1,2&row=6&column=12")
    page.keyboard.press("ArrowRight")
    expect(heading(page, "at row 6, column 13")).to_be_visible()
    assert page.evaluate("""document.querySelector("[data-press]").dispatchEvent(
        new KeyboardEvent("keydown", {key: "ArrowLeft", altKey: true, bubbles: true, cancelable: true}))""")
    assert query(page)["column"] == "13"


def test_compared_networks_each_keep_a_cell_which_goes_with_its_network(visit):
    page = visit("/Mistakes?net=mnist-cnn&versus=mnist-cnn-shuffled&node=conv1,2&row=6&column=12")
    page.get_by_role("group", name="conv2").last.get_by_title("Map 2", exact=True).click(position={"x": 3, "y": 3})
    expect(heading(page, "conv2, filter 2, at row 0, column 0")).to_be_visible()
    settle(page)
    page.keyboard.press("ArrowDown")
    expect(heading(page, "conv2, filter 2, at row 1, column 0")).to_be_visible()
    expect(heading(page, "conv1, filter 2, at row 6, column 12")).to_be_visible()
    choose(page, "Network", "digits-mlp")
    settle(page)
    assert query(page) == {"net": "digits-mlp"}


def test_the_diagram_fits_a_projector(visit):
    for address in ("/?net=mnist-cnn", "/Draw"):
        expect(visit(address).locator(".diagram")).to_be_in_viewport(ratio=1)


def test_the_method_and_the_untrained_network(visit):
    page = visit("/")
    press(page, "Occlusion")
    page.get_by_role("switch", name="Beside an untrained network").click()
    expect(page.get_by_alt_text("Occlusion")).to_be_visible()
    expect(page.get_by_alt_text("Untrained")).to_be_visible()


def pen_at(page, x, y):
    box = page.locator("canvas.upper-canvas").bounding_box()
    page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)


def wiggle_until(page, x, y, done):
    """A busy machine may make the page rest for a while, so go on until it has answered."""
    for turn in range(300):
        pen_at(page, x, y + 0.02 * (turn % 2))
        page.wait_for_timeout(100)
        if done():
            return
    pytest.fail("No answer came while the pen was down.")


def test_it_answers_while_the_pen_is_down_and_ends_as_a_reload_would(visit):
    page = visit("/Draw")
    answer = page.locator("h3 .answer")
    pen_at(page, 0.75, 0.85)
    page.mouse.down()
    wiggle_until(page, 0.75, 0.15, lambda: answer.all_inner_texts() == ["1"])
    wiggle_until(page, 0.3, 0.15, lambda: answer.all_inner_texts() == ["7"])
    expect(heading(page, "^Why ")).to_have_count(0)  # the rest of the page waits for the pen
    page.mouse.up()
    expect(heading(page, "^Why 7")).to_be_visible()
    settle(page)
    drawn = screen(page)
    page.reload()
    expect(answer).to_have_text("7")
    settle(page)
    assert screen(page) == drawn
    stroke(page, ONE)
    press(page, "Clear")
    expect(answer).to_have_count(0)


def test_on_a_slow_connection_it_falls_back_to_the_lifted_pen(slowly):
    page = slowly("/Draw")
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    start = time.monotonic()
    pen_at(page, 0.5, 0.15)
    page.mouse.down()
    for step in range(30):
        pen_at(page, 0.5, 0.15 + 0.7 * step / 29)
        page.wait_for_timeout(100)
    assert 1 <= len(sent) <= 2 + (time.monotonic() - start) // 10  # it tries again after a rest
    page.mouse.up()
    expect(heading(page, "Why 1 and")).to_be_visible()


def test_back_under_a_resting_pen_shows_the_network_that_it_leads_to(visit):
    page = visit("/Draw")
    figure = page.locator(".st-key-figure-live")
    first = figure.inner_text()
    choose(page, "Network", "digits-mlp")
    settle(page)
    pen_at(page, 0.75, 0.85)
    page.mouse.down()
    wiggle_until(page, 0.75, 0.15, page.locator("h3 .answer").count)
    page.wait_for_timeout(500)
    page.route("**/pen/*", lambda route: route.abort())
    page.go_back()
    expect(figure).to_have_text(first, use_inner_text=True)


def test_a_pens_request_that_hangs_holds_nothing_up(visit):
    page = visit("/Draw")
    page.evaluate("void (window.fetch = () => new Promise(() => (window.hung = true)))")
    stroke(page, ONE)
    expect(heading(page, "Why 1 and")).to_be_visible()
    assert page.evaluate("window.hung")


def test_a_proxys_own_page_is_not_taken_for_the_diagram(visit):
    page = visit("/Draw")
    page.route("**/pen/*", lambda route: route.fulfill(content_type="text/html", body="Please sign in"))
    pen_at(page, 0.5, 0.15)
    with page.expect_request_finished(lambda request: request.method == "POST"):
        page.mouse.down()
    page.wait_for_timeout(500)
    assert "Please sign in" not in page.locator(".st-key-figure-live").inner_text()


def test_a_pen_is_answered_only_at_its_own_address_and_while_its_page_is_shown(visit):
    page = visit("/Draw")
    with page.expect_request(lambda request: request.method == "POST") as sent:
        stroke(page, ONE)
    settle(page)
    address, one = sent.value.url, "[[[140, 40], [140, 240]]]"

    def post(strokes, to=address):
        return page.request.post(to, data=strokes.encode())

    assert "Your drawing is read as" in post(one).text()
    assert post(one, address[:-1]).text() == ""
    assert [post(bad).text() for bad in ("", "{", "7", '[["a"]]', "[[[NaN, 1]]]", "[" * 100_000)] == [""] * 6
    assert post(one + " " * 250_000).status == 413
    page.locator("nav").get_by_text("Units").click()
    settle(page)
    assert post(one).text() == ""


def test_a_tap_or_a_scroll_restyles_only_part_of_the_page(visit, browser):
    page = visit("/Mistakes?net=mnist-cnn&node=hidden1,0")
    browser.start_tracing(page=page, categories=["devtools.timeline"])
    page.locator("button.dot").nth(1).click()
    expect(heading(page, "hidden1, unit 1")).to_be_visible()
    settle(page)
    events = json.loads(browser.stop_tracing())["traceEvents"]
    restyled = [each["args"].get("elementCount", 0) for each in events if each["name"] == "UpdateLayoutTree"]
    assert page.evaluate("document.querySelector('.stMain').scrollTop") > 0
    assert 0 < max(restyled) < page.locator(".dv *:visible").count() / 2
