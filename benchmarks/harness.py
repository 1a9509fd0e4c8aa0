"""A real server and a real browser, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).parent.parent
PAGES = ["", "Units", "Embedding", "Mistakes", "Playground", "Draw", "Train", "Classroom"]
SCREENS = {
    "projector": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True},
}
SEVEN = [(0.25, 0.2), (0.75, 0.2), (0.45, 0.85)]
ONE = [(0.5, 0.15), (0.5, 0.85)]
SETTLED = """() => document.documentElement.dataset.settled === "true"
    && document.querySelector("[data-test-script-state=notRunning]") && !document.querySelector("[data-stale=true]")
    && [...document.querySelectorAll("[class*=st-key-figure-]")].every((figure) => figure.querySelector(".dv"))"""


@dataclass
class Server:
    port: int
    command: list[str]
    home: Path
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def start(self) -> None:
        with self.log.open("a") as log:
            settings = os.environ | {"DIGITVIZ_HOME": str(self.home)}
            self.process = psutil.Popen(self.command, env=settings, cwd=self.log.parent, stdout=log, stderr=log)
        while self.process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                break
            time.sleep(0.02)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def seconds_worked(self) -> float:
        return sum(self.process.cpu_times()[:2])


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serve(
    script: Path = ROOT / "dashboard.py", options: Sequence[str] = (), cores: Sequence[int] = ()
) -> Iterator[Server]:
    """A freshly started server on the loopback interface, with an empty store."""
    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", str(script), "--server.address=127.0.0.1"]
    command += [f"--server.port={port}", "--server.headless=true", "--browser.gatherUsageStats=false", *options]
    with tempfile.TemporaryDirectory() as folder:
        server = Server(port, command, Path(folder, "home"), Path(folder, "log"))
        server.start()
        try:
            if cores:
                server.process.cpu_affinity(list(cores))
            yield server
        finally:
            server.stop()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def settle(page: Page) -> None:
    """Wait until the screen is up to date with the address and with every tap."""
    page.wait_for_function(SETTLED)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def stroke(
    page: Page, points: Sequence[tuple[float, float]], on: str = "canvas.upper-canvas", touch: bool = False
) -> None:
    """Drag through points, given as shares of an element's box."""
    box = page.locator(on).bounding_box()
    assert box is not None
    corners = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
    path = corners[:1] + [
        (x0 + (x1 - x0) * step / 8, y0 + (y1 - y0) * step / 8)
        for (x0, y0), (x1, y1) in pairwise(corners)
        for step in range(1, 9)
    ]
    if touch:
        session = page.context.new_cdp_session(page)
        for place, (x, y) in enumerate(path):
            session.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if place else "touchStart", "touchPoints": [{"x": x, "y": y}]},
            )
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return
    page.mouse.move(*path[0])
    page.mouse.down()
    for point in path[1:]:
        page.mouse.move(*point)
    page.mouse.up()
