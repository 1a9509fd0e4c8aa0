"""Confidence against accuracy: the reliability diagram, the surest mistakes, and the price of "I don't know"."""

import math

from digitviz.analysis.calibration import GUESSES, Abstention, Bin, Calibration, ConfidentMistakes
from digitviz.analysis.statistics import FEW
from digitviz.analysis.wording import counted, percent, probability, shift_words
from digitviz.cache import drawn
from digitviz.figures import gallery
from digitviz.figures.toolkit.charts import Axis, Plot, headline, key
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, action, button, card, hint, note, strong, tag
from digitviz.figures.toolkit.palette import ACCENT, MUTED, SECOND
from digitviz.figures.toolkit.pixels import picture

PLAIN = "as it is"


def _titled(title: str, found: Calibration) -> str:
    return title + found.subject.circumstances + (found.conditions and f", {found.conditions}")


def _level(threshold: float) -> str:
    return f"{100 * threshold:g}%"


@drawn
def summary(found: Calibration, guess: str = "") -> Html:
    judged = guess in GUESSES and found.outcome is not None
    reply = judged and ("You were right. " if guess == found.outcome else f"You said “{GUESSES[guess].lower()}”. ")
    start = f"With every image {shift_words(found.dx)}, it" if found.dx else "It"
    if found.sure.total:
        words = f"{start} is right on ", headline(found.sure), f" answers given at 99% or more. {found.verdict}"
    else:
        words = f"{start} is never 99% sure. It reads ", headline(found.score), "."
    return tag("p.lead", reply, words, data_answers="guess")


def question(dx: int) -> Html:
    """A guess also clears the slider, which would otherwise hold the images unshifted if it had been moved back."""
    choices = [action(text, {"guess": name, "dx": ""}) for name, text in (GUESSES | {"none": "Just show me"}).items()]
    words = f"With every image {shift_words(dx)}, how often will its 99% be right?"
    return tag("div.stat.guess.hint", words, tag("div.actions", choices))


@drawn
def reliability(found: Calibration, plain: Calibration) -> Figure:
    """`plain` has no shift and no temperature, and is drawn behind if `found` has either."""
    plot = Plot(Axis("How sure it says it is", 0, 1, "%"), Axis("How often it is right", 0, 1, "%"))

    behind = bool(found.conditions)
    marks = [
        plot.line([0, 1], [0, 1], MUTED, "dotted"),
        behind and _line(plot, plain, SECOND, "dashed"),
        _line(plot, found, ACCENT, "solid"),
        [_dot(plot, each, found.score.total) for each in found.filled],
    ]
    names = [(found.conditions or PLAIN, ACCENT, "solid"), ("calibrated", MUTED, "dotted")]
    if behind:
        names.insert(1, (PLAIN, SECOND, "dashed"))
    bins = tag("div.columns.hint", map(_bin_button, found.bins), role="group", aria_label="Bins of confidence")

    rows = [
        (each.name, each.score.total, each.score.correct, each.confidence, each.score.share, *each.score.interval)
        for each in found.filled
    ]
    return card(
        "reliability",
        _titled("Reliability", found),
        plot.draw(marks, bins, "scatter.reliability"),
        key(*names),
        note(
            "Calibration error: ",
            strong(f"{100 * found.error:.2f} points"),
            found.conditions and f", against {100 * plain.error:.2f} {PLAIN}",
            f". Chance alone would give about {100 * found.chance_error:.1f}. ",
            f"It is {probability(found.confidence)} sure on average, and {percent(found.score.share)} right. ",
            "Larger dots hold more images. Whiskers are 95% intervals.",
        ),
        about=found.subject.title,
        rows=[("bin", "images", "right", "confidence", "accuracy", "low", "high"), *rows],
    )


