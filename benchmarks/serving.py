"""Clicks and whole page visits a second on the Units page of mnist-mlp, against the peer's."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from benchmarks.harness import chromium, serve
from benchmarks.table import Row, versus
from benchmarks.visitor import Visitor

VISITORS = 8  # who act without a pause
SECONDS = 15


def files_for(url: str, addresses: list[str], last: str = ".dv .card, .dv .lead") -> dict[str, set[str]]:
    """What a real browser with an empty cache downloads for each address."""
    found = {}
    with chromium() as browser:
        for address in addresses:
            page = browser.new_page()
            page.goto(url + address)
            page.wait_for_selector(last)
            page.wait_for_load_state("networkidle")
            names = page.evaluate(
                "performance.getEntriesByType('resource').filter(each => each.responseStatus == 200).map(each => "
                "each.name)"
            )
            found[address] = {
                "/",
                *(name.removeprefix(url) for name in names if "/media/" not in name or "/static/" in name),
            }
            page.close()
    return found


async def rate(work: Callable[[int, Callable[[], bool]], Awaitable[int]]) -> float:
    start = time.perf_counter()
    counts = await asyncio.gather(
        *(work(seed, lambda: time.perf_counter() < start + SECONDS) for seed in range(VISITORS))
    )
    return sum(counts) / (time.perf_counter() - start)


def measure(ours: bool) -> list[float]:
    page = "Units" if ours else ""
    with serve() if ours else serve(Path(__file__).with_name("peer_app.py")) as server:
        (files,) = files_for(
            server.url, [f"/{page}?net=mnist-mlp"], ".dv .card" if ours else ".js-plotly-plot"
        ).values()

        async def clicks(seed: int, going: Callable[[], bool]) -> int:
            count = 0
            async with Visitor(server.url, seed) as visitor:
                await visitor.open(page, net="mnist-mlp")
                while going():
                    await (
                        visitor.click(next(each for each in visitor.figures() if 'data-set="unit=' in each))
                        if ours
                        else visitor.choose(visitor.widgets("selectbox")[0])
                    )
                    count += 1
            assert not visitor.errors
            assert not ours or visitor.shows(f"<h3>Unit {visitor.address['unit']}</h3>")
            return count

        async def visits(seed: int, going: Callable[[], bool], files: set[str]) -> int:
            count = 0
            while going():
                async with Visitor(server.url) as visitor:
                    await visitor.fetch(files)
                    await visitor.open(page, net="mnist-mlp")
                assert not visitor.errors
                count += 1
            return count

        works = [clicks, lambda *args: visits(*args, set()), lambda *args: visits(*args, files)]
        return [asyncio.run(rate(work)) for work in works]


def rows() -> Iterator[Row]:
    names = {
        "Clicks on units": "25×",
        "Whole page visits": "10×",
        "First visits, with Streamlit's own scripts and fonts": "",
    }
    for (name, target), ours, peer in zip(names.items(), measure(True), measure(False), strict=True):
        yield versus(name, ours, peer, "a second", target)
