"""The data that a model is opened on. The model says how many classes there are."""

from typing import Any

import numpy as np
from torch import nn

from digitviz.datasets import Dataset, to_floats
from digitviz.errors import UserError
from digitviz.importing.data import normalised, tensors
from digitviz.importing.data.assembly import fingerprint
from digitviz.importing.data.labels import as_outputs, class_name
from digitviz.importing.data.options import MOST_CLASSES, Options
from digitviz.importing.data.parts import Reading
from digitviz.importing.networks import capture, scaling, scikit
from digitviz.importing.networks.scaling import Scaling
from digitviz.store import data as stored_data

ONE_SET = "Only one set of images was given. All of it counts as test images, even if the network was trained on it."


def data_for(model: Any, source: Any) -> tuple[Dataset, Scaling | None]:
    """The data set, and the scaling of the images as they were given, if the model takes them so."""
    if isinstance(source, str | Dataset):
        return stored_data.load(source) if isinstance(source, str) else source, None
    reading = Reading(Options())
    parts = tensors.read(source, reading)
    pixels, peak, blank, ink = normalised.restore(parts, reading)
    given = scaling.between(blank, ink)
    outputs = _outputs(model, to_floats(pixels["test"][:2], peak), len(reading.classes) or _kinds(parts[0].labels))
    classes = tuple(map(class_name, reading.classes if len(set(reading.classes)) == len(outputs) else outputs))
    labels = {part.split: as_outputs(part, outputs, classes, reading) for part in parts}

    digest = fingerprint(pixels, labels, peak, classes)
    if one_set := len(parts) == 1:
        pixels, labels = {"train": pixels["test"], **pixels}, {"train": labels["test"], **labels}
    about, caveat = "Images that were given in Python.", ONE_SET if one_set else ""
    data = Dataset("custom", digest, labels, pixels.__getitem__, peak, classes, about, caveat, one_set)
    raw = isinstance(model, nn.Module) and parts[0].images.dtype.kind != "f"  # torch's layers take no whole numbers
    return data, None if raw else given


def _kinds(labels: np.ndarray) -> int:
    """How many different labels there are, be they one-hot or not."""
    return len({str(label) for label in np.atleast_1d(labels)[:1000].tolist()})


def _outputs(model: Any, images: np.ndarray, likely: int) -> list[str]:
    """The label that each of the model's outputs stands for."""
    if isinstance(model, nn.Module):
        outputs = [str(number) for number in range(capture.outputs_of(model, images, likely).shape[1])]
    else:
        outputs = scikit.labels_of(model)
    if not 2 <= len(outputs) <= MOST_CLASSES:
        raise UserError(f"A model must give a score for each of 2 to {MOST_CLASSES} classes, not {len(outputs):,}.")
    return outputs
