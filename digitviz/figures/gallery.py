"""Images to click."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from digitviz.analysis.responses import answers
from digitviz.cache import drawn
from digitviz.datasets import Dataset
from digitviz.figures.toolkit.charts import long_names
from digitviz.figures.toolkit.markup import Html, Intent, button, join, note, step, tag
from digitviz.figures.toolkit.pixels import picture
from digitviz.run import Run

PAGE = 24


@drawn
def samples(data: Dataset) -> np.ndarray:
    """Twenty test images, going round the classes."""
    labels = data.labels["test"]
    firsts = [np.flatnonzero(labels == label)[:10].tolist() for label in np.unique(labels)]
    return np.array([index for turn in zip_longest(*firsts) for index in turn if index is not None][:20])


def usual_image(data: Dataset) -> int:
    """The test image that a page shows until another is chosen."""
    return int(samples(data)[:4][-1])


def tiles(children: Any, name: str, size: str = "small") -> Html:
    """A grid that the arrow keys walk through."""
    return tag(f"div.tiles.{size}", children, role="group", aria_label=name)


def captioned(image: Html, *caption: Any) -> Html:
    return tag("div.tile", image, tag("span", *caption))


def marked(image: Html, classes: Sequence[str], written: int, read: int, intent: Intent) -> Html:
    """An image that says how it was read."""
    name = f"Number {next(iter(intent.values()))}: {classes[written]}, read as {classes[read]}"
    caption = [tag("span", classes[written]), read != written and tag("span", f"→{classes[read]}")]
    kind = ("tile" if read == written else "tile.wrong") + long_names(classes)
    return button(kind, intent, name, image, tag("span.pair", caption), aria_label=name)


@drawn
def _test_image(run: Run, index: int) -> Html:
    one = run.test[[index]]
    return marked(
        picture(one.images[0]), run.data.classes, int(one.labels[0]), int(answers(run)[index]), {"image": index}
    )


def test_images(run: Run, indices: np.ndarray) -> Html:
    """Test images as the network gets them."""
    return tiles([_test_image(run, index) for index in indices.tolist()], "Test images")


def paged(run: Run, indices: np.ndarray, page: int, key: str = "page") -> Html:
    """Test images, a page at a time. The pages go round, so their buttons never have to leave."""
    if len(indices) <= PAGE:
        return test_images(run, indices)
    start = page % math.ceil(len(indices) / PAGE) * PAGE
    shown = indices[start : start + PAGE]
    turns = [button("chip", step(key, by), name, name) for name, by in (("Previous", -1), ("Next", 1))]
    where = note(f"{start + 1:,} to {start + len(shown):,} of {len(indices):,}")
    return join(tag("div.actions", turns, where), test_images(run, shown))
