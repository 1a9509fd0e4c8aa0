"""The shuffle: what it does to the images, to the scores and to the weights."""

from digitviz.analysis.statistics import Score
from digitviz.analysis.wording import percent
from digitviz.cache import drawn
from digitviz.figures import strips
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, action, answering, card, lead, note, strong, tag
from digitviz.playground.shuffle import GUESSES, Original, Retrained


@drawn
def images(original: Original) -> Figure:
    how = "all in the same way" if original.fixed else "each in its own way"
    return card(
        "shuffled-images",
        "The same test images",
        strips.images(original.natural_images, "Natural"),
        strips.images(original.shuffled_images, f"Shuffled, {how}"),
        about=original.title,
    )


@drawn
def question(original: Original) -> Html:
    return lead(
        f"Shuffle the pixels, and {original.title} goes from ",
        strong(f"{percent(original.natural.share)} to {percent(original.shuffled.share)}"),
        f". Now train {original.stand_in or 'it again'} from nothing, on shuffled images only. "
        "How well will it read them?",
    )


@drawn
def answer(original: Original, retrained: Retrained, guess: str) -> Html:
    right = guess == retrained.outcome
    words = lead(
        guess in GUESSES and ("You were right. " if right else f"You said “{GUESSES[guess].lower()}”. "),
        "Retrained, it reads ",
        strong(percent(retrained.shuffled.share)),
        f", against {percent(original.natural.share)} for {original.title}. {retrained.reason}",
    )
    return answering("guess train", words)


@drawn
def scores(original: Original, retrained: Retrained | None, guessing: bool) -> Figure:
    cases = [
        ("Original, natural images", original.natural, "The score to match."),
        ("Original, shuffled images", original.shuffled, "Only a mismatch: it trained on other images."),
    ]
    if retrained:
        cases += [
            ("Retrained, natural images", retrained.natural, "The mismatch, the other way round."),
            ("Retrained, shuffled images", retrained.shuffled, "This one answers the question."),
        ]

    def cell(name: str, score: Score, meaning: str) -> Html:
        detail = f"{score.correct:,} of {score.total:,}, {score.uncertainty}. {meaning}"
        kind = "div.stat.answer" if retrained and score is retrained.shuffled else "div.stat"
        return tag(kind, tag("h4", name), strong(percent(score.share)), detail)

    choices = [action(text, {"guess": key}) for key, text in (GUESSES | {"none": "Just show me"}).items()]
    guess = tag("div.stat.guess.hint", "Retrained, on shuffled images: your guess?", tag("div.actions", choices))
    return card(
        "scores",
        f"Four scores for {original.title}",
        tag("div.four", [cell(*case) for case in cases], guessing and guess),
        retrained and note(retrained.verdict),
        rows=[("case", "right", "out of"), *((name, score.correct, score.total) for name, score, _ in cases)],
    )


@drawn
def weights(retrained: Retrained) -> Figure:
    title, about = "The retrained network's weights", retrained.weights.thumbnails.subject.title
    if retrained.unshuffled is None:
        return card(
            "weights", title, strips.units(retrained.weights, "No one order would put these right"), about=about
        )
    return card(
        "weights",
        title,
        strips.units(retrained.weights, "As it learned them"),
        strips.units(retrained.unshuffled, "Unshuffled: each put back where its pixel came from"),
        about=about,
    )
