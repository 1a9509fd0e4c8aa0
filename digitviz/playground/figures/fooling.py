"""One image under attack: image + ε × change = result, beside random noise."""

from digitviz.analysis.wording import probability
from digitviz.figures.gallery import captioned
from digitviz.figures.toolkit.charts import class_name
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, action, card, join, lead, note, strong, tag
from digitviz.figures.toolkit.pixels import Scale, picture
from digitviz.playground.fooling import GUESSES, Answer, Fooling

CHANGE = Scale(1)
NO_GUESS = "none"
VERDICTS = {
    "neither": "neither fools it",
    "attack": "only the attack fools it",
    "noise": "only the noise fools it",
    "both": "both fool it",
}


def _class(found: Fooling, answer: Answer) -> Html:
    return class_name(found.subject.classes, answer.label)


def _reading(found: Fooling, answer: Answer) -> Html:
    return join(_class(found, answer), " ", tag("small", f"({probability(answer.confidence)})"))


def summary(found: Fooling | None, guess: str) -> Html:
    if found is None:
        return lead("Draw in the black square, and see how small a change makes the network read something else.")
    return _answer(found, guess) if guess else _question(found)


def _question(found: Fooling) -> Html:
    return lead(
        f"{found.subject.title} reads this image as ",
        _class(found, found.before),
        ". Change no pixel by more than ",
        strong(f"ε = {found.epsilon:g}"),
        ": once by an attack that follows the network's gradient, and once at random. Which will it misread?",
    )


def _answer(found: Fooling, guess: str) -> Html:
    said = guess in GUESSES and f"You said “{GUESSES[guess].lower()}”. "
    return lead(
        "As you guessed: at" if guess == found.outcome else (said, "At"),
        f" ε = {found.epsilon:g}, ",
        strong(VERDICTS[found.outcome]),
        f". {found.subject.title} reads the attacked image as ",
        _class(found, found.attacked),
        ", and the noisy one as ",
        _class(found, found.noisy),
        f". {found.remark}",
    )


def _equation(found: Fooling, title: Html, result: Answer, guessing: bool) -> Html:
    terms = [
        captioned(picture(found.before.image, "The image"), "image"),
        tag("span", f"+ {found.epsilon:g} ×"),
        captioned(CHANGE.picture(found.change(result), "The change"), "change"),
        tag("span", "="),
        captioned(picture(result.image, "The result"), "result"),
    ]
    verdict = tag("b.misread", "misread") if found.fools(result) else tag("b.held", "not fooled")
    read = tag("p.read", "Read as ", strong("?") if guessing else (_reading(found, result), ": ", verdict))
    return tag("div.stack", tag("h4", title), tag("div.attack", terms), read)


def _elsewhere(found: Fooling) -> Html | None:
    each = [
        join(f"{after.network} reads ", _class(found, after), after.label != before.label and _was(found, before))
        for before, after in found.others
    ]
    return note("Given the same attacked image, ", Html("; ").join(each), ".") if each else None


def _was(found: Fooling, before: Answer) -> Html:
    return join(" (before, ", _class(found, before), ")")


def equations(found: Fooling, guessing: bool = False) -> Figure:
    classes, before = found.subject.classes, found.before
    aim = found.target is not None and (", aimed at ", class_name(classes, found.target))
    written = found.fools(before) and (", written as ", class_name(classes, found.label))
    both = [
        _equation(found, join(f"The attack ({found.method.upper()})", aim), found.attacked, guessing),
        _equation(found, join("Random noise of the same size"), found.noisy, guessing),
    ]
    choices = [action(text, {"guess": key}) for key, text in (GUESSES | {NO_GUESS: "Just show me"}).items()]
    guess = tag("div.stat.guess.hint", tag("div.actions", "Which will it misread?", choices))
    columns = (each.probabilities for each in (before, found.attacked, found.noisy))
    return card(
        "attack",
        join(found.name, written, ", read as ", _reading(found, before)),
        tag("div.attacks", both),
        CHANGE.legend("Less ink, or more. No pixel goes past blank or full ink."),
        guess if guessing else _elsewhere(found),
        about=found.subject.full_title,
        rows=[("class", "before", "attacked", "with noise"), *zip(classes, *columns, strict=True)],
    )
