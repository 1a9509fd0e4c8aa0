"""A card's Save menu. The file is made from the card as this run has drawn it, just as `Figure.save` makes it."""

from hashlib import sha256
from threading import Lock
from xml.etree.ElementTree import tostring

from digitviz.ui import browser

from digitviz.cache import drawn
from digitviz.errors import UserError
from digitviz.figures.export import elements, files

_one_at_a_time = Lock()


def save_card(choice: str) -> None:
    """`choice` is a card's number and a kind of file, with "grey" between them if it is for a printer."""
    number, kind, grey = choice.partition(" ")[0], choice.rpartition(" ")[2], " grey " in choice
    pieces = [markup for markup in browser.shown() if f'data-card="{number}"' in markup]
    if not pieces or kind not in files.KINDS:
        raise UserError("That figure has changed meanwhile. Save it again.")
    root = elements.parse(pieces[0])
    root[:] = [card for card in root.iter() if card.get("data-card") == number][:1]
    root.text = root[0].tail = None
    elements.without_interface(root)
    key = sha256(tostring(root)).digest(), kind, grey
    with _one_at_a_time:
        if (content := drawn.get(key)) is None:
            drawn.put(key, content := files.content(root, kind, grey))
    browser.send_file(files.name(root, kind, grey), content)
