"""No cache may answer for something else than it was asked about."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import digitviz
from digitviz import Recipe, cache, rebuild
from digitviz.analysis import embedding, units
from digitviz.analysis.responses import answers, mean_active, score
from digitviz.analysis.training import preview
from digitviz.figures import training
from digitviz.networks.building import class_of
from digitviz.playground import shift
from digitviz.recipe import SHIPPED
from digitviz.store import runs


@pytest.mark.parametrize("changed_first", [True, False])
def test_a_changed_copy_and_its_original_keep_their_own_answers(changed_first):
    cache.measured.clear()
    run = digitviz.train(Recipe(epochs=2))
    changed = replace(run, model=run.model_at(0))
    for each in (changed, run) if changed_first else (run, changed):
        assert score(each).correct == (each.predict(run.test.images).argmax(1) == run.test.labels).sum()
    assert score(changed).correct == score(run.at(0)).correct == 15


def test_callers_share_one_computation_and_outlive_its_failure():
    calls = []

    @cache.cached({})
    def slow(number):
        calls.append(number)
        time.sleep(0.05)
        return number / (len(calls) - 1)

    with ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(slow, 3) for _ in range(8)]
    assert [each.result() for each in asked if not each.exception()] == [3] * 7
    assert calls == [3, 3]


def test_views_of_a_run_are_told_apart():
    run = digitviz.load("digits-mlp")
    others = [run.at(0), run.without("hidden1", (1,)), run.without("hidden1", (2,)), run.renamed("other")]
    others += [replace(run, snapshots={**run.snapshots, 1: run.snapshots[2]}), replace(run, history=())]
    assert len({each.cache_key for each in [run, *others]}) == 7
    assert run.at(0).at(run.kept).cache_key == run.cache_key
    assert score(run.without("hidden1", tuple(range(32)))).correct < 40
    assert score(run).correct == 349
    ablated = run.without("hidden1", tuple(range(20)))
    assert (score(ablated).correct, score(ablated.at(run.kept)).correct) == (220, 349)


def zero_the_second_half(folder):
    path = folder / runs.MEASUREMENTS
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


def change_the_recipe(folder):
    about = json.loads((folder / "about.json").read_text())
    about["recipe"]["shuffle"] = "pixels"
    (folder / "about.json").write_text(json.dumps(about))


@pytest.mark.parametrize(("spoil", "right"), [(zero_the_second_half, 349), (change_the_recipe, 20)])
def test_stored_measurements_that_do_not_fit_are_taken_again(home, caplog, spoil, right):
    runs.save(digitviz.load("digits-mlp"), "mine")
    assert cache.is_stored(answers, digitviz.load("mine"))
    spoil(home / "networks/mine")
    assert score(digitviz.load("mine")).correct == right
    assert "will be measured again" in caplog.text


@pytest.mark.parametrize("recipe", [Recipe(epochs=1), SHIPPED["digits-mlp"]])
def test_a_change_to_an_architecture_is_another_run(monkeypatch, recipe):
    data = digitviz.load_data("digits")
    runs.cache(digitviz.train(recipe))
    assert runs.find(recipe, data)
    monkeypatch.setattr(class_of("mlp"), "forward", lambda self, x: self.output(self.hidden1(x.flatten(1)).tanh()))
    assert runs.find(recipe, data) is None


def test_the_same_images_under_two_file_names_are_not_mixed_up():
    ann, bob = (replace(digitviz.load_data("digits"), about=f"Read from {name}.") for name in ("ann.csv", "bob.csv"))
    assert "ann.csv" in training.added_data(preview(ann), "digits-mlp").markup
    assert "ann.csv" not in training.added_data(preview(bob), "digits-mlp").markup


def test_a_result_larger_than_its_cache_is_still_computed_once():
    calls = []
    large = cache.Cache(megabytes=1)(lambda: calls.append(1) or np.zeros(10**6))
    assert (large() is large(), calls) == (True, [1])


def assert_fresh(stored, fresh):
    """Other processors round differently, which can move a few images and swap two that tie."""
    assert fresh.measurements
    for name, values in fresh.measurements.items():
        kept = stored.measurements[name].astype(float)
        if name.startswith("components"):  # the sign of an axis was settled with other epochs' help
            kept, values = np.abs(kept[-1:]), np.abs(values[-1:])
        whole = np.array_equal(kept, kept.round()) and not name.startswith("answers")
        assert np.isclose(kept, values, rtol=1e-3, atol=3 if whole else 2e-3).mean() > 0.98, name


@pytest.mark.parametrize("name", ["digits-linear", "digits-mlp", "digits-mlp-shuffled"])
def test_every_stored_measurement_of_the_small_networks_equals_a_fresh_one(name):
    cache.measured.clear()
    stored = digitviz.load(name)
    rebuild.measure_everything(fresh := replace(stored))
    chaotic = {name for name in stored.measurements if name.startswith("tsne")}  # see test_embedding.py
    assert fresh.measurements.keys() == stored.measurements.keys() - chaotic
    assert_fresh(stored, fresh)


@pytest.mark.parametrize("name", [name for name in SHIPPED if name.startswith("mnist")])
def test_some_of_the_large_networks_stored_measurements_equal_fresh_ones(name):
    cache.measured.clear()
    stored = digitviz.load(name)
    fresh, layer = replace(stored), embedding.usual_layer(stored)
    for measure in (units.selectivity, mean_active, embedding.embed):
        measure(fresh, layer)
    answers(fresh.at(0))
    assert_fresh(stored, fresh)
    how = shift.Disturbance(dx=2, dy=-1)
    assert shift.right_by_class(stored, how) == pytest.approx(shift.right_by_class(fresh, how), abs=2)
    if stored.model.hidden:
        first = stored.model.first.name
        assert units.ablation(stored, first, 3) == pytest.approx(units.ablation(fresh, first, 3), rel=1e-3, abs=1e-2)
