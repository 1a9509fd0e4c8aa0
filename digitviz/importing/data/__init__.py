"""A user's own images as a Dataset: files, then parts (images with labels), then classes, pixels and splits."""

from functools import partial
from pathlib import Path

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.importing.archives import TooLarge
from digitviz.importing.data import formats
from digitviz.importing.data.assembly import assemble
from digitviz.importing.data.options import Options, options_from
from digitviz.importing.data.parts import Files, Reading

__all__ = ["BROWSER_BYTES", "BROWSER_LIMITS", "Options", "from_path", "from_uploads", "options_from"]

BROWSER_BYTES = 12 * 2**20
BROWSER_LIMITS = {"pixels": 2**24, "unpacked bytes": 2**26, "images or rows": 100_000, "files": 20_000, "seconds": 15}


def from_path(path: Path, name: str, options: Options) -> Dataset:
    """The data set in a file or a folder, of any size."""
    reading = Reading(options)
    try:
        path.stat()  # so that a mistyped path is not reported as an unknown format
        files = _files_in(path) if path.is_dir() else {path.name: path.read_bytes}
        return assemble(name, formats.read(files, reading), reading)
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
