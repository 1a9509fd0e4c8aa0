"""The ways from page to page."""

from typing import NamedTuple

from digitviz.figures.markup import Html, link, strong, tag
from digitviz.memo import drawn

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


@drawn
def bar(pages: tuple[Page, ...], current: Page, network: str) -> Html:
    links = [
        link("page", page.path, {"net": network}, page.name, aria_current="page" if page == current else None)
        for page in pages
    ]
    return tag("nav", tag("span.brand", ICON, "digitviz"), links)


@drawn
def ways_in(pages: tuple[Page, ...], network: str) -> Html:
    ways = [link("way", page.path, {"net": network}, strong(page.name), page.question) for page in pages if page.path]
    return tag("div.ways", ways)
