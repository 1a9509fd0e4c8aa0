"""What the Train page shows of a run, while it trains and once it is trained, and of new data."""

import numpy as np

from digitviz.analysis import units
from digitviz.analysis.curves import SOLVER_CLOCK, Curves, learning_curves
from digitviz.analysis.gallery import samples
from digitviz.analysis.gradients import Gradients, diagnosis, gradients
from digitviz.analysis.responses import score
from digitviz.analysis.statistics import Score
from digitviz.analysis.strips import SHOWN, UnitStrip, unit_strip
from digitviz.analysis.wording import counted
from digitviz.cache import Record, recorded
from digitviz.datasets import Dataset, to_floats
from digitviz.examples import watched_split
from digitviz.recipe import Recipe
from digitviz.relatives import command, recipe_title, title
from digitviz.run import Run
from digitviz.training.trainer import Progress


class SoFar(Record):
    curves: Curves
    weights: np.ndarray | None  # of the first few units, if they make pictures


def so_far(recipe: Recipe, data: Dataset, progress: Progress) -> SoFar:
    history, model = tuple(progress.history), progress.model
    assert model is not None  # it is there before any history is
    solved = recipe.architecture == "linear"
    clock, end = (SOLVER_CLOCK, max(history[-1].number, 8)) if solved else ("epoch", recipe.epochs)
    first = model.weight(model.first.name)[:SHOWN].nan_to_num(0, 0, 0)
    weights = units.as_images(first, model) if model.field else None
    return SoFar(Curves(recipe_title(recipe), history, watched_split(data, recipe), clock, end), weights)


class Result(Record):
    network: str
    score: Score
    idle: str  # such as "1 dead unit", where there are hidden units
    curves: Curves
    gradients: Gradients | None
    diagnosis: list[str]  # of a run that failed to learn
    first_layer: UnitStrip
    command: str
    versus: dict[str, str]  # the networks that it can be compared with, and their titles


@recorded
def result(run: Run, start: Run) -> Result:
    dead = sum(len(units.activity(run, layer.name).dead) for layer in run.model.hidden)
    idle = counted(dead, f"{run.model.first.activation.idle} unit") if run.model.hidden else ""
    comparable = run.cache_key != start.cache_key and run.data.fingerprint == start.data.fingerprint
    versus = {start.name: title(start)} if comparable else {}
    learning = learning_curves(run), gradients(run), diagnosis(run)
    return Result(run.name, score(run), idle, *learning, unit_strip(run), command(run.recipe), versus)


class Preview(Record):
    data: str
    about: str
    images: np.ndarray
    names: list[str]  # of each image's class


@recorded
def preview(data: Dataset) -> Preview:
    indices = samples(data)
    names = [data.classes[label] for label in data.labels["test"][indices]]
    return Preview(data.name, data.about, to_floats(data.pixels("test")[indices], data.peak), names)
