"""What a person waits for in Chromium: from a click, key or lifted pen to the frame after the figures last changed."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from statistics import median

from playwright.sync_api import Page, TimeoutError

from benchmarks.harness import PAGES, SCREENS, SEVEN, chromium, serve, settle, stroke
from benchmarks.table import Row

NETWORKS = ("digits-linear", "mnist-mlp", "mnist-cnn-shifted")  # from the least work for an image to the most
VIEWS = [*(f"{page}?" for page in PAGES[:-1]), "Playground?view=shift"]

STOPWATCH = """
const begin = () => Object.assign(window, { began: performance.now(), painted: 0 })
const end = () => requestAnimationFrame(() => setTimeout(() => (window.painted = performance.now())))
for (const type of ["pointerup", "keydown", "change"]) addEventListener(type, begin, true)
addEventListener("digitviz:drawn", end, true)
"""

CIRCLING = """async (canvas, [x, y, milliseconds]) => {
    let [count, last, start] = [0, null, performance.now()]
    for (let now = start; now < start + milliseconds; now = await new Promise(requestAnimationFrame)) {
        const [angle, radius] = [(now - start) / 300, 80 - 8 * (now - start) / 1000]
        const at = { clientX: x + radius * Math.cos(angle), clientY: y + radius * Math.sin(angle), pointerId: 1 }
        canvas.dispatchEvent(new PointerEvent("pointermove", { ...at, bubbles: true, composed: true }))
        const shown = document.querySelector(".st-key-figure-live .dv").drawn
        count += shown !== last
        last = shown
    }
    return count - 1
}"""

GLIDING = """async () => {
    const [frames, gliding] = [[], () => document.querySelector("[data-motion=gliding]")]
    while (!frames.length || gliding()) {
        await new Promise(requestAnimationFrame)
        if (gliding()) frames.push(performance.now())
    }
    return (1000 * (frames.length - 1)) / (frames.at(-1) - frames[0]) || 0
}"""


def painted(page: Page, act: Callable[[], object]) -> float | None:
    """Milliseconds, or None if the action changed no figure."""
    act()
    with suppress(TimeoutError):
        page.wait_for_function("window.painted", timeout=2500)
        settle(page)
        page.wait_for_timeout(120)
        return page.evaluate("window.painted - window.began")
    return None


def controls(page: Page) -> Iterator[tuple[str, float | None]]:
    """Use every control in sight once, and click in every figure."""
    if page.locator("canvas.upper-canvas").count():
        for shift in (0, 0.03, 0.06):
            yield "a stroke", painted(page, lambda shift=shift: stroke(page, [(x + shift, y) for x, y in SEVEN]))
    for place in range(page.locator(".dv [role=group]:has([data-set])").count()):
        buttons = page.locator(".dv [role=group]:has([data-set])").nth(place).locator("[data-set]")
        if buttons.count():
            yield "a click in a figure", painted(page, buttons.last.click)
    for surface in page.locator("[data-lasso]").all():
        yield "a click in a figure", painted(page, surface.click)
    for slider in page.get_by_role("slider").all():
        yield (
            "a slider",
            painted(
                page,
                lambda slider=slider: slider.press(
                    "ArrowLeft" if slider.get_attribute("aria-valuetext") != "0" else "ArrowRight"
                ),
            ),
        )
    for toggle in page.get_by_role("switch").all():
        yield "a toggle or menu", painted(page, toggle.click)
    for menu in page.get_by_role("combobox").all()[:0:-1]:
        if menu.count():
            other = menu.locator("option:not(:checked)").first.get_attribute("value")
            yield "a toggle or menu", painted(page, lambda menu=menu, other=other: menu.select_option(other))


def live_answers(page: Page, seconds: float = 5) -> float:
    """How many times a second the diagram is drawn anew, while the pen goes round and round."""
    canvas = page.locator("canvas.upper-canvas")
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 220, box["y"] + 140)
    page.mouse.down()
    count = canvas.evaluate(CIRCLING, [box["x"] + 140, box["y"] + 140, 1000 * seconds])
    page.mouse.up()
    return count / seconds


def glide_rate(page: Page) -> float:
    """Frames a second while the Embedding's points move to the epoch before: the median of three glides."""
    rates = []
    for _ in range(3):
        page.wait_for_selector("[data-drawn]:not([data-motion])")
        page.wait_for_timeout(1000)
        page.evaluate(f"void (window.rate = ({GLIDING})())")
        page.get_by_role("slider").press("ArrowLeft")
        rates.append(page.evaluate("window.rate"))
    return median(rates)


