"""The presenter's side of a question to the hall: asking it, counting the votes, and revealing them."""

import hashlib

from digitviz.ui import address, answers, browser, controls, jobs

from digitviz.analysis import votes
from digitviz.errors import UserError
from digitviz.figures import lecture
from digitviz.figures import votes as figures
from digitviz.figures.toolkit import widgets
from digitviz.figures.toolkit.figure import to_csv
from digitviz.figures.toolkit.markup import Html, action, do, note, tag
from digitviz.run import Run
from digitviz.store import polls, rooms
from digitviz.store.lectures import Step
from digitviz.store.polls import Poll, Question
from digitviz.store.rooms import Room

PACE = 1  # seconds between looks at the count

type Asked = tuple[Question, float | None]  # with its true answer, if that is known


def name_of(step: Step) -> str:
    """A step keeps its votes if others are put before it, and loses them if its question changes."""
    return hashlib.sha256(repr((step.page, step.query, step.question, step.vote, step.choices)).encode()).hexdigest()


def question_of(step: Step) -> Asked:
    """Once the step's own page has been drawn, since that works out the answer."""
    found = answers.found()
    match step.vote:
        case "guess":
            if not found.guesses:
                raise UserError("This view has no guess to vote on.")
            truth = next((place for place, guess in enumerate(found.guesses) if guess == found.outcome), None)
            return Question(step.question, tuple(found.guesses.values())), truth
        case "percent":
            if found.share is None and not found.job:
                raise UserError("This view has no score for the hall to guess.")
            return Question(step.question), None if found.share is None else 100 * found.share
        case "digit":
            run = _network()
            if (index := address.index("image", len(run.test), None)) is None:
                raise UserError("To ask about an image, name it in the address, as in image=8.")
            return votes.image_question(run, index, step.question)
    return Question(step.question, tuple(step.choices)), step.marked


def _network() -> Run:
    if (run := answers.found().run) is None:
        raise UserError("This page has no network whose image could be asked about.")
    return run


def form(room: Room) -> Html:
    """For a question on the spot."""

    def ask(how: str) -> None:
        poll = polls.ask(room, browser.request().tap, *_typed(room, how))
        browser.go(browser.query() | {"aside": "question", "poll": poll.id, "ask": "", "choices": ""})

    browser.on("ask the hall", ask)
    row = controls.Row()
    row.add(widgets.box("Your question", "ask", address.text("ask"), maxlength=polls.LONGEST_QUESTION))
    row.add(widgets.box("Its choices, with ; between them", "choices", address.text("choices"), placeholder="Yes; No"))
    buttons = [action(words, do("ask the hall", how), main=True) for how, words in lecture.HOW_TO_ASK.items()]
    return lecture.slide(
        tag("h2", "Ask the hall"), row.html(), tag("div.actions", buttons), tools=action("Cancel", lecture.NO_ASIDE)
    )


def _typed(room: Room, how: str) -> Asked:
    if how == "digit":
        asked = sum(bool(poll.question.image) for poll in polls.every(room))
        return votes.image_question(_network(), votes.misread_image(_network(), asked))
    if not (words := address.text("ask").strip()):
        raise UserError("Type your question first.")
    typed = [choice.strip() for choice in address.text("choices").split(";") if choice.strip()]
    return Question(words, tuple(typed or ("Yes", "No")) if how == "choices" else ()), None


def slide(room: Room, poll: Poll, stage: str, key: str) -> Html:
    """`key` is the one of the address that holds this poll's stage."""

    def again(_: str) -> None:
        polls.ask_again(poll)
        rooms.change(room, "cue", poll.cue)

    browser.on("vote again", again)
    browser.on("reveal", lambda _: polls.reveal(poll))
    browser.on("cue", lambda _: rooms.change(room, "cue", poll.cue))
    browser.download("download votes", f"votes-{room.code}.csv", lambda: to_csv(votes.table(room)))
    found = votes.tally(poll)
    second = action("Vote again" if poll.round == 1 else "Reopen the vote", {key: "question", **do("vote again")})
    if stage == "votes" and poll.revealed:
        marking = key == "aside" and not poll.question.image and _marking(poll)
        tools = [marking, job_button(), second, action("Download the votes", do("download votes"))]
        return lecture.slide(figures.results(found), tools=tools)
    browser.look_again(PACE)
    tools = [
        not poll.revealed and room.cue != poll.cue and action("Bring the phones here", do("cue"), main=True),
        bool(poll.revealed or (poll.round == 1 and found.total)) and second,
        job_button(),
        action("Reveal", {key: "votes", **do("reveal")}, main=True),
    ]
    return lecture.slide(figures.asked(poll.question), figures.count(found, rooms.arrivals(room)), tools=tools)


def _marking(poll: Poll) -> Html:
    """Nothing on the page knows the answer to a question that was typed, so the presenter gives it."""
    choices = poll.question.choices

    def mark(text: str) -> None:
        try:
            truth = float(text.replace(",", ".").removesuffix("%")) if text else None
        except ValueError:
            truth = -1
        if truth is not None and not 0 <= truth <= poll.question.values[-1]:
            raise UserError("The true value must be a number from 0 to 100.")
        polls.mark(poll, truth)

    browser.on("mark", mark)
    shown = "" if poll.truth is None else f"{poll.truth:g}"
    if choices:
        return widgets.menu("The true answer", "do:mark", {"": "not given", **dict(enumerate(choices))}, shown)
    return widgets.box("The true value, in %", "do:mark", shown, inputmode="decimal")


def job_button() -> Html | None:
    """The page is hidden, so a slide offers the job that its answer waits for."""
    if (job := answers.found().job) is None:
        return None
    label, name = job
    return note("Working…") if jobs.is_waiting() else action(label, do(name))
