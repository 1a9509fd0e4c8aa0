"""Which column of a CSV file numbers the rows, which is the label, and which are the pixels."""

import re
from collections import Counter

import numpy as np

from digitviz.errors import UserError
from digitviz.importing.data.options import MOST_CLASSES, Options
from digitviz.importing.data.parts import Files, Part, Reading, blaming, quoted, split_of
from digitviz.importing.data.table import Table, number, read_table

_INDEX_NAME = re.compile(r"|#|(image|row)?[ _]?(id|index)|unnamed: 0|file_?(name)?", re.IGNORECASE)
_LABEL_NAME = re.compile(r"labels?|class|target|digit|category|y", re.IGNORECASE)
_MISSING = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "?", "-"}


def read_csv_files(files: Files, reading: Reading) -> list[Part]:
    parts = []
    for name, get in files.items():
        with blaming(name):
            if part := _part(name, read_table(get(), reading), reading):
                parts.append(part)
            elif split_of(name) == "test" and any(split_of(other) != "test" for other in files):
                reading.note(f"Left out {quoted(name)}, which has no labels.")
            else:
                raise UserError(
                    "There is no label column: each row is just enough for an image. "
                    "Add the labels, or give the shape (--shape HxW) if the images are not square."
                )
    return parts


def _part(name: str, table: Table, reading: Reading) -> Part | None:
    """None if the table holds images and no labels."""
    options, columns = reading.options, list(range(table.width))
    label = _named_label(table.names, options.label)
    text = table.text(sorted({*columns[:3], *columns[-2:], label or 0}))
    indexed = label != 0 and _is_index(table, text[0], options)
    columns = columns[indexed:]
    if label is None and options.shape_of(len(columns)):
        return None
    if not options.shape_of(len(columns) - 1):
        image = "{}×{}".format(*options.shape) if options.shape else "square"
        raise UserError(
            f"A row has a label and {len(columns) - 1:,} more values, which do not make a {image} image. "
            "Give the shape (--shape HxW), or leave just one label column and the pixels."
        )
    if label is None:
        label = {"first": columns[0], "last": columns[-1]}.get(options.label.strip().lower())
    if label is None and options.label:
        raise UserError(f"No column is called {quoted(options.label)}. The label is first, last or a column's name.")
    if label is None:
        label = _evident_label(columns, text)
    columns.remove(label)
    _check_labels(text[label], table.lines)

    which = quoted(table.names[label]) if table.names else label + 1
    reading.note(f"Read {quoted(name)} as {table.describe()}; the label is column {which}.")
    if indexed:
        reading.note("The first column only tells the rows apart, and was left out.")
    if (ordered := _in_order(columns, table.names)) != columns:
        reading.note("The pixel columns were put in the order of the numbers in their names.")
    return Part(name, split_of(name) or "train", table.pixels(ordered), np.array(text[label], object))


def _named_label(names: list[str], wanted: str) -> int | None:
    """The column that was asked for; or the only one called "label" or the like; or the odd one among p1, p2, ..."""
    if wanted:
        same = [column for column, name in enumerate(names) if name.lower() == wanted.strip().lower()]
        return same[0] if len(same) == 1 else None
    usual = [column for column, name in enumerate(names) if _LABEL_NAME.fullmatch(name)]
    stems = {column: re.sub(r"\d+", "0", name) for column, name in enumerate(names) if not _INDEX_NAME.fullmatch(name)}
    counts = Counter(stems.values())
    odd = [column for column, stem in stems.items() if counts[stem] == 1 and len(counts) == 2]
    return next((found[0] for found in (usual, odd) if len(found) == 1), None)


def _is_index(table: Table, cells: list[str], options: Options) -> bool:
    """Whether the first column is called an index, is empty, counts the rows, or is one too many and never repeats."""
    if (table.names and _INDEX_NAME.fullmatch(table.names[0])) or not any(cells):
        return True
    one_too_many = options.shape_of(table.width - 2) is not None
    start = number(cells[0]) or 0
    counts = len(cells) > MOST_CLASSES and all(number(cell) == start + row for row, cell in enumerate(cells))
    return counts or (one_too_many and len(set(cells)) == len(cells))


def _evident_label(columns: list[int], text: dict[int, list[str]]) -> int:
    """One end of a row is the label and the other a corner pixel. Answer only where the values leave no doubt."""
    first, second, last_but_one, last = (_kind(text[columns[place]]) for place in (0, 1, -2, -1))
    for column, end, beside, other in ((columns[0], first, second, last), (columns[-1], last, last_but_one, first)):
        if (
            (end == "words" and other != "words")
            or (end in ("consecutive", "few") and beside == other == "blank")
            or (end == "consecutive" and beside == other == "many")
        ):
            return column
    raise UserError(
        "Cannot tell whether the label is the first column or the last. Say which (--label first or --label last)."
    )


def _kind(cells: list[str]) -> str:
    counts = Counter(cells)
    numbers = {cell: value for cell in counts if (value := number(cell)) is not None}
    if sum(counts[cell] for cell in numbers) < len(cells) / 2:
        return "words"
    if max(counts.values()) >= 0.8 * len(cells):
        return "blank"  # nearly always the same, as a corner of the background is
    values = set(numbers.values())
    if len(values) > MOST_CLASSES or not all(value.is_integer() for value in values):
        return "many"
    return "consecutive" if max(values) - min(values) < len(values) else "few"


def _check_labels(cells: list[str], lines: list[int]) -> None:
    """Numbers and words may be mixed, as in 0 to 9 and A to F, but a word in just one row is a slip."""
    words = [cell for cell in cells if cell and cell not in _MISSING and number(cell) is None]
    for line, cell in zip(lines, cells, strict=True):
        if not cell or (not words and cell in _MISSING):
            raise UserError(f"Row {line} has no label. Give it one, or delete the row.")
        if words == [cell]:
            raise UserError(f"Row {line} has the label {quoted(cell)}, where all the others are numbers.")


def _in_order(columns: list[int], names: list[str]) -> list[int]:
    """Some programs sort columns by name: pixel1, pixel10, pixel100, ..."""
    found = {column: match for column in columns if names and (match := re.fullmatch(r"(\D*)(\d{1,4})", names[column]))}
    if len({match[2] for match in found.values()}) < len(columns) or len({match[1] for match in found.values()}) > 1:
        return columns
    return sorted(columns, key=lambda column: int(found[column][2]))
