"""The interactive scatter."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import digitviz
from benchmarks.harness import settle, stroke
from digitviz import Recipe
from digitviz.analysis.scatter import Plane, scatter
from digitviz.store import data as stored_data
from digitviz.store import runs
from tests.browser.tools import choose, heading, press, query

RUN, AREA = digitviz.load("digits-mlp"), "[data-lasso]"
PAINTED = """(canvas) => {
    const { width, height, data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    const inked = [...Array(width * height).keys()].filter((place) => data[4 * place + 3] > 128)
    return inked.map((place) => [(place % width) / width, Math.floor(place / width) / height])
}"""


def shares(run, layer="hidden1"):
    """Where each test image belongs, from the top left of the frame."""
    found = scatter(run, Plane(layer))
    return np.abs((found.points - found.low) / (found.high - found.low) - [0, 1])


def distances(places, others):
    return np.linalg.norm(places[:, None] - others, axis=2)


PLACES = shares(RUN)
LONELY = int(np.sort(distances(PLACES, PLACES))[:, 1].argmax())  # the image that is furthest from any other


def at_rest(page):
    settle(page)
    page.wait_for_selector("[data-drawn]:not([data-motion])")
    return page


def pixel(page, place):
    box = page.locator("live-scatter").bounding_box()
    return box["x"] + place[0] * box["width"], box["y"] + place[1] * box["height"]


def hover(page, place):
    x, y = pixel(page, place)
    for wobble in range(40):  # plotly looks only now and then
        page.mouse.move(x + wobble % 2, y)
        page.wait_for_timeout(150)
        if page.locator(".tooltip").is_visible():
            break
    return page.locator(".tooltip")


def glide_to(page, layer):
    """Changes the layer with the clock stopped. Gives a function that says what is painted so many ms later."""
    page.evaluate("window.time = 1e6; performance.now = () => window.time")
    choose(page, "Layer", layer)
    page.wait_for_selector("[data-motion=gliding]", state="attached")

    def painted(milliseconds):
        page.evaluate("(later) => (window.time = 1e6 + later)", milliseconds)
        settle(page)
        return np.array(page.locator("live-scatter > canvas").evaluate(PAINTED))

    return painted


def test_a_hover_shows_the_image_and_its_reading_and_asks_nothing(slowly):
    page = at_rest(slowly("/Embedding"))
    page.wait_for_function("performance.getEntries().some(({ name }) => name.includes('/images-'))")
    page.connection.round_trip = 600
    tooltip, image = hover(page, PLACES[LONELY]), RUN.test.images[LONELY]
    expect(tooltip).to_have_text(
        f"{RUN.test.labels[LONELY]}, read as {RUN.predict(image[None]).argmax()}Test image {LONELY}"
    )
    shown = tooltip.locator("canvas").evaluate("(canvas) => [...canvas.getContext('2d').getImageData(0, 0, 8, 8).data]")
    assert shown[::4] == pytest.approx(255 * image.ravel(), abs=0.51)


def test_a_click_opens_the_neighbours_and_they_follow_to_another_layer(visit):
    page = at_rest(visit("/Embedding"))
    hover(page, PLACES[LONELY])
    page.mouse.click(*pixel(page, PLACES[LONELY]))
    expect(heading(page, f"Test image {LONELY} and its neighbours in hidden1")).to_be_visible()
    choose(page, "Layer", "pixels")
    expect(heading(page, f"Test image {LONELY} and its neighbours in pixels")).to_be_visible()
    press(page, "Clear")
    expect(heading(page, "11 misread")).to_be_visible()


def test_on_the_still_picture_a_tapped_point_outlasts_an_epoch_and_gives_way_to_a_lasso(visit):
    page = visit("/Embedding?point=0", "phone")
    box = page.locator(AREA).bounding_box()
    page.locator(AREA).tap(position=dict(zip("xy", PLACES[LONELY] * [box["width"], box["height"]], strict=True)))
    expect(heading(page, f"Test image {LONELY} and its neighbours")).to_be_visible()
    page.locator("[data-key=epoch]").fill("0")
    expect(heading(page, f"Test image {LONELY} and its neighbours in hidden1 at epoch 0")).to_be_visible()
    page.locator(AREA).scroll_into_view_if_needed()
    stroke(page, [(0.1, 0.1), (0.9, 0.1), (0.5, 0.9), (0.1, 0.12)], AREA, touch=True)
    expect(heading(page, "in the lasso")).to_be_visible()


def test_zoom_and_pan_are_in_the_address_and_a_lasso_takes_what_it_shows(visit):
    page = at_rest(visit("/Embedding?drag=zoom"))
    stroke(page, [(0.2, 0.2), (0.7, 0.7)], AREA)
    page.wait_for_url("**zoom=*0*")
    assert np.array(query(page)["zoom"].split(","), int) == pytest.approx([200, 200, 700, 700], abs=6)
    press(page, "Pan")
    stroke(at_rest(page), [(0.5, 0.5), (0.3, 0.5)], AREA)
    page.wait_for_function("/zoom=(29|30)/.test(location.search)")
    left, top, right, bottom = np.array(query(page)["zoom"].split(","), int) / 1000
    press(page, "Lasso")
    settle(page)
    page.reload()
    stroke(at_rest(page), [(0, 0), (0.999, 0), (0.999, 0.999), (0, 0.999), (0, 0.01)], AREA)
    count = int(heading(page, "in the lasso").inner_text().split()[0])
    assert count == pytest.approx(sum(left < x < right and top < y < bottom for x, y in PLACES), abs=3)
    press(page, "Reset")
    expect(hover(at_rest(page), PLACES[LONELY])).to_contain_text(f"Test image {LONELY}")


def test_points_glide_from_their_old_places_to_their_new(visit):
    painted = glide_to(at_rest(visit("/Embedding?layer=output")), "hidden1")
    old = shares(RUN, "output")
    for milliseconds, done in ((0, 0), (325, 0.75), (649, 1)):
        apart = distances(old + done * (PLACES - old), painted(milliseconds))
        assert apart.min(1).max() < 0.005 and apart.min(0).max() < 0.015


def test_in_3d_a_glide_ends_on_plotlys_points_and_a_click_opens_one(visit):
    page = at_rest(visit("/Embedding?solid=1&layer=output"))
    painted = glide_to(page, "hidden1")
    topmost = painted(649)[0] + [0, 0.006]
    painted(650)
    page.evaluate("delete performance.now")
    number = hover(at_rest(page), topmost).locator("span").inner_text()
    page.mouse.click(*pixel(page, topmost))
    expect(heading(page, f"{number} and its neighbours")).to_be_visible()


@pytest.mark.parametrize("screen", ["projector", "phone"])
def test_a_turn_is_in_the_address_and_back_undoes_it(visit, screen):
    page, eye = (
        at_rest(visit("/Embedding?solid=1", screen)),
        "document.querySelector('[data-drawn]').layout.scene.camera.eye.x",
    )
    first = page.evaluate(eye)
    stroke(page, [(0.3, 0.5), (0.6, 0.5)], AREA, touch=screen == "phone")
    page.wait_for_url("**camera=*")
    settle(page)
    assert query(page).keys() == {"solid", "camera"}
    page.go_back()
    page.wait_for_function(f"Math.abs({eye} - {first}) < 0.01")


def test_a_phone_fetches_plotly_when_asked_and_a_tap_opens_a_point(visit):
    page = visit("/Embedding?drag=pan", "phone")
    assert page.evaluate("typeof Plotly") == "undefined"
    page.get_by_label("Interactive").tap()
    page.touchscreen.tap(*pixel(at_rest(page), PLACES[LONELY]))
    expect(heading(page, f"Test image {LONELY} and its neighbours")).to_be_visible()


def test_tsne_is_a_job_for_a_network_that_has_none(visit):
    page = visit("/Embedding?net=digits-linear")
    press(page, "t-SNE")
    press(page, "Run t-SNE on output")
    expect(page.get_by_text("of their 10 nearest neighbours")).to_be_visible(timeout=120_000)


def test_class_names_stay_text(visit, fresh, monkeypatch):
    monkeypatch.setenv("DIGITVIZ_HOME", str(fresh.home))
    names = tuple(f"<b>{label}</b>&lt;" for label in range(10))
    stored_data.save(replace(RUN.data, name="tags", classes=names))
    runs.save(run := digitviz.train(Recipe(data="tags", epochs=1)), "tagged")
    page = at_rest(visit("/Embedding?net=tagged", at=fresh))
    expect(hover(page, shares(run)[0])).to_contain_text("</b>&lt;, read as <b>")
    press(page, "3-D")
    expect(page.locator(".annotation-text")).to_have_text(names)
