"""What the screen's colours and pictures become on white paper, in colour or in grey."""

import base64
import io
import math
import re
from dataclasses import dataclass
from functools import cached_property

from PIL import Image, ImageOps

from digitviz.figures.export.boxes import Box, rectangle, shape
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.styles import STYLES

BLACK, WHITE, MUTED, LINE, WASH = "#000000", "#ffffff", "#4d4d4d", "#cccccc", "#f0f0f0"

_LIGHT_THEME = {f"var({name})": colour for name, colour in reversed(re.findall(r"(--\w+): (#\w+)", STYLES))}
_NEUTRALS = {"var(--text)": BLACK, "var(--muted)": MUTED, "var(--line)": LINE}
_GREYS = {
    palette.ACCENT: BLACK,
    palette.SECOND: "#666666",
    "var(--wrong)": MUTED,
    palette.POSITIVE: BLACK,
    palette.NEGATIVE: "#b3b3b3",
}
_GREY_SIGNS = {"red": "black", "blue": "white", "a red one": "a solid one", "a blue one": "a dashed one"}

# On paper, more is darker. A printer would make the two ends of the diverging scale the same grey.
_SCALES = {palette.DIVERGING: palette.DIVERGING, palette.GLOW: (WHITE, *palette.GLOW[-2::-1])}
_GREY_SCALES = {palette.DIVERGING: (WHITE, "#999999", BLACK), palette.GLOW: (WHITE, BLACK)}


@dataclass(frozen=True)
class Ink:
    grey: bool = False
    enlarged: bool = True  # some viewers blur a small picture whatever the file says, so each pixel is made of many

    @property
    def scales(self) -> dict[tuple[str, ...], tuple[str, ...]]:
        return _GREY_SCALES if self.grey else _SCALES

    @cached_property
    def _levels(self) -> dict[bytes, bytes]:
        return {palette.levels(screen): palette.levels(paper) for screen, paper in self.scales.items()}

    @cached_property
    def _colours(self) -> dict[str, str]:
        found = _LIGHT_THEME | _NEUTRALS if not self.grey else _NEUTRALS | _GREYS
        for screen, paper in self.scales.items():
            found.update(zip(palette.level_colours(screen), palette.level_colours(paper), strict=True))
        return found

    def colour(self, css: str) -> str:
        return self._colours.get(css, "#8c8c8c" if self.grey else css)

    def sign(self, word: str) -> str:
        """What a sentence should call the colour of positive or negative values."""
        return _GREY_SIGNS[word] if self.grey else word

    def picture(self, source: str, width: float, height: float | None = None, framed: bool = True) -> Box:
        """A picture of the markup's: light ink on black becomes dark on white, and a scale gets paper's colours."""
        image: Image.Image = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))
        if image.mode == "P":
            image.putpalette(self._levels[bytes(image.getpalette() or ())[: 3 * palette.LEVELS]])
        else:
            image = ImageOps.invert(image)
        return self._placed(image, width, height or width * image.height / image.width, framed)

    def ramp(self, stops: tuple[str, ...], width: float, height: float) -> Box:
        levels = Image.frombytes("RGB", (palette.LEVELS, 1), palette.levels(self.scales[stops]))
        return self._placed(levels, width, height, framed=True)

    def _placed(self, image: Image.Image, width: float, height: float, framed: bool) -> Box:
        if self.enlarged:
            size = [side * math.ceil(4 * room / side) for side, room in zip(image.size, (width, height), strict=True)]
            image = image.resize(size, Image.Resampling.NEAREST)
        file = io.BytesIO()
        image.save(file, "PNG")
        source = {"xlink:href": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"}
        svg = shape("image", width=width, height=height, preserveAspectRatio="none", **source)
        frame = rectangle(width, height, "none", stroke=LINE, stroke_width=0.5) if framed else ""
        return Box(svg + frame, width, height)
