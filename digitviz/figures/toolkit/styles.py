"""The stylesheet of every figure."""

from pathlib import Path

STYLES = "".join(
    Path(__file__).with_name(f"{name}.css").read_text("utf-8")
    for name in ("text", "controls", "figures", "diagram", "learning")
)