def _line(plot: Plot, found: Calibration, colour: str, style: str) -> Html | None:
    """It leaves out bins of a few images, or it would zigzag by chance."""
    joined = [each for each in found.bins if each.score.total >= FEW]
    if not joined:
        return None
    stated, shares = [each.confidence for each in joined], [each.score.share for each in joined]
    return plot.line(stated, shares, colour, style) + plot.dots(list(zip(stated, shares, strict=True)), colour, 6)


def _dot(plot: Plot, each: Bin, images: int) -> Html:
    """It grows with the bin's share of the images, and has Wilson's interval as its whisker."""
    size = round(7 + 12 * math.sqrt(each.score.total / images))
    whisker = plot.line([each.confidence] * 2, each.score.interval, ACCENT, "thin")
    return whisker + plot.dots([(each.confidence, each.score.share)], ACCENT, size)


def _bin_button(each: Bin) -> Html:
    name = f"{each.name} sure: {each.score.correct:,} of {each.score.total:,} right"
    return button("column", {"bin": each.number}, name, aria_label=name)


@drawn
def confident_mistakes(found: ConfidentMistakes) -> Figure:
    shown, chosen, classes = found.gallery, found.bin, found.gallery.subject.classes
    cases = list(zip(shown.indices, shown.examples.labels.tolist(), shown.answers, found.confidences, strict=True))
    tiles = [
        gallery.marked(picture(image), classes, written, read, {"image": index}, probability(confidence))
        for image, (index, written, read, confidence) in zip(shown.examples.images, cases, strict=True)
    ]
    counts = f"{len(tiles)} of {counted(shown.total, 'mistake')}. " if tiles else "There are none. "
    if chosen:
        counts += f"In this bin it reads {chosen.score}. " if chosen.score.total else "No answer is in this bin. "
    rows = [(index, classes[written], classes[read], confidence) for index, written, read, confidence in cases]
    return card(
        "surest-mistakes",
        _titled(f"Mistakes at {chosen.name}" if chosen else "Its surest mistakes", found.calibration),
        bool(tiles) and gallery.tiles(tiles, "Confident mistakes", "medium.surest"),
        note(
            counts,
            hint(button("inline", {"bin": ""}, "Show all bins", "Show all bins"))
            if chosen
            else bool(tiles) and hint("Tap one to open it, or tap a bin of the diagram."),
        ),
        about=shown.subject.title,
        rows=[("image", "written", "read", "confidence"), *rows],
        current={"bin": chosen.number} if chosen else None,
    )


@drawn
def abstention(found: Abstention, controls: Html | None = None) -> Figure:
    whole, answered, declined = found.calibration.score, found.answered, found.declined
    curve = found.calibration.answered
    plot = Plot(Axis("Images answered", 0, 1, "%"), Axis("Mistakes", 0, 1.1 * max(whole.wrong, 1), "d"))
    points = {level: (score.total / whole.total, score.wrong) for level, score in curve.items()}
    shares, mistakes = zip(*points.values(), strict=True)
    here = points[found.threshold]
    marks = [
        plot.line(shares, mistakes, SECOND),
        plot.dots(list(points.values()), SECOND, 7),
        plot.dots([here], ACCENT, 14),
    ]
    flag = plot.pin(*here, tag("span.flag", _level(found.threshold), style="--side:-110%"))
    words = tag(
        "p",
        f"Below {_level(found.threshold)} it says “I don't know”. It answers ",
        strong(f"{answered.total:,} of {whole.total:,}"),
        f" images ({percent(here[0])}), and makes ",
        strong(counted(answered.wrong, "mistake")),
        f" instead of {whole.wrong:,}. That costs {counted(declined.correct, 'right answer')}.",
    )
    rows = [(level, score.total, score.wrong) for level, score in curve.items()]
    return card(
        "abstention",
        _titled("Saying “I don't know”", found.calibration),
        controls and tag("div.hint", controls),
        words,
        plot.draw(marks, flag),
        note(answered.total > 0 and f"Of those that it answers, it reads {answered}. ", "Each dot is a threshold."),
        about=found.calibration.subject.title,
        rows=[("threshold", "answered", "mistakes"), *rows],
    )
