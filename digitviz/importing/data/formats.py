"""Unpack the files, leave out the litter, and hand the rest to the reader of their format."""

import gzip
import io
import re
import zlib
from functools import partial

from digitviz.errors import UserError
from digitviz.importing.archives import open_zip
from digitviz.importing.data import arrays, columns, pictures
from digitviz.importing.data.parts import Files, Part, Reading, blaming, quoted

_LITTER = re.compile(r"(^|/)(\.[^./]|__MACOSX/|Thumbs\.db$|desktop\.ini$|sample_?submission)", re.IGNORECASE)
_PICTURE = r"\.(png|jpe?g|webp|hei[cf]|gif|bmp|tiff?)$"
_READERS = {  # the first pattern that fits a file's name decides the format
    r"\.npz$": arrays.read_npz_files,
    r"(ubyte|[-._]idx\d?)$": arrays.read_idx_files,
    r"\.(csv|tsv)$": columns.read_csv_files,
    _PICTURE: pictures.read_pictures,
    r"\.(txt|data|tra|tes)$": columns.read_csv_files,
}


def read(files: Files, reading: Reading) -> list[Part]:
    files = _unpacked(files, reading)
    folders = {name.rpartition("/")[0] for name in _matching(_PICTURE, files)}
    readers = {_PICTURE: pictures.read_pictures} if len(folders) > 1 else _READERS  # whatever lies beside them
    for pattern, reader in readers.items():
        if chosen := _matching(pattern, files):
            if others := sorted(files.keys() - chosen.keys()):
                more = f" and {len(others) - 1:,} more" if others[1:] else ""
                reading.note(f"Left out as another kind of file: {quoted(others[0])}{more}.")
            return reader(chosen, reading)
    raise UserError(
        "Found no data to read. Give an .npz file, IDX files (train-images-idx3-ubyte and the like), a .csv file, "
        "or a folder or zip with a subfolder of pictures for each class. Pickles are never opened."
    )


def _matching(pattern: str, files: Files) -> Files:
    return {name: files[name] for name in sorted(files) if re.search(pattern, name, re.IGNORECASE)}


def _unpacked(files: Files, reading: Reading) -> Files:
    """A zip is opened where there is nothing but zips; one that lies in a folder is most often that folder again."""
    files = _tidy(files)
    if _matching(r"\.zip$", files).keys() == files.keys():
        members: Files = {}
        for name, get in files.items():
            # Among several zips, train.zip is train/, whether or not it has that folder inside.
            folder = name[:-4] + "/" if len(files) > 1 else ""
            inside = _members(name, get(), reading)
            members |= {folder + inner.removeprefix(folder): content for inner, content in inside.items()}
        files = _tidy(members)
    gzipped = _matching(r"\.gz$", files)
    plain = {name: get for name, get in files.items() if name not in gzipped}
    return {name[:-3]: partial(_gunzip, name, files, reading) for name in gzipped} | plain


def _tidy(files: Files) -> Files:
    return {name: get for name, get in files.items() if not _LITTER.search(name) and not name.endswith("/")}


def _members(name: str, content: bytes, reading: Reading) -> Files:
    with blaming(name):
        reading.count_members(content)
        archive = open_zip(io.BytesIO(content), reading.left("unpacked bytes"))
    reading.spend("unpacked bytes", sum(member.file_size for member in archive.infolist()))
    return {inner.replace("\\", "/"): partial(archive.read, inner) for inner in archive.namelist()}


def _gunzip(name: str, files: Files, reading: Reading) -> bytes:
    content = io.BytesIO()
    with gzip.open(io.BytesIO(files[name]())) as file:
        try:
            while block := file.read(2**20):
                reading.spend("unpacked bytes", content.write(block))
        except (OSError, EOFError, zlib.error):
            raise UserError("The file is damaged, or is not a gzip file.") from None
    return content.getvalue()
