"""A user's own images as a Dataset: files, then parts (images with labels), then classes, pixels and splits."""

from functools import partial
from pathlib import Path

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.importing.archives import TooLarge
from digitviz.importing.data import formats
from digitviz.importing.data.assembly import assemble, assemble_whole, strokes_in
from digitviz.importing.data.options import Options, options_from
from digitviz.importing.data.parts import Files, Reading
from digitviz.store import data as stored_data
from digitviz.store import folders
from digitviz.store.strokes import Strokes

__all__ = [
    "BROWSER_BYTES",
    "BROWSER_LIMITS",
    "Options",
    "from_path",
    "from_uploads",
    "options_from",
    "read_path",
    "to_score",
]

BROWSER_BYTES = 12 * 2**20
BROWSER_LIMITS = {"pixels": 2**24, "unpacked bytes": 2**26, "images or rows": 100_000, "files": 20_000, "seconds": 15}


def from_path(path: Path, name: str, options: Options) -> Dataset:
    """The data set in a file or a folder, of any size."""
    return read_path(path, name, options)[0]


def to_score(source: str, options: Options) -> tuple[Dataset, Strokes | None]:
    """The data set of this name, or else the one at this path."""
    if source in folders.data_names():
        if options != Options():
            raise UserError(f"--classes, --label and --shape describe a file, and {source} is a stored data set.")
        return stored_data.load(source), stored_data.strokes_of(source)
    if not source or not Path(source).exists():
        raise UserError(f"{source!r} is neither a file nor a data set. There are: {', '.join(folders.data_names())}.")
    return read_path(Path(source), source, options, whole=True)


def read_path(path: Path, name: str, options: Options, whole: bool = False) -> tuple[Dataset, Strokes | None]:
    """The data set, in splits unless it is wanted whole, and its strokes if it is a room's download."""
    reading = Reading(options)
    try:
        path.stat()  # so that a mistyped path is not reported as an unknown format
        files = _files_in(path) if path.is_dir() else {path.name: path.read_bytes}
        parts = formats.read(files, reading)
        return (assemble_whole if whole else assemble)(name, parts, reading), strokes_in(parts, reading)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from None
    except MemoryError:
        raise UserError(f"{path.name} is too large for this computer's memory.") from None


def from_uploads(files: dict[str, bytes], name: str, options: Options) -> Dataset:
    """The data set in a visitor's files, within the browser's limits. Their names are never used as paths."""
    reading = Reading(options, BROWSER_LIMITS)
    try:
        if sum(map(len, files.values())) > BROWSER_BYTES:
            raise TooLarge(f"The files are over the limit of {BROWSER_BYTES // 2**20} MB.")
        reading.spend("files", len(files))
        parts = formats.read({file: partial(bytes, content) for file, content in files.items()}, reading)
        return assemble(name, parts, reading)
    except TooLarge as error:
        raise TooLarge(f"{error} This command has no limit: digitviz add-data PATH --name NEW") from None


def _files_in(folder: Path, prefix: str = "") -> Files:
    """Path.rglob would pass over a class in silence if its folder were a link, or not readable."""
    files: Files = {}
    for path in folder.iterdir():
        if path.is_dir() and not path.name.startswith("."):
            files |= _files_in(path, f"{prefix}{path.name}/")
        elif path.is_file():
            files[prefix + path.name] = path.read_bytes
    return files
