"""Questions about learning. Each has its recipes, and reads its answer from how they did."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from digitviz.analysis.statistics import Difference
from digitviz.analysis.wording import percent
from digitviz.cache import Record, recorded
from digitviz.datasets import built_in
from digitviz.examples import Examples, training_sample
from digitviz.learning.experiments import Arm, gap, in_words, train_arm
from digitviz.recipe import DEFAULT, SHIPPED, Recipe

SEED_LIMIT = 10**9

type Arms = dict[str, Arm]


class Verdict(NamedTuple):
    guess: str  # the one that was right
    words: str


@dataclass(frozen=True, eq=False)
class Question:
    words: str
    setting: str  # what is tried, and what to guess
    guesses: dict[str, str]
    recipes: dict[str, Recipe]
    judge: Callable[[Arms], Verdict]
    labelled_as: Recipe = SHIPPED[DEFAULT]  # whose training images are shown with the question


def _reads(arm: Arm) -> str:
    return percent(arm.right.mean())


def _at_best(arm: Arm) -> str:
    return percent(np.take_along_axis(arm.validation_accuracy, arm.validation_loss.argmin(0)[None], 0).mean())


def _direction(found: Difference) -> str:
    return "same" if not found.clear else "better" if found.mean > 0 else "worse"


def _memorise(arms: Arms) -> Verdict:
    random, true = arms["random labels"], arms["true labels"]
    learned = random.train_accuracy[-1].mean()
    return Verdict(
        "all" if learned > 0.9 else "some" if learned > 0.2 else "luck",
        f"It learns {percent(learned)} of the random labels by heart, and then reads {_reads(random)} of new images, "
        f"against {_reads(true)} with true labels. A score on the training images cannot tell the two apart.",
    )


def _overfit(arms: Arms) -> Verdict:
    (arm,) = arms.values()
    losses = arm.validation_loss
    best = int(losses.mean(1).argmin())
    rise = Difference.of_scores(losses[-1], losses[best])
    words = (
        f"The training loss falls to {arm.train_loss[-1].mean():.2f}. The validation loss is lowest at epoch "
        f"{arm.epochs[best]}, at {losses[best].mean():.2f}, and ends at {losses[-1].mean():.2f}"
    )
    if rise.clear:
        return Verdict("rises", f"{words}. That rise is overfitting, and is why the best epoch is the one to keep.")
    return Verdict("falls" if best == len(losses) - 1 else "levels", f"{words}: no rise beyond the noise.")


def _dropout(arms: Arms) -> Verdict:
    without, dropout, true_without, true_dropout = arms.values()
    found = gap(dropout.right, without.right)
    return Verdict(
        _direction(found),
        f"At the last epoch, dropout takes it from {_reads(without)} to {_reads(dropout)}: {in_words(found)}. "
        f"Stopped at their best epochs, they read {_at_best(without)} and {_at_best(dropout)}. "
        f"With true labels there is {in_words(gap(true_dropout.right, true_without.right))}.",
    )


def _data(arms: Arms) -> Verdict:
    *_, tenth, more, whole = arms.values()
    found = gap(tenth.right, whole.right)
    return Verdict(
        "half" if tenth.right.mean() < whole.right.mean() / 2 else "worse" if _direction(found) == "worse" else "same",
        f"From {tenth.images} images it reads {_reads(tenth)}, and from all {whole.images:,}, {_reads(whole)}. "
        f"Going from {more.images} to all of them brings {in_words(gap(whole.right, more.right))}.",
    )


def _augment(arms: Arms) -> Verdict:
    still, moving = arms.values()
    found = gap(moving.right_moved, still.right_moved)
    return Verdict(
        _direction(found),
        f"On moved images it goes from {percent(still.right_moved.mean())} to {percent(moving.right_moved.mean())}: "
        f"{in_words(found)}. On the images as they come there is {in_words(gap(moving.right, still.right))}.",
    )


def _zero(arms: Arms) -> Verdict:
    usual, zero = arms.values()
    stuck = int((~zero.weights.any(axis=(1, 2))).sum())
    found = gap(zero.right, usual.right)
    return Verdict(
        "never" if stuck == len(zero.weights) else "slowly" if _direction(found) == "worse" else "same",
        f"It reads {_reads(zero)}, against {_reads(usual)}, and {stuck} of its {len(zero.weights)} hidden units still "
        "have only zeros. The error comes back through the weights, so zeros pass none of it on.",
    )


_WIDE = Recipe(widths=(128,), optimiser="adam", rate=0.01, batch_size=100, epochs=25)
_FEW = replace(_WIDE, train_size=200, epochs=100)
_NOISY = replace(_FEW, label_noise=0.2)
_RANDOM = replace(_FEW, label_noise=1)
_EFFECTS = {"better": "Better", "same": "About the same", "worse": "Worse"}
_ON_NOISY = f"{_NOISY.train_size} images, with {_NOISY.label_noise:.0%} of their labels drawn again at random"

QUESTIONS = {
    "memorise": Question(
        "Can it memorise random labels?",
        f"Give each of {_FEW.train_size} images a label at random, and train. How many of those labels will it learn?",
        {"all": "Nearly all", "some": "Some", "luck": "None, except by luck"},
        {"true labels": _FEW, "random labels": _RANDOM},
        _memorise,
        _RANDOM,
    ),
    "overfit": Question(
        "What does overfitting look like?",
        f"Train for a long time on {_ON_NOISY}. What will the loss on new images do?",
        {"falls": "Keep falling", "levels": "Level off", "rises": "Fall, then rise"},
        {"noisy labels": replace(_NOISY, epochs=150)},
        _overfit,
        _NOISY,
    ),
    "dropout": Question(
        "Does dropout help?",
        f"Train on {_ON_NOISY}, and in each step silence half the hidden units. How will it end up reading new ones?",
        _EFFECTS,
        {
            "no dropout": _NOISY,
            "dropout": replace(_NOISY, dropout=0.5),
            "no dropout, true labels": _FEW,
            "dropout, true labels": replace(_FEW, dropout=0.5),
        },
        _dropout,
        _NOISY,
    ),
    "data": Question(
        "How much data is enough?",
        "Keep about a tenth of the training images, and train for about as many steps. How will it read new images?",
        {"same": "About as well", "worse": "Somewhat worse", "half": "Not half as well"},
        {
            **{f"{size} images": replace(_WIDE, train_size=size, epochs=150) for size in (10, 30, 100)},
            "300 images": replace(_WIDE, train_size=300, epochs=50),
            "all images": replace(_WIDE, epochs=14),
        },
        _data,
    ),
    "augment": Question(
        "Does moving the images help with shifts?",
        "In each step, move the training images at random by up to a pixel. How will it read new images that have "
        "been moved one pixel to the left?",
        _EFFECTS,
        {"still": _WIDE, "moving": replace(_WIDE, augment=1)},
        _augment,
    ),
    "zero": Question(
        "What if all weights start at zero?",
        "Start every weight and bias at zero, in place of small random numbers. How will it learn?",
        {"same": "As usual", "slowly": "More slowly", "never": "Not at all"},
        {"random start": Recipe(epochs=10), "zero start": Recipe(epochs=10, init_scale=0)},
        _zero,
    ),
}


class Asked(Record):
    question: Question
    examples: Examples


@recorded
def asked(name: str) -> Asked:
    recipe = QUESTIONS[name].labelled_as
    return Asked(QUESTIONS[name], training_sample(built_in(recipe.data), recipe, 20))


class Answer(Record):
    question: str  # its key
    seed: int  # the first
    arms: Arms
    verdict: Verdict


def answer(name: str, seed: int = 0, tell: Callable[[float], None] = lambda done: None) -> Answer:
    question, arms = QUESTIONS[name], dict[str, Arm]()
    for label, recipe in question.recipes.items():
        arms[label] = train_arm(
            replace(recipe, seed=seed), lambda done: tell((len(arms) + done) / len(question.recipes))
        )
    return Answer(name, seed, arms, question.judge(arms))
