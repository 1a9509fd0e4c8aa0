"""Figure: a piece of HTML with its numbers. It is cheap to cache and clickable, and shows itself in a notebook."""

import csv
import io
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from digitviz.errors import UserError
from digitviz.figures.export import files, notebook
from digitviz.figures.export.elements import parse, title, without_interface

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Figure:
    markup: str
    rows: Sequence[Sequence[Any]] = ()  # its numbers, under a row of headings
    timeline: notebook.Timeline | None = None

    @property
    def data(self) -> "pd.DataFrame":
        """Its numbers."""
        import pandas as pd  # slow to import

        return pd.DataFrame(self.rows[1:], columns=self.rows[0] if self.rows else None)

    def save(self, path: str | Path, grey: bool = False) -> None:
        """Write it as .svg, .pdf, .png or .html. `grey` suits a black-and-white printer."""
        path = Path(path).expanduser()
        kind = path.suffix.lower().removeprefix(".")
        if kind == "html":
            content = notebook.page(self.markup, self.timeline, grey).encode()
        elif kind in files.KINDS:
            content = files.content(without_interface(parse(self.markup)), kind, grey)
        else:
            raise UserError(f"A figure is saved as .svg, .pdf, .png or .html, but the name is {path.name!r}.")
        try:
            path.write_bytes(content)
        except OSError as error:
            raise UserError(f"Could not write {path}: {error.strerror}.") from error

    def _repr_html_(self) -> str:
        return notebook.output(self.markup, self.timeline)

    def __repr__(self) -> str:
        return f"<Figure: {title(without_interface(parse(self.markup)))}>"

    def __html__(self) -> str:
        """As a part of a page, which has the styles already."""
        return self.markup

    @property
    def nbytes(self) -> int:
        return sys.getsizeof(self.markup) + 32 * sum(map(len, self.rows))


def to_csv(rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, str):  # a spreadsheet would run text that begins like a formula
            return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
        return value if value is None or value % 1 == 0 else f"{value:.6g}"

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()
