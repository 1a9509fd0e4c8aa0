"""A guess at bare weights is the network that was trained, and is not stored unasked if there is doubt."""

import io
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from torch import nn
from torch.nn import AvgPool2d, BatchNorm2d, Conv2d, Flatten, Linear, MaxPool2d, ReLU, Sequential, Sigmoid, Tanh

import digitviz
from digitviz.datasets import built_in
from digitviz.errors import UserError
from digitviz.importing.networks import DoubtfulGuess, export, from_file, from_model
from tests.learners import taught

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

DIGITS, MNIST = built_in("digits"), built_in("mnist")
X, Y = DIGITS.images("train").reshape(-1, 64), DIGITS.labels["train"]
WORDS = np.array(["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"])


def saved(model):
    return io.BytesIO(safetensors.torch.save(model.state_dict())), "model.safetensors"


def guessed(file, data, **stated):
    """The run, and the doubt about it."""
    try:
        return from_file(*file, data, **stated), ""
    except DoubtfulGuess as doubt:
        return doubt.run, str(doubt)


def mlp(activation, bias=True):
    return Sequential(Flatten(), Linear(784, 32, bias), activation, Linear(32, 10, bias))


def lenet(first, activation, pool):
    convs = Conv2d(1, 4, 5), activation, pool(2), Conv2d(4, 8, 5), activation, pool(2)
    return Sequential(first, *convs, Flatten(), Linear(200, 32), activation, Linear(32, 10))


def with_norms():
    blocks = [(Conv2d(i, o, 3, padding=1), ReLU(), BatchNorm2d(o), MaxPool2d(2)) for i, o in ((1, 4), (4, 8))]
    return Sequential(*blocks[0], *blocks[1], Flatten(), Linear(392, 10))


def with_a_late_norm():
    return Sequential(*mlp(ReLU())[:3], Linear(32, 32), nn.BatchNorm1d(32), ReLU(), Linear(32, 10))


def with_mixed_pooling():
    convs = Conv2d(1, 8, 5), ReLU(), MaxPool2d(2), Conv2d(8, 16, 5), ReLU(), AvgPool2d(2)
    return Sequential(*convs, Flatten(), Linear(256, 10))


def with_global_mean():
    convs = Conv2d(1, 8, 5), ReLU(), MaxPool2d(2), Conv2d(8, 24, 5), ReLU()
    return Sequential(*convs, nn.AdaptiveAvgPool2d(1), Flatten(), Linear(24, 10))


