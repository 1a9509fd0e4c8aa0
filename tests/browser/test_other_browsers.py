"""One short tour: in Firefox, in WebKit, and inside a frame as on Community Cloud."""

import re
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from PIL import Image
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys

from benchmarks.harness import ONE, SETTLED, SEVEN, serve
from tests.browser.drivers import FRAME, chromium, firefox, in_front_of, until, webkit

FIND = """const [selector, words] = arguments
    return [...document.querySelectorAll(selector)].find((each) => new RegExp(words).test(each.innerText))"""
STILL = """const main = document.querySelector(".stMain"), before = main.scrollTop
    const frame = () => new Promise(requestAnimationFrame)
    return frame().then(frame).then(frame).then(() => main.scrollTop === before)"""
HAS_PEN = """return [...document.querySelectorAll(".st-key-pen *")]
    .some((host) => host.shadowRoot?.querySelector("canvas.upper-canvas"))"""
COVERED = """return [...document.querySelectorAll("nav a")].filter((link) => {
    const own = link.getBoundingClientRect()
    return own.right > innerWidth || [...document.querySelectorAll(".stAppHeader button")].some((button) => {
        const { left, right, top, bottom } = button.getBoundingClientRect()
        return left < own.right && right > own.left && top < own.bottom && bottom > own.top
    })
}).map((link) => link.innerText)"""


class Visitor:
    def __init__(self, driver, front, downloads):
        self.driver, self.front, self.downloads, self.script = driver, front, downloads, driver.execute_script

    def settle(self):
        if self.front.prefix:
            self.driver.switch_to.default_content()
            self.driver.switch_to.frame(0)
        until(lambda: self.script(f"return ({SETTLED})()") and self.script(STILL))

    def open(self, address):
        self.driver.set_window_size(1280, 900)
        self.driver.get(self.front.url + address)
        self.settle()

    def reload(self):
        self.settle()
        self.driver.refresh()
        self.settle()

    def find(self, selector, words=""):
        """Waits for an element whose text matches."""
        return until(lambda: self.script(FIND, selector, words))

    def click(self, selector, words=""):
        until(lambda: self.find(selector, words).click() or True, [StaleElementReferenceException])
        self.settle()

    def press(self, name):
        self.click(".dv :is(button, summary, nav a)", f"^{re.escape(name)}$")

    def drag(self, selector, points):
        """Through points, given as shares of an element's box."""
        element, moves = self.find(selector), ActionChains(self.driver, duration=0)
        box = element.rect
        path = np.concatenate([np.linspace(start, end, 4) for start, end in pairwise(points)])
        for step, (x, y) in enumerate((path - 0.5) * (box["width"], box["height"])):
            moves.move_to_element_with_offset(element, x, y)
            if step == 0:
                moves.click_and_hold()
        moves.release().perform()
        self.settle()

    def draw(self, points):
        until(lambda: self.script(HAS_PEN))
        self.drag("[data-ink]", points)

    def address(self):
        """The page and the query in the address bar."""
        parts = urlsplit(self.script("return top.location.href"))
        return parts.path, dict(parse_qsl(parts.query))

    def saved(self, pattern):
        return until(lambda: [file for file in self.downloads.glob(pattern) if file.stat().st_size])[0]


def explore(visitor):
    visitor.open("/")
    visitor.click("[aria-label=Network] option", "^mnist-mlp$")
    visitor.press("Units")
    visitor.find(".lead", "Of 128 units")
    visitor.driver.back()
    visitor.settle()
    visitor.find(".stat", "101,770")
    assert visitor.address() == ("/", {"net": "mnist-mlp"})

    visitor.press("Units")
    visitor.drag("[aria-label=Epoch]", [(0.95, 0.5), (0, 0.5)])
    visitor.find(".lead", "at epoch 0")
    visitor.click(".tile[data-set='unit=20']")
    visitor.find("h3", "^Unit 20 at epoch 0$")
    visitor.reload()
    assert visitor.address() == ("/Units", {"net": "mnist-mlp", "unit": "20", "epoch": "0"})
    visitor.find("h3", "^Unit 20 at epoch 0$")


