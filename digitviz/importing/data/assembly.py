"""Parts to a Dataset: three splits, a fingerprint, and an account of how the files were understood."""

import hashlib
import json

import numpy as np

from digitviz.datasets import SPLITS, Dataset
from digitviz.errors import UserError
from digitviz.importing.data.labels import classify
from digitviz.importing.data.parts import Part, Reading, blaming, quoted
from digitviz.importing.data.pixels import standardise
from digitviz.store.strokes import Strokes

HELD_OUT = {"test": 1 / 5, "validation": 1 / 6}  # of the training images that are left, where a split is not given


def assemble(name: str, found: list[Part], reading: Reading) -> Dataset:
    parts = _by_split(found)
    pixels, peak = standardise(parts, reading)
    labels, classes = classify(parts, reading)
    seed = reading.options.seed
    random = np.random.default_rng(seed)
    for split, share in HELD_OUT.items():
        if split in parts:
            reading.note(f"The {len(labels[split]):,} {split} images are those given.")
        elif (held := _hold_out(labels["train"], share, random)).any():
            for arrays in (pixels, labels):
                arrays[split], arrays["train"] = arrays["train"][held], arrays["train"][~held]
            reading.note(f"Held out {held.sum():,} {split} images, class by class, with seed {seed}.")
    if "test" not in labels:
        raise UserError("One image is not enough: at least one is needed to train on and one to test on.")
    reading.note(f"That leaves {len(labels['train']):,} to train on.")

    labels = {split: labels[split] for split in SPLITS if split in labels}
    pixels = {split: np.require(pixels[split], requirements=["C", "W"]) for split in labels}
    digest = fingerprint(pixels, labels, peak, classes)
    caveat = "" if "test" in parts else "The test images were drawn from the same collection as the training images."
    return Dataset(name, digest, labels, pixels.__getitem__, peak, classes, " ".join(reading.notes), caveat)


def assemble_whole(name: str, found: list[Part], reading: Reading) -> Dataset:
    """All the images as one set to score on, however few they are."""
    parts = _by_split(found)
    pixels, peak = standardise(parts, reading)
    labels, classes = classify(parts, reading, to_train=False)
    pixels, labels = (
        dict.fromkeys(("train", "test"), np.concatenate([arrays[split] for split in parts]))
        for arrays in (pixels, labels)
    )
    digest = fingerprint(pixels, labels, peak, classes)
    return Dataset(name, digest, labels, pixels.__getitem__, peak, classes, " ".join(reading.notes), one_set=True)


def strokes_in(found: list[Part], reading: Reading) -> Strokes | None:
    """What the images were drawn with, if they are one room's download."""
    if reading.drawn is None or len(found) > 1:
        return None
    table, centring = reading.drawn
    labels, _ = classify(_by_split(found), reading, to_train=False)
    with blaming(found[0].source.rpartition(": ")[0]):
        if centring.shape or centring.dtype != bool:
            raise UserError("'centring' must be a single True or False.")
        return Strokes(table, labels["train"], bool(centring))


def fingerprint(
    pixels: dict[str, np.ndarray], labels: dict[str, np.ndarray], peak: int, classes: tuple[str, ...]
) -> str:
    digest = hashlib.sha256(json.dumps([classes, peak, {split: pixels[split].shape for split in labels}]).encode())
    for split in labels:
        digest.update(pixels[split].data)
        digest.update(labels[split].data)
    return digest.hexdigest()


def _by_split(found: list[Part]) -> dict[str, Part]:
    if len(found) == 1:  # whatever its name, it is all there is
        return {"train": found[0]}
    parts: dict[str, Part] = {}
    for part in found:
        if (first := parts.setdefault(part.split, part)) is not part:
            raise UserError(
                f"{quoted(first.source)} and {quoted(part.source)} would both be the {part.split} split. "
                "Give one file, or files with train and test in their names."
            )
    if "train" not in parts:
        raise UserError("There are test and validation images, but none to train on.")
    return parts


def _hold_out(labels: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """A mask of this share of each class. Where that rounds to nothing, it takes one image of the largest class."""
    sizes = np.bincount(labels)
    counts = np.round(sizes * share).astype(int)
    if not counts.any() and len(labels) > 1:
        counts[sizes.argmax()] = 1
    held = np.zeros(len(labels), bool)
    for label, count in enumerate(counts):
        held[random.permutation(np.flatnonzero(labels == label))[:count]] = True
    return held
