"""The pieces that figures are made of. Text is escaped on the way in, so a user's text stays text."""

from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import urlencode
from zlib import crc32

from markupsafe import Markup, escape

from digitviz.figures.export.elements import EMPTY_TAGS
from digitviz.figures.toolkit.figure import Figure, to_csv
from digitviz.keys import CELL_KEYS, KEYS

Html = Markup
# New values for keys of the address, where "" takes one out; or see toggle, add, step and do.
type Intent = dict[str, Any]


def join(*children: Any) -> Html:
    """Text, HTML, figures and lists of them, one after another. None and False are left out."""
    return Html("".join(map(_html, children)))


def _html(child: Any) -> str:
    if child is None or child is False:
        return ""
    return escape(child) if isinstance(child, str) or not isinstance(child, Iterable) else "".join(map(_html, child))


def tag(selector: str, /, *children: Any, **attributes: Any) -> Html:
    """An element: `tag("p.note", "Hello", aria_label="greeting")` is a paragraph of class "note"."""
    name, *classes = selector.split(".")
    start = f'{name} class="{" ".join(classes)}"' if classes else name
    for key, value in attributes.items():
        if value is not None:
            start += f' {key.replace("_", "-")}="{escape(value)}"'
    return Html(f"<{start}>" if name in EMPTY_TAGS else f"<{start}>{''.join(map(_html, children))}</{name}>")


def button(classes: str, intent: Intent, name: str, /, *children: Any, **attributes: Any) -> Html:
    """Something to tap. The browser applies its intent to the address as that is then, so quick taps all count."""
    assert all(key.startswith("do:") or key.rpartition(":")[2] in KEYS for key in intent), intent
    return tag(f"button.{classes}", *children, data_set=urlencode(intent), title=name, **attributes)


def toggle(key: str, item: Any) -> Intent:
    """Put an item into a key's list, or take it out."""
    return {f"toggle:{key}": item}


def add(key: str, items: Iterable[Any]) -> Intent:
    return {f"add:{key}": ",".join(map(str, items))}


def remove(key: str, item: Any) -> Intent:
    return {f"remove:{key}": item}


def step(key: str, by: int, start: int = 0) -> Intent:
    """Count on from a key's number, or from `start` if it has none."""
    return {f"start:{key}": start, f"step:{key}": by}


def cell_intent(key: str, cell: Sequence[int]) -> Intent:
    """A row and a column, in the map of the node that this key chooses."""
    return dict(zip(CELL_KEYS[key], cell, strict=True))


def map_button(classes: str, key: str, node: str, shape: Sequence[int], name: str, /, *children: Any) -> Html:
    """A tap chooses the node, and the cell under the finger."""
    return button(classes, {key: node}, name, *children, data_cells=urlencode(cell_intent(key, shape)))


def do(action: str, value: Any = "") -> Intent:
    """Ask the server to do something. The page hears of it through `browser.on`."""
    return {f"do:{action}": value}


def action(label: str, intent: Intent, main: bool = False, **attributes: Any) -> Html:
    """A button with words on it."""
    return button("action.main" if main else "action", intent, label, label, **attributes)


def href(page: str, query: dict[str, Any]) -> str:
    """The address of a page of the dashboard; "" is the Overview."""
    assert query.keys() <= KEYS.keys(), query
    return f"./{page}?{urlencode(query)}"


def link(classes: str, page: str, query: dict[str, Any], /, *children: Any, **attributes: Any) -> Html:
    return tag(f"a.{classes}", *children, href=href(page, query), data_page="", **attributes)


_SAVE = tag("summary", "Save")
_FILES = join(tag("button", kind, data_save=kind.lower()) for kind in ("PNG", "SVG", "PDF", "Grey PDF"))


def card(
    name: str,
    title: Any,
    *children: Any,
    about: str = "",
    rows: Sequence[Sequence[Any]] = (),
    current: Intent | None = None,
) -> Figure:
    """A titled figure that can be saved, with its numbers if there are `rows`.

    `name` is what the address calls it, to fill the screen with it.
    `about` names its network, which joins the title wherever the card is seen without its page.
    `current` is the choice that the card details. Buttons that make that choice are marked, and lead here on a phone.
    """
    heading = tag("h3", title)
    number = crc32(f"{heading}{about}".encode(errors="replace"))
    numbers = bool(rows) and tag("button", "CSV", data_csv=to_csv(rows))
    focus = button("to-focus", {"focus": name}, "Fill the screen with this card", "Focus")
    caption = tag("figcaption", heading, focus, tag("details.tools", _SAVE, tag("div", _FILES, numbers)))
    chosen = {"data_current": urlencode(current), "data_answers": " ".join(current)} if current else {}
    figure = tag("figure.card", caption, *children, data_name=name, data_card=number, data_about=about, **chosen)
    return Figure(figure.encode("ascii", "xmlcharrefreplace").decode(), rows)  # one "−" would double its size in memory


def side_by_side(*children: Any) -> Html:
    """As many across as fit."""
    return tag("div.across", *children)


def lead(*children: Any) -> Html:
    """The sentence or two of result under a page's question."""
    return tag("p.lead", *children)


def awaiting(*children: Any) -> Html:
    """In place of a lead, while the page's result is still to come."""
    return tag("p.lead.awaiting", *children)


def answering(names: str, *children: Any) -> Html:
    """What a tap on one of these keys or actions leads to. If it lands off the screen, the page scrolls to it.

    "*" stands for any of them.
    """
    return tag("div.stack", *children, data_answers=names)


def strong(*children: Any) -> Html:
    return tag("b", *children)


def note(*children: Any) -> Html:
    return tag("p.note", *children)


def hint(*children: Any) -> Html:
    """Words on how to use the dashboard. A figure outside it leaves them out."""
    return tag("span.hint", *children)


def notice(text: str) -> Html:
    return tag("p.notice", text, role="status")


def heading(text: str) -> Html:
    return tag("h2", text)


def stat(value: Any, label: Any) -> Html:
    return tag("div.stat", tag("b", value), tag("span", label))


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Html:
    body = [tag("tr", [tag("td", cell) for cell in row]) for row in rows]
    return tag("table", tag("thead", tag("tr", [tag("th", cell) for cell in header])), tag("tbody", body))


def folded(mathematics: str, misreading: str) -> Html:
    """The two things that are one click away on every page. Both are our own HTML, never a user's text."""
    parts = {"The mathematics": mathematics, "The usual misreading": misreading}
    return side_by_side(tag("details", tag("summary", name), tag("p", Html(text))) for name, text in parts.items())
