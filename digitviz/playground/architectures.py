"""The shipped MNIST networks of each architecture, beside their twins that were trained on changed images."""

from digitviz.analysis.mistakes import compare
from digitviz.analysis.responses import score
from digitviz.analysis.statistics import Difference, Score
from digitviz.cache import Record, recorded
from digitviz.recipe import SHIPPED
from digitviz.run import Run


class Twins(Record):
    architecture: str
    scores: dict[str, Score]  # by network: the usual one, then the retrained one
    difference: Difference  # usual − retrained


def shipped_twins(change: str) -> list[tuple[str, str]]:
    """The names of each pair, for a change such as "shuffled"."""
    return [
        (name, f"{name}-{change}") for name in SHIPPED if name.startswith("mnist") and f"{name}-{change}" in SHIPPED
    ]


@recorded
def twins(usual: Run, retrained: Run) -> Twins:
    name = usual.recipe.architecture
    scores = {run.name: score(run) for run in (usual, retrained)}
    return Twins(name.upper() if len(name) <= 3 else name.title(), scores, compare(usual, retrained).difference)


def most_hurt(found: list[Twins]) -> str:
    """The architecture that the change costs most, or "none" if it clearly costs none of them anything."""
    hurt = [pair for pair in found if pair.difference.clear and pair.difference.mean > 0]
    return max(hurt, key=lambda pair: pair.difference.mean).architecture if hurt else "none"


def guesses(found: list[Twins]) -> dict[str, str]:
    return {pair.architecture: pair.architecture for pair in found} | {"none": "None of them"}