def train(visitor, seed):
    visitor.open("/Train")
    visitor.find("[data-key=seed]").send_keys(Keys.END, Keys.BACKSPACE, seed)
    visitor.click(".action.main", "^Train")
    until(lambda: visitor.address()[1].get("net", "").startswith("run-"))
    visitor.find("code", f"--seed {seed}$")
    visitor.settle()

    stroke = visitor.script("return getComputedStyle(arguments[0]).stroke", visitor.find(".card polyline.solid"))
    colour = [int(part) for part in re.findall(r"\d+", stroke)]
    assert len(colour) == 3 and np.ptp(colour) > 50
    visitor.click(".card:has(polyline.solid) summary")
    visitor.click(".tools[open] [data-save=png]")
    picture = np.array(Image.open(visitor.saved("*.png")).convert("RGB"))
    assert (picture == colour).all(-1).sum() > 4000  # the curve: more than its key and label


def draw(visitor):
    visitor.open("/Draw")
    visitor.draw(ONE)
    visitor.find("h3 .answer", "^1$")
    visitor.press("Undo")
    visitor.find(".dv", "Draw in the black square")
    visitor.draw(SEVEN)
    visitor.find("h3 .answer", "^7$")
    visitor.reload()
    visitor.find("h3 .answer", "^7$")
    assert visitor.find("[data-ink] path").get_dom_attribute("d").count("M") == 1
    assert any(b"<figure" in answer for answer in visitor.front.answers)  # while the pen was down


def hold_a_room(visitor):
    visitor.press("Classroom")
    visitor.press("Open a room")
    visitor.find(".count", "^0 drawings$")
    link = urlsplit(visitor.find(".invitation a").get_dom_attribute("href"))
    assert (link.path, link.query) == ("/Classroom", f"room={visitor.address()[1]['room']}")

    presenter = visitor.driver.current_window_handle
    visitor.driver.switch_to.new_window("window")
    visitor.open(f"{link.path}?{link.query}")
    visitor.draw(ONE)
    visitor.press("Send")
    visitor.find(".dv", "Read as 1")
    visitor.driver.close()

    visitor.driver.switch_to.window(presenter)
    visitor.settle()
    visitor.find(".count", "^1 drawing$")
    visitor.reload()
    visitor.find(".count", "^1 drawing$")
    visitor.press("Keep or delete")
    visitor.press("Download the drawings (.npz)")
    with np.load(visitor.saved("room-*.npz")) as file:
        assert (file["labels"].tolist(), file["images"].shape) == ([1], (1, 28, 28))
        assert file["images"][0].any(1).sum() > 3 * file["images"][0].any(0).sum()  # tall and thin


def check_the_frame(visitor):
    key = visitor.find("a[href*='key=']").get_dom_attribute("href").partition("key=")[2]
    assert "view=present" in visitor.front.addresses[-1]
    assert not any(key in address for address in visitor.front.addresses)

    visitor.script("frameElement.style.width = '390px'; document.querySelector('.stMain').scrollTo(0, 0)")
    until(lambda: visitor.script("return innerWidth") == 390)
    visitor.find(".stToolbarActions", "Fork")
    assert visitor.script(COVERED) == []


@pytest.fixture(scope="module")
def app():
    with serve(options=["--client.allowedOrigins=http://127.0.0.1:*"]) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium's own doing, for WebKit
@pytest.mark.parametrize(
    ("launch", "prefix", "seed"),
    [(firefox, "", "11"), (webkit, "", "12"), (chromium, FRAME, "13")],
    ids=["firefox", "webkit", "cloud"],
)
def test_a_short_tour_with_a_room_and_a_download(app, tmp_path, launch, prefix, seed):
    with in_front_of(app, prefix) as front, launch(tmp_path) as driver:
        visitor = Visitor(driver, front, tmp_path)
        try:
            explore(visitor)
            train(visitor, seed)
            draw(visitor)
            hold_a_room(visitor)
            if prefix:
                check_the_frame(visitor)
        finally:  # a script error is the likely cause of any other failure
            assert front.faults == []
