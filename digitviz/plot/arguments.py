"""What the figures share: checks of what a user gives, and a run's timeline."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import torch

from digitviz.analysis import gallery, reading
from digitviz.errors import UserError
from digitviz.figures.export.notebook import Timeline
from digitviz.figures.toolkit.figure import Figure
from digitviz.networks.cost import cost_of
from digitviz.run import Run

type Image = int | np.ndarray | torch.Tensor | None

MOST_FRAMES = 12
FRAME_WORK = 1e11  # multiply-adds for all of a timeline's frames, if each took a pass over all the images


def through_time(run: Run, draw: Callable[[Run], Figure]) -> Figure:
    """The figure, with its timeline if the run has one."""
    if len(run.epochs) == 1 or run.model.off:
        return draw(run)
    count = sum(map(len, run.data.labels.values()))
    work = count * cost_of(run.model, torch.zeros(1, 1, *run.model.shape)).multiply_adds
    most = min(int(FRAME_WORK / work), MOST_FRAMES)
    timeline = Timeline(run.clock, run.epochs, run.epoch, most, lambda epoch: draw(run.at(epoch)).markup)
    return replace(draw(run), timeline=timeline)


def current(run: Run) -> Run:
    if not isinstance(run, Run):
        raise UserError(
            f"A figure needs a run, not a {type(run).__name__}. digitviz.load(name), digitviz.from_model(model) "
            "and a log's .run each give one."
        )
    return run.current()


def reading_of(run: Run, image: Image) -> tuple[reading.Reading, str]:
    """And what to call the image."""
    if np.ndim(image):  # type: ignore[arg-type]
        return reading.explain(run, run.one_image(image)), "The image"
    number = gallery.usual_image(run.data) if image is None else index("image", image, len(run.test))
    return reading.explain_test_image(run, number), f"Test image {number}"


def layer_named(run: Run, name: str | None) -> str:
    return choose("layer", run.model.first.name if name is None else name, run.model.layers)


def choose(what: str, given: Any, options: Collection[Any]) -> Any:
    if given not in list(options):
        raise UserError(f"{what} must be one of {', '.join(map(str, options))}, not {given!r}.")
    return given


def index(what: str, given: Any, count: int) -> int:
    number = given.item() if isinstance(given, torch.Tensor) and given.numel() == 1 else given
    if isinstance(number, bool) or not isinstance(number, Integral) or not 0 <= int(number) < count:
        found = f"an array of shape {tuple(given.shape)}" if getattr(given, "ndim", 0) else repr(given)
        raise UserError(f"{what} must be a whole number from 0 to {count - 1:,}, not {found}.")
    return int(number)


def indices(what: str, given: Iterable[int], count: int) -> tuple[int, ...]:
    return tuple(index(what, each, count) for each in (given if np.iterable(given) else [given]))
