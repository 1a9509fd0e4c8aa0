"""Runs go into the store whole, replace one another in one step, and are described truly on every page."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from digitviz.ui import catalog

import digitviz
from digitviz import Recipe, UserError
from digitviz.analysis.responses import score
from digitviz.store import data as stored_data
from digitviz.store import folders, runs
from tests.test_from_model import MODEL, TRAIN, X, Y
from tests.test_pages import VIEWS, notices, visit, visit_all, words
from tests.test_watch import watched


def report(*options):
    return subprocess.check_output([sys.executable, "-m", "digitviz", "report", "mine", *options], text=True)


@pytest.mark.parametrize("make", [lambda: watched().run, lambda: digitviz.train(Recipe(epochs=2, shuffle="rows"))])
def test_a_run_keeps_its_recipe_curves_and_timeline(make):
    run = make()
    digitviz.add_network(run, data="digits")
    loaded = digitviz.load("mine")
    assert (loaded.cache_key, loaded.clock, loaded.history) == (run.renamed("mine").cache_key, run.clock, run.history)
    with pytest.raises(UserError, match="its own data"):
        digitviz.add_network(run, (X, Y), "other")


def test_a_view_is_stored_as_the_network_that_it_shows():
    run = digitviz.load("digits-mlp")
    for view in (run.at(0), run.without("hidden1", tuple(range(20)))):
        digitviz.add_network(view, replace=True)
        assert score(replace(digitviz.load("mine"))) == score(view)


def test_a_running_server_shows_the_replacement():
    digitviz.add_network(MODEL, "digits")
    assert score(catalog.shared("mine")).correct == 349
    with pytest.raises(UserError, match="replace=True"):
        digitviz.add_network(MODEL, "digits")
    digitviz.add_network(MODEL, (X[:50], Y[:50]), replace=True)
    assert score(catalog.shared("mine")).total == 50
    assert len(list(folders.network_folder("mine").iterdir())) == 3


@pytest.mark.parametrize("name", ["digits-mlp", "mnist", "named", "MINE"])
def test_only_an_added_network_can_be_replaced(name):
    stored_data.save(replace(digitviz.load_data("digits"), name="named"))
    runs.save(run := digitviz.load("digits-linear"), "mine")
    with pytest.raises(UserError, match="is taken"):
        digitviz.add_network(run, name=name, replace=True)


def test_a_networks_own_data_stays_for_as_long_as_a_network_needs_it():
    stored_data.save(replace(digitviz.load_data("digits"), name="named"))
    for name in ("mine", "other"):
        digitviz.add_network(MODEL, (X, Y), name)
    old = digitviz.load("mine")
    for size in (100, 200):
        digitviz.add_network(MODEL, (X[:size], Y[:size]), replace=True)
    assert [score(digitviz.load(name)).total for name in ("mine", "other")] == [200, 360]
    assert len(folders.data_names()) == 5
    for name in ("mine", "other"):
        folders.remove(name)
    assert (folders.data_names(), len(old.data.pixels("train"))) == (["digits", "mnist", "named"], 360)


def test_at_every_moment_of_a_replacement_the_old_or_the_new_network_is_whole(monkeypatch):
    digitviz.add_network(MODEL, (X[:100], Y[:100]))
    seen = []

    def looking(change):
        def look(*args, **kwargs):
            result = change(*args, **kwargs)
            run = digitviz.load("mine")
            seen.append((len(run.test), bool(run.measurements)))
            return result

        return look

    for change in ("rename", "replace", "unlink", "write_bytes"):
        monkeypatch.setattr(Path, change, looking(getattr(Path, change)))
    digitviz.add_network(MODEL, (X, Y), replace=True)
    assert (seen == sorted(seen), set(seen)) == (True, {(100, True), (360, True)})


def test_a_reader_who_is_overtaken_by_a_replacement_gets_the_new_network(monkeypatch):
    digitviz.add_network(digitviz.load("digits-linear"))
    new, load, calls = digitviz.load("digits-mlp"), stored_data.load, count()

    def slow_load(name):
        if next(calls) == 0:
            digitviz.add_network(new, replace=True)
        return load(name)

    monkeypatch.setattr(stored_data, "load", slow_load)
    assert digitviz.load("mine").recipe == new.recipe


def test_the_pages_and_the_report_are_true_of_a_watched_run():
    run = digitviz.add_network(watched((TRAIN, (X, Y))).run)
    assert all(map(words, visit_all("mine")))
    assert "at step 10" in words(visit("/Units?net=mine&epoch=10"))
    assert "watched in a training loop up to step 50" in words(visit("/?net=mine"))
    found = json.loads(report("--json"))
    assert [found[key] for key in ("recipe", "kept_epoch", "kept_step")] == [None, None, 50]
    assert found["test_correct"] == score(run).correct


def test_one_set_of_images_is_neither_split_nor_trained_on():
    digitviz.add_network(watched((X, Y)).run)
    for address in VIEWS:
        found = notices(visit(address, net="mine"))
        assert all("only test images" in notice for notice in found), address
        assert address.startswith(("/Playground", "/Train", "/Draw", "/Mistakes")) or not found
    assert ": 360 for test." in report()
    assert not re.search("for training|linear network, test", words(visit("/?net=mine")))
    assert json.loads(report("--json"))["linear_test_correct"] is None
    with pytest.raises(UserError, match="only test images"):
        digitviz.train(Recipe(data=digitviz.load("mine").data.name))
