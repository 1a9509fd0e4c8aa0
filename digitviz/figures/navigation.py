"""The ways from page to page."""

import ast
from pathlib import Path
from typing import NamedTuple

from digitviz.cache import drawn
from digitviz.datasets import APP
from digitviz.figures.toolkit.markup import Html, link, tag

ICON = Html(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 7 7"><rect width="7" height="7" rx="1.4" fill="#6340d6"/>'
    '<g fill="#fff"><rect x="1.5" y="1.2" width="4" height="1.15"/><rect x="4.3" y="2.3" width="1.2" height="1.2"/>'
    '<rect x="3.1" y="3.5" width="1.2" height="2.3"/></g></svg>'
)


class Page(NamedTuple):
    path: str  # "" for the Overview
    question: str

    @property
    def name(self) -> str:
        return self.path or "Overview"


def _page_at(path: Path) -> Page:
    """A page is named by its file, and its docstring is the question that it answers."""
    return Page(path.stem.partition("_")[2], ast.get_docstring(ast.parse(path.read_bytes())) or "")


PAGES = {path.name: _page_at(path) for path in [APP / "dashboard.py", *sorted(APP.glob("pages/*.py"))]}


@drawn
def bar(current: Page) -> Html:
    """An "onward" link names no network: the browser gives it the one that is chosen, if any is."""
    links = [
        link("onward", page.path, {}, page.name, aria_current="page" if page == current else None)
        for page in PAGES.values()
    ]
    return tag("nav", tag("span.brand", ICON, "digitviz"), links)
