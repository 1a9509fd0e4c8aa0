"""Arrays as pictures with crisp square pixels."""

import base64
import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from digitviz.analysis.statistics import robust_limit
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.markup import Html, tag

# A sentence names the signs' colours with these, so that a print in grey can call them otherwise.
RED, BLUE = tag("span.sign", "red"), tag("span.sign", "blue")
RED_LINE, BLUE_LINE = tag("span.sign", "a red one"), tag("span.sign", "a blue one")


def _element(image: Image.Image, alt: str) -> Html:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return tag("img.pixels", src=Html(source), alt=alt, width=image.width, height=image.height)


def picture(image: np.ndarray, alt: str = "") -> Html:
    """An image from 0 to 1, as light ink on black."""
    return _element(Image.fromarray((image.astype(np.float32).clip(0, 1) * 255).round().astype(np.uint8)), alt)


@dataclass(frozen=True)
class Scale:
    """Colours for values: diverging from −limit to limit if signed, or else glowing from 0 to limit."""

    limit: float
    signed: bool = True

    @classmethod
    def for_weights(cls, values: np.ndarray) -> "Scale":
        return cls(robust_limit(values))

    @classmethod
    def for_activations(cls, values: np.ndarray) -> "Scale":
        return cls(float(np.abs(values).max()), signed=bool(values.min() < 0))

    @property
    def _stops(self) -> tuple[str, ...]:
        return palette.DIVERGING if self.signed else palette.GLOW

    def _quantised(self, values: np.ndarray) -> np.ndarray:
        shares = values / (self.limit or 1)
        return (
            (((shares + 1) / 2 if self.signed else shares).clip(0, 1) * (palette.LEVELS - 1)).round().astype(np.uint8)
        )

    def picture(self, values: np.ndarray, alt: str = "") -> Html:
        image = Image.fromarray(self._quantised(values))
        image.putpalette(palette.levels(self._stops))
        return _element(image, alt)

    def colours(self, values: np.ndarray) -> list[str]:
        table = palette.level_colours(self._stops)
        return [table[level] for level in self._quantised(values).tolist()]

    def is_dark(self, value: float) -> bool:
        """Whether writing on its colour should be light."""
        share = abs(value) / (self.limit or 1)
        return share > 0.55 if self.signed else share < 0.55

    def legend(self, meaning: Any = "", ends: tuple[str, str] | None = None) -> Html:
        limit = f"{self.limit:.0f}" if self.limit >= 10 else f"{self.limit:.2g}"
        low, high = ends or ((f"−{limit}", f"+{limit}") if self.signed else ("0", limit))
        ramp = tag("i", style=f"background:linear-gradient(to right,{','.join(self._stops)})")
        return tag("p.legend", tag("span", low, ramp, high), tag("span", meaning))


def sequence(maps: np.ndarray, scale: Scale, alt: str = "") -> Html:
    """Maps of one row each, (units, 1, positions), as one picture with a column for each unit."""
    return tag("div.sequence", scale.picture(maps[:, 0].T, alt))
