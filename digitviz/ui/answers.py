"""What the page being drawn has worked out, for a lecture's vote to be marked against."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field

from digitviz.run import Run


@dataclass
class Answers:
    run: Run | None = None  # the chosen network
    share: float | None = None  # of the images that are read correctly, as the view's headline has it
    guesses: Mapping[str, str] = field(default_factory=dict)  # that the view offers
    outcome: str | None = None  # the one that came true
    job: tuple[str, str] | None = None  # the label and the action of a job without which they are not known


_found: ContextVar[Answers] = ContextVar("answers")


def start() -> None:
    _found.set(Answers())


def found() -> Answers:
    return _found.get()


def give(**answers: object) -> None:
    assert answers.keys() <= vars(found()).keys()
    vars(found()).update(answers)
