import numpy as np
import pytest

from digitviz import ink
from digitviz.analysis.neighbours import MARGIN, nearest
from digitviz.datasets import Dataset, built_in

SEVEN = [[(22, 12), (74, 10), (44, 90)]]


def dataset(images, labels):
    images = np.asarray(images, np.float32)
    return Dataset("made", repr((images, labels)), {"train": np.array(labels)}, lambda _: images, 1, ("a", "b"))


@pytest.mark.parametrize("name", ["digits", "mnist"])
def test_the_search_agrees_with_measuring_every_image(name):
    data = built_in(name)
    for image in (data.pixels("test")[3] / data.peak, np.random.default_rng(0).random(data.shape)):
        parts = np.array_split(data.pixels("train"), 100)
        every = np.concatenate([np.linalg.norm(part / data.peak - image, axis=(1, 2)) for part in parts])
        found = nearest(data, image)
        assert found.indices.tolist() == np.argsort(every, kind="stable")[:6].tolist()
        assert found.distances == pytest.approx(every[found.indices], rel=1e-4)


@pytest.mark.parametrize("name", ["digits", "mnist"])
def test_scribbles_are_far_and_digits_are_not(name):
    data = built_in(name)
    scribbles = np.random.default_rng(0).random((20, 1, 25, 2))
    assert sum(nearest(data, ink.prepare(scribble, data).image).far for scribble in scribbles) >= 17
    assert sum(nearest(data, pixels / data.peak).far for pixels in data.pixels("test")[:50]) <= 4
    assert not nearest(data, ink.prepare(SEVEN, data).image).far


def test_the_threshold_is_the_gap_between_classes():
    data = dataset([[[0.1, 1]], [[0.1, 1]], [[0.3, 1]], [[0.3, 1]]], [0, 0, 1, 1])
    near, distant = nearest(data, np.array([[0.1, 0.9]])), nearest(data, np.array([[0.1, 0.7]]))
    assert near.threshold == pytest.approx(0.2 * MARGIN)
    assert near.indices.tolist() == [0, 1, 2, 3]
    assert (near.far, distant.far) == (False, True)


def test_more_ink_than_any_training_image_is_far():
    found = nearest(dataset([[[1, 0]], [[0, 1]]], [0, 1]), np.array([[1, 0.5]]))
    assert found.distances[0] < found.threshold
    assert found.far


def test_one_blank_image_is_enough_to_search():
    assert nearest(dataset([[[0]]], [0]), np.zeros((1, 1))).distances.tolist() == [0]
