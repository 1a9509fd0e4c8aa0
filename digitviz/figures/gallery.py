"""Images to click."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from digitviz.analysis.responses import answers
from digitviz.datasets import Dataset
from digitviz.figures.charts import has_long_names
from digitviz.figures.markup import Html, button, note, tag
from digitviz.figures.pixels import picture
from digitviz.memo import drawn
from digitviz.run import Run

MOST = 48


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


def marked(image: Html, classes: Sequence[str], written: int, read: int, sets: dict[str, int]) -> Html:
    """An image that says how it was read."""
    name = f"Number {next(iter(sets.values()))}: {classes[written]}, read as {classes[read]}"
    caption = [tag("span", classes[written]), read != written and tag("span", f"→{classes[read]}")]
    kind = "tile" + ".wrong" * (read != written) + ".long" * has_long_names(classes)
    return button(kind, sets, name, image, tag("span.pair", caption), aria_label=name)


@drawn
def _test_image(run: Run, index: int) -> Html:
    one = run.test[[index]]
    return marked(
        picture(one.images[0]), run.data.classes, int(one.labels[0]), int(answers(run)[index]), {"image": index}
    )


def test_images(run: Run, indices: np.ndarray, most: int = MOST) -> Html:
    """Test images as the network gets them."""
    more = note(f"The first {most} of {len(indices):,}.") if len(indices) > most else Html()
    return tiles([_test_image(run, index) for index in indices[:most].tolist()], "Test images") + more
