"""How a network did as it was trained."""

from digitviz.cache import Record, recorded
from digitviz.recipe import IMPORTED, MEANINGS, Recipe, spell
from digitviz.relatives import applies, title
from digitviz.run import Epoch, Run

MOST_RUNS = 4  # on shared axes
MOST_SETTINGS = 4  # in a name; runs that differ in more go by their titles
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


class Together(Record):
    """Several runs, for shared axes."""

    runs: list[str]  # their names in an address
    curves: list[Curves]
    names: list[str]  # what sets each apart from the others


def compared(earlier: list[Run], newest: Run | None) -> list[Run]:
    """The runs that stay, each once. The oldest gives way."""
    runs = {run.name: run for run in [*earlier, newest] if run and run.history}
    return list(runs.values())[-MOST_RUNS:]


@recorded
def together(*runs: Run) -> Together:
    """Of runs that have histories."""
    recipes = [run.recipe for run in runs]
    differing = {name for recipe in recipes for name in recipe.changes_from(recipes[0])}

    def name_of(recipe: Recipe) -> str:
        values = vars(recipe) | {"train_size": recipe.train_size or "all"}
        own = [name for name in MEANINGS if name in differing and applies(name, recipe)]
        return ", ".join(f"{name.replace('_', ' ')} {spell(values[name]).removesuffix('.0')}" for name in own)

    told_apart = (
        len(differing) <= MOST_SETTINGS
        and len({*recipes}) == len(runs)
        and all(each.architecture != IMPORTED for each in recipes)
    )
    names = [(told_apart and name_of(run.recipe)) or title(run) for run in runs]
    return Together([run.name for run in runs], [learning_curves(run) for run in runs], names)
