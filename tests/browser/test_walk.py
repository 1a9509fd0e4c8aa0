"""After any journey, the screen is what a fresh browser shows at that address.

For a longer search: WALK_SEED=7 WALK_STEPS=300 pytest tests/browser/test_walk.py
"""

import os
import random
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from benchmarks.harness import PAGES, settle, stroke
from tests.browser.tools import query, restart, screen, toast

SEED, STEPS = int(os.environ.get("WALK_SEED", 0)), int(os.environ.get("WALK_STEPS", 24))
TYPED = {"rate": ["0,1", "0.05"], "widths": ["16 8", "24"], "epochs": ["2"], "seed": ["1", "2"], "image": ["0", "7"]}


class Walker:
    """Each move does one thing that a visitor might, without waiting for what comes of it."""

    def __init__(self, page, seed):
        self.page, self.random = page, random.Random(seed)
        self.pages = self.random.sample(PAGES, len(PAGES))

    def any_of(self, selector, within=None):
        found = (within or self.page).locator(selector).filter(visible=True)
        return self.random.choice(found.all())

    def turn_the_page(self):
        self.pages.append(self.pages.pop(0))
        if "focus" in query(self.page):
            self.page.keyboard.press("Escape")
        self.page.locator("nav a").nth(PAGES.index(self.pages[-1])).click()

    def follow_a_link(self):
        self.any_of(".card a[data-page]").click()

    def tap_a_figure(self):
        tappable = "[data-set]:not([data-set^=do]):enabled"
        self.any_of(tappable, self.any_of(f".stMain .dv:has({tappable})")).click()

    def pick_a_network(self):
        self.pick(self.page.locator("[data-key=net]"))

    def pick_from_a_menu(self):
        self.pick(self.any_of("select:not([data-key=net])"))

    def pick(self, menu):
        menu.select_option(index=self.random.choice(range(menu.locator("option").count())))

    def flip_a_switch(self):
        self.any_of("[role=switch]").click()

    def move_a_slider(self):
        self.any_of("[type=range]").press(self.random.choice(["Home", "ArrowLeft", "ArrowRight"]))

    def type_in_a_box(self):
        box = self.any_of(", ".join(f".box [data-key={key}]" for key in TYPED))
        box.fill(self.random.choice(TYPED[box.get_attribute("data-key")]))
        box.press(self.random.choice(["Enter", "Tab"]))

    def open_a_fold(self):
        self.any_of(".fold:not([open]) > summary").click()

    def drag(self):
        self.any_of("[data-lasso], .pad").scroll_into_view_if_needed()
        stroke(self.page, [(0.3, 0.2), (0.8, 0.3), (0.6, 0.8), (0.25, 0.3)], "[data-lasso], .pad")

    def ask_a_question(self):
        self.any_of("[data-set^='do%3Atrain=&']").click()
        settle(self.page)
        expect(self.page.locator(".job")).to_have_count(0)

    def go_back(self):
        if self.page.evaluate("navigation.currentEntry.index") > 0:
            self.page.go_back()

    def go_forward(self):
        self.page.go_forward()

    def reload(self):
        self.page.reload()
        settle(self.page)

    def move(self):
        moves = {
            self.tap_a_figure: 8,
            self.pick_from_a_menu: 5,
            self.move_a_slider: 4,
            self.type_in_a_box: 4,
            self.flip_a_switch: 3,
            self.drag: 3,
            self.open_a_fold: 2,
            self.pick_a_network: 2,
            self.go_back: 2,
            self.follow_a_link: 1,
            self.ask_a_question: 1,
            self.go_forward: 1,
            self.reload: 1,
        }
        while True:
            (move,) = self.random.choices(list(moves), list(moves.values()))
            with suppress(IndexError, Error):  # there is no such thing on the screen, or no longer
                self.page.set_default_timeout(60_000 if move in (self.reload, self.ask_a_question) else 1000)
                move()
                return move.__name__


@pytest.mark.parametrize("way", ["quick", "slow", "restarted"])
def test_a_random_walk(visit, slowly, fresh, way):
    device = "phone" if way == "slow" else "projector"
    page = (slowly if way == "slow" else visit)("/", device, fresh)
    walker, stranger, journey = Walker(page, f"{SEED} {way}"), visit("/", device, fresh), []
    for step in range(STEPS):
        if step % 3 == 0:
            walker.turn_the_page()
        journey += [walker.move() for _ in range(walker.random.choice([1, 2, 3]))]
        page.set_default_timeout(60_000)
        if way == "restarted" and step % 12 == 7:
            restart(fresh, page)
        print(journey[-4:], page.url)  # shown if the page never settles
        settle(page)
        address = "/" + page.url.split("/", 3)[3]
        journey.append(address)
        stranger.goto(fresh.url + address)
        settle(stranger)
        assert screen(page) == screen(stranger), journey
        assert query(page) == query(stranger), journey
        assert (toast(page).inner_text(), page.locator(".stException").count()) == ("", 0), journey
