"""Rooms and their drawings, in the database. A drawing is on the disk before it is acknowledged."""

import base64
import hashlib
import json
import secrets
import time
from dataclasses import dataclass

import numpy as np

from digitviz.errors import UserError
from digitviz.ink import CANVAS
from digitviz.store.database import transaction

MOST_POINTS = 3000  # in a drawing; a digit takes about a hundred
MOST_A_MINUTE = 60  # from one visitor
MOST_DRAWINGS = 10_000  # in a room
MOST_ROOMS = 500
EMPTY_HOURS = 24  # after which a room with no drawing or vote expires

KEY_BYTES = 150  # so long that a status bar on a projector has no room for all of a presenter's link

DRAW, WAIT = "draw", "wait"

_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ"  # none that looks like a digit
_SETTINGS = ("network", "paused", "centring", "wall", "host", "cue")


@dataclass(frozen=True)
class Room:
    code: str
    key: str  # the presenter's secret
    classes: tuple[str, ...]
    network: str  # the one that answers the students, and marks the wall
    paused: bool = False
    centring: bool = True  # whether drawings are centred before they are read
    wall: bool = True  # whether the presenter's screens show the drawings
    host: str = ""  # the server's address on the hall's network, if the one that it finds is wrong
    cue: str = DRAW  # what the phones show: DRAW, WAIT, "poll 3", or the address of a view to try
    version: int = 0  # it goes up whenever the phones have something new to show

    def opens_with(self, keys: list[object]) -> bool:
        """Whether its key is among those that a browser holds."""
        return any(secrets.compare_digest(ascii(key), ascii(self.key)) for key in keys[:50])


@dataclass(frozen=True)
class Drawing:
    id: int
    visitor: str
    label: int  # what the visitor was asked to draw
    strokes: str  # JSON
    number: int = 0  # its place among the room's drawings, the removed ones included, counted from 0


def create(network: str, classes: tuple[str, ...], secret: str = "") -> Room:
    """A new room, whose key is made from the secret. The same secret again gives the same room."""
    key = base64.urlsafe_b64encode(
        hashlib.shake_256((secret or secrets.token_hex()).encode()).digest(KEY_BYTES)
    ).decode()
    for room in _rooms("WHERE key = ?", key):
        return room
    with transaction() as database:
        database.execute(
            "DELETE FROM rooms WHERE opened < ? AND code NOT IN (SELECT room FROM drawings WHERE strokes NOT NULL)"
            " AND code NOT IN (SELECT room FROM polls WHERE id IN (SELECT poll FROM votes))",
            [time.time() - EMPTY_HOURS * 3600],
        )
        taken = {code for (code,) in database.execute("SELECT code FROM rooms")}
        if len(taken) >= MOST_ROOMS:
            raise UserError(f"This server is at its limit of {MOST_ROOMS} rooms. Its owner can run: digitviz rooms")
        while (code := "".join(secrets.choice(_LETTERS) for _ in range(5))) in taken:
            pass
        room = Room(code, key, classes, network)
        database.execute(
            "INSERT INTO rooms (code, key, network, classes, opened) VALUES (?, ?, ?, ?, ?)",
            [code, room.key, network, json.dumps(classes), time.time()],
        )
    return room


def _rooms(where: str, *values: str) -> list[Room]:
    with transaction() as database:
        rows = database.execute(
            f"SELECT code, key, classes, {', '.join(_SETTINGS)}, version FROM rooms {where}", values
        )
        return [
            Room(code, key, tuple(json.loads(classes)), network, bool(paused), bool(centring), bool(wall), *rest)
            for code, key, classes, network, paused, centring, wall, *rest in rows
        ]


def every() -> list[Room]:
    return _rooms("ORDER BY opened")


def find(code: str) -> Room:
    if not (found := _rooms("WHERE code = ?", code.strip().upper())):
        raise UserError("There is no room with that code. Check it, or ask whether the room was closed.")
    return found[0]


def change(room: Room, setting: str, value: str | bool) -> None:
    """A room's settings are its own, so every window and every phone sees the same."""
    assert setting in _SETTINGS
    with transaction() as database:
        database.execute(f"UPDATE rooms SET {setting} = ?, version = version + 1 WHERE code = ?", [value, room.code])


def delete(room: Room) -> None:
    with transaction() as database:
        database.execute("DELETE FROM rooms WHERE code = ?", [room.code])


def digest_of(purpose: str, token: str) -> str:
    return hashlib.sha256(f"{purpose} {token}".encode(errors="replace")).hexdigest()[:16]


def arrivals(room: Room) -> int:
    with transaction() as database:
        return database.execute("SELECT max(arrivals) FROM rooms WHERE code = ?", [room.code]).fetchone()[0] or 0


