"""A question, the guess at it, and the one picture that answers it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from digitviz.analysis.wording import percent
from digitviz.cache import drawn
from digitviz.figures.gallery import captioned, tiles
from digitviz.figures.toolkit.charts import Axis, Bar, Plot, bars, key
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, action, answering, card, do, hint, join, lead, link, note, strong, tag
from digitviz.figures.toolkit.palette import ACCENT, SECOND
from digitviz.figures.toolkit.pixels import Scale, picture
from digitviz.learning.experiments import SEEDS
from digitviz.learning.questions import QUESTIONS, Answer, Arms, Asked
from digitviz.recipe import DEFAULT, Recipe, spell

type Picture = tuple[Html, list[Any]]  # with its numbers


class Line(NamedTuple):
    name: str
    epochs: list[int]
    values: np.ndarray  # (epochs, seeds)
    colour: str
    style: str


def menu(chosen: str) -> Html:
    choices = [
        action(question.words, {"question": name}, aria_pressed=str(name == chosen).lower())
        for name, question in QUESTIONS.items()
    ]
    return tag("div.questions", choices, role="toolbar", aria_label="Questions")


@drawn
def asking(found: Asked) -> Html:
    question, each = found.question, zip(found.examples.images, found.examples.labels.tolist(), strict=True)
    shown = tiles([captioned(picture(image), label) for image, label in each], "Training images", "row")
    images = card("examples", "Some of its training images, with the labels that it gets", shown)
    guesses = question.guesses | {"none": "Just show me"}
    choices = [action(words, {"guess": name, **do("ask")}) for name, words in guesses.items()]
    return answering("question", tag("div.asking", lead(question.setting), tag("div.actions", choices)), images)


def _curves(title: str, form: str, lines: list[Line]) -> Picture:
    top = 1.02 if form == "%" else 1.05 * max(line.values.max() for line in lines)
    plot = Plot(Axis("Epoch", 0, lines[0].epochs[-1], "d"), Axis(title, 0, top, form))
    seeds = [plot.line(line.epochs, values, line.colour, "thin") for line in lines for values in line.values.T]
    means = [plot.line(line.epochs, line.values.mean(1), line.colour, line.style) for line in lines]
    chart = plot.draw([tag("g", seeds, opacity=0.3), means], shape="tall")
    rows = zip(lines[0].epochs, *(line.values.mean(1) for line in lines), strict=True)
    legend = key(*((line.name, line.colour, line.style) for line in lines))
    return join(chart, legend), [("epoch", *(line.name for line in lines)), *rows]


def _memorise(arms: Arms) -> Picture:
    lines = [
        line
        for (name, arm), colour in zip(arms.items(), (SECOND, ACCENT), strict=True)
        for line in (
            Line(f"{name}: training", arm.epochs, arm.train_accuracy, colour, "dashed"),
            Line(f"{name}: validation", arm.epochs, arm.validation_accuracy, colour, "solid"),
        )
    ]
    return _curves("Read as labelled", "%", lines)


def _overfit(arms: Arms) -> Picture:
    (arm,) = arms.values()
    training = Line("training", arm.epochs, arm.train_loss, SECOND, "dashed")
    return _curves("Loss", "g", [training, Line("validation", arm.epochs, arm.validation_loss, ACCENT, "solid")])


def _validation(arms: Arms) -> Picture:
    looks = [(SECOND, "dashed"), (ACCENT, "solid")]
    each = zip(arms.items(), looks, strict=False)
    return _curves(
        "Validation images right",
        "%",
        [Line(name, arm.epochs, arm.validation_accuracy, *look) for (name, arm), look in each],
    )


def _data(arms: Arms) -> Picture:
    sizes, scores = [arm.images for arm in arms.values()], np.array([arm.right.mean(1) for arm in arms.values()])
    powers = np.log10(sizes)
    plot = Plot(
        Axis("Training images", powers[0] - 0.1, powers[-1] + 0.2, "log"), Axis("Validation images right", 0, 1.02, "%")
    )
    seeds = tag("g", [plot.line(powers, each, ACCENT, "thin") for each in scores.T], opacity=0.3)
    means = scores.mean(1)
    marks = [seeds, plot.line(powers, means, ACCENT), plot.dots(np.column_stack([powers, means]), ACCENT, 10)]
    flags = [plot.flag(power, mean, percent(mean, 0)) for power, mean in zip(powers, means, strict=True)]
    return plot.draw(marks, flags, "tall"), [("training images", "right"), *zip(sizes, means, strict=True)]


def _augment(arms: Arms) -> Picture:
    scores = {
        "Validation images, moved one pixel left": {name: arm.right_moved.mean() for name, arm in arms.items()},
        "Validation images, as they come": {name: arm.right.mean() for name, arm in arms.items()},
    }

    def pair(shares: dict[str, float]) -> Html:
        each = zip(shares.items(), (SECOND, ACCENT), strict=True)
        return bars(
            [Bar(f"trained {name}", share, strong(percent(share)), colour) for (name, share), colour in each], 1
        )

    shown = tag("div.large-bars", [(tag("h4", case), pair(shares)) for case, shares in scores.items()])
    return shown, [("right on", *arms), *((case, *shares.values()) for case, shares in scores.items())]


def _zero(arms: Arms) -> Picture:
    scale = Scale.for_weights(np.concatenate([arm.weights for arm in arms.values()]))
    strips = [
        (
            tag("h4", f"After a {name}, it reads {percent(arm.right.mean())}"),
            tiles(map(scale.picture, arm.weights[:10]), name, "row"),
        )
        for name, arm in arms.items()
    ]
    rows = [(name, arm.right.mean(), np.abs(arm.weights).max()) for name, arm in arms.items()]
    return join(strips, scale.legend("the first ten units' trained weights")), [
        ("start", "right", "largest weight"),
        *rows,
    ]


PICTURES: dict[str, Callable[[Arms], Picture]] = {
    "memorise": _memorise,
    "overfit": _overfit,
    "dropout": _validation,
    "data": _data,
    "augment": _augment,
    "zero": _zero,
}


@drawn
def answer(found: Answer, guess: str = "") -> Figure:
    question, (shown, rows) = QUESTIONS[found.question], PICTURES[found.question](found.arms)
    right = guess == found.verdict.guess
    said = guess in question.guesses and (
        "You were right. " if right else f"You said “{question.guesses[guess].lower()}”. "
    )
    recipes = [link("inline", "Train", _address(arm.recipe), name) for name, arm in found.arms.items()]
    return card(
        "experiment",
        question.words,
        lead(said and strong(said), found.verdict.words),
        shown,
        note(
            f"On the 8×8 digits, from seeds {found.seed} to {found.seed + SEEDS - 1}. Numbers are their means. ",
            hint("Open a recipe: ", Html(" · ").join(recipes)),
        ),
        rows=rows,
    )


def _address(recipe: Recipe) -> dict[str, str]:
    return {"net": DEFAULT, **{name: spell(value) for name, value in recipe.changes_from(Recipe()).items()}}
