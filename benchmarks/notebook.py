"""Each figure of digitviz.plot, from the call to the HTML that a notebook keeps, and to a file."""

import json
import tempfile
import time
from collections.abc import Iterator

import digitviz
from benchmarks.table import Row
from digitviz import cache, plot


def _measure(network: str, name: str) -> tuple[float, float]:
    """Seconds and megabytes, with nothing remembered from another figure."""
    for each in (cache.drawn, cache.recorded, cache.measured):
        each.clear()
    run = digitviz.load(network)
    more = {"unit": [5], "node": [5], "neighbours": [5], "comparison": [digitviz.load("mnist-linear")]}.get(name, [])
    start = time.perf_counter()
    output = getattr(plot, name)(run, *more)._repr_html_()
    return time.perf_counter() - start, len(json.dumps(output)) / 1e6


def rows() -> Iterator[Row]:
    for network, target in [("mnist-mlp", "1 s, 1.5 MB"), ("mnist-cnn", "")]:
        found = {name: _measure(network, name) for name in plot.__all__ if name not in ("four_pixels", "question")}
        each = "; ".join(f"{name} {seconds:.2f} s, {size:.2f} MB" for name, (seconds, size) in found.items())
        yield Row(f"Figures of `{network}`, with their timelines", each, target=target)
    figure, times = plot.units(digitviz.load("mnist-mlp")), []
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("svg", "pdf", "png", "html"):
            start = time.perf_counter()
            figure.save(f"{folder}/units.{kind}")
            times.append(f"{kind.upper()} {time.perf_counter() - start:.2f} s")
    yield Row("Saving the units of `mnist-mlp`", "; ".join(times))
