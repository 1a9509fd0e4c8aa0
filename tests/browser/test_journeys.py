"""Controls and state, as they fare off the rehearsed path."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import settle, stroke
from tests.browser.tools import (
    button,
    choose,
    go_to,
    heading,
    menu,
    press,
    query,
    toast,
    wait_until_offline,
    wait_until_online,
)


def test_the_menu_names_the_network_on_every_page_and_after_back(visit):
    page = visit("/?net=mnist-mlp")
    for name in ("Units", "Embedding", "Mistakes", "Draw"):
        go_to(page, name)
        expect(menu(page, "Network")).to_have_value("mnist-mlp")
    choose(page, "Network", "digits-linear")
    settle(page)
    for _ in range(2):
        page.go_back()
        settle(page)
        expect(menu(page, "Network")).to_have_value("mnist-mlp")
    expect(page.locator("nav [aria-current]")).to_have_text("Mistakes")


def test_a_network_that_was_never_chosen_does_not_follow_to_draw(visit):
    page = visit("/")
    page.locator(".deciding a").first.click()
    expect(heading(page, r"^Unit \d+$")).to_be_visible()
    go_to(page, "Train")
    press(page, "Train it again")
    settle(page)
    expect(page.get_by_text("This recipe reads")).to_be_visible()
    go_to(page, "Draw")
    expect(menu(page, "Network")).to_have_value("mnist-cnn")


def test_quick_taps_all_count_on_a_slow_connection(slowly):
    page = slowly("/Embedding")
    for name in "4977":
        page.get_by_title(f"Pick out {name}").click()
    page.get_by_label("Mark mistakes").click()
    settle(page)
    assert query(page) == {"classes": "4,9", "mistakes": "1"}
    expect(page.locator(".chip[aria-pressed=true]")).to_have_text(["4", "9"])
    choose(page, "Network", "mnist-mlp")
    go_to(page, "Units")
    expect(page.get_by_text("Of 128 units")).to_be_visible()


def test_a_view_that_comes_back_after_many_quick_changes_is_drawn(slowly):
    page = slowly("/Units")
    for key in ["ArrowLeft"] * 5 + ["ArrowRight"] * 5:
        page.get_by_role("slider").press(key)
        page.wait_for_timeout(25)
    settle(page)
    for _ in range(5):
        page.go_back()
    settle(page)
    expect(page.locator(".lead")).to_contain_text("at epoch 16")


def test_going_back_before_a_page_has_arrived(slowly):
    page = slowly("/Units?unit=3")
    page.locator("nav").get_by_text("Mistakes").click()
    page.wait_for_timeout(250)
    page.go_back()
    settle(page)
    expect(heading(page, "^Unit 3$")).to_be_visible()
    page.go_forward()
    expect(page).to_have_url(re.compile("/Mistakes$"))
    expect(heading(page, "Confusion matrix")).to_be_visible()


def test_a_page_whose_session_is_gone_still_hears_taps(slowly, fresh):
    page = slowly("/Units", "phone", fresh)
    page.connection.cut()
    wait_until_offline(page)
    page.get_by_role("button", name="Unit 3,").tap()
    expect(toast(page)).to_contain_text("no connection")
    page.connection.open = True
    wait_until_online(page)
    expect(heading(page, "^Unit 3$")).to_be_visible()
    press(page, "Switch unit 3 off")
    expect(page.get_by_text("With 1 unit off")).to_be_visible()


def test_only_a_link_is_told_that_it_makes_no_sense(visit):
    page = visit("/Units?net=mnist-cnn&layer=conv2&unit=31&off=30&image=9000&sort=nonsense")
    expect(toast(page)).to_contain_text("This link's sort makes no sense")
    choose(page, "Network", "digits-linear")
    settle(page)
    expect(heading(page, "The template for")).to_be_visible()
    assert (query(page), toast(page).inner_text()) == ({"net": "digits-linear"}, "")


def test_a_press_that_follows_typing_is_kept(slowly):
    page = slowly("/Train")
    for label, text in {"Widths": "12 8", "Rate": "0", "Epochs": "3"}.items():
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Train it again")
    expect(page.locator(".notice")).to_contain_text("Rate must be a number from")
    expect(page.get_by_label("Rate")).to_have_value("0")
    page.get_by_label("Rate").fill("0,1")
    press(page, "Train")
    expect(page).to_have_url(re.compile("net=run-"))
    page.reload()
    expect(page.locator("code")).to_have_text("digitviz train digits-mlp --widths 12,8 --rate 0.1 --epochs 3")
    expect(page.get_by_text("This recipe reads")).to_be_visible()


def test_a_slow_press_on_the_buttons_edge_is_kept_while_its_words_change(visit):
    page = visit("/Train")
    page.get_by_label("Seed", exact=True).fill("41")
    button(page, "Train it again").click(position={"x": 110, "y": 10}, delay=500)
    expect(page).to_have_url(re.compile("net=run-"))


def test_a_box_gives_way_to_the_address(visit):
    page = visit("/Train")
    rate = page.get_by_label("Rate")
    for typed, leave in (("", lambda: rate.press("Tab")), ("0.7", lambda: rate.press("Enter")), ("9", page.go_back)):
        rate.fill(typed)
        leave()
        settle(page)
        expect(rate).to_have_value(query(page).get("rate", "0.3"))


def test_a_job_that_ends_on_another_page_leads_back_to_its_result(visit):
    page = visit("/Train?net=mnist-mlp&epochs=3")
    press(page, "Train")
    go_to(page, "Mistakes")
    page.get_by_text("Show it", exact=True).click()
    expect(page.get_by_text("This recipe reads")).to_be_visible()
    expect(page.locator(".elsewhere")).to_have_count(0)


def test_other_data_brings_settings_that_suit_it(visit):
    page = visit("/Train?rate=0.7&seed=3")
    choose(page, "Data", "mnist")
    expect(page.locator("code")).to_have_text("digitviz train mnist-mlp --seed 3")
    expect(page.get_by_label("Rate")).to_have_value("0.4")


def test_a_grid_cell_opens_the_recipe_that_it_scored(visit):
    page = visit(
        "/Train?view=grid&data=mnist&epochs=1&optimiser=sgd&schedule=constant&rate=0.3&widths=4&batch_size=2000"
    )
    press(page, "Train 9 networks")
    page.locator(".cell").first.click()
    for label, value in {
        "Optimiser": "sgd",
        "Schedule": "constant",
        "Widths": "2",
        "Rate": "0.03",
        "Validation": "10000",
    }.items():
        expect(page.get_by_label(label, exact=True)).to_have_value(value)


def test_a_guess_is_for_one_network_and_one_shuffle(visit):
    page = visit("/Playground")
    for label, option in (("Network", "mnist-cnn"), ("Shuffle", "Rows")):
        press(page, "Clearly worse")
        expect(page.locator(".lead")).to_contain_text("Retrained, it reads")
        choose(page, label, option)
        expect(page.get_by_text("your guess?")).to_be_visible()
        page.wait_for_timeout(500)  # or the next press is taken for the second half of a double tap


@pytest.mark.parametrize(
    ("address", "name", "result"),
    [
        ("/Playground", "About the same", "You were right"),
        ("/Playground?view=shift", "dx 2, dy 1: ", "Moved 2 right and moved 1 down"),
        ("/Train?seed=8", "Train", "This recipe reads"),
    ],
)
def test_on_a_phone_a_result_comes_into_view(visit, address, name, result):
    page = visit(address, "phone")
    tapped = page.get_by_role("button", name=name).last if name.endswith(" ") else button(page, name)
    tapped.evaluate("(element) => element.scrollIntoView({ block: 'end' })")
    tapped.tap()
    expect(page.get_by_text(result).last).to_be_in_viewport()


def test_a_slider_stays_under_the_finger_while_the_words_above_it_change(visit):
    page = visit("/Playground?view=shift&dx=0", "phone")
    slider = page.get_by_label("Turn (degrees)")
    place = slider.bounding_box()
    for label, key in (("Turn (degrees)", "Home"), ("Down (dy)", "End"), ("Right (dx)", "End"), ("Down (dy)", "Home")):
        page.get_by_label(label).press(key)
        settle(page)
        assert slider.bounding_box() == pytest.approx(place, abs=1.5)


def test_a_swipe_over_the_scatter_keeps_the_selection(visit):
    page = visit("/Embedding?point=3", "phone")
    for swipe in ([(0.2, 0.5), (0.9, 0.55)], [(0.5, 0.9), (0.5, 0.1)]):
        stroke(page, swipe, "[data-lasso]", touch=True)
        settle(page)
        assert query(page) == {"point": "3"}


def test_a_held_key_makes_few_steps_of_history(visit):
    page = visit("/Playground?view=shift&image=0")
    page.get_by_label("Test image", exact=True).focus()
    before = page.evaluate("history.length")
    for _ in range(30):
        page.keyboard.down("ArrowUp")
    page.keyboard.up("ArrowUp")
    settle(page)
    assert (query(page)["image"], page.evaluate("history.length") - before) == ("30", 2)


def test_a_gallery_goes_on(visit):
    page = visit("/Mistakes?net=mnist-linear&cell=4,4")
    first = page.locator(".st-key-figure-cell .tile").first.get_attribute("data-set")
    button(page, "Next").dblclick()
    expect(page.get_by_text("49 to 72 of")).to_be_visible()
    assert page.locator(".st-key-figure-cell .tile").first.get_attribute("data-set") != first


def test_dark_and_light_need_nothing_that_an_old_iphone_lacks(visit):
    page = visit("/")
    (styles,) = (text for text in page.locator("head style").all_text_contents() if ".dv nav" in text)
    assert "light-dark(" not in styles
    expect(page.locator(".card").first).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".card").first).to_have_css("background-color", "rgb(27, 24, 38)")