def join(room: Room, token: str) -> str:
    """What the room calls the browser with this token: its place in the order of arrival, and a digest.

    The digest differs from room to room, and does not give the token away.
    """
    digest = digest_of(room.code, token)
    with transaction() as database:
        known = database.execute("SELECT visitor FROM visitors WHERE room = ? AND digest = ?", [room.code, digest])
        for (visitor,) in known:
            return visitor
        database.execute("UPDATE rooms SET arrivals = arrivals + 1 WHERE code = ?", [room.code])
        (place,) = database.execute("SELECT max(arrivals) FROM rooms WHERE code = ?", [room.code]).fetchone()
        database.execute("INSERT INTO visitors VALUES (?, ?, ?, 0)", [room.code, digest, f"{place}-{digest}"])
    return f"{place}-{digest}"


def prompt(room: Room, visitor: str, turn: int) -> int:
    """The class to ask for. Each visitor goes round them all, and starts one further on than the one before."""
    return (int(visitor.partition("-")[0]) + turn) % len(room.classes)


def progress(room: Room, visitor: str) -> tuple[int, Drawing | None]:
    """The visitor's turn, counted from 0, and their last drawing if it is still there."""
    with transaction() as database:
        turn, *last = database.execute(
            "SELECT max(turn), id, visitor, label, strokes FROM drawings WHERE room = ? AND visitor = ?",
            [room.code, visitor],
        ).fetchone()
    return (0, None) if turn is None else (turn + 1, Drawing(*last) if last[-1] else None)


def refusal(room: Room, visitor: str) -> str:
    """Why the room takes nothing from a visitor for now, or "" if it does."""
    if visitor in removed_visitors(room):
        return "The presenter has removed your drawings, and this room takes no more from you."
    return "The room is paused. Your drawing is still here: send it when the room opens again." if room.paused else ""


def send(room: Room, visitor: str, turn: int, strokes: list[np.ndarray]) -> None:
    """Keep a visitor's drawing for one turn. The same turn sent again changes nothing."""
    if sum(map(len, strokes)) > MOST_POINTS:
        raise UserError(f"A drawing may have {MOST_POINTS:,} points. Clear it and draw just the one.")
    points = [stroke.clip(-CANVAS, 2 * CANVAS).round().astype(int).tolist() for stroke in strokes]
    if words := refusal(find(room.code), visitor):
        raise UserError(words)
    with transaction() as database:
        (recent,) = database.execute(
            "SELECT count(*) FROM drawings WHERE room = ? AND visitor = ? AND sent > ?",
            [room.code, visitor, time.time() - 60],
        ).fetchone()
        if recent >= MOST_A_MINUTE:
            raise UserError(f"One visitor may send {MOST_A_MINUTE} drawings a minute. Wait a little, then send it.")
        if database.execute("SELECT count(*) FROM drawings WHERE room = ?", [room.code]).fetchone()[0] >= MOST_DRAWINGS:
            raise UserError(f"The room is at its limit of {MOST_DRAWINGS:,} drawings.")
        database.execute(
            "INSERT OR IGNORE INTO drawings (room, visitor, turn, label, sent, strokes) VALUES (?, ?, ?, ?, ?, ?)",
            [
                room.code,
                visitor,
                turn,
                prompt(room, visitor, turn),
                time.time(),
                json.dumps(points, separators=(",", ":")),
            ],
        )


def drawings(room: Room) -> list[Drawing]:
    """Oldest first."""
    with transaction() as database:
        rows = database.execute(
            "SELECT id, visitor, label, strokes FROM drawings WHERE room = ? ORDER BY id", [room.code]
        ).fetchall()
    return [Drawing(*row, number=number) for number, row in enumerate(rows) if row[-1]]  # type: ignore[misc]


def remove(room: Room, drawing: Drawing) -> None:
    with transaction() as database:
        database.execute("UPDATE drawings SET strokes = NULL WHERE room = ? AND id = ?", [room.code, drawing.id])


def remove_visitor(room: Room, visitor: str) -> None:
    """Remove all of a visitor's drawings, and take no more."""
    with transaction() as database:
        database.execute("UPDATE drawings SET strokes = NULL WHERE room = ? AND visitor = ?", [room.code, visitor])
        database.execute("UPDATE visitors SET removed = 1 WHERE room = ? AND visitor = ?", [room.code, visitor])


def removed_visitors(room: Room) -> set[str]:
    with transaction() as database:
        rows = database.execute("SELECT visitor FROM visitors WHERE room = ? AND removed", [room.code])
        return {visitor for (visitor,) in rows}


def readmit(room: Room) -> None:
    """Let every removed visitor draw again."""
    with transaction() as database:
        database.execute("UPDATE visitors SET removed = 0 WHERE room = ?", [room.code])
