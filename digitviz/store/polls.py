"""A room's questions, and the votes on them. A vote is on the disk before it is acknowledged."""

import json
from collections import Counter
from dataclasses import asdict, dataclass

from digitviz.errors import UserError
from digitviz.store.database import transaction
from digitviz.store.rooms import Room, digest_of

MOST_POLLS = 200  # in a room
MOST_VOTES = 5000  # in one round
MOST_CHOICES = 8
LONGEST_QUESTION, LONGEST_CHOICE = 160, 40
CLOSED = "That vote has closed, so your answer was not counted."


@dataclass(frozen=True)
class Question:
    words: str
    choices: tuple[str, ...] = ()  # if there are none, the answer is a percentage
    image: tuple[tuple[int, ...], ...] = ()  # to be read, from 0 to 255; the choices are then the classes
    network: str = ""  # the one that has read it too
    reading: int = 0  # that network's choice

    def __post_init__(self) -> None:
        if not 0 < len(self.words) <= LONGEST_QUESTION:
            raise UserError(f"A question needs from 1 to {LONGEST_QUESTION} characters, not {len(self.words):,}.")
        if self.choices and not self.image:
            if not 2 <= len(self.choices) <= MOST_CHOICES:
                raise UserError(f"A question needs from 2 to {MOST_CHOICES} choices, not {len(self.choices):,}.")
            if (longest := max(map(len, self.choices))) > LONGEST_CHOICE:
                raise UserError(f"A choice may have {LONGEST_CHOICE} characters, not {longest:,}.")

    @property
    def values(self) -> range:
        """What a vote can be."""
        return range(len(self.choices) or 101)


@dataclass(frozen=True)
class Poll:
    id: int
    question: Question
    truth: float | None  # a choice's number, or a percentage
    round: int  # 1, or 2 after a discussion
    revealed: bool  # which also closes it

    @property
    def cue(self) -> str:
        return f"poll {self.id}"


def _polls(room: Room, where: str = "", *values: object) -> list[Poll]:
    with transaction() as database:
        query = f"SELECT id, question, truth, round, revealed FROM polls WHERE room = ? {where} ORDER BY id"
        rows = database.execute(query, [room.code, *values]).fetchall()
    return [Poll(id, _question(text), truth, round, bool(revealed)) for id, text, truth, round, revealed in rows]


def _question(text: str) -> Question:
    fields = json.loads(text)
    return Question(**fields | {"choices": tuple(fields["choices"]), "image": tuple(map(tuple, fields["image"]))})


def every(room: Room) -> list[Poll]:
    return _polls(room)


def find(room: Room, number: str) -> Poll | None:
    return next(iter(_polls(room, "AND id = ?", number)), None)


def cued(room: Room) -> Poll | None:
    """The one that the phones show."""
    return find(room, room.cue.removeprefix("poll ")) if room.cue.startswith("poll ") else None


def named(room: Room, name: str) -> Poll | None:
    return next(iter(_polls(room, "AND name = ?", name)), None)


def ask(room: Room, name: str, question: Question, truth: float | None = None) -> Poll:
    """A new poll. The same name again gives the same one."""
    if poll := named(room, name):
        return poll
    with transaction() as database:
        if database.execute("SELECT count(*) FROM polls WHERE room = ?", [room.code]).fetchone()[0] >= MOST_POLLS:
            raise UserError(f"The room is at its limit of {MOST_POLLS} questions. Open another.")
        database.execute(
            "INSERT OR IGNORE INTO polls (room, name, question, truth) VALUES (?, ?, ?, ?)",
            [room.code, name, json.dumps(asdict(question)), truth],
        )
    return _polls(room, "AND name = ?", name)[0]


def _change(poll: Poll, assignments: str, *values: object) -> None:
    with transaction() as database:
        database.execute(f"UPDATE polls SET {assignments} WHERE id = ?", [*values, poll.id])
        database.execute(
            "UPDATE rooms SET version = version + 1 WHERE code = (SELECT room FROM polls WHERE id = ?)", [poll.id]
        )


def reveal(poll: Poll) -> None:
    _change(poll, "revealed = 1")


def mark(poll: Poll, truth: float | None) -> None:
    _change(poll, "truth = ?", truth)


def ask_again(poll: Poll) -> None:
    """Open the second round; or the first, if nobody voted in that."""
    _change(poll, "revealed = 0, round = 1 + EXISTS (SELECT * FROM votes WHERE poll = polls.id AND round = 1)")


def _voter(room: Room, poll: Poll, token: str) -> str:
    """It differs from poll to poll, so that no vote can be tied to another, or to a drawing."""
    return digest_of(f"{room.code} {poll.id}", token)


def vote(room: Room, token: str, ballot: str) -> None:
    """`ballot` is a poll's number, its round and a value. It takes the place of the browser's earlier one."""
    poll, (heading, _, value) = cued(room), ballot.rpartition(" ")
    if poll is None or heading != f"{poll.id} {poll.round}":
        raise UserError(CLOSED)
    if value not in map(str, poll.question.values):
        raise UserError("That is not one of the answers.")
    voter = _voter(room, poll, token)
    with transaction() as database:
        if database.execute(
            "SELECT revealed OR round != ? FROM polls WHERE id = ?", [poll.round, poll.id]
        ).fetchone() != (0,):
            raise UserError(CLOSED)
        present = "SELECT 1 FROM visitors WHERE room = ? AND digest = ? AND NOT removed"
        if not database.execute(present, [room.code, digest_of(room.code, token)]).fetchone():
            raise UserError("This room takes no vote from this browser.")
        others = "SELECT count(*) FROM votes WHERE poll = ? AND round = ? AND voter != ?"
        if database.execute(others, [poll.id, poll.round, voter]).fetchone()[0] >= MOST_VOTES:
            raise UserError(f"This vote is at its limit of {MOST_VOTES:,} answers.")
        database.execute("INSERT OR REPLACE INTO votes VALUES (?, ?, ?, ?)", [poll.id, poll.round, voter, int(value)])


def own_vote(room: Room, poll: Poll, token: str) -> int | None:
    with transaction() as database:
        query = "SELECT max(value) FROM votes WHERE poll = ? AND round = ? AND voter = ?"
        return database.execute(query, [poll.id, poll.round, _voter(room, poll, token)]).fetchone()[0]


def counts(poll: Poll) -> list[Counter[int]]:
    """For each round, the votes for each value."""
    rounds = [Counter[int]() for _ in range(poll.round)]
    with transaction() as database:
        query = "SELECT round, value, count(*) FROM votes WHERE poll = ? AND round <= ? GROUP BY round, value"
        for round, value, count in database.execute(query, [poll.id, poll.round]):
            rounds[round - 1][value] = count
    return rounds
