"""Images in a program's memory as parts: arrays, tensors, and torch's Datasets and DataLoaders."""

import copy
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch.utils import data as loading
from torch.utils.data import DataLoader, IterableDataset

from digitviz.errors import UserError
from digitviz.importing.data.arrays import ROLES
from digitviz.importing.data.parts import Part, Reading, words
from digitviz.networks.randomness import seeded
from digitviz.store import data as stored_data

MOST_STREAMED = 200_000  # images of an IterableDataset, which may have no end
_OF_EVERY_IMAGE = loading.SequentialSampler, loading.RandomSampler, loading.WeightedRandomSampler


def read(data: Any, reading: Reading) -> list[Part]:
    """One set of images is the test split. Two are the training and the test split."""
    if _is_pair(data) and all(map(_is_set, data)):
        return [_part(data[0], "train", reading), _part(data[1], "test", reading)]
    return [_part(data, "test", reading)]


def _is_pair(thing: Any) -> bool:
    return isinstance(thing, tuple | list) and len(thing) == 2


def _is_set(thing: Any) -> bool:
    return isinstance(thing, str | DataLoader | loading.Dataset) or (_is_pair(thing) and np.ndim(thing[0]) >= 2)


def _part(source: Any, split: str, reading: Reading) -> Part:
    if isinstance(source, str):
        named = stored_data.load(source)
        reading.classes = named.classes
        return Part(split, split, named.images(split), named.labels[split])
    if _is_pair(source):
        return Part(split, split, _array(source[0]), _array(source[1]))
    if not isinstance(source, DataLoader | loading.Dataset):
        raise UserError(
            "data must be a data set's name, (images, labels), a torch Dataset or DataLoader, "
            f"or two of those as (train, test), not this {type(source).__name__}."
        )
    reading.classes = _class_names(source) or reading.classes
    with seeded():
        batches = list(_batches(source))
    if len(shapes := {images.shape[1:] for images, _ in batches}) != 1:
        found = f"images of several shapes, such as {min(shapes)} and {max(shapes)}" if shapes else "no images"
        raise UserError(f"The {type(source).__name__} gives {found}.")
    return Part(split, split, *(np.concatenate(arrays) for arrays in zip(*batches, strict=True)))


def _class_names(source: Any) -> tuple[str, ...]:
    while not hasattr(source, "classes") and hasattr(source, "dataset"):  # a DataLoader or a Subset
        source = source.dataset
    names = getattr(source, "classes", ())
    # torchvision calls MNIST's classes "0 - zero" and so on.
    return tuple(re.sub(r"^(\d) - [a-z]+$", r"\1", str(name)) for name in names) if np.iterable(names) else ()


def _batches(source: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    loader = _in_order(source) if isinstance(source, DataLoader) else DataLoader(source, None, collate_fn=lambda x: x)
    count = 0
    for item in loader:
        images, labels = _images_and_labels(item)
        if loader.batch_sampler is None and (labels.ndim == 0 or not isinstance(source, DataLoader)):
            images, labels = images[None], labels[None]
        if (count := count + len(images)) > MOST_STREAMED and isinstance(loader.dataset, IterableDataset):
            raise UserError(f"The IterableDataset has not ended after {MOST_STREAMED:,} images. Give a part of it.")
        yield images, labels


def _in_order(loader: DataLoader) -> DataLoader:
    """A new loader that gives each of this one's images once, in the order of its dataset, and drops none."""
    dataset, collate = loader.dataset, loader.collate_fn
    if isinstance(dataset, IterableDataset):
        return DataLoader(dataset, loader.batch_size, collate_fn=collate)
    sampler: Any = loader.batch_sampler or loader.sampler
    sampler = sampler.sampler if isinstance(sampler, loading.BatchSampler) else sampler
    if isinstance(sampler, _OF_EVERY_IMAGE):
        covered: Any = getattr(sampler, "data_source", dataset)
        rows = list(range(len(covered)))
    else:
        twin = copy.deepcopy(sampler, {id(dataset): dataset})  # with a generator of its own
        rows = np.unique(np.hstack([np.empty(0, int), *twin])).tolist()
    return DataLoader(dataset, 256 if loader.batch_sampler else None, sampler=rows, collate_fn=collate)


def _images_and_labels(item: Any) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(item, Mapping):
        roles = {ROLES.get(word): value for key, value in item.items() for word in words(str(key))}
        item = [roles[role] for role in ("images", "labels") if role in roles]
    if not isinstance(item, tuple | list) or len(item) < 2:
        raise UserError("Each item of the data must be (image, label), or a dict with those keys.")
    return _array(item[0]), _array(item[1])


def _array(values: Any) -> np.ndarray:
    """A copy, so that nothing that the user does later can change it."""
    if isinstance(values, torch.Tensor):
        values = (values.float() if values.is_floating_point() else values).numpy(force=True)
    try:
        return np.array(values, order="C")
    except (ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"The images and the labels must each make one array: {error}") from error
