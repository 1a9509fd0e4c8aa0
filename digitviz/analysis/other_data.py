"""Networks on the whole of any data set, whatever the size and style of its images."""

from collections.abc import Callable, Iterator
from itertools import batched
from typing import Any, Literal

import numpy as np
from PIL import Image

from digitviz import ink
from digitviz.analysis.drawing import as_input
from digitviz.analysis.statistics import Score
from digitviz.analysis.strokes import image_of
from digitviz.analysis.wording import counted
from digitviz.cache import Record
from digitviz.datasets import Dataset, to_floats
from digitviz.errors import UserError
from digitviz.examples import CHUNK, Examples, examples
from digitviz.ink.style import SAMPLE, style_of
from digitviz.recipe import IMPORTED
from digitviz.run import Run
from digitviz.store.strokes import Strokes

# How far images may be from a network's own, and still be read as they are.
BOX_TOLERANCE = 0.15  # as a share of its own box
PEN_TOLERANCE = 0.35  # of its own pen
CENTRE_TOLERANCE = 0.06  # of the image's side

MARGIN = 2  # pixels

type Preparation = Literal["strokes", "pictures", "none"]


class NetworkScore(Record):
    network: str
    score: Score
    preparation: Preparation
    trained_on: int  # how many of the images are among its training images
    blank: int  # how many had no ink once they were prepared
    notes: tuple[str, ...]


class Scores(Record):
    data: str
    splits: dict[str, int]  # empty if the images came as one set
    centred: bool | None  # the room's setting, or None if there are no strokes
    networks: tuple[NetworkScore, ...]

    @property
    def total(self) -> int:
        return self.networks[0].score.total

    @property
    def text(self) -> str:
        splits = ", ".join(f"{size:,} {split}" for split, size in self.splits.items())
        lines = [f"The whole of {self.data}, every split: {counted(self.total, 'image')}{splits and f' ({splits})'}."]
        if self.centred is None:
            lines.append("The scores are from pictures, as it holds no room's pen strokes.")
        else:
            lines.append(
                f"The scores are from the room's pen strokes, with centring {'on' if self.centred else 'off'}."
            )
        for each in self.networks:
            lines += ["", f"{each.network} reads {each.score}.", *(f"  {note}" for note in each.notes)]
        return "\n".join(lines)

    @property
    def figures(self) -> dict[str, Any]:
        networks = {
            each.network: {
                "correct": each.score.correct,
                "total": each.score.total,
                "accuracy": each.score.share,
                "standard_error": each.score.error,
                "interval": each.score.interval,
                "preparation": each.preparation,
                "trained_on": each.trained_on,
                "blank": each.blank,
                "notes": each.notes,
            }
            for each in self.networks
        }
        source = "pictures" if self.centred is None else "strokes"
        about = {"data": self.data, "split": "all", "total": self.total, "source": source, "centring": self.centred}
        return about | {"networks": networks}


def scores(
    runs: list[Run], data: Dataset, strokes: Strokes | None = None, tell: Callable[[float], None] = lambda done: None
) -> Scores:
    """`tell` takes the share done."""
    whole = _whole(data)
    labels = strokes.labels if strokes else whole.labels
    truths = {run: _matched(labels, data, run) for run in runs}
    found: dict[Run, NetworkScore] = {}
    for target in {run.data.cache_key: run.data for run in runs}.values():
        readers = [run for run in runs if run.data.cache_key == target.cache_key]  # for whom images are prepared once
        preparation, images = _prepared(data, whole, strokes, target)
        answers: dict[Run, list[int]] = {run: [] for run in readers}
        blank = 0
        for chunk in batched(images, CHUNK, strict=False):
            blank += sum(not image.any() for image in chunk)
            for run in readers:
                answers[run].extend(run.predict(np.stack([as_input(image, run.recipe) for image in chunk])).argmax(1))
            tell((len(found) + sum(map(len, answers.values())) / len(labels)) / len(runs))
        for run in readers:
            score, seen = Score.of(truths[run] == answers[run]), _trained_on(run, whole)
            notes = tuple(_notes(run, preparation, seen, blank))
            found[run] = NetworkScore(run.name, score, preparation, seen, blank, notes)
    splits = {} if data.one_set else {split: len(each) for split, each in data.labels.items()}
    return Scores(data.name, splits, strokes.centred if strokes else None, tuple(found[run] for run in runs))


