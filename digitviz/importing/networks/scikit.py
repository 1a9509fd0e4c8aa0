"""A fitted scikit-learn classifier as links."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.importing.networks import links
from digitviz.importing.networks.links import Link


def translate(model: Any, images: np.ndarray, data: Dataset) -> tuple[list[Link], Tensor]:
    """The model's links, and its own probabilities for these images, both with the classes in the data's order."""
    layers, activation = _layers(model)
    pixels = images.reshape(len(images), -1)
    if (inputs := layers[0][0].shape[1]) != pixels.shape[1]:
        raise UserError(
            f"This model takes {inputs} inputs, but the images of {data.name} have {pixels.shape[1]} pixels."
        )
    order = _class_order(model.classes_, data)
    *hidden, output = (links.dense(torch.tensor(weight), torch.tensor(bias)) for weight, bias in layers)
    if len(output.weights["bias"]) == 1:
        output = links.two_scores(output)
    between = [] if activation == "identity" else [links.plain(activation)]
    chain = [links.plain("flatten"), *(link for layer in hidden for link in (layer, *between))]
    chain.append(links.dense(*(values[order] for values in output.weights.values())))
    with warnings.catch_warnings(action="ignore"):  # one that was fitted on a DataFrame misses the column names
        return chain, torch.tensor(model.predict_proba(pixels)[:, order])


def _layers(model: Any) -> tuple[list[tuple[np.ndarray, np.ndarray]], str]:
    from sklearn.linear_model import LogisticRegression  # slow to import, and needed only here
    from sklearn.neural_network import MLPClassifier

    if not isinstance(model, LogisticRegression | MLPClassifier):
        raise UserError(
            f"A network must be a torch module, an MLPClassifier or a LogisticRegression, not {type(model).__name__}."
        )
    if not hasattr(model, "classes_"):
        raise UserError(f"This {type(model).__name__} has not been fitted yet.")
    if isinstance(model, LogisticRegression):
        return [(model.coef_, model.intercept_)], "identity"
    if model.out_activation_ != "softmax" and model.n_outputs_ > 1:
        raise UserError("This MLPClassifier was fitted on several labels for each image. Fit it on one class for each.")
    layers = [(weight.T, bias) for weight, bias in zip(model.coefs_, model.intercepts_, strict=True)]
    return layers, model.activation.replace("logistic", "sigmoid")


def _class_order(classes: np.ndarray, data: Dataset) -> list[int]:
    """Where each of the data's classes is among the model's, which may be their names or their numbers."""
    textual = isinstance(classes[0], str)
    known = [str(label) if textual else f"{float(label):g}" for label in classes]
    numbers = [str(number) for number in range(len(data.classes))]
    for wanted in (data.classes, numbers) if textual else (numbers, data.classes):
        if sorted(wanted) == sorted(known):
            return [known.index(label) for label in wanted]
    raise UserError(
        f"This model's {len(known)} classes ({', '.join(known)}) are not the {len(data.classes)} classes "
        f"of {data.name} ({', '.join(data.classes)})."
    )
