"""A room's drawings as a test set."""

import io
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from digitviz.analysis.drawing import places
from digitviz.analysis.mistakes import Confusion
from digitviz.analysis.reading import Reading, explain
from digitviz.analysis.responses import score
from digitviz.analysis.statistics import Score
from digitviz.analysis.strokes import image_of, input_of
from digitviz.analysis.subject import Subject, subject
from digitviz.cache import Record, measured, recorded
from digitviz.datasets import DIGIT_NAMES, Dataset, built_in
from digitviz.errors import UserError
from digitviz.relatives import title
from digitviz.run import Run
from digitviz.store import rooms
from digitviz.store.rooms import Drawing, Room
from digitviz.store.strokes import as_table

BLOCK = 64  # drawings are read in blocks, and each block once: a new drawing costs one block, however full the room
WALL = 60  # places on the wall
PLOTTED = 500  # the newest drawings that are placed on the scatter

type Cell = tuple[int, int]  # of the confusion matrix: written, read


@dataclass(frozen=True)
class Drawings:
    """Drawings that any network with the room's classes can read."""

    items: tuple[Drawing, ...]
    centred: bool = True

    @cached_property
    def cache_key(self) -> int:
        return hash(self)

    @cached_property
    def blocks(self) -> list["Drawings"]:
        return [Drawings(tuple(block), self.centred) for _, block in groupby(self.items, lambda one: one.id // BLOCK)]

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([drawing.label for drawing in self.items])


def inputs(run: Run, drawings: Drawings) -> np.ndarray:
    return np.stack([input_of(run, drawing.strokes, drawings.centred) for drawing in drawings.items])


@measured
def _block_answers(run: Run, block: Drawings) -> np.ndarray:
    return run.predict(inputs(run, block)).argmax(1)


@measured
def _block_places(run: Run, block: Drawings) -> np.ndarray:
    return places(run, inputs(run, block))


def answers(run: Run, drawings: Drawings) -> np.ndarray:
    """The class that each is read as."""
    parts = [_block_answers(run, block) for block in drawings.blocks]
    return np.concatenate(parts) if parts else np.empty(0, int)


def reading(run: Run, drawing: Drawing, centred: bool) -> Reading:
    return explain(run, input_of(run, drawing.strokes, centred), drawing.label)


class RoomScore(Record):
    title: str  # of the network
    room: Score
    test: Score


@recorded
def room_score(run: Run, drawings: Drawings) -> RoomScore:
    return RoomScore(title(run), Score.of(answers(run, drawings) == drawings.labels), score(run))


@recorded
def confusion(run: Run, drawings: Drawings) -> Confusion:
    return Confusion.of(drawings.labels, answers(run, drawings), subject(run))


class Plotted(Record):
    places: np.ndarray  # in the network's usual PCA picture
    labels: np.ndarray


@recorded
def plotted(run: Run, drawings: Drawings) -> Plotted:
    every = np.concatenate([_block_places(run, block) for block in drawings.blocks])
    return Plotted(every[-PLOTTED:].copy(), drawings.labels[-PLOTTED:].copy())


class Wall(Record):
    subject: Subject
    places: dict[int, tuple[Drawing, int]]  # each drawing with the class that it is read as
    end: int  # the number after the last drawing shown
    following: bool  # whether new drawings appear
    cell: Cell | None
    chosen: Drawing | None


@recorded
def wall(run: Run, drawings: Drawings, cell: Cell | None, upto: int | None, chosen: Drawing | None) -> Wall:
    """The newest drawings, or those before number `upto`: all of them, or the ones in one cell of the matrix.

    A drawing keeps its place until it gives way to the one that came WALL later. On the whole wall, a removed one
    leaves a gap.
    """
    pairs = list(zip(drawings.items, answers(run, drawings).tolist(), strict=True))
    if cell:
        numbered = dict(enumerate((one, read) for one, read in pairs if (one.label, read) == cell))
    else:
        numbered = {one.number: (one, read) for one, read in pairs}
    end = max(numbered, default=-1) + 1
    if upto is not None:
        end = min(max(upto, WALL), end)  # Older and Newer stop at the first drawing and at the last
    shown = {
        number % WALL: (one, read)
        for number, (one, read) in reversed(numbered.items())  # so that the chosen one does not give way
        if end - WALL <= number < end or one == chosen
    }
    return Wall(subject(run), shown, end, upto is None, cell, chosen)


def as_npz(room: Room, data: Dataset) -> bytes:
    """A file for `digitviz add-data` and `digitviz score`.

    Its images of digits are prepared as MNIST's were, and those of other classes as `data`'s.
    """
    style = built_in("mnist") if room.classes == DIGIT_NAMES else data
    if not (drawings := rooms.drawings(room)):
        raise UserError("The room has no drawings to download yet.")
    images = np.array([(image_of(style, drawing.strokes, True) * 255).round() for drawing in drawings], np.uint8)
    file = io.BytesIO()
    labels, strokes = [drawing.label for drawing in drawings], as_table([drawing.strokes for drawing in drawings])
    np.savez_compressed(
        file, images=images, labels=labels, classes=room.classes, strokes=strokes, centring=room.centring
    )
    return file.getvalue()
