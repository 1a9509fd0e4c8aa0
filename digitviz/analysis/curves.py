"""How a network did as it was trained."""

from digitviz.cache import Record, recorded
from digitviz.relatives import title
from digitviz.run import Epoch, Run

SOLVER_CLOCK = "solver's pass"  # a linear network has these in place of epochs


class Curves(Record):
    network: str  # its title
    history: tuple[Epoch, ...]
    watched: str  # the split
    clock: str  # what the history counts
    end: int  # of the training, which may still be under way
    kept: int | None = None
    linear: Epoch | None = None  # where the linear network ends up on the same watched images
    one_set: bool = False  # if so, there are no training images to make a second curve


@recorded
def learning_curves(run: Run, linear: Run | None = None) -> Curves:
    """Of a run that has a history."""
    solved = run.recipe.architecture == "linear"
    level = linear.history[-1] if linear and not solved and linear.watched == run.watched else None
    clock, end = SOLVER_CLOCK if solved else run.clock, max(run.history[-1].number, 1)
    return Curves(title(run), run.history, run.watched, clock, end, run.kept, level, run.data.one_set)
