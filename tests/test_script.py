"""The downloadable script is run, and must arrive where the run did."""

import runpy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import digitviz
from digitviz.datasets import built_in
from digitviz.examples import examples
from digitviz.recipe import CHOICES, IMPORTED, SHIPPED, Recipe
from digitviz.training.script import images_file, images_name, script
from digitviz.training.trainer import train

DIGITS = built_in("digits")
MLP = Recipe(epochs=2, batch_size=128, seed=3)
CNN = replace(MLP, architecture="cnn", filters=(4, 6), widths=(16,))
LINEAR = Recipe(architecture="linear", c=0.1)


@pytest.fixture
def execute(tmp_path):
    """Runs a run's script, and gives the variables that it leaves."""

    def execute(run):
        (tmp_path / "train.py").write_text(script(run), encoding="utf-8")
        (tmp_path / images_name(run)).write_bytes(images_file(run))
        with torch.random.fork_rng():
            return runpy.run_path(str(tmp_path / "train.py"))

    return execute


def own_data(classes):
    """Some of the digits, 8 by 6 pixels, with no validation images."""
    kept = {split: DIGITS.labels[split] < classes for split in ("train", "test")}
    return replace(
        DIGITS,
        name="np.mine",
        fingerprint=f"own {classes}",
        labels={split: DIGITS.labels[split][rows] for split, rows in kept.items()},
        read=lambda split: DIGITS.pixels(split)[kept[split], :, 1:7].copy(),
        classes=DIGITS.classes[:classes],
    )


def assert_same(found, run):
    np.testing.assert_array_equal(np.squeeze(found["x_train"]), examples(run.data, run.recipe, "train").images)
    np.testing.assert_array_equal(np.squeeze(found["x_test"]), run.test.images)
    ours = run.predict(run.test.images)
    if run.recipe.architecture == "linear":
        theirs = found["model"](found["x_test"]).softmax(1).detach()
        np.testing.assert_allclose(theirs, ours, atol=0.01)
    else:
        for theirs, weights in zip(found["model"].parameters(), run.model.parameters(), strict=True):
            torch.testing.assert_close(theirs, weights, rtol=0, atol=1e-3)
    assert abs(found["right"] - (ours.argmax(1) == run.test.labels).sum()) <= 1


def test_the_default_script_is_short_and_plain_and_gives_the_reference_score(execute, capsys):
    run = digitviz.load("digits-mlp")
    found = execute(run)
    assert abs(found["right"] - 349) <= 2
    assert capsys.readouterr().out == f"{found['right']} of 360 right on test\n"
    assert len(script(run).splitlines()) < 85


@pytest.mark.parametrize("recipe", [replace(CNN, frame=10, shuffle="each"), LINEAR])
def test_a_script_needs_nothing_but_pytorch(execute, tmp_path, recipe):
    right = execute(train(recipe, DIGITS))["right"]
    others = "numpy", "sklearn", "scipy", "digitviz", "safetensors"
    code = f"import runpy, sys; sys.modules.update(dict.fromkeys({others})); runpy.run_path(sys.argv[1])"
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "train.py"], text=True)
    assert printed == f"{right} of 360 right on test\n"


RECIPES = {
    "sgd": replace(MLP, widths=(20, 12), weight_decay=0.01),
    "sgd, one cycle": replace(MLP, schedule="one-cycle", activation="tanh"),
    "momentum": replace(MLP, optimiser="momentum", rate=0.1, weight_decay=0.01, activation="leaky-relu"),
    "momentum, one cycle": replace(MLP, optimiser="momentum", schedule="one-cycle", activation="sigmoid"),
    "adam": replace(MLP, optimiser="adam", rate=0.01),
    "adam, one cycle": replace(MLP, optimiser="adam", rate=0.01, schedule="one-cycle", weight_decay=0.1),
    "pixels": replace(MLP, shuffle="pixels", shuffle_seed=4),
    "share": replace(MLP, shuffle="share", shuffle_share=0.3),
    "dropout": replace(MLP, dropout=0.3),
    "dropout in a cnn": replace(CNN, dropout=0.3),
    "few noisy images": replace(MLP, train_size=300, label_noise=0.4, init_scale=2.5),
    "few noisy images, linear": replace(LINEAR, train_size=300, label_noise=0.4),
    "random shifts": replace(MLP, augment=1),
    "random shifts before a shuffle": replace(MLP, augment=2, frame=10, shuffle="pixels", dropout=0.1),
    "rows": replace(MLP, shuffle="rows"),
    "blocks with a margin": replace(MLP, shuffle="blocks", frame=11),
    "each": replace(MLP, shuffle="each", shuffle_seed=2),
    "cnn, large frame": replace(CNN, frame=16, optimiser="momentum", rate=0.05, schedule="one-cycle"),
    **{name: replace(CNN, architecture=name, rate=0.05) for name in CHOICES["architecture"] if name != "linear"},
    "linear": LINEAR,
    "linear, shuffled frame": replace(LINEAR, frame=10, shuffle="pixels"),
}


@pytest.mark.parametrize("name", RECIPES)
def test_the_script_gives_the_runs_network(execute, name):
    run = train(RECIPES[name], DIGITS)
    assert_same(execute(run), run)


@pytest.mark.parametrize(
    ("recipe", "classes"),
    [
        (replace(MLP, shuffle="blocks"), 3),
        (replace(MLP, validation=50, frame=9), 3),
        (replace(LINEAR, validation=50), 2),
    ],
)
def test_the_script_for_other_data(execute, recipe, classes):
    data = own_data(classes)
    run = train(replace(recipe, data=data.name), data)
    assert_same(execute(run), run)


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_network_has_a_script(name):
    compile(script(digitviz.load(name)), name, "exec")


def test_an_imported_network_has_none():
    with pytest.raises(digitviz.UserError, match="trained elsewhere"):
        script(replace(digitviz.load("digits-mlp"), recipe=Recipe(architecture=IMPORTED)))
