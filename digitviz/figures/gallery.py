"""Images to click."""

from collections.abc import Sequence
from typing import Any

from digitviz.analysis.gallery import Gallery
from digitviz.figures.toolkit.charts import long_names
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, Intent, button, card, note, step, tag
from digitviz.figures.toolkit.pixels import picture


def tiles(children: Any, name: str, size: str = "small") -> Html:
    """A grid that the arrow keys walk through."""
    return tag(f"div.tiles.{size}", children, role="group", aria_label=name)


def captioned(image: Html, *caption: Any) -> Html:
    return tag("div.tile", image, tag("span", *caption))


def marked(image: Html, classes: Sequence[str], written: int, read: int, intent: Intent, sure: str = "") -> Html:
    """An image that says how it was read, and perhaps how `sure` the network was."""
    name = f"Number {next(iter(intent.values()))}: {classes[written]}, read as {classes[read]}" + (
        sure and f", {sure} sure"
    )
    caption = [tag("span", classes[written]), read != written and tag("span", f"→{classes[read]}")]
    kind = ("tile" if read == written else "tile.wrong") + long_names(classes)
    return button(
        kind, intent, name, image, tag("span.pair", caption), tag("small", sure) if sure else None, aria_label=name
    )


def test_images(found: Gallery, size: str = "small", parts: Sequence[Any] = ()) -> Html:
    """With `parts`, one of each image, only those are pictured."""
    each = zip(
        found.indices, parts or found.examples.images, found.examples.labels.tolist(), found.answers, strict=True
    )
    classes = found.subject.classes
    shown = [marked(picture(image), classes, label, read, {"image": index}) for index, image, label, read in each]
    return tiles(shown, "Test images", size)


def readings(found: Gallery) -> Figure:
    classes, labels = found.subject.classes, found.examples.labels
    rows = [
        (index, classes[label], classes[read])
        for index, label, read in zip(found.indices, labels, found.answers, strict=True)
    ]
    return card(
        "images",
        "Test images",
        test_images(found, "medium"),
        note("Under each: its class, and after an arrow what it is misread as."),
        about=found.subject.full_title,
        rows=[("image", "written", "read"), *rows],
    )


def paged(found: Gallery, key: str = "page") -> Html:
    """With buttons that turn the page, if there are others."""
    if len(found.indices) == found.total:
        return test_images(found)
    turns = [button("chip", step(key, by), name, name) for name, by in (("Previous", -1), ("Next", 1))]
    where = note(f"{found.start + 1:,} to {found.start + len(found.indices):,} of {found.total:,}")
    return tag("div.actions", turns, where) + test_images(found)