def _whole(data: Dataset) -> Examples:
    splits = ["test"] if data.one_set else list(data.labels)
    pixels, labels = [data.pixels(split) for split in splits], [data.labels[split] for split in splits]
    return Examples(np.concatenate(pixels), np.concatenate(labels), data.peak)


def _matched(labels: np.ndarray, data: Dataset, run: Run) -> np.ndarray:
    """The labels as the network numbers its classes."""
    known = run.data.classes
    if strays := [data.classes[label] for label in np.unique(labels) if data.classes[label] not in known]:
        raise UserError(
            f"Classes are matched by name, and {run.name} has none called {strays[0]!r}. It has {', '.join(known)}; "
            f"{data.name} has {', '.join(data.classes)}. A file's classes can be named with --classes."
        )
    return np.array([known.index(data.classes[label]) for label in labels])


def _prepared(
    data: Dataset, whole: Examples, strokes: Strokes | None, target: Dataset
) -> tuple[Preparation, Iterator[np.ndarray]]:
    """The images as the target's were made."""
    if strokes:
        return "strokes", (image_of(target, drawing, strokes.centred) for drawing in strokes.drawings())
    images = (to_floats(pixels, whole.peak) for pixels in whole.pixels)
    if data.shape == target.shape and (_look_alike(data, target) or 2 * _shared(whole, _whole(target)) > len(whole)):
        return "none", images
    return "pictures", (_as_picture(image, target) for image in images)


def _as_picture(image: np.ndarray, target: Dataset) -> np.ndarray:
    """It gets a margin, since ink that runs from edge to edge would be taken for a shadow."""
    page = np.pad(image, MARGIN, constant_values=np.quantile(image, 0.1))  # the tone of its background
    prepared = ink.prepare(Image.fromarray(_bytes(page)), target)
    return prepared.image if prepared else np.zeros(target.shape, np.float32)


def _look_alike(data: Dataset, target: Dataset) -> bool:
    style, wanted = style_of(data), style_of(target)
    return (
        abs(style.box - wanted.box) <= BOX_TOLERANCE * wanted.box
        and abs(style.pen - wanted.pen) <= PEN_TOLERANCE * wanted.pen
        and _off_centre(data, wanted.centre) <= _off_centre(target, wanted.centre) + CENTRE_TOLERANCE * max(data.shape)
    )


def _off_centre(data: Dataset, centre: tuple[float, float]) -> float:
    """How far a typical image's centre of mass is from a point."""
    pixels = data.pixels("train")
    images = to_floats(pixels[:: len(pixels) // SAMPLE + 1], data.peak)
    y, x = np.indices(data.shape) + 0.5
    moments = np.hypot(np.tensordot(images, x - centre[0]), np.tensordot(images, y - centre[1]))
    return float(np.median(moments / images.sum((1, 2)).clip(1e-6)))


def _bytes(image: np.ndarray) -> np.ndarray:
    return (255 * image).round().astype(np.uint8)


def _shared(these: Examples, those: Examples) -> int:
    """How many of these images are among those."""
    if these.pixels.shape[1:] != those.pixels.shape[1:]:
        return 0
    known = {_bytes(to_floats(pixels, those.peak)).tobytes() for pixels in those.pixels}
    return sum(_bytes(to_floats(pixels, these.peak)).tobytes() in known for pixels in these.pixels)


def _trained_on(run: Run, these: Examples) -> int:
    return _shared(these, examples(run.data, run.recipe.plain, "train"))


def _notes(run: Run, preparation: Preparation, trained_on: int, blank: int) -> Iterator[str]:
    if trained_on:
        trained = "may have been trained" if run.recipe.architecture == IMPORTED else "was trained"
        yield f"Warning: it {trained} on {trained_on:,} of these very images, so this is no fair test."
    if preparation == "pictures":
        yield f"The images differ from {run.data.name}'s in size or style, so each was prepared as a picture is."
    if run.recipe.frame:
        yield "Each image is in the middle of its frame."
    if blank:
        yield f"It was given a blank for {counted(blank, 'image')} in which no ink was found."
