from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import digitviz
from digitviz import Recipe, UserError
from digitviz.analysis import checks
from digitviz.analysis.responses import score
from digitviz.recipe import CHOICES, SHIPPED, parse, spell
from digitviz.relatives import usual
from digitviz.training import stack

DIGITS = digitviz.load_data("digits")


def textbook(seed, epochs):
    """The lesson's loop, as a student would write it. Returns the epoch of lowest validation loss, and its weights."""
    x, y = torch.tensor(DIGITS.images("train")).flatten(1), torch.tensor(DIGITS.labels["train"])
    x_val, y_val = torch.tensor(DIGITS.images("validation")).flatten(1), torch.tensor(DIGITS.labels["validation"])
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))
    optimiser, loss = torch.optim.SGD(model.parameters(), lr=0.3), nn.CrossEntropyLoss()
    loader = DataLoader(TensorDataset(x, y), 32, shuffle=True, generator=torch.Generator().manual_seed(seed))
    seen = []
    for epoch in range(1, epochs + 1):
        for images, labels in loader:
            optimiser.zero_grad()
            loss(model(images), labels).backward()
            optimiser.step()
        seen.append(
            (loss(model(x_val), y_val).item(), epoch, [values.detach().clone() for values in model.parameters()])
        )
    return min(seen)[1:]


@settings(max_examples=5)
@given(st.integers(0, 2**32 - 1))
def test_any_seed_gives_the_textbook_loops_run(seed):
    run = digitviz.train(Recipe(seed=seed))
    kept, weights = textbook(seed, 30)
    assert run.kept == kept
    assert all(map(torch.equal, run.model.parameters(), weights))


def test_retraining_gives_the_shipped_score():
    assert score(digitviz.train(Recipe())).correct == pytest.approx(349, abs=2)


def test_the_mnist_recipe_is_good_on_a_fresh_seed():
    assert score(digitviz.train(replace(SHIPPED["mnist-mlp"], seed=101))).wrong <= 221


@pytest.mark.parametrize("c", [0.01, 1])
def test_the_linear_network_is_scikit_learns_optimum(c):
    run = digitviz.train(Recipe(architecture="linear", c=c))
    theirs = LogisticRegression(C=c, tol=1e-10, max_iter=5000).fit(
        DIGITS.images("train").reshape(-1, 64).astype(float), DIGITS.labels["train"]
    )
    assert np.abs(run.predict(run.test.images) - theirs.predict_proba(run.test.images.reshape(-1, 64))).max() < 0.02


def test_runs_side_by_side_equal_lone_ones_and_leave_the_global_seed_alone():
    recipes = [Recipe(seed=seed, epochs=3) for seed in range(4)]
    state = torch.get_rng_state()
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(digitviz.train, recipes))
    assert [run.cache_key for run in together] == [digitviz.train(recipe).cache_key for recipe in recipes]
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("architecture", ["mlp", "resnet"])
def test_a_stack_of_seeds_equals_the_seeds_one_by_one(architecture):
    recipe = Recipe(architecture=architecture, filters=(4,), epochs=4, rate=0.1, shuffle="pixels")
    alone = [score(digitviz.train(replace(recipe, seed=seed))).correct for seed in range(3)]
    assert stack.test_scores(recipe, DIGITS, range(3), lambda done: None).tolist() == pytest.approx(alone, abs=1)


@pytest.mark.parametrize("activation", CHOICES["activation"])
@pytest.mark.parametrize("architecture", ["mlp", "cnn"])
def test_every_activation_learns(architecture, activation):
    recipe = Recipe(architecture=architecture, activation=activation, optimiser="adam", rate=0.01, epochs=8)
    assert score(digitviz.train(recipe)).share > 0.8


@pytest.mark.parametrize("architecture", CHOICES["architecture"])
def test_every_architecture_learns_with_the_recipe_that_the_page_offers(architecture):
    assert score(digitviz.train(usual(DIGITS, architecture))).share > 0.94


def test_a_diverging_run_says_what_to_change():
    with pytest.raises(UserError, match=r"diverged.*Try a rate of 1000 instead of 10000"):
        digitviz.train(Recipe(rate=1e4, activation="leaky-relu"))


def test_test_images_never_choose_the_epoch():
    no_validation = replace(
        DIGITS, fingerprint="bare", labels={split: DIGITS.labels[split] for split in ("train", "test")}
    )
    run = digitviz.training.trainer.train(Recipe(rate=2, epochs=6), no_validation)
    assert (run.watched, run.kept) == ("test", 6)


def test_the_two_checks_pass_a_sound_recipe_and_fail_a_bad_one():
    sound, bad = checks.check(Recipe(), DIGITS), checks.check(Recipe(rate=1e-5), DIGITS)
    assert (sound.starts_well, sound.fitted, bad.fitted) == (True, True, False)
    assert sound.expected == pytest.approx(2.3026, abs=1e-4)


@pytest.mark.parametrize(
    "change", [{"rate": float("nan")}, {"epochs": 0}, {"widths": ()}, {"seed": 1.5}, {"optimiser": "x"}]
)
def test_a_bad_setting_is_named(change):
    with pytest.raises(UserError, match=next(iter(change))):
        Recipe(**change)


@pytest.mark.parametrize("name", SHIPPED)
def test_settings_survive_their_spelling(name):
    assert Recipe(**{key: parse(key, spell(value)) for key, value in vars(SHIPPED[name]).items()}) == SHIPPED[name]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("rate", "0,1", 0.1),
        ("rate", " 1e-3 ", 0.001),
        ("widths", "64 32", (64, 32)),
        ("widths", "64, 32", (64, 32)),
        ("validation", "10,000", 10_000),
    ],
)
def test_settings_as_people_type_them(name, text, value):
    assert parse(name, text) == value


def test_a_comma_that_could_mean_two_things_is_not_guessed_at():
    with pytest.raises(UserError, match=r"could be 1\.5 or 1500"):
        parse("rate", "1,500")


@pytest.mark.parametrize(
    ("images", "cause"),
    [(np.zeros((1, 9, 9)), "shape"), (np.full((1, 8, 8), np.nan), "NaN"), (np.full((1, 8, 8), 16), "Divide")],
)
def test_predict_names_what_is_wrong_with_the_images(images, cause):
    with pytest.raises(UserError, match=cause):
        digitviz.load("digits-mlp").predict(images)