STANDARD = 1 / 0.3081, -0.1307 / 0.3081
KINDS = {  # the model, its pixels' scale and offset, what must be said of it, and what must be asked
    "relu": (lambda: mlp(ReLU()), (1, 0), "pixels from 0 to 1; layer 1 with relu", ""),
    "sigmoid, no biases": (lambda: mlp(Sigmoid(), False), (1, 0), "with sigmoid", "activation"),
    "from -1 to 1": (lambda: mlp(ReLU()), (2, -1), "from −1 to 1", "scaling"),
    "padded": (lambda: lenet(nn.ZeroPad2d(2), Tanh(), AvgPool2d), (1, 0), "tanh, 2×2 mean-pooling", "activation"),
    "resized": (lambda: lenet(nn.Upsample(32, mode="bilinear"), ReLU(), MaxPool2d), (1, 0), "resized to 32", "size"),
    "batch-norms": (with_norms, STANDARD, "relu, batch-norm, 2×2 max-pooling", "scaling"),
    "a late batch-norm": (with_a_late_norm, (1, 0), "1 with relu; layer 3 with batch-norm", ""),
    "mixed pooling": (with_mixed_pooling, (1, 0), "max-pooling; layer 3 (not padded) with relu, 2×2 mean", "pooling"),
    "global mean": (with_global_mean, (1, 0), "a global mean", "low enough"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_guess_is_the_network_that_was_trained(kind):
    make, (scale, offset), said, asked = KINDS[kind]
    model, images = taught(make, MNIST, scale, offset), MNIST.pixels("test")[:200] / np.float32(255)
    run, doubt = guessed(saved(model), MNIST)
    wanted = model(torch.from_numpy(images)[:, None] * scale + offset).softmax(1).detach()
    np.testing.assert_allclose(run.predict(images), wanted, atol=2e-3)
    assert run.model.size == sum(values.numel() for values in model.parameters())
    assert said in run.origin
    assert asked in doubt and bool(doubt) == bool(asked), doubt


def test_what_the_user_states_is_not_asked_but_a_low_score_is():
    model = taught(lambda: mlp(Tanh()), MNIST, 16, steps=10)
    run, doubt = guessed(saved(model), MNIST, activation="tanh", scaling="0-16")
    assert "0 to 16; layer 1 with tanh" in run.origin
    assert doubt.endswith("low enough for it to be wrong.")


@pytest.mark.parametrize(("activation", "name"), [(nn.ELU(), "elu"), (nn.LeakyReLU(0.2), "leaky-relu 0.2")])
def test_a_relative_of_relu_is_named(activation, name):
    run, doubt = guessed(saved(taught(lambda: mlp(activation), MNIST)), MNIST)
    assert doubt and f"with {name}" in run.origin + doubt


def test_a_scaling_does_not_hide_behind_mean_pooling():
    def make():
        blocks = [(Conv2d(i, o, 3, padding=1), ReLU(), MaxPool2d(2)) for i, o in ((1, 8), (8, 16))]
        return Sequential(*blocks[0], *blocks[1], Flatten(), Linear(784, 10))

    run, _ = guessed(saved(taught(make, MNIST, 2, -1)), MNIST)
    assert "from −1 to 1" in run.origin and run.origin.count("max-pooling") == 2


def test_a_layout_over_a_limit_does_not_give_way_to_a_cheaper_one():
    wide = Sequential(Conv2d(1, 64, 3, padding=1), ReLU(), MaxPool2d(2), Flatten(), Linear(64 * 196, 10))
    with pytest.raises(UserError, match="50,176 values from one step"):
        from_file(*saved(wide), MNIST, untrained=True)
    wide[0], wide[4] = Conv2d(1, 48, 3), Linear(48, 10)  # with a global mean, it fits images enlarged to 32×32 too
    assert "could not be tried. This network has" in guessed(saved(wide), MNIST, untrained=True)[1]


def test_test_images_choose_nothing():
    blind = replace(MNIST, fingerprint="blind", labels=MNIST.labels | {"test": np.zeros(10_000, np.int64)})
    file = saved(taught(lambda: mlp(Tanh()), MNIST))
    (run, doubt), (blind_run, blind_doubt) = guessed(file, MNIST), guessed(file, blind)
    assert (blind_run.origin, blind_doubt) == (run.origin, doubt)


def test_a_weak_network_is_asked_about_and_not_refused():
    run, doubt = guessed(saved(taught(lambda: lenet(nn.ZeroPad2d(2), ReLU(), MaxPool2d), MNIST, steps=20)), MNIST)
    assert "low enough" in doubt
    assert 0.4 < (run.predict(run.test[:500].images).argmax(1) == run.test.labels[:500]).mean() < 0.8


def test_layouts_that_the_images_cannot_tell_apart_are_asked_about():
    weights = digitviz.load("digits-mlp").model.snapshot()
    for shift, name in enumerate(("alpha", "beta"), start=1):  # two layers that change little, in either order
        weights[f"{name}.weight"] = torch.eye(32) + 0.05 * torch.eye(32).roll(shift, 0) * torch.linspace(-1, 1, 32)
    _, doubt = guessed((io.BytesIO(safetensors.torch.save(weights)), "x.safetensors"), DIGITS)
    assert "nearly as well" in doubt


def test_outputs_in_the_order_of_their_words_are_put_right_and_asked_about():
    model, file = (
        MLPClassifier((32,), max_iter=80, learning_rate_init=0.01, random_state=0).fit(X, WORDS[Y]),
        io.BytesIO(),
    )
    np.savez(file, *[array for pair in zip(model.coefs_, model.intercepts_, strict=True) for array in pair])
    run, doubt = guessed((file, "model.npz"), DIGITS)
    np.testing.assert_array_equal(WORDS[run.predict(X).argmax(1)], model.predict(X))
    assert "order of the classes" in doubt


def test_a_model_whose_classes_are_numbered_otherwise_is_refused():
    swapped = LogisticRegression().fit(X, np.array([0, 1, 2, 3, 4, 5, 9, 7, 8, 6])[Y])
    with pytest.raises(UserError, match="if its outputs stand for 0, 1, 2, 3, 4, 5, 9, 7, 8, 6"):
        from_model(swapped, DIGITS)


@pytest.mark.parametrize("way", ["model", "export", "bare weights"])
def test_a_score_near_chance_is_refused_unless_it_is_meant(way):
    run = digitviz.load("digits-mlp")
    labels = {split: np.random.default_rng(0).permutation(each) for split, each in DIGITS.labels.items()}
    other = replace(DIGITS, name="other", fingerprint="other", labels=labels)

    def add(**stated):
        if way == "model":
            return from_model(run.model, other, **stated)
        file = (io.BytesIO(export(run)), "x.safetensors") if way == "export" else saved(run.model)
        return guessed(file, other, **stated)[0]

    with pytest.raises(UserError, match=r"where chance gives 10\.\d%.*(untrained=True|Untrained)"):
        add()
    np.testing.assert_allclose(add(untrained=True).predict(X), run.predict(X), atol=1e-5)


def test_always_naming_the_commonest_class_is_chance():
    labels = {split: (digits == 0).astype(np.int64) for split, digits in DIGITS.labels.items()}
    data = replace(DIGITS, name="noughts", fingerprint="noughts", labels=labels, classes=("other", "nought"))
    with pytest.raises(UserError, match=r"reads (\d\d\.\d%) .* chance gives \1"):
        from_model(LogisticRegression(C=1e-6).fit(X, labels["train"]), data)
