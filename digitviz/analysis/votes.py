"""How a hall voted, and a misread image to ask it about."""

from collections import Counter
from statistics import median
from typing import Any

import numpy as np

from digitviz.analysis.responses import answers, right
from digitviz.analysis.wording import counted, percent
from digitviz.cache import Record
from digitviz.datasets import DIGIT_NAMES
from digitviz.errors import UserError
from digitviz.examples import test_examples
from digitviz.relatives import title
from digitviz.run import Run
from digitviz.store import polls
from digitviz.store.polls import Poll, Question
from digitviz.store.rooms import Room

MOST_ROWS = 10
TENTHS = [*(f"{low} to {low + 9}%" for low in range(0, 90, 10)), "90 to 100%"]


class Tally(Record):
    poll: Poll
    rounds: list[Counter[int]]  # the votes for each value

    @property
    def total(self) -> int:
        """Of the present round."""
        return self.rounds[-1].total()

    def row_of(self, value: float | None) -> int | None:
        """A choice has a row of its own, and percentages are grouped in tens."""
        if value is None:
            return None
        return int(value) if self.poll.question.choices else min(int(value) // 10, 9)

    @property
    def rows(self) -> dict[int, str]:
        """Of many classes, the true one, the network's, and those with the most votes."""
        question = self.poll.question
        names = question.choices or TENTHS
        votes = sum(map(self.grouped, self.rounds), Counter[int]())
        ranked = sorted(
            range(len(names)), key=lambda row: (row not in (self.poll.truth, question.reading), -votes[row])
        )
        return {row: names[row] for row in sorted(ranked[:MOST_ROWS])}

    def grouped(self, votes: Counter[int]) -> Counter[int]:
        return Counter(self.row_of(value) or 0 for value in votes.elements())

    @property
    def verdict(self) -> str:
        question, truth = self.poll.question, self.poll.truth
        rounds = [votes for votes in self.rounds if votes]
        if not question.choices:
            found = "" if truth is None else f"It is {percent(truth / 100)}. "
            guesses = ", and then ".join(f"{median(votes.elements()):g}%" for votes in rounds)
            return found + (f"The hall's median guess was {guesses}." if rounds else "Nobody voted.")
        if truth is None:
            return f"{counted(self.total, 'vote')}."
        shares = ", and then ".join(percent(votes[int(truth)] / votes.total(), 0) for votes in rounds)
        hall = f"Of the hall, {shares} had it right." if rounds else "Nobody voted."
        if not question.image:
            return hall
        label, reading = question.choices[int(truth)], question.choices[question.reading]
        return f"Its label is {label}, and {question.network} reads {reading}. {hall}"


def tally(poll: Poll) -> Tally:
    return Tally(poll, polls.counts(poll))


def table(room: Room) -> list[tuple[Any, ...]]:
    """Every vote of a room, as counts."""
    rows: list[tuple[Any, ...]] = [("number", "question", "round", "answer", "votes", "true answer")]
    for number, poll in enumerate(polls.every(room), start=1):
        choices = poll.question.choices
        truth = choices[int(poll.truth)] if choices and poll.truth is not None else poll.truth
        for round, votes in enumerate(polls.counts(poll), start=1):
            answers = enumerate(choices) if choices else zip(sorted(votes), sorted(votes), strict=True)
            rows += [(number, poll.question.words, round, answer, votes[value], truth) for value, answer in answers]
    return rows


def misread_image(run: Run, asked: int) -> int:
    """The first test image that the network misreads, after so many that have been asked about."""
    if not len(wrong := np.flatnonzero(~right(run))):
        raise UserError(f"{title(run)} misreads no test image. Choose another network.")
    return int(wrong[asked % len(wrong)])


def image_question(run: Run, index: int, words: str = "") -> tuple[Question, int]:
    """With its true answer. The hall gets the image before any shuffle."""
    one, classes = test_examples(run.data, run.recipe.unshuffled)[[index]], run.data.classes
    image = tuple(map(tuple, (one.images[0].clip(0, 1) * 255).round().astype(int).tolist()))
    words = words or f"Which {'digit' if classes == DIGIT_NAMES else 'class'} is this?"
    return Question(words, classes, image, title(run), int(answers(run)[index])), int(one.labels[0])
