import pytest
from playwright.sync_api import expect

import digitviz
from benchmarks.harness import ONE, SEVEN, settle, stroke
from digitviz.store import runs
from tests.browser.tools import choose, go_to, heading, press, query, screen, strokes_on


def test_a_guess_is_answered_on_the_first_screen(visit):
    page = visit("/Playground")
    press(page, "Can you fool it?")
    expect(page.locator(".attacks + * + .guess")).to_be_in_viewport(ratio=1)
    press(page, "Only the attack")
    expect(page.locator(".lead")).to_contain_text("As you guessed")
    expect(page.locator(".misread")).to_be_in_viewport(ratio=1)
    expect(heading(page, "Accuracy under FGSM")).to_be_attached()


def test_quick_choices_all_count_and_the_address_is_the_view(slowly, visit):
    page = slowly("/Playground?view=fool&net=mnist-mlp")
    press(page, "Just show me")
    choose(page, "Attack", "PGD: 10 steps")
    choose(page, "Target", "8")
    for _ in range(2):
        page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".lead")).to_contain_text("At ε = 0.2,")
    expect(page.locator(".lead")).to_contain_text("reads the attacked image as 8")
    settle(page)
    assert query(page).items() >= {"attack": "pgd", "target": "8", "epsilon": "0.2"}.items()
    assert screen(page) == screen(visit("/Playground?" + page.url.partition("?")[2]))


@pytest.mark.parametrize("size", ["projector", "phone"])
def test_a_drawing_from_the_draw_page_is_attacked_and_the_canvas_stays_put(visit, size):
    page, touch = visit("/Draw?net=mnist-cnn", size), size == "phone"
    stroke(page, SEVEN, touch=touch)
    expect(page.locator("h3 .answer")).to_have_text("7")
    go_to(page, "Playground")
    choose(page, "View", "Can you fool it?") if touch else press(page, "Can you fool it?")
    choose(page, "Image", "Your drawing")
    expect(heading(page, "Your drawing, read as 7")).to_be_visible()
    assert strokes_on(page) == 1
    press(page, "Clear")
    expect(page.locator(".lead")).to_contain_text("Draw in the black square")
    settle(page)
    place = page.locator("[data-ink]").bounding_box()
    stroke(page, ONE, touch=touch)
    expect(heading(page, "Your drawing, read as 1")).to_be_visible()
    settle(page)
    assert page.locator("[data-ink]").bounding_box() == pytest.approx(place, abs=1)
    assert page.evaluate("(main => main.scrollWidth <= main.clientWidth)(document.querySelector('.stMain'))")


def test_another_network_joins_the_curves_after_a_job(visit, fresh, monkeypatch):
    monkeypatch.setenv("DIGITVIZ_HOME", str(fresh.home))
    runs.save(digitviz.train(digitviz.Recipe(architecture="cnn", epochs=2, rate=0.1)), "small-cnn")
    page = visit("/Playground?view=fool&guess=none&net=small-cnn", at=fresh)
    press(page, "Attack many test images, at every ε")
    expect(page.locator(".key")).to_have_text("digits-lineardigits-mlpsmall-cnn")
    expect(heading(page, "What fools small-cnn")).to_be_attached()
