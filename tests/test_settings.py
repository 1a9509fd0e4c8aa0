"""Dropout, fewer images, noisy labels, random shifts and the initial scale: each touches training alone."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import digitviz
from digitviz import Recipe, UserError, transforms
from digitviz.examples import examples
from digitviz.relatives import command
from digitviz.sampling import random_shifts
from digitviz.store import runs
from digitviz.training import stack

DIGITS = digitviz.load_data("digits")
SETTINGS = {"dropout": 0.4, "train_size": 150, "label_noise": 0.3, "augment": 1, "init_scale": 0.5}
BRIEF = Recipe(epochs=2)


@pytest.mark.parametrize("name", SETTINGS)
def test_each_changes_the_training_but_no_held_out_image_and_is_stored(name):
    recipe = replace(BRIEF, **{name: SETTINGS[name]})
    run = digitviz.train(recipe)
    assert not torch.equal(run.model.weight("hidden1"), digitviz.train(BRIEF).model.weight("hidden1"))
    for split in ("validation", "test"):
        these = examples(DIGITS, recipe, split)
        assert np.array_equal(these.pixels, DIGITS.pixels(split)) and np.array_equal(these.labels, DIGITS.labels[split])
    runs.save(run, "kept")
    loaded = digitviz.load("kept")
    assert loaded.recipe == recipe and np.array_equal(loaded.predict(run.test.images), run.predict(run.test.images))
    assert f"--{name.replace('_', '-')} {SETTINGS[name]}" in command(recipe)


@given(st.integers(10, 500), st.integers(1, 500))
def test_a_subset_keeps_each_classs_share_and_lies_in_every_larger_one(size, more):
    small, large = (examples(DIGITS, Recipe(train_size=each), "train") for each in (size, size + more))
    shares = np.bincount(DIGITS.labels["train"]) / 1077
    assert len(small) == size and np.abs(np.bincount(small.labels) - size * shares).max() < 1.5
    assert {image.tobytes() for image in small.pixels} <= {image.tobytes() for image in large.pixels}


def test_a_subset_leaves_out_the_images_held_out_for_validation():
    data = replace(DIGITS, fingerprint="two splits", labels={name: DIGITS.labels[name] for name in ("train", "test")})
    train, held = (examples(data, Recipe(validation=500, train_size=577), name) for name in ("train", "validation"))
    assert (len(train), len(held)) == (577, 500)
    assert not {image.tobytes() for image in train.pixels} & {image.tobytes() for image in held.pixels}


@pytest.mark.parametrize("share", [0.1, 0.5, 1])
def test_nine_in_ten_redrawn_labels_are_wrong(share):
    before = DIGITS.labels["train"].copy()
    noisy = examples(DIGITS, Recipe(label_noise=share), "train").labels
    assert (noisy != before).mean() == pytest.approx(0.9 * share, abs=0.03)
    assert np.array_equal(DIGITS.labels["train"], before)


@pytest.mark.parametrize("kind", ["none", "pixels"])
def test_random_shifts_are_all_the_shifts_within_reach_and_come_before_a_shuffle(kind):
    image, order = DIGITS.images("train")[:1, :, 1:7], transforms.permutation((8, 6), kind)
    wanted = {
        transforms.shuffle(transforms.shift(image, dx, dy), order).tobytes() for dx in (-1, 0, 1) for dy in (-1, 0, 1)
    }
    copies = torch.tensor(transforms.shuffle(image, order)).repeat(200, 1, 1)
    moved = random_shifts(copies, 1, torch.Generator().manual_seed(0), torch.tensor(order))
    assert {each.numpy().tobytes() for each in moved} == wanted


def test_the_initial_scale_multiplies_pytorchs_own_start():
    usual, tripled = (digitviz.train(Recipe(epochs=1, init_scale=scale)).snapshots[0] for scale in (1, 3))
    assert all(torch.equal(3 * usual[name], tripled[name]) for name in usual)


def test_a_stack_moves_each_seeds_images_as_its_lone_run_does():
    recipe = Recipe(epochs=1, augment=1)
    *_, trained = stack.epochs(recipe, DIGITS, range(2), lambda done: None)
    alone = digitviz.train(replace(recipe, seed=1)).model.weight("hidden1")
    torch.testing.assert_close(trained.weights[0][1].detach(), alone, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"train_size": 1078}, "at most the 1,077 training images"),
        ({"dropout": 1}, "from 0 to 0.95"),
        ({"architecture": "linear", "augment": 1}, "has no augment"),
    ],
)
def test_what_cannot_be_done_is_named(changes, cause):
    with pytest.raises(UserError, match=cause):
        digitviz.train(Recipe(**changes))
