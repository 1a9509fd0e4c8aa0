"""A figure's markup as a tree of elements, with the dashboard's interface taken out."""

from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement, TreeBuilder

EMPTY_TAGS = ("img", "input", "br")
INTERFACE = {"tools", "to-focus", "hint", "action", "chip", "segments"}  # classes that only work in the dashboard


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tree.start(tag, {name: value or "" for name, value in attrs})
        if tag in EMPTY_TAGS:
            self.tree.end(tag)

    def handle_endtag(self, tag: str) -> None:
        self.tree.end(tag)

    def handle_data(self, data: str) -> None:
        self.tree.data(data)


def parse(markup: str) -> Element:
    parser = _Parser()
    parser.feed(f'<div class="dv">{markup}</div>')
    return parser.tree.close()


def without_interface(root: Element) -> Element:
    """Controls and hints go, and what could be tapped stays as a picture. Each card's title gains its network."""
    _remove_interface(root)
    for element in root.iter():
        if (about := element.get("data-about")) and f" {about} " not in f" {title(element)} ".replace(": ", " "):
            SubElement(next(element.iter("h3")), "span", {"class": "about"}).text = f" · {about}"
        if element.tag in ("a", "button"):
            element.tag = "span" if "inline" in classes(element) else "div"
        for name in element.keys():  # noqa: SIM118 - an element iterates over its children
            if name.startswith(("data-", "aria-pressed")) or name in ("href", "title"):
                del element.attrib[name]
    return root


def _remove_interface(parent: Element) -> None:
    for child in list(parent):
        _remove_interface(child)
        if INTERFACE.intersection(classes(child)) or (classes(child) in (["actions"], ["note"]) and not text(child)):
            if child.tail:  # the text after it is kept on it
                child.tag, child.text, child.attrib, child[:] = "span", "", {}, []
            else:
                parent.remove(child)


def title(element: Element) -> str:
    return "; ".join(map(text, element.iter("h3")))


def text(element: Element) -> str:
    return "".join(element.itertext())


def classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def find(element: Element, name: str) -> list[Element]:
    """Those of one class inside an element."""
    return [inner for inner in element.iter() if name in classes(inner)]


def styles(element: Element) -> dict[str, str]:
    return dict(rule.split(":", 1) for rule in element.get("style", "").split(";") if rule)


def share(element: Element, name: str) -> float:
    """A style that is a percentage, from 0 to 1."""
    return float(styles(element)[name].removesuffix("%")) / 100


def children(element: Element) -> list[Element]:
    """With any loose text between them as a child of its own."""

    def loose(words: str | None) -> list[Element]:
        span = Element("span")
        span.text = words
        return [span] if words and words.strip() else []

    return loose(element.text) + [each for child in element for each in (child, *loose(child.tail))]
