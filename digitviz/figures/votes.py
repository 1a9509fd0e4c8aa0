"""A question to the hall: on the projector, on a phone, and once it is revealed."""

from collections import Counter
from typing import Any

import numpy as np

from digitviz.analysis.votes import Question, Tally
from digitviz.analysis.wording import counted
from digitviz.figures.toolkit.charts import Bar, bars
from digitviz.figures.toolkit.markup import Html, join, lead, note, strong, tag
from digitviz.figures.toolkit.palette import MUTED, SECOND
from digitviz.figures.toolkit.pixels import picture

ROUNDS = ("First vote", "Second vote")


def _image(question: Question) -> Html | bool:
    return bool(question.image) and tag("div.puzzle", picture(np.array(question.image) / 255, "The image to read"))


def asked(question: Question) -> Html:
    listed = (
        not question.image and question.choices and tag("ul.choices", [tag("li", each) for each in question.choices])
    )
    return join(tag("h1", question.words), _image(question), listed or None)


def count(found: Tally, phones: int) -> Html:
    """All that is shown of the votes until they are revealed."""
    state = "closed" if found.poll.revealed else f"{counted(phones, 'phone')} in the room"
    which = "Second vote: " if found.poll.round > 1 else ""
    return tag("p.tally", which, strong(counted(found.total, "vote")), " · ", tag("small", state), role="status")


def phones(number: int) -> Html:
    return tag("p.tally", strong(counted(number, "phone")), " in the room", role="status")


def results(found: Tally, own: int | None = None) -> Html:
    """The rounds side by side, on one scale."""
    poll, rounds = found.poll, [found.grouped(votes) for votes in found.rounds]
    true_row, most = (
        found.row_of(poll.truth),
        max((max(votes.values()) / votes.total() for votes in rounds if votes), default=1),
    )

    def bar(row: int, name: str, votes: Counter[int]) -> Bar:
        marks = {
            "network": poll.question.image and row == poll.question.reading,
            "you": votes is rounds[-1] and row == found.row_of(own),
        }
        label = [
            strong("✓ ", name) if row == true_row else name,
            [tag("small", f" {mark}") for mark, holds in marks.items() if holds],
        ]
        return Bar(label, votes[row] / max(votes.total(), 1), f"{votes[row]:,}", SECOND if row == true_row else MUTED)

    charts = [
        tag("div", len(rounds) > 1 and tag("h4", heading), bars([bar(*row, votes) for row in found.rows.items()], most))
        for heading, votes in zip(ROUNDS, rounds, strict=False)
    ]
    return join(tag("h2", poll.question.words), lead(found.verdict), tag("div.rounds", _image(poll.question), charts))


def ballot(found: Tally, own: int | None) -> Html:
    """On a phone. web/hall.js sends a vote, and says when it has been counted."""
    poll, question = found.poll, found.poll.question
    answers: Any
    if question.choices:
        buttons = [tag("button.action", name, data_vote=value) for value, name in enumerate(question.choices)]
        answers = tag(f"div.answers{'.short' if max(map(len, question.choices)) <= 3 else ''}", buttons)
    else:
        slider = tag("input", type="range", max=100, value=50 if own is None else own, aria_label="Your guess")
        answers = tag("div.answers", tag("output"), slider, tag("button.action.main", "Send my guess", data_vote=""))
    return tag(
        "div.ballot",
        poll.round > 1 and note("Second vote. What do you think now?"),
        tag("h2", question.words),
        _image(question),
        answers,
        tag("p.counted", role="status"),
        note("Votes are anonymous."),
        data_ballot=f"{poll.id} {poll.round}",
        data_own=own,
    )
