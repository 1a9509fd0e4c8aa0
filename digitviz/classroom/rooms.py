"""Rooms and their drawings, in SQLite. A drawing is on the disk before it is acknowledged."""

import json
import re
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from digitviz.errors import UserError
from digitviz.store import folders

CANVAS = 280  # the side of the square that strokes are drawn on
MOST_POINTS = 3000  # in a drawing; a digit takes about a hundred
MOST_A_MINUTE = 60  # from one visitor
MOST_DRAWINGS = 10_000  # in a room
MOST_ROOMS = 500
EMPTY_HOURS = 24  # after which a room with no drawing expires

KEY_BYTES = 150  # so long that an address bar on a projector has no room for the end of it

_FORMAT = 1
_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ"  # none that looks like a digit
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS rooms (
    code TEXT PRIMARY KEY, key TEXT NOT NULL, network TEXT NOT NULL, classes TEXT NOT NULL,
    paused INTEGER NOT NULL DEFAULT 0, arrivals INTEGER NOT NULL DEFAULT 0, opened REAL NOT NULL);
CREATE TABLE IF NOT EXISTS drawings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
    visitor TEXT NOT NULL, turn INTEGER NOT NULL, label INTEGER NOT NULL, sent REAL NOT NULL,
    strokes TEXT,  -- JSON; NULL once the presenter has removed it, so that its turn is not taken again
    UNIQUE (room, visitor, turn));
PRAGMA user_version = {_FORMAT};
"""
_turns = Lock()  # threads take turns on one connection, which is quicker than waiting on SQLite's own locks


@dataclass(frozen=True)
class Room:
    code: str
    key: str  # the presenter's secret
    network: str  # the one that answers the students
    classes: tuple[str, ...]
    paused: bool

    def opens_with(self, key: str) -> bool:
        return secrets.compare_digest(key.encode(), self.key.encode())


@dataclass(frozen=True)
class Drawing:
    id: int
    visitor: str
    label: int  # what the visitor was asked to draw
    strokes: str  # JSON


@lru_cache(maxsize=1)
def _connection(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, check_same_thread=False)
    if database.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
        raise UserError("The rooms were saved by a newer digitviz. Upgrade to open them.")
    database.executescript(f"PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; {_SCHEMA}")
    return database


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """One transaction."""
    try:
        with _turns, _connection(folders.home() / "rooms.sqlite") as database:
            yield database
    except (sqlite3.Error, OSError) as error:
        cause = getattr(error, "strerror", error)
        raise UserError(f"The rooms cannot be read or saved: {cause}. Check the disk, or set DIGITVIZ_HOME.") from error


def create(network: str, classes: tuple[str, ...]) -> Room:
    with _database() as database:
        database.execute(
            "DELETE FROM rooms WHERE opened < ? AND code NOT IN (SELECT room FROM drawings WHERE strokes NOT NULL)",
            [time.time() - EMPTY_HOURS * 3600],
        )
        taken = {code for (code,) in database.execute("SELECT code FROM rooms")}
        if len(taken) >= MOST_ROOMS:
            raise UserError(f"This server is at its limit of {MOST_ROOMS} rooms. Its owner can run: digitviz rooms")
        while (code := "".join(secrets.choice(_LETTERS) for _ in range(5))) in taken:
            pass
        room = Room(code, secrets.token_urlsafe(KEY_BYTES), network, classes, paused=False)
        database.execute(
            "INSERT INTO rooms (code, key, network, classes, opened) VALUES (?, ?, ?, ?, ?)",
            [code, room.key, network, json.dumps(classes), time.time()],
        )
    return room


def _rooms(where: str, *values: str) -> list[Room]:
    with _database() as database:
        rows = database.execute(f"SELECT code, key, network, classes, paused FROM rooms {where}", values).fetchall()
    return [Room(*start, tuple(json.loads(classes)), bool(paused)) for *start, classes, paused in rows]  # type: ignore[call-arg]


def every() -> list[Room]:
    return _rooms("ORDER BY opened")


def find(code: str) -> Room:
    if not (found := _rooms("WHERE code = ?", code.strip().upper())):
        raise UserError("There is no room with that code. Check it, or ask whether the room was closed.")
    return found[0]


def pause(room: Room, paused: bool) -> None:
    with _database() as database:
        database.execute("UPDATE rooms SET paused = ? WHERE code = ?", [paused, room.code])


def delete(room: Room) -> None:
    with _database() as database:
        database.execute("DELETE FROM rooms WHERE code = ?", [room.code])


def join(room: Room) -> str:
    """A new visitor's token: their place in the order of arrival, and a random part that nobody else can guess."""
    with _database() as database:
        database.execute("UPDATE rooms SET arrivals = arrivals + 1 WHERE code = ?", [room.code])
        place = database.execute("SELECT max(arrivals) FROM rooms WHERE code = ?", [room.code]).fetchone()[0]
    return f"{place or 0}-{secrets.token_hex(8)}"


def parse_visitor(text: str) -> str:
    if not re.fullmatch("[0-9]{1,9}-[0-9a-f]{16}", text):
        raise ValueError(text)
    return text


def prompt(room: Room, visitor: str, turn: int) -> int:
    """The class to ask for. Each visitor goes round them all, and starts one further on than the one before."""
    return (int(visitor.partition("-")[0]) + turn) % len(room.classes)


def progress(room: Room, visitor: str) -> tuple[int, Drawing | None]:
    """The visitor's turn, counted from 0, and their last drawing if it is still there."""
    with _database() as database:
        turn, *last = database.execute(
            "SELECT max(turn), id, visitor, label, strokes FROM drawings WHERE room = ? AND visitor = ?",
            [room.code, visitor],
        ).fetchone()
    return (0, None) if turn is None else (turn + 1, Drawing(*last) if last[-1] else None)


def send(room: Room, visitor: str, turn: int, strokes: list[np.ndarray]) -> None:
    """Keep a visitor's drawing for one turn. The same turn sent again changes nothing."""
    if sum(map(len, strokes)) > MOST_POINTS:
        raise UserError(f"A drawing may have {MOST_POINTS:,} points. Clear it and draw just the one.")
    points = [stroke.clip(-CANVAS, 2 * CANVAS).round().astype(int).tolist() for stroke in strokes]
    if find(room.code).paused:
        raise UserError("The room is paused. Your drawing is still here: send it when the room opens again.")
    with _database() as database:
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
    with _database() as database:
        rows = database.execute(
            "SELECT id, visitor, label, strokes FROM drawings WHERE room = ? AND strokes NOT NULL ORDER BY id",
            [room.code],
        ).fetchall()
    return [Drawing(*row) for row in rows]


def remove(room: Room, drawing: Drawing, whole_visitor: bool = False) -> None:
    with _database() as database:
        database.execute(
            "UPDATE drawings SET strokes = NULL WHERE room = ? AND (id = ? OR ? AND visitor = ?)",
            [room.code, drawing.id, whole_visitor, drawing.visitor],
        )
