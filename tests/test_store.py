"""Whatever befalls the disk, a run is whole or absent, and the others still open."""

import errno
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import digitviz
from digitviz import Recipe, UserError
from digitviz.store import data as stored_data
from digitviz.store import folders, runs

RUN = digitviz.train(Recipe(epochs=2))


def test_a_run_comes_back_whole():
    saved, loaded = runs.save(RUN, "mine"), digitviz.load("mine")
    assert (loaded.cache_key, loaded.history, loaded.epochs, loaded.kept) == (
        saved.cache_key,
        RUN.history,
        RUN.epochs,
        RUN.kept,
    )


def test_the_cache_key_covers_the_recipe_and_the_datas_content():
    cached = runs.cache(RUN)
    assert runs.find(RUN.recipe, RUN.data).name == cached.name
    assert runs.find(replace(RUN.recipe, weight_decay=1e-9), RUN.data) is None
    assert runs.find(RUN.recipe, replace(RUN.data, fingerprint="other")) is None


def test_the_cache_is_bounded_and_named_runs_are_not(monkeypatch):
    monkeypatch.setattr(runs, "CACHE_BYTES", 1)
    runs.save(RUN, "mine")
    runs.cache(RUN)
    newest = runs.cache(digitviz.train(Recipe(epochs=1)))
    assert runs.find(RUN.recipe, RUN.data) is None
    assert digitviz.load(newest.name).kept == 1
    assert digitviz.load("mine").kept == RUN.kept


@pytest.mark.parametrize("name", ["mine", "MINE", "digits-mlp", "mnist", "run-1", "../up", "", "a" * 49, "<b>"])
def test_a_taken_or_unsafe_name_is_refused(name):
    runs.save(RUN, "mine")
    with pytest.raises(UserError):
        runs.save(RUN, name)


def test_a_kill_in_the_middle_of_a_save_leaves_nothing_in_the_way():
    code = """
import os, signal, digitviz
from digitviz.store import folders, runs
folders.write_about = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
runs.save(digitviz.load("digits-mlp"), "mine")
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert "mine" not in folders.network_names()
    assert runs.save(RUN, "mine").cache_key == digitviz.load("mine").cache_key


def test_two_processes_on_one_recipe_leave_one_run(home):
    both = [subprocess.Popen([sys.executable, "-m", "digitviz", "train", "digits-mlp", "--epochs", "2"]) for _ in "ab"]
    assert [process.wait() for process in both] == [0, 0]
    assert [path.name for path in home.glob("cache/run-*")] == [runs.find(RUN.recipe, RUN.data).name]


@pytest.mark.parametrize("file", ["about.json", "weights.safetensors"])
@pytest.mark.parametrize("spoil", [lambda old: old[: len(old) // 2], lambda old: b"", lambda old: b"[1, 2]"])
def test_a_damaged_file_costs_that_one_run(home, file, spoil):
    for name in ("good", "bad"):
        runs.save(RUN, name)
    path = home / "networks/bad" / file
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(UserError, match=r"bad are damaged.*digitviz remove bad"):
        digitviz.load("bad")
    folders.remove("bad")
    assert digitviz.load("good").kept == RUN.kept


def test_one_changed_byte_in_the_weights_is_noticed(home):
    runs.save(RUN, "mine")
    path = home / "networks/mine/weights.safetensors"
    content = bytearray(path.read_bytes())
    content[-3] ^= 1
    path.write_bytes(content)
    with pytest.raises(UserError, match="mine are damaged"):
        digitviz.load("mine")


def test_a_damaged_cached_run_is_trained_again():
    name = runs.cache(RUN).name
    (folders.network_folder(name) / "weights.safetensors").write_bytes(b"")
    assert runs.find(RUN.recipe, RUN.data) is None
    assert runs.cache(RUN).cache_key == digitviz.load(name).cache_key


def test_foreign_files_are_passed_over(home):
    runs.save(RUN, "mine")
    (home / "networks/notes.txt").write_text("hello")
    (home / "networks/.DS_Store").write_text("")
    assert folders.network_names()[-2:] == ["mnist-cnn-shifted", "mine"]


def test_a_newer_format_asks_for_an_upgrade_and_is_left_alone(home):
    runs.save(RUN, "mine")
    path = home / "networks/mine/about.json"
    path.write_text(newer := json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match="newer digitviz"):
        digitviz.load("mine")
    assert path.read_text() == newer


@pytest.mark.parametrize(("code", "words"), [(errno.ENOSPC, "No space left"), (errno.EROFS, "Read-only")])
def test_a_full_or_read_only_disk_is_named(monkeypatch, code, words):
    runs.save(RUN, "earlier")

    def refuse(*_):
        raise OSError(code, words)

    monkeypatch.setattr(Path, "write_bytes", refuse)
    for save in (lambda: runs.save(RUN, "mine"), lambda: runs.cache(RUN)):
        with pytest.raises(UserError, match=f"{words}.*DIGITVIZ_HOME"):
            save()
    assert folders.network_names()[-1] == digitviz.load("earlier").name


def test_visitors_who_arrive_together_share_one_copy_of_the_data():
    stored_data.save(replace(RUN.data, name="copy"))
    with ThreadPoolExecutor(16) as pool:
        assert len(set(pool.map(digitviz.load_data, ["copy"] * 16))) == 1
