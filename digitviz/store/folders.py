"""Where things live, and how a folder is written so that it is either whole or absent. Imports no torch."""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_data_path

from digitviz.datasets import ARTIFACTS, BUILT_IN
from digitviz.errors import UserError
from digitviz.recipe import SHIPPED

FORMAT = 2
CACHED = "run-"  # the names of unnamed runs begin so
ABOUT = "about.json"
OWN_NETWORK, OWN_DATA = "my.network", "my.data"  # a visitor's uploads; no stored name has a dot
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,47}", re.IGNORECASE | re.ASCII)


def home() -> Path:
    return Path(os.environ.get("DIGITVIZ_HOME") or user_data_path("digitviz", appauthor=False)).expanduser()


def network_folder(name: str) -> Path:
    if name in SHIPPED:
        return ARTIFACTS / "networks" / name
    return home() / ("cache" if name.startswith(CACHED) else "networks") / _safe(name)


def data_folder(name: str) -> Path:
    return home() / "data" / _safe(name)


def network_names() -> list[str]:
    """The shipped networks, then the user's named ones."""
    return [*SHIPPED, *added_networks()]


def added_networks() -> list[str]:
    return _names_in(home() / "networks")


def data_names() -> list[str]:
    return [*BUILT_IN, *_names_in(home() / "data")]


def check_free(name: str) -> None:
    """Networks and data sets share one set of names, so that `digitviz remove NAME` is never in doubt."""
    if _safe(name).lower().startswith(CACHED):
        raise UserError(f"Names that begin with {CACHED!r} are kept for unnamed runs. Choose another.")
    if name.lower() in map(str.lower, network_names() + data_names()):
        way_out = "" if name.lower() in SHIPPED | BUILT_IN else f", or first run: digitviz remove {name}"
        raise UserError(f"The name {name!r} is taken. Choose another{way_out}.")


def version(folder: Path) -> tuple[int, int] | None:
    """It changes whenever what a folder holds is replaced."""
    with suppress(OSError):
        status = (folder / ABOUT).stat()
        return status.st_ino, status.st_mtime_ns
    return None


@contextmanager
def locked() -> Iterator[None]:
    """One process at a time may replace or remove things. Readers need no lock."""
    try:
        home().mkdir(parents=True, exist_ok=True)
        with FileLock(home() / ".lock"):
            yield
    except OSError as error:
        raise UserError(f"Could not change {home()}: {error.strerror}. Make room, or set DIGITVIZ_HOME.") from error


@contextmanager
def writing(folder: Path, replace: bool = False) -> Iterator[Path]:
    """Yield a draft folder to fill, then put it in place in one step.

    A folder already there is left alone, unless it is to be replaced. Then the draft's files must have new names.
    """
    drafts = folder.parent / ".drafts"
    try:
        drafts.mkdir(parents=True, exist_ok=True)
        for stale in drafts.iterdir():  # left by a process that was killed
            if _age(stale) > 24 * 3600:
                shutil.rmtree(stale, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=drafts) as scratch:
            draft = Path(scratch, folder.name)
            draft.mkdir()
            yield draft
            for path in draft.iterdir():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            if replace:
                _move_into(folder, draft)
            else:
                draft.rename(folder)
    except OSError as error:
        if not replace and (folder / ABOUT).exists():
            raise UserError(f"The name {folder.name!r} was taken meanwhile. Choose another.") from error
        cause = error.strerror or error
        raise UserError(f"Could not save {folder.name}: {cause}. Make room, or set DIGITVIZ_HOME.") from error


def _move_into(folder: Path, draft: Path) -> None:
    """A folder cannot be renamed over another, but a file can. So about.json, which names the others, goes last."""
    old = [path for path in folder.iterdir() if path.name != ABOUT]
    for path in sorted(draft.iterdir(), key=lambda path: path.name == ABOUT):
        path.replace(folder / path.name)
    for path in old:
        with suppress(OSError):  # on Windows, while it is being read; it goes the next time
            path.unlink()


def delete(folder: Path) -> None:
    """Remove a folder in one step, so that no reader finds half of it."""
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as trash:
        folder.rename(Path(trash, folder.name))


def remove(name: str) -> None:
    """Delete one of the user's networks or data sets."""
    if name in SHIPPED | BUILT_IN:
        raise UserError(f"{name} ships with digitviz and cannot be removed.")
    folder = data_folder(name) if name in data_names() else network_folder(name)
    if not folder.is_dir():
        raise UserError(f"There is no network or data set called {name!r}. See: digitviz list")
    with locked():
        if users := [network for network in network_names() if _data_of(network) == name]:
            raise UserError(f"{name} is the data of {', '.join(users)}. Remove those networks first.")
        delete(folder)
        remove_unused_data()


def remove_unused_data() -> None:
    """Data that came attached to networks goes with the last of them. Data that the user named stays."""
    used = [_data_of(network) for network in added_networks()]
    if None in used:  # a network that cannot be read now may need any of it
        return
    for name in set(_names_in(home() / "data")) - set(used):
        with suppress(UserError), reading(data_folder(name)) as about:
            if about.get("attached"):
                delete(data_folder(name))


def _data_of(network: str) -> str | None:
    with suppress(UserError), reading(network_folder(network)) as about:
        return about["recipe"]["data"]
    return None


def write_about(folder: Path, about: dict[str, Any]) -> None:
    (folder / ABOUT).write_text(json.dumps({"format": FORMAT, **about}, indent=1) + "\n", encoding="utf-8")


@contextmanager
def reading(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield a folder's about.json. Whatever goes wrong while its files are read means that they are damaged."""
    try:
        about = json.loads((folder / ABOUT).read_text(encoding="utf-8"))
        if about["format"] > FORMAT:
            raise UserError(
                f"{folder.name} was saved by a newer digitviz (format {about['format']}). Upgrade to open it."
            )
        yield about
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"The files of {folder.name} are damaged ({type(error).__name__}). "
            f"Everything else still works. To clear it away: digitviz remove {folder.name}"
        ) from error


def _names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*/") if _NAME.fullmatch(path.name) and path.is_dir())


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:  # another process has just finished with it
        return 0


def _safe(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise UserError(f"{name[:60]!r} cannot be a name: use up to 48 letters, digits, hyphens and underscores.")
    return name
