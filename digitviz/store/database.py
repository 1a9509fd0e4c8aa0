"""The SQLite file that holds rooms, drawings and votes. What a transaction wrote is on the disk when it ends."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock

from digitviz.errors import UserError
from digitviz.store import folders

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
    removed INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (room, digest));
ALTER TABLE rooms ADD cue TEXT NOT NULL DEFAULT 'draw';
ALTER TABLE rooms ADD version INTEGER NOT NULL DEFAULT 0;
CREATE TABLE polls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE, name TEXT NOT NULL,
    question TEXT NOT NULL,  -- JSON
    truth REAL, round INTEGER NOT NULL DEFAULT 1, revealed INTEGER NOT NULL DEFAULT 0, UNIQUE (room, name));
CREATE TABLE votes (
    poll INTEGER NOT NULL REFERENCES polls ON DELETE CASCADE, round INTEGER NOT NULL, voter TEXT NOT NULL,
    value INTEGER NOT NULL, PRIMARY KEY (poll, round, voter)) WITHOUT ROWID
"""
_MIGRATIONS = [_FORMAT_1, _FORMAT_2]  # each leads on from the one before
_turns = Lock()  # threads take turns on one connection, which is quicker than waiting on SQLite's own locks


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
def transaction() -> Iterator[sqlite3.Connection]:
    try:
        with _turns, _connection(folders.home() / "rooms.sqlite") as database:
            yield database
    except (sqlite3.Error, OSError) as error:
        cause = getattr(error, "strerror", error)
        raise UserError(f"The rooms cannot be read or saved: {cause}. Check the disk, or set DIGITVIZ_HOME.") from error
