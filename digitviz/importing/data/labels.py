"""Labels as people write them, to classes that count from 0 and have names."""

import unicodedata

import numpy as np

from digitviz.errors import UserError
from digitviz.importing.data.arrays import as_text
from digitviz.importing.data.options import MOST_CLASSES
from digitviz.importing.data.parts import Part, Reading, blaming, quoted
from digitviz.importing.data.table import number

LONGEST_NAME = 60


def classify(
    parts: dict[str, Part], reading: Reading, to_train: bool = True
) -> tuple[dict[str, np.ndarray], tuple[str, ...]]:
    """Each split's class numbers, and the names of the classes. Images that are only scored may be of one class."""
    written = {}
    for split, part in parts.items():
        with blaming(part.source):
            written[split] = _one_each(part.labels, len(part.images), reading)
    values = _values({label for labels in written.values() for label in labels})
    found = sorted(set(values.values()))
    if len(found) > MOST_CLASSES:
        raise UserError(f"There are {len(found):,} different labels, and the limit is {MOST_CLASSES} classes.")
    trained = {values[label] for label in written["train"]}
    if to_train and (unseen := [value for value in found if value not in trained]):
        raise UserError(f"No training image has the label {quoted(unseen[0])}, though other images do.")

    names = tuple(map(class_name, reading.options.classes or reading.classes))
    places = _places(found, names, reading) if names else range(len(found))
    names = names or tuple(map(str, found))
    if to_train and not 2 <= len(names) <= MOST_CLASSES:
        raise UserError(f"A data set needs 2 to {MOST_CLASSES} classes, and this has {len(names)}.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"Two classes are called {quoted(twice[0])}.")
    place_of = dict(zip(found, places, strict=True))
    numbers = {split: np.array([place_of[values[x]] for x in labels], np.int64) for split, labels in written.items()}
    sizes = np.bincount(np.concatenate(list(numbers.values())), minlength=len(names))
    listed = ", ".join(f"{quoted(name)} ({size:,})" for name, size in zip(names, sizes, strict=True))
    reading.note(f"The {len(names)} classes, with their numbers of images, are {listed}.")
    return numbers, names


def as_outputs(part: Part, outputs: list[str], names: tuple[str, ...], reading: Reading) -> np.ndarray:
    """Class numbers for a model that is already there: `outputs` has the label of each, and none may be renumbered."""
    written = _one_each(part.labels, len(part.images), reading)
    values, known = _values(set(written)), _values(set(outputs))
    places = {name: place for place, name in enumerate(names)} | {known[x]: place for place, x in enumerate(outputs)}
    if stray := [value for value in values.values() if value not in places]:
        raise UserError(
            f"The label {quoted(stray[-1])} is not one of the model's {len(outputs)} outputs, "
            f"which stand for {quoted(', '.join(outputs))}."
        )
    return np.array([places[values[label]] for label in written], np.int64)


def _one_each(labels: np.ndarray, images: int, reading: Reading) -> list[str]:
    if labels.ndim == 2 and 1 in labels.shape and labels.size == images:
        labels = labels.ravel()
    if labels.shape[:1] != (images,) or labels.ndim > 2 or labels.dtype.kind not in "biufUSO":
        raise UserError(f"There are {images:,} images, but the labels are {labels.dtype.name} of shape {labels.shape}.")
    if labels.ndim == 2:
        if labels.dtype.kind in "USO" or ((labels == 1).sum(1) != 1).any() or np.count_nonzero(labels) != images:
            raise UserError("Each image has several labels, and they are not one-hot (a single 1 among zeros).")
        reading.note("The labels were one-hot.")
        labels = labels.argmax(1)
    return [as_text(label).strip() for label in labels.tolist()]


def _values(labels: set[str]) -> dict:
    """Whole numbers if they are all numbers, so that 3.0 is 3 and 10 comes after 9; otherwise names."""
    numbers = {label: value for label in sorted(labels) if (value := number(label)) is not None}
    if len(numbers) < len(labels):
        return {label: class_name(label) for label in sorted(labels)}
    if broken := [label for label, value in numbers.items() if not value.is_integer() or abs(value) > 2**53]:
        raise UserError(f"{quoted(broken[0])} cannot be a label. Labels are whole numbers or names.")
    return {label: int(value) for label, value in numbers.items()}


def _places(found: list, names: tuple[str, ...], reading: Reading) -> list[int]:
    """Where each label stands among the names that were given."""
    if isinstance(found[0], str):
        if stray := [label for label in found if label not in names]:
            raise UserError(f"The label {quoted(stray[0])} is not among the class names.")
        return [names.index(label) for label in found]
    # With no 0 and a class absent, labels may count from 0 or from 1. Only a file's own names settle that.
    if (found[0] == 0 or (found[0] > 0 and len(reading.classes) == len(names))) and found[-1] < len(names):
        return found
    if len(found) != len(names):
        raise UserError(
            f"There are {len(names)} class names for {len(found)} labels, from {found[0]} to {found[-1]}. "
            "Give one name for each label, lowest first."
        )
    if set(map(str, found)) == set(names):
        return [names.index(str(label)) for label in found]
    reading.note(f"The names go to the labels in rising order, so that {found[0]} is {quoted(names[0])}.")
    return list(range(len(found)))


def class_name(text: str) -> str:
    """Markup and formulas are kept as they are, for whatever shows a name shows it as text."""
    name = " ".join("".join(letter if letter.isprintable() else " " for letter in text[: 4 * LONGEST_NAME]).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UserError(f"{quoted(text)} cannot be a class's name: use 1 to {LONGEST_NAME} characters.")
    return unicodedata.normalize("NFC", name)  # macOS writes é as two characters
