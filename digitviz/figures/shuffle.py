"""The shuffle: what it does to the images, to the scores and to the weights."""

import numpy as np

from digitviz.analysis import units
from digitviz.analysis.mistakes import compare
from digitviz.analysis.responses import score
from digitviz.analysis.statistics import Score
from digitviz.experiments.shuffle import score_on
from digitviz.figures.markup import Html, button, card, lead, note, strong, tag
from digitviz.figures.portraits import shared_scale
from digitviz.figures.strips import first_layer, samples
from digitviz.memo import drawn
from digitviz.recipe import IMPORTED, Recipe
from digitviz.run import Run

GUESSES = {"chance": "No better than chance", "worse": "Clearly worse", "same": "About the same"}
SAME = 0.015  # a loss of less than this share of the images counts as "about the same"


@drawn
def images(original: Run, retrained: Run | None, shuffled: Recipe) -> Html:
    how = "each in its own way" if shuffled.shuffle == "each" else "all in the same way"
    return card(
        "The same test images",
        samples(original, original.recipe, "Natural"),
        samples(retrained or original, shuffled, f"Shuffled, {how}"),
    )


@drawn
def question(original: Run, shuffled: Recipe) -> Html:
    return lead(
        "Shuffle the pixels, and this network falls from ",
        strong(f"{score(original).share:.1%} to {score_on(original, shuffled).share:.1%}"),
        ". Now train it again from nothing, on shuffled images only. How well will it read them?",
    )


def _outcome(original: Run, retrained: Run) -> str:
    """Which of the GUESSES came true."""
    result, commonest = score(retrained), np.bincount(original.test.labels).max() / len(original.test)
    gap = compare(original, retrained).difference
    if gap.mean < SAME or not gap.clear:
        return "same"
    return "chance" if result.share < commonest + 2 * result.error else "worse"


@drawn
def answer(original: Run, retrained: Run, guess: str) -> Html:
    outcome = _outcome(original, retrained)
    if retrained.recipe.shuffle == "each":
        reason = "With a new shuffle for each image, no place means anything: only the amounts of ink are left."
    elif retrained.model.sees_every_pixel:
        reason = "A dense layer never uses which pixels are neighbours, so any gap is the luck of the start."
    else:
        reason = "A convolution looks at neighbouring pixels, and a shuffle parts them."
    return lead(
        guess in GUESSES and ("You were right. " if guess == outcome else f"You said “{GUESSES[guess].lower()}”. "),
        "Retrained, it reads ",
        strong(f"{score(retrained).share:.1%} against {score(original).share:.1%}"),
        f". {reason}",
    )


@drawn
def scores(original: Run, retrained: Run | None, shuffled: Recipe, guessing: bool) -> Html:
    found = [
        ("Original, natural images", score(original), "The score to match."),
        ("Original, shuffled images", score_on(original, shuffled), "Only a mismatch: it trained on other images."),
    ]
    if retrained and not guessing:
        found += [
            ("Retrained, natural images", score_on(retrained, original.recipe), "The mismatch, the other way round."),
            ("Retrained, shuffled images", score(retrained), "This one answers the question."),
        ]

    def cell(place: int, name: str, result: Score, meaning: str) -> Html:
        detail = f"{result.correct:,} of {result.total:,}, standard error {100 * result.error:.1f}. {meaning}"
        return tag("div.stat" + ".answer" * (place == 3), tag("h4", name), strong(f"{result.share:.1%}"), detail)

    choices = [
        button("action", {"guess": key}, text, text) for key, text in (GUESSES | {"none": "Just show me"}).items()
    ]
    guess = guessing and tag(
        "div.stat.guess", "Retrained, on shuffled images: your guess?", tag("div.actions", choices)
    )
    return card(
        "Four scores",
        tag("div.four", [cell(place, *row) for place, row in enumerate(found)], guess),
        retrained
        and not guessing
        and note(compare(original, retrained).difference.verdict("the original", "the retrained one")),
        original.recipe.architecture == IMPORTED
        and note("The retrained network has about your network's shape, but our recipe."),
        rows=[("case", "right", "out of"), *((name, result.correct, result.total) for name, result, _ in found)],
    )


@drawn
def weights(retrained: Run) -> Html:
    if not units.can_unshuffle(retrained):
        return card("The retrained network's weights", first_layer(retrained, "No one order would put these right"))
    return card(
        "The retrained network's weights",
        first_layer(retrained, "As it learned them"),
        first_layer(retrained, "Unshuffled: each put back where its pixel came from", unshuffled=True),
        shared_scale(retrained).legend(),
    )
