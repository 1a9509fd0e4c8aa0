"""How a network did as it was trained."""

from digitviz.cache import Record, recorded
from digitviz.relatives import title
from digitviz.run import Epoch, Run


class Curves(Record):
    network: str  # its title
    history: tuple[Epoch, ...]
    watched: str  # the split
    solved: bool  # by a solver, whose passes stand in for epochs
    end: int  # of the training, which may still be under way
    kept: int | None = None
    linear: Epoch | None = None  # where the linear network ends up on the same watched images


@recorded
def learning_curves(run: Run, linear: Run | None = None) -> Curves:
    """Of a run that has a history."""
    solved = run.recipe.architecture == "linear"
    level = linear.history[-1] if linear and not solved and linear.watched == run.watched else None
    return Curves(title(run), run.history, run.watched, solved, max(run.history[-1].number, 1), run.kept, level)
