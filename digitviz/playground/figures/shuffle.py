"""The shuffle: what it does to the images, to the scores and to the weights."""

from digitviz.analysis import units
from digitviz.analysis.mistakes import compare
from digitviz.analysis.responses import score
from digitviz.analysis.statistics import Score
from digitviz.analysis.wording import percent
from digitviz.cache import drawn
from digitviz.figures.toolkit.markup import Html, action, answering, card, lead, note, strong, tag
from digitviz.figures.portraits import shared_scale
from digitviz.figures.strips import first_layer, samples
from digitviz.playground.shuffle import GUESSES, outcome, score_on
from digitviz.recipe import IMPORTED, Recipe
from digitviz.relatives import title
from digitviz.run import Run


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
        f"Shuffle the pixels, and {title(original)} goes from ",
        strong(f"{percent(score(original).share)} to {percent(score_on(original, shuffled).share)}"),
        ". Now train it again from nothing, on shuffled images only. How well will it read them?",
    )


def _reason(original: Run, retrained: Run) -> str:
    if retrained.recipe.shuffle == "each":
        return "With a new shuffle for each image, no place means anything: only the amounts of ink are left."
    if original.recipe.architecture == IMPORTED:
        return "It has about your network's shape but our recipe, so the gap is not the shuffle's doing alone."
    if retrained.recipe.architecture == "linear":
        return "A linear network has one best set of weights, and a shuffle only puts them in another order."
    if retrained.model.sees_every_pixel:
        return "A dense layer never uses which pixels are neighbours, so any gap is the luck of the start."
    if outcome(original, retrained) in ("worse", "chance"):
        return "A convolution looks at neighbouring pixels, and a shuffle parts them."
    return "A convolution looks at neighbouring pixels, yet here it can do without the ones that this shuffle parts."


@drawn
def answer(original: Run, retrained: Run, guess: str) -> Html:
    right = guess == outcome(original, retrained)
    words = lead(
        guess in GUESSES and ("You were right. " if right else f"You said “{GUESSES[guess].lower()}”. "),
        "Retrained, it reads ",
        strong(percent(score(retrained).share)),
        f", against {percent(score(original).share)} for {title(original)}. {_reason(original, retrained)}",
    )
    return answering("guess train", words)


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
        detail = f"{result.correct:,} of {result.total:,}, {result.uncertainty}. {meaning}"
        kind = "div.stat.answer" if place == 3 else "div.stat"
        return tag(kind, tag("h4", name), strong(percent(result.share)), detail)

    choices = [action(text, {"guess": key}) for key, text in (GUESSES | {"none": "Just show me"}).items()]
    guess = guessing and tag(
        "div.stat.guess", "Retrained, on shuffled images: your guess?", tag("div.actions", choices)
    )
    return card(
        f"Four scores for {title(original)}",
        tag("div.four", [cell(place, *row) for place, row in enumerate(found)], guess),
        retrained
        and not guessing
        and note(compare(original, retrained).difference.verdict("the original", "the retrained one")),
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