def nodes(page: Page) -> Iterator[float | None]:
    """Click the answer, walk back to the pixels, and try each method of attribution."""
    yield painted(page, page.locator("button.winner").click)
    while page.locator("button.term").count():
        page.wait_for_timeout(500)  # or it would count as a double tap
        yield painted(page, page.locator("button.term").first.click)
    for method in ("Gradient × input", "Occlusion"):
        yield painted(page, page.get_by_role("button", name=method, exact=True).click)


def rows() -> Iterator[Row]:
    with chromium() as browser:
        page, start = browser.new_page(), time.perf_counter()
        with serve() as server:
            page.goto(f"{server.url}/?net=mnist-mlp")
            page.wait_for_selector("img.pixels")
            yield Row("Server start to first picture", f"{time.perf_counter() - start:.1f} s", target="5 s")
            page.close()
            times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
            for network in NETWORKS:
                page = browser.new_context(**SCREENS["projector"]).new_page()
                page.add_init_script(STOPWATCH)
                for view in VIEWS:
                    page.goto(f"{server.url}/{view}&net={network}")
                    settle(page)
                    page.wait_for_timeout(500)
                    for kind, took in controls(page):
                        times[kind][network] += [took] if took else []
                page.goto(f"{server.url}/?net={network}")
                settle(page)
                times["a click on a node or a method"][network] += filter(None, nodes(page))
                for name in PAGES:
                    times["a page change"][network].append(
                        painted(page, page.locator("nav").get_by_text(name or "Overview").click)
                    )
                page.close()
            targets = {
                "a click in a figure": "150 ms",
                "a click on a node or a method": "200 ms",
                "a page change": "700 ms",
                "a slider": "200 ms",
                "a stroke": "350 ms",
            }
            for kind, by_network in times.items():
                each = (
                    f"`{name}` {median(ms):.0f} ms (slowest of {len(ms)}: {max(ms):.0f})"
                    for name, ms in by_network.items()
                )
                yield Row(f"Painted after {kind}", "; ".join(each), target=targets.get(kind, ""))
            page = browser.new_context(**SCREENS["projector"]).new_page()
            page.goto(f"{server.url}/Draw?net=mnist-cnn")
            settle(page)
            yield Row("Answers while the pen is down, `mnist-cnn`", f"{live_answers(page):.0f} a second", target="15")
            for name, solid in (("2-D", 0), ("3-D", 1)):
                page.goto(f"{server.url}/Embedding?net=mnist-mlp&solid={solid}")
                yield Row(f"10,000 points glide in {name}", f"{glide_rate(page):.0f} frames a second", target="30")
            page.close()
            yield Row("The server's memory after all that", f"{server.megabytes():.0f} MB", target="600 MB")
            sizes = {
                name or "Overview": downloaded(
                    browser.new_context(**SCREENS["phone"]).new_page(), f"{server.url}/{name}?net=mnist-mlp"
                )
                for name in PAGES
            }
            each = (
                f"{name} {files / 1e6:.1f} MB + {messages / 1e3:.0f} kB" for name, (files, messages) in sizes.items()
            )
            yield Row("A phone's first download: files + figures", "; ".join(each))


def downloaded(page: Page, url: str) -> tuple[int, int]:
    messages: list[int] = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: messages.append(len(frame))))
    page.goto(url)
    settle(page)
    page.wait_for_load_state("networkidle")
    return page.evaluate("performance.getEntries().reduce((sum, each) => sum + (each.transferSize ?? 0), 0)"), sum(
        messages
    )
