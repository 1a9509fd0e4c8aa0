"""Fine-tune a network on half of the students, and see what that does for the others and for its own test images."""

import math
from collections.abc import Callable
from hashlib import sha256

import numpy as np

from digitviz.analysis import responses
from digitviz.analysis.statistics import Difference, Score, t_for
from digitviz.analysis.wording import counted
from digitviz.cache import Record
from digitviz.classroom.scoring import Drawings, answers, inputs
from digitviz.errors import UserError
from digitviz.examples import Examples
from digitviz.relatives import title
from digitviz.run import Run
from digitviz.training.tuning import fine_tuned

FEWEST_STUDENTS = 6  # three to score on; with two, a 95% interval is 12.7 standard errors each way


class Change(Record):
    """Of the share that is read correctly, on the same images."""

    before: Score
    after: Score
    reach: float  # of its 95% interval, each way
    clear: bool  # whether it is more than noise
    differing: int  # images that went from right to wrong, or from wrong to right

    @classmethod
    def of_images(cls, before: np.ndarray, after: np.ndarray) -> "Change":
        """Each image is right or wrong, and they are independent."""
        gap = Difference.of_answers(after, before)
        reach = t_for(len(before)) * gap.error if len(before) > 1 else math.inf
        return cls(Score.of(before), Score.of(after), reach, gap.clear and abs(gap.mean) > reach, gap.differing)

    @classmethod
    def of_students(cls, before: np.ndarray, after: np.ndarray, students: np.ndarray) -> "Change":
        """One person's drawings are alike, so the evidence is counted in students.

        The standard error is the jackknife's: how much the change varies as each student in turn is left out.
        A few students can agree by luck, so it is never taken for less than that of independent drawings.
        """
        gap, gaps = Difference.of_answers(after, before), after.astype(float) - before
        without = np.array([gaps[students != student].mean() for student in np.unique(students)])
        reach = t_for(len(without)) * max(math.sqrt((len(without) - 1) * without.var()), gap.error)
        return cls(Score.of(before), Score.of(after), reach, gap.clear and abs(gap.mean) > reach, gap.differing)

    @property
    def size(self) -> float:
        return self.after.share - self.before.share

    @property
    def interval(self) -> tuple[float, float]:
        return max(self.size - self.reach, -1), min(self.size + self.reach, 1)

    @property
    def verdict(self) -> str:
        if self.clear:
            return f"The {'gain' if self.size > 0 else 'loss'} is more than noise."
        if not self.differing:
            return "It is right on exactly the same ones."
        if abs(self.size) > self.reach:
            return f"That is within the noise: only {counted(self.differing, 'answer')} changed."
        return "That is within the noise."


class Tuning(Record):
    title: str  # of the network
    data: str
    centred: bool
    students_trained_on: int
    students_held_out: int
    drawings_trained_on: int
    used: tuple[int, ...]  # the ids of the drawings in both halves
    room: Change  # on the students who were held out
    test: Change


def students_in(drawings: Drawings) -> list[str]:
    """In an order that is as good as random. That of arrival decides which classes they were asked for."""
    return sorted({drawing.visitor for drawing in drawings.items}, key=lambda name: sha256(name.encode()).digest())


def shortage(drawings: Drawings) -> str:
    """Why the room cannot be split yet, or "" if it can."""
    if (count := len(students_in(drawings))) >= FEWEST_STUDENTS:
        return ""
    return (
        f"It takes drawings from {FEWEST_STUDENTS} students, and the room has {count}. "
        f"Ask {FEWEST_STUDENTS - count} more to scan the code and draw, each on their own phone."
    )


def split(drawings: Drawings) -> tuple[Drawings, Drawings]:
    """The drawings to train on, and those to score on. No student is in both."""
    if words := shortage(drawings):
        raise UserError(words)
    held_out = set(students_in(drawings)[::2])
    return (
        Drawings(tuple(one for one in drawings.items if one.visitor not in held_out), drawings.centred),
        Drawings(tuple(one for one in drawings.items if one.visitor in held_out), drawings.centred),
    )


def tune(run: Run, drawings: Drawings, tell: Callable[[float], None] = lambda done: None) -> Tuning:
    """`tell` takes the share done."""
    train, held_out = split(drawings)
    model = fine_tuned(run.model, _examples(run, train), lambda done: tell(done / 2))

    def right(these: Examples, start: float, end: float) -> np.ndarray:
        read = []
        for chunk in responses.sweep(these, lambda images: model(images).argmax(1).tolist()):
            read += chunk
            tell(start + (end - start) * len(read) / len(these))
        return these.labels == read

    before, after = answers(run, held_out) == held_out.labels, right(_examples(run, held_out), 0.5, 0.55)
    return Tuning(
        title=title(run),
        data=run.data.name,
        centred=drawings.centred,
        students_trained_on=len(students_in(train)),
        students_held_out=len(students_in(held_out)),
        drawings_trained_on=len(train.items),
        used=tuple(one.id for one in drawings.items),
        room=Change.of_students(before, after, np.array([one.visitor for one in held_out.items])),
        test=Change.of_images(responses.right(run), right(run.test, 0.55, 1)),
    )


def _examples(run: Run, drawings: Drawings) -> Examples:
    return Examples(inputs(run, drawings), drawings.labels, peak=1)


def since(found: Tuning, drawings: Drawings) -> str:
    """How the room has changed since the tuning, or "" if it has not."""
    then, now = set(found.used), {one.id for one in drawings.items}
    changes = {"added": len(now - then), "removed": len(then - now)}
    words = ", ".join(f"{counted(count, 'drawing')} {verb}" for verb, count in changes.items() if count)
    return words and f"Since then: {words}."
