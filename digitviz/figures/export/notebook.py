"""A figure as HTML that needs nothing else: for a notebook's output, or as a page of its own."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import numpy as np
from markupsafe import Markup

from digitviz.figures.export import paper
from digitviz.figures.export.elements import parse, title, without_interface
from digitviz.figures.export.ink import Ink
from digitviz.figures.toolkit.styles import STYLES

FRAME_BYTES = 1_000_000  # for all the frames of one figure
_SCRIPT, _STYLES = (Path(__file__).with_name(f"notebook.{kind}").read_text("utf-8") for kind in ("js", "css"))

# A notebook that is not trusted, or is read on GitHub, loses its scripts and styles. The picture is then what shows.
_OUTPUT = Markup(
    '<div><img src="data:image/svg+xml;base64,{picture}" alt="{title}" style="max-width:100%">'
    '<script type="text/html"><style>{styles}</style><main>{player}{frames}</main></script>'
    "<digitviz-figure></digitviz-figure><script>{script}</script></div>"
)
_PLAYER = Markup(
    '<div class="dv"><div class="player"><button class="action">Play</button>'
    '<input type="range" max="{last}" value="{shown}" aria-label="{clock}"><output></output></div></div>'
)
_PAGE = Markup(
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    '<title>{title}</title><body style="max-width:56rem;margin:1rem auto;padding:0 0.5rem;background:#fff;color:#000">'
    "{body}</body></html>"
)


@dataclass(frozen=True)
class Timeline:
    """The same figure at other moments of the training. They are only drawn if it is shown."""

    clock: str  # what is counted, such as "epoch"
    moments: Sequence[int]
    shown: int
    most: int  # frames that are worth waiting for
    draw: Callable[[int], str]

    def spread(self, count: int) -> list[int]:
        """At most so many moments, with the first, the last and the one that is shown."""
        places = np.linspace(0, len(self.moments) - 1, count).round().astype(int)
        chosen = [self.moments[place] for place in places]
        if self.shown not in chosen:
            chosen[min(range(1, count - 1), key=lambda place: abs(chosen[place] - self.shown))] = self.shown
        return sorted(set(chosen))


def output(markup: str, timeline: Timeline | None) -> str:
    root = without_interface(parse(markup))
    picture = base64.b64encode(paper.svg(root, Ink(enlarged=False)).encode()).decode()
    player, frames = Markup(), _html(root)
    if timeline:
        moments = timeline.spread(max(min(timeline.most, FRAME_BYTES // len(frames)), 3))
        player = _PLAYER.format(last=len(moments) - 1, shown=moments.index(timeline.shown), clock=timeline.clock)
        frames = Markup().join(
            _html(without_interface(parse(timeline.draw(moment))), f"{timeline.clock} {moment:,}") for moment in moments
        )
    styles, script = Markup(STYLES + _STYLES), Markup(_SCRIPT)
    parts = {"picture": picture, "styles": styles, "player": player, "frames": frames, "script": script}
    return str(_OUTPUT.format(title=title(root), **parts))


def page(markup: str, timeline: Timeline | None, grey: bool) -> str:
    root = without_interface(parse(markup))
    body = paper.svg(root, Ink(grey)) if grey else output(markup, timeline)
    return str(_PAGE.format(title=title(root), body=Markup(body)))


def _html(root: Element, moment: str = "") -> Markup:
    root.set("data-moment", moment)
    return Markup(tostring(root, "unicode", short_empty_elements=False))  # as XML, which escapes "<" in attributes too
