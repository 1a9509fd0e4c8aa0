"""Rooms and their drawings, in SQLite. A drawing is on the disk before it is acknowledged."""

import base64
import hashlib
import json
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
from digitviz.ink import CANVAS
from digitviz.store import folders

MOST_POINTS = 3000  # in a drawing; a digit takes about a hundred
MOST_A_MINUTE = 60  # from one visitor
MOST_DRAWINGS = 10_000  # in a room
MOST_ROOMS = 500
EMPTY_HOURS = 24  # after which a room with no drawing expires

KEY_BYTES = 150  # so long that a status bar on a projector has no room for all of a presenter's link

_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ"  # none that looks like a digit
_FORMAT_1 = """
CREATE TABLE rooms (
    code TEXT PRIMARY KEY, key TEXT NOT NULL, network TEXT NOT NULL, classes TEXT NOT NULL,
    paused INTEGER NOT NULL DEFAULT 0, arrivals INTEGER NOT NULL DEFAULT 0, opened REAL NOT NULL);
CREATE TABLE drawings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
    visitor TEXT NOT NULL, turn INTEGER NOT NULL, label INTEGER NOT NULL, sent REAL NOT NULL,
    strokes TEXT,  -- JSON; NULL once the presenter has removed it, so that its turn is not taken again
    UNIQUE (room, visitor, turn))
"""
_FORMAT_2 = """
ALTER TABLE rooms ADD centring INTEGER NOT NULL DEFAULT 1;
ALTER TABLE rooms ADD wall INTEGER NOT NULL DEFAULT 1;
ALTER TABLE rooms ADD host TEXT NOT NULL DEFAULT '';
CREATE TABLE visitors (
    room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE, digest TEXT NOT NULL, visitor TEXT NOT NULL,
    removed INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (room, digest))
"""
_MIGRATIONS = [_FORMAT_1, _FORMAT_2]  # each leads on from the one before
_SETTINGS = ("network", "paused", "centring", "wall", "host")
_turns = Lock()  # threads take turns on one connection, which is quicker than waiting on SQLite's own locks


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


@lru_cache(maxsize=1)
def _connection(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, check_same_thread=False)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    with database:
        database.execute("BEGIN IMMEDIATE")  # so that two processes cannot both migrate
        (stored_format,) = database.execute("PRAGMA user_version").fetchone()
        if stored_format > len(_MIGRATIONS):
            raise UserError("The rooms were saved by a newer digitviz. Upgrade to open them.")
        for version, migration in enumerate(_MIGRATIONS[stored_format:], start=stored_format + 1):
            for statement in [*migration.split(";\n"), f"PRAGMA user_version = {version}"]:
                database.execute(statement)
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


def create(network: str, classes: tuple[str, ...], secret: str = "") -> Room:
    """A new room, whose key is made from the secret. The same secret again gives the same room."""
    key = base64.urlsafe_b64encode(
        hashlib.shake_256((secret or secrets.token_hex()).encode()).digest(KEY_BYTES)
    ).decode()
    for room in _rooms("WHERE key = ?", key):
        return room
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
        room = Room(code, key, classes, network)
        database.execute(
            "INSERT INTO rooms (code, key, network, classes, opened) VALUES (?, ?, ?, ?, ?)",
            [code, room.key, network, json.dumps(classes), time.time()],
        )
    return room


def _rooms(where: str, *values: str) -> list[Room]:
    with _database() as database:
        rows = database.execute(f"SELECT code, key, classes, {', '.join(_SETTINGS)} FROM rooms {where}", values)
        return [
            Room(code, key, tuple(json.loads(classes)), network, bool(paused), bool(centring), bool(wall), host)
            for code, key, classes, network, paused, centring, wall, host in rows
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
    with _database() as database:
        database.execute(f"UPDATE rooms SET {setting} = ? WHERE code = ?", [value, room.code])


def delete(room: Room) -> None:
    with _database() as database:
        database.execute("DELETE FROM rooms WHERE code = ?", [room.code])


def join(room: Room, token: str) -> str:
    """What the room calls the browser with this token: its place in the order of arrival, and a digest.

    The digest differs from room to room, and does not give the token away.
    """
    digest = hashlib.sha256(f"{room.code} {token}".encode()).hexdigest()[:16]
    with _database() as database:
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
    with _database() as database:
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
            "SELECT id, visitor, label, strokes FROM drawings WHERE room = ? ORDER BY id", [room.code]
        ).fetchall()
    return [Drawing(*row, number=number) for number, row in enumerate(rows) if row[-1]]  # type: ignore[misc]


def remove(room: Room, drawing: Drawing) -> None:
    with _database() as database:
        database.execute("UPDATE drawings SET strokes = NULL WHERE room = ? AND id = ?", [room.code, drawing.id])


def remove_visitor(room: Room, visitor: str) -> None:
    """Remove all of a visitor's drawings, and take no more."""
    with _database() as database:
        database.execute("UPDATE drawings SET strokes = NULL WHERE room = ? AND visitor = ?", [room.code, visitor])
        database.execute("UPDATE visitors SET removed = 1 WHERE room = ? AND visitor = ?", [room.code, visitor])


def removed_visitors(room: Room) -> set[str]:
    with _database() as database:
        rows = database.execute("SELECT visitor FROM visitors WHERE room = ? AND removed", [room.code])
        return {visitor for (visitor,) in rows}


def readmit(room: Room) -> None:
    """Let every removed visitor draw again."""
    with _database() as database:
        database.execute("UPDATE visitors SET removed = 0 WHERE room = ?", [room.code])
