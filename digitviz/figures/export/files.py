"""A figure as an SVG, PDF or PNG file."""

import re
import subprocess
import sys
from xml.etree.ElementTree import Element

from digitviz.errors import UserError
from digitviz.figures.export import paper
from digitviz.figures.export.elements import title
from digitviz.figures.export.ink import Ink

# The converter holds Python's lock and keeps its memory, so it gets a process of its own: a server goes on answering.
_CONVERT = "import sys, vl_convert; svg = sys.stdin.buffer.read().decode(); sys.stdout.buffer.write(vl_convert.{})"
_CALLS = {"pdf": "svg_to_pdf(svg)", "png": "svg_to_png(svg, ppi=288)"}
KINDS = ("svg", *_CALLS)


def content(root: Element, kind: str, grey: bool = False) -> bytes:
    if kind == "svg":
        return paper.svg(root, Ink(grey)).encode()
    svg = paper.svg(root, Ink(grey), zoom=72 / 96).encode()  # the converter counts in points
    command = [sys.executable, "-P", "-c", _CONVERT.format(_CALLS[kind])]
    done = subprocess.run(command, input=svg, capture_output=True)
    if done.returncode:
        cause = subprocess.CalledProcessError(done.returncode, "vl_convert")
        cause.add_note(done.stderr.decode(errors="replace"))
        raise UserError(f"vl-convert-python could not make the {kind.upper()}. An SVG does not need it.") from cause
    return done.stdout


def name(root: Element, kind: str, grey: bool) -> str:
    words = re.findall(r"\w+", title(root).lower())
    return f"{'-'.join(words)[:80]}{'-grey' if grey else ''}.{kind}"
