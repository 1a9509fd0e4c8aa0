"""A fitted scikit-learn classifier as a Graph."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.importing.networks import layouts
from digitviz.importing.networks.bare import BareLayer
from digitviz.networks.graph import Graph


def translate(model: Any, images: np.ndarray, data: Dataset) -> tuple[Graph, Tensor]:
    """A copy of the model, and its own probabilities for these images, both with the classes in the data's order."""
    *scalers, classifier = _steps(model)
    arrays, activation = _arrays(classifier)
    for scaler in reversed(scalers):
        arrays[0] = _with_scaler(*arrays[0], scaler)
    pixels = images.reshape(len(images), -1)
    if (inputs := arrays[0][0].shape[1]) != pixels.shape[1]:
        raise UserError(
            f"This model takes {inputs} inputs, but the images of {data.name} have {pixels.shape[1]} pixels."
        )
    layers = tuple(BareLayer("", torch.tensor(weight).float(), torch.tensor(bias).float()) for weight, bias in arrays)
    outputs = _outputs(model.classes_, data)
    network = layouts.build(layouts.Layout(layers, activations=(activation, activation), outputs=outputs), data.shape)
    with warnings.catch_warnings(action="ignore"):  # one that was fitted on a DataFrame misses the column names
        return network, torch.tensor(model.predict_proba(pixels)[:, outputs])


def labels_of(model: Any) -> list[str]:
    """The label that each of a classifier's outputs stands for."""
    _arrays(_steps(model)[-1])  # which refuses anything else
    return [_text(label) for label in model.classes_]


def _text(label: Any) -> str:
    return str(label) if isinstance(label, str) else f"{float(label):g}"


def _steps(model: Any) -> list[Any]:
    return [step for _, step in getattr(model, "steps", [("", model)]) if step not in (None, "passthrough")]


def _with_scaler(weight: np.ndarray, bias: np.ndarray, scaler: Any) -> tuple[np.ndarray, np.ndarray]:
    """One layer that does a scaler's work and then its own. A scaler maps each pixel to pixel × scale + offset."""
    from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

    kinds = StandardScaler | MinMaxScaler | MaxAbsScaler | RobustScaler
    if not isinstance(scaler, kinds) or getattr(scaler, "clip", False):
        raise UserError(f"Before its classifier, a Pipeline may have only scalers that do not clip, not {scaler}.")
    with warnings.catch_warnings(action="ignore"):
        offset, of_one = np.asarray(scaler.transform(np.outer([0.0, 1.0], np.ones(weight.shape[1]))))
    return weight * (of_one - offset), bias + weight @ offset


def _arrays(model: Any) -> tuple[list[tuple[np.ndarray, np.ndarray]], str]:
    from sklearn.linear_model import LogisticRegression  # slow to import, and needed only here
    from sklearn.neural_network import MLPClassifier

    if not isinstance(model, LogisticRegression | MLPClassifier):
        raise UserError(
            f"A network must be a torch module, an MLPClassifier or a LogisticRegression, not {type(model).__name__}."
        )
    if not hasattr(model, "classes_"):
        raise UserError(f"This {type(model).__name__} has not been fitted yet.")
    if isinstance(model, LogisticRegression):
        weight = model.coef_ if isinstance(model.coef_, np.ndarray) else model.coef_.toarray()  # after sparsify()
        return [(weight, model.intercept_)], "identity"
    if model.out_activation_ != "softmax" and model.n_outputs_ > 1:
        raise UserError("This MLPClassifier was fitted on several labels for each image. Fit it on one class for each.")
    arrays = [(weight.T, bias) for weight, bias in zip(model.coefs_, model.intercepts_, strict=True)]
    return arrays, model.activation.replace("logistic", "sigmoid")


def _outputs(classes: np.ndarray, data: Dataset) -> tuple[int, ...]:
    """Where each of the data's classes is among the model's, which may be their names or their numbers."""
    textual = isinstance(classes[0], str)
    known = [_text(label) for label in classes]
    numbers = [str(number) for number in range(len(data.classes))]
    for wanted in (data.classes, numbers) if textual else (numbers, data.classes):
        if sorted(wanted) == sorted(known):
            return tuple(known.index(label) for label in wanted)
    raise UserError(
        f"This model's {len(known)} classes ({', '.join(known)}) are not the {len(data.classes)} classes "
        f"of {data.name} ({', '.join(data.classes)}). If only their names differ, set the classifier's classes_ to "
        "an array of the data's name for each, in the model's order."
    )
