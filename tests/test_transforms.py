import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import digitviz
from digitviz import transforms
from digitviz.analysis import drawing
from digitviz.analysis.shifts import shifted_test
from digitviz.playground import shift, shuffle
from digitviz.recipe import Recipe

RUN = digitviz.load("digits-mlp")
shapes = st.tuples(st.integers(1, 12), st.integers(1, 12))
steps = st.integers(-14, 14)


def numbered(shape):
    return np.arange(1, 2 * shape[0] * shape[1] + 1).reshape(2, *shape)


@given(shapes, st.sampled_from(["pixels", "share", "rows", "blocks"]), st.integers(0, 2**32 - 1), st.floats(0, 1))
def test_unshuffle_undoes_any_shuffle(shape, kind, seed, share):
    order, images = transforms.permutation(shape, kind, seed, share), numbered(shape)
    assert sorted(order) == list(range(len(order)))
    assert np.array_equal(transforms.unshuffle(transforms.shuffle(images, order), order), images)


def test_the_shuffle_is_the_lessons():
    wanted = torch.randperm(64, generator=torch.Generator().manual_seed(0))
    assert transforms.permutation((8, 8)).tolist() == wanted.tolist()


def test_a_share_moves_that_many_pixels():
    assert (transforms.permutation((8, 8), "share", share=0.25) != np.arange(64)).sum() == 16


@given(st.permutations(range(64)))
def test_permuted_weights_give_the_same_outputs_on_permuted_images(order):
    order, images = np.array(order), RUN.test.images[:20]
    theirs = shuffle.matched(RUN.model, order)(torch.tensor(transforms.shuffle(images, order)))
    assert torch.allclose(theirs, RUN.model(torch.tensor(images)), atol=1e-4)


@given(shapes, steps, steps)
def test_a_shift_moves_each_pixel_and_wraps_none(shape, dx, dy):
    images = numbered(shape)
    for (row, column), value in np.ndenumerate(transforms.shift(images, dx, dy)[1]):
        inside = 0 <= row - dy < shape[0] and 0 <= column - dx < shape[1]
        assert value == (images[1, row - dy, column - dx] if inside else 0)


def test_no_disturbance_changes_nothing():
    assert np.array_equal(shift.Disturbance().apply(RUN.test.images[:9]), RUN.test.images[:9])


def test_a_quarter_turn_is_clockwise():
    assert np.allclose(transforms.rotate(RUN.test.images[:3], 90), np.rot90(RUN.test.images[:3], -1, (1, 2)), atol=1e-5)


def test_frames_are_placed_as_in_the_lesson():
    images = np.ones((5, 28, 28), np.uint8)
    corners = [np.argwhere(frame)[0] for frame in transforms.arrange(images, Recipe(frame=36), "test")]
    assert np.array_equal(corners, np.random.default_rng(2).integers(0, 9, (5, 2)))


@pytest.mark.parametrize("name", ["digits-mlp", "digits-mlp-shuffled"])
def test_one_disturbed_input_is_the_one_that_the_score_counts(name):
    run, how = digitviz.load(name), shift.Disturbance(1, -1, 15, 0.3)
    images = [shift.disturbed_input(run, index, how) for index in range(len(run.test))]
    assert (run.predict(images).argmax(1) == run.test.labels).sum() == shift.right_by_class(run, how).sum()


def test_an_image_keeps_its_own_shuffle_when_it_is_disturbed():
    run = digitviz.train(Recipe(shuffle="each", shuffle_seed=3, frame=10, epochs=2))
    still, left = shift.Disturbance(), shift.Disturbance(dx=-1)
    assert np.array_equal([shift.disturbed_input(run, index, still) for index in range(360)], run.test.images)
    moved = shifted_test(run, -1)
    assert np.array_equal([shift.disturbed_input(run, index, left) for index in range(360)], moved.images)
    right = run.predict(moved.images).argmax(1) == moved.labels
    assert np.array_equal(shift.right_by_class(run, left), np.bincount(moved.labels[right], minlength=10))
    assert shift.shift_map(run, 0, 0, 0).score(0, 0) == shift.disturb_test(run, still).score


def test_a_pad_shows_its_shades_over_the_image_beneath():
    assert drawing.painted("g0.8", np.full((2, 2), 0.25)).tolist() == [[1, 0], [0.25, 0.5]]
