"""A CSV file as a table: its separator, its header if it has one, and rows that are all as wide."""

import codecs
import csv
from contextlib import suppress
from dataclasses import dataclass
from statistics import median_high, mode

import numpy as np

from digitviz.errors import UserError
from digitviz.importing.data.options import MOST_SIDE
from digitviz.importing.data.parts import Reading, quoted

_SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "bars", ",": "commas", " ": "spaces"}  # "0,5; 1" has three
_LONGEST_ROW = 32 * MOST_SIDE**2  # bytes
_LONGEST_TITLE = 20  # lines
_BLOCK = 1000  # rows


@dataclass(frozen=True)
class Table:
    separator: str
    names: list[str]  # empty if there is no header
    width: int
    rows: list[str]
    lines: list[int]  # each row's place in the file, counted from 1 as an editor does
    title: int  # lines skipped at the top

    def describe(self) -> str:
        title = f", below {self.title} title line{'s' * (self.title > 1)}" if self.title else ""
        header = "a header" if self.names else "no header"
        return f"{len(self.rows):,} rows separated by {_SEPARATORS[self.separator]}, with {header}{title}"

    def text(self, columns: list[int]) -> dict[int, list[str]]:
        cells = self._parse(self.rows, columns, object)
        return {column: [cell.strip() for cell in cells[:, place]] for place, column in enumerate(columns)}

    def pixels(self, columns: list[int]) -> np.ndarray:
        """A block at a time, so that whole numbers never take more than a byte each."""
        return np.concatenate([self._block(start, columns) for start in range(0, len(self.rows), _BLOCK)])

    def _block(self, start: int, columns: list[int]) -> np.ndarray:
        rows = self.rows[start : start + _BLOCK]
        if self.separator != ",":
            rows = [row.replace(",", ".") for row in rows]
        # Whole numbers are read twice as fast, but an older NumPy would take 0.5 for one, and 256 for a byte.
        only_digits = not "".join(rows).encode().translate(None, f'0123456789" {self.separator}'.encode())
        with suppress(ValueError):
            block = self._parse(rows, columns, np.int64 if only_digits else np.float32)
            if block.min() >= 0 and block.max() <= 255:
                whole = block.astype(np.uint8)
                return whole if np.array_equal(whole, block) else block
        for line, row in zip(self.lines[start:], rows, strict=False):
            cells = _cells(row, self.separator)
            for column in columns:
                if (value := number(cells[column])) is None or not 0 <= value <= 255 or "," in cells[column]:
                    found = quoted(cells[column]) if cells[column] else "nothing"
                    raise UserError(
                        f"Row {line} has {found} in column {column + 1}. A pixel is from 0 to 255, as in 0.5."
                    )
        raise UserError(f"From row {self.lines[start]} on, some pixels are not plain numbers.")

    def _parse(self, rows: list[str], columns: list[int], dtype: type) -> np.ndarray:
        return np.loadtxt(rows, dtype, comments=None, delimiter=self.separator, quotechar='"', usecols=columns, ndmin=2)


def read_table(content: bytes, reading: Reading) -> Table:
    reading.spend("images or rows", max(content.count(b"\n"), content.count(b"\r")))
    if "pixels" in reading.limits:
        reading.spend("pixels", max(content.count(separator.encode()) for separator in _SEPARATORS))
    lines = {}
    for line, raw in enumerate(content.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if len(raw) > _LONGEST_ROW:
            raise UserError(f"Row {line} is too long for an image of at most {MOST_SIDE}×{MOST_SIDE} pixels.")
        try:
            row = raw.decode().lstrip(" ").rstrip("".join(_SEPARATORS))
        except UnicodeDecodeError:
            raise UserError(f"Row {line} is not UTF-8 text. Save the file as CSV UTF-8.") from None
        if row.strip('",; \t'):
            lines[line] = row
    sample = list(lines.values())[:50] or [""]
    separator = next((mark for mark in _SEPARATORS if median_high(row.count(mark) for row in sample) >= 3), None)
    if separator is None:
        raise UserError("Found no rows of pixels. Each row needs a label and an image, separated by commas.")

    widths = {line: _width(line, row, separator) for line, row in lines.items()}
    return _table(lines, widths, separator)


def _table(lines: dict[int, str], widths: dict[int, int], separator: str) -> Table:
    width = mode([count for count in widths.values() if count > 3] or [4])
    kept = list(lines)
    top = [_is_title(_cells(lines[line], separator), width) for line in kept[: _LONGEST_TITLE + 1]]
    title = 0 if all(top) else top.index(False)
    kept = kept[title:]
    for line in kept:
        if widths[line] != width:
            hint = " If decimals have commas, separate the values by semicolons." * (separator == ",")
            raise UserError(
                f"Row {line} has {widths[line]:,} values, where most have {width:,}.{hint * (widths[line] > width)}"
            )
    names = _cells(lines[kept[0]].removeprefix("# "), separator)
    names, kept = (names, kept[1:]) if len(names) == width and _is_header(names) else ([], kept)
    if not kept:
        raise UserError("There is a header, but no rows below it.")
    return Table(separator, names, width, [lines[line] for line in kept], kept, title)


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _cells(row: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([row], delimiter=separator))]


def _width(line: int, row: str, separator: str) -> int:
    if '"' not in row:
        return row.count(separator) + 1
    try:
        return len(next(csv.reader([row], delimiter=separator, strict=True)))
    except csv.Error:
        raise UserError(f"Row {line} has a quotation mark out of place, or a line break inside a value.") from None


def _is_title(cells: list[str], width: int) -> bool:
    """Words, and not a row that was cut short."""
    return len(cells) < width - 1 and sum(number(cell) is not None for cell in cells) <= min(len(cells) // 2, 2)


def _is_header(cells: list[str]) -> bool:
    """Mostly words, or the 0, 1, 2, ... that pandas writes, perhaps with the label's name or number at one end."""
    numbers = [value for cell in cells if (value := number(cell)) is not None]
    counts = any(
        len(run) > 3 and run == list(range(first, first + len(run)))
        for run in (numbers, numbers[1:], numbers[:-1])
        for first in (0, 1)
    )
    return counts or len(numbers) < sum(map(bool, cells)) / 2
