"""A model opened on the user's own images reads them as the model does, and says only what is true of them."""

import random
import warnings

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset, SubsetRandomSampler, TensorDataset

import digitviz
from digitviz import UserError
from digitviz.analysis.responses import score
from digitviz.importing.data import tensors
from tests.learners import taught
from tests.test_import_networks_models import trained_on

DIGITS = digitviz.load_data("digits")
X, Y = torch.tensor(DIGITS.images("test")), torch.tensor(DIGITS.labels["test"])
TRAIN = DIGITS.images("train"), DIGITS.labels["train"]
MODEL, PAIRS = trained_on(1, 0), TensorDataset(X[:, None], Y)  # digits-mlp, which reads 349 of these 360


class Stream(IterableDataset):
    def __iter__(self):
        return iter(PAIRS)


class Made(Dataset):
    classes = (*(f"{digit} - name" for digit in range(9)), "nine")

    def __init__(self, make):
        self.make = make

    def __len__(self):
        return len(Y)

    def __getitem__(self, index):
        return self.make(X[index], int(Y[index]))


def random_state():
    return (
        torch.get_rng_state().tolist(),
        np.random.get_state()[1].tolist(),
        np.random.get_state()[2],
        random.getstate(),
    )


FORMS = {
    "tensors": (X, Y),
    "channels": (X[:, None].double().numpy(), Y.numpy()),
    "channels last": (X[..., None], Y[:, None]),
    "rows": [X.flatten(1).tolist(), Y.float().tolist()],
    "bytes": ((X * 16).byte(), Y),
    "one-hot": (X.clone().requires_grad_(), nn.functional.one_hot(Y)),
    "dataset": PAIRS,
    "stream": Stream(),
    "stream's loader": DataLoader(Stream(), 100, drop_last=True),
    "loader": DataLoader(PAIRS, 100, shuffle=True, drop_last=True),
    "unbatched loader": DataLoader(PAIRS, None, shuffle=True),
    "batch sampler": DataLoader(PAIRS, batch_sampler=[list(range(200, 360)), list(range(200))]),
    "dicts": DataLoader(Made(lambda x, y: {"image": x, "label": y}), 7),
    "pictures": Made(lambda x, y: (Image.fromarray((x * 16).byte().numpy()), y)),
    "two sets": (TRAIN, (X, Y)),
    "two loaders": ("digits", DataLoader(PAIRS, 32)),
    "ours": DIGITS,
    "name": "digits",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_data_gives_the_models_own_score(form, home):
    run = digitviz.from_model(MODEL, FORMS[form])
    assert (score(run).correct, score(run).total, run.name, home.exists()) == (349, 360, "Sequential", False)
    np.testing.assert_array_equal(run.test.images, X)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("scale", "offset"), [(1 / 0.3081, -0.1307 / 0.3081), (2, -1), (255, 0), (16, 0), (7, -3)])
def test_normalised_pixels_are_understood(scale, offset):
    model, images = trained_on(scale, offset), X * scale + offset
    run = digitviz.from_model(model, (images, Y))
    np.testing.assert_array_equal(run.test.images, X)
    np.testing.assert_allclose(run.predict(run.test.images), model(images).softmax(1).detach(), atol=1e-4)


@pytest.mark.parametrize("scaling", [None, "0.5,0.5"])
def test_faint_normalised_images_reach_the_model_as_they_are(scaling):
    model, images = trained_on(2, -1), X * 1.6 - 1
    run = digitviz.from_model(model, (images, Y), scaling)
    np.testing.assert_allclose(run.predict(run.test.images), model(images).softmax(1).detach(), atol=1e-4)


def test_a_wrong_scaling_is_named():
    with pytest.raises(UserError, match="With scaling 0-255 it reads 9"):
        digitviz.from_model(trained_on(255, 0), (X, Y))
    with pytest.warns(UserWarning, match="With scaling 0-255 it reads 9"):
        digitviz.from_model(trained_on(255, 0), (X, Y), "0-1")
    assert score(digitviz.from_model(trained_on(255, 0), (X, Y), "0-255")).correct == 349


def test_a_handful_of_images_cannot_overrule_the_scaling():
    model = trained_on(16, 0)
    with torch.no_grad():
        model[3].bias[Y[0]] += 5  # so that with faint pixels it reads only the first image
    assert score(digitviz.from_model(nn.DataParallel(model), (X[:3], Y[:3]))).correct < 3
    assert digitviz.from_model(nn.DataParallel(MODEL), (X[:1], Y[:1])).name == "Sequential"


@pytest.mark.parametrize("steps", [0, 2, 10])
def test_a_model_that_has_hardly_learned_opens(steps):
    model = taught(lambda: nn.Sequential(nn.Flatten(), nn.Linear(64, 10)), DIGITS, steps=steps)
    assert score(digitviz.from_model(model, "digits")).correct == (model(X).argmax(1) == Y).sum()


def test_a_model_that_is_sure_and_wrong_opens_with_a_warning():
    with pytest.warns(UserWarning, match="of 360 test images of custom, but .* if its outputs stand for"):
        assert score(digitviz.from_model(MODEL, (X, (Y + 1) % 10))).correct < 10


