"""How many digits from a pen tablet each network reads: prepared, and merely resized.

    python benchmarks/pen.py pendigits-orig.tra.gz

The file is UCI's Pen-Based Recognition of Handwritten Digits, by Alpaydin and Alimoglu, in its UNIPEN form.
"""

import argparse
import gzip
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

import digitviz
from digitviz import ink, transforms
from digitviz.analysis.neighbours import nearest
from digitviz.datasets import Dataset
from digitviz.run import Run

TABLET = 500  # the side of the box that people wrote in
NETWORKS = ("mnist-cnn", "mnist-mlp", "digits-mlp")


class Digit(NamedTuple):
    label: int
    writer: int
    strokes: list[np.ndarray]


def read_digits(path: Path) -> list[Digit]:
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
    digits = []
    for segment in text.split(".SEGMENT")[1:]:
        label, writer = re.findall(r'"(\d)"\s+\.COMMENT\s+\d+\s+(\d+)', segment)[0]
        lines = re.findall(r"\.PEN_DOWN(.*?)\.PEN_UP", segment, re.DOTALL)
        strokes = [np.array(line.split(), float).reshape(-1, 2) * (1, -1) + (0, TABLET) for line in lines]
        digits.append(Digit(int(label), int(writer), strokes))
    return digits


def picture_of(digit: Digit) -> Image.Image:
    picture = Image.new("L", (TABLET, TABLET), 255)
    for stroke in digit.strokes:
        ImageDraw.Draw(picture).line(stroke.ravel().tolist(), 0, 8, "curve")
    return picture


def images_of(drawings: list[ink.Drawing], data: Dataset, skip: frozenset[str] = frozenset()) -> np.ndarray:
    prepared = (ink.prepare(drawing, data, skip, TABLET) for drawing in drawings)
    return np.stack([one.image if one else np.zeros(data.shape, np.float32) for one in prepared])


def share_read(run: Run, images: np.ndarray, digits: list[Digit]) -> float:
    answers = run.predict(transforms.arrange(images, run.recipe)).argmax(1)
    return float(np.mean(answers == [digit.label for digit in digits]))


def share_far(data: Dataset, images: np.ndarray) -> float:
    return float(np.mean([nearest(data, image).far for image in images]))


def report(run: Run, digits: list[Digit], everything: bool) -> dict[str, float]:
    strokes: list[ink.Drawing] = [digit.strokes for digit in digits]
    prepared = images_of(strokes, run.data)
    inputs = {"prepared": prepared, "plain resize": images_of(strokes, run.data, frozenset(ink.STEPS))}
    if not everything:
        return {name: share_read(run, images, digits) for name, images in inputs.items()}
    inputs |= {f"no {step}": images_of(strokes, run.data, frozenset({step})) for step in ink.steps_for(run.data)}
    inputs["pictures"] = np.concatenate([images_of([picture_of(digit)], run.data) for digit in digits])
    shares = {name: share_read(run, images, digits) for name, images in inputs.items()}
    return shares | {"called far": share_far(run.data, prepared)}


def far_rates(data: Dataset) -> dict[str, float]:
    """How often the data set's own test images, and scribbles through random points, are called far."""
    sets = {"test images": data.images("test")[:1000]}
    for points in (5, 10, 25):
        scribbles = np.random.default_rng(0).random((200, 1, points, 2)) * TABLET
        sets[f"{points}-point scribbles"] = images_of(list(scribbles), data)
    return {name: share_far(data, images) for name, images in sets.items()}


def show(name: str, shares: dict[str, float]) -> None:
    print(f"  {name:12}", ", ".join(f"{what} {share:.1%}" for what, share in shares.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="the pen file, plain or gzipped")
    parser.add_argument("--networks", nargs="+", default=NETWORKS)
    parser.add_argument("--all", action="store_true", help="also skip each step, read pictures and count far drawings")
    options = parser.parse_args()
    digits = read_digits(options.file)
    if not digits:
        parser.error(f"{options.file} holds no digits in UNIPEN form")
    for group, remainder in (("Odd-numbered writers (used for tuning)", 1), ("Even-numbered writers (held out)", 0)):
        these = [digit for digit in digits if digit.writer % 2 == remainder]
        print(f"{group}: {len(these):,} digits by {len({digit.writer for digit in these})} writers")
        for name in options.networks if these else ():
            show(name, report(digitviz.load(name), these, options.all))
    if options.all:
        print("Called far")
        for name in options.networks:
            show(name, far_rates(digitviz.load(name).data))


if __name__ == "__main__":
    main()
