"""A room's drawings as a test set."""

import io
import json
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from digitviz import ink
from digitviz.analysis import embedding
from digitviz.analysis.drawing import as_input
from digitviz.analysis.mistakes import Confusion
from digitviz.analysis.statistics import Score
from digitviz.cache import measured
from digitviz.classroom import rooms
from digitviz.classroom.rooms import Drawing, Room
from digitviz.datasets import DIGIT_NAMES, Dataset, built_in
from digitviz.errors import UserError
from digitviz.ink import CANVAS
from digitviz.run import Run

BLOCK = 64  # drawings are read in blocks, and each block once: a new drawing costs one block, however full the room


@dataclass(frozen=True)
class Block:
    drawings: tuple[Drawing, ...]

    @cached_property
    def cache_key(self) -> int:
        return hash(self.drawings)


@measured
def _image(data: Dataset, strokes: str, centred: bool) -> np.ndarray:
    prepared = ink.prepare(json.loads(strokes), data, frozenset() if centred else frozenset({"centre"}), CANVAS)
    return prepared.image if prepared else np.zeros(data.shape, np.float32)


def image_of(data: Dataset, drawing: Drawing, centred: bool = True) -> np.ndarray:
    """A drawing prepared as one of the data set's images."""
    return _image(data, drawing.strokes, centred)


def _inputs(run: Run, block: Block, centred: bool) -> np.ndarray:
    """Each is arranged alone, so that its reading does not depend on which others came with it."""
    return np.stack([as_input(image_of(run.data, one, centred), run.recipe) for one in block.drawings])


@measured
def _answers(run: Run, block: Block, centred: bool) -> np.ndarray:
    return run.predict(_inputs(run, block, centred)).argmax(1)


@measured
def _places(run: Run, block: Block, centred: bool) -> np.ndarray:
    return embedding.project(run, embedding.usual_layer(run), _inputs(run, block, centred))[:, :2]


@dataclass(frozen=True)
class Marking:
    """At least one drawing, ready for any network with the room's classes to read."""

    drawings: list[Drawing]
    centred: bool = True

    @cached_property
    def _blocks(self) -> list[Block]:
        return [Block(tuple(block)) for _, block in groupby(self.drawings, lambda drawing: drawing.id // BLOCK)]

    @cached_property
    def cache_key(self) -> tuple[int, ...]:
        return self.centred, *(block.cache_key for block in self._blocks)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([drawing.label for drawing in self.drawings])

    def answers(self, run: Run) -> np.ndarray:
        return np.concatenate([_answers(run, block, self.centred) for block in self._blocks])

    def places(self, run: Run) -> np.ndarray:
        """Where the drawings land in the network's usual PCA picture."""
        return np.concatenate([_places(run, block, self.centred) for block in self._blocks])

    def score(self, run: Run) -> Score:
        return Score.of(self.answers(run) == self.labels)

    def confusion(self, run: Run) -> Confusion:
        return Confusion.of(self.labels, self.answers(run), len(run.data.classes))


def as_npz(room: Room, data: Dataset) -> bytes:
    """A file that `digitviz add-data` reads. Digits are prepared as MNIST's were, and other classes as `data`'s."""
    style = built_in("mnist") if room.classes == DIGIT_NAMES else data
    if not (drawings := rooms.drawings(room)):
        raise UserError("The room has no drawings to download yet.")
    images = np.array([(image_of(style, drawing) * 255).round() for drawing in drawings], np.uint8)
    file = io.BytesIO()
    np.savez_compressed(file, images=images, labels=Marking(drawings).labels, classes=np.array(room.classes))
    return file.getvalue()
