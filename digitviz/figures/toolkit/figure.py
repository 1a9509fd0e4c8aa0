"""Figure: a piece of HTML with its numbers and its styles. It is cheap to cache, light on a phone, and clickable."""

import csv
import io
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

STYLES = "".join(Path(__file__).with_name(f"{name}.css").read_text("utf-8") for name in ("text", "controls", "figures"))
ALONE = ".dv { font-family: system-ui, sans-serif; } .dv .tools { display: none; }"  # downloads need the dashboard


@dataclass(frozen=True)
class Figure:
    markup: str
    rows: Sequence[Sequence[Any]] = ()  # its numbers, under a row of headings

    @property
    def html(self) -> str:
        """With its styles, for anywhere outside the dashboard."""
        return f'<style>{STYLES}{ALONE}</style><div class="dv">{self.markup}</div>'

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