def test_a_part_of_a_dataset_keeps_its_labels_and_names():
    rows = np.flatnonzero((Y == 3) | (Y == 9)).tolist()
    named = Made(lambda x, y: (x, y))
    for part in (Subset(named, rows), DataLoader(named, 8, sampler=SubsetRandomSampler(rows))):
        run = digitviz.from_model(MODEL, part, name="two digits")
        assert (run.test.labels.tolist(), run.data.classes[-2:]) == (Y[rows].tolist(), ("8", "nine"))


@pytest.mark.parametrize("sampler", [torch.utils.data.SequentialSampler, torch.utils.data.RandomSampler])
def test_a_sampler_of_the_first_images_is_followed(sampler):
    run = digitviz.from_model(MODEL, DataLoader(PAIRS, 32, sampler=sampler(range(100))))
    assert run.test.labels.tolist() == Y[:100].tolist()


def test_a_classifiers_own_labels_are_used():
    images, labels = DIGITS.pixels("test").reshape(-1, 64), np.where(Y % 2, "odd", "even")
    model = LogisticRegression(max_iter=1000).fit(images, labels)
    run = digitviz.from_model(model, (images, labels))
    assert (run.data.classes, score(run).share) == (("even", "odd"), model.score(images, labels))


def test_reading_leaves_random_numbers_alone_and_gives_the_same_images_again():
    jittered = Made(lambda x, y: (x * (1 - (random.random() + np.random.rand() + torch.rand(1)) / 10), y))
    generator = torch.Generator().manual_seed(1)
    loader = DataLoader(jittered, 50, sampler=SubsetRandomSampler(range(360), generator), generator=generator)
    before = random_state(), generator.get_state().tolist()
    first = digitviz.from_model(MODEL, loader)
    assert (random_state(), generator.get_state().tolist()) == before
    random.random()
    assert digitviz.from_model(MODEL, loader).data.fingerprint == first.data.fingerprint


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((X[:, None].repeat(1, 3, 1, 1), Y), "in colour"),
        (((X - X.mean(0)) / (X.std(0) + 0.01), Y), "normalised pixel by pixel"),
        ((TRAIN, (X * 2 - 1, Y)), "different scales"),
        ((TRAIN, (X[:, :7], Y)), "different shapes"),
        ((X, Y + 1), "label '10' is not one of the model's 10 outputs"),
        ((X, Y[:5]), "There are 360 images"),
        ((X.flatten(1)[:, :60], Y), "no square image"),
        ((X * torch.nan, Y), "NaN"),
        (X, "data must be"),
        (TensorDataset(X), r"must be \(image, label\)"),
        (Subset(PAIRS, []), "no images"),
        (Made(lambda x, y: (x[: 4 + y % 2], y)), "several shapes"),
        ("mnist", "Was it trained on other data"),
    ],
)
def test_bad_data_is_named(data, message):
    with pytest.raises(UserError, match=message):
        digitviz.from_model(MODEL, data)


def test_a_stream_must_end(monkeypatch):
    monkeypatch.setattr(tensors, "MOST_STREAMED", 100)
    with pytest.raises(UserError, match="has not ended after 100"):
        digitviz.from_model(MODEL, Stream())


def test_a_run_sums_itself_up():
    assert repr(digitviz.from_model(MODEL, (X, Y), name="mine")).splitlines() == [
        "mine: 2,410 parameters in hidden1 (32), output (10)",
        "Reads 349 of 360 given images (96.9%). Data: custom, which it gets as pixels from 0 to 1",
        "No curves or timeline",
    ]
    assert "pixels from -1 to 1" in repr(digitviz.from_model(trained_on(2, -1), "digits", "0.5,0.5"))
    for run in map(digitviz.load, ("digits-mlp", "mnist-mlp")):
        for view in (run, run.at(0), run.without("hidden1", tuple(range(20)))):
            assert f"Reads {score(view).correct:,} of" in repr(view)
    assert repr(run.at(0).without("hidden1", (1,))).startswith("mnist-mlp at epoch 0 with 1 unit off:")


@pytest.mark.parametrize("change", ["weights", "layer"])
def test_a_run_that_was_changed_in_place_is_measured_afresh(change):
    run = digitviz.load("digits-mlp")
    assert run.current() is run
    if change == "weights":
        run.model.hidden1.weight.data[:20] = 0
    else:
        run.model.hidden1 = nn.Sequential(run.model.hidden1, nn.Tanh())
    right = (run.model(X).argmax(1) == Y).sum()
    assert score(run.current()).correct == right != 349
    assert (f"Reads {right} of" in repr(run), run.current().history) == (True, ())
    with warnings.catch_warnings(action="error"):
        digitviz.add_network(run)
    assert (digitviz.load("mine").predict(X.numpy()).argmax(1) == Y.numpy()).sum() == right
    assert score(digitviz.load("digits-mlp")).correct == 349


def test_a_change_to_one_epoch_costs_only_that_epoch():
    run = digitviz.load("digits-mlp")
    run.at(1).model.output.bias.data += 1
    assert set(run.epochs) - set(run.current().epochs) == {1}
    assert run.at(1).current().name == "digits-mlp (changed)"
    assert score(run.without("hidden1", tuple(range(20))).current()).correct == 220
