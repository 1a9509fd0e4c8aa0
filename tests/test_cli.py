import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

import digitviz
from digitviz import cli
from digitviz.datasets import APP


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs a command line. Gives what it printed, or its error."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["digitviz", *line.split()])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        printed = capsys.readouterr()
        return f"{ending.value.code} {printed.err}" if ending.value.code else printed.out

    return run


def test_list_and_help_do_not_load_torch():
    code = "import sys; from digitviz import cli; cli.list_all(); assert 'torch' not in sys.modules"
    assert (
        "349 of 360" in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    )


def test_report(run):
    figures = json.loads(run("report digits-mlp --json"))
    assert (figures["test_correct"], figures["test_size"], figures["layers"]["hidden1"]["dead"]) == (349, 360, [20])
    headings = [line for line in run("report digits-mlp").splitlines() if line.startswith("## ")]
    assert headings == ["## Question", "## Data", "## Method", "## Result", "## Limits"]


def test_train_name_export_add_and_remove(run):
    assert "mine reads" in run("train digits-mlp --seed 3 --widths 8,8 --epochs 9 --name mine")
    assert digitviz.load("mine").recipe == digitviz.Recipe(seed=3, widths=(8, 8), epochs=9)
    assert "is taken" in run("train digits-mlp --name mine")
    run("export mine mine.safetensors")
    assert "Pass --force" in run("export mine mine.safetensors")
    run("add-network mine.safetensors --data digits --name copy")
    images = digitviz.load("mine").test.images
    assert np.array_equal(digitviz.load("copy").predict(images), digitviz.load("mine").predict(images))
    assert json.loads(run("report copy --json"))["recipe"] is None
    assert "Removed" in run("remove mine")
    assert "mine" not in run("list").split()


@pytest.mark.parametrize(
    ("option", "typed", "stored"),
    [("", None, False), ("--yes", None, True), ("", "y", True), ("", "", False), ("--scaling 0-255", None, True)],
)
def test_a_doubtful_guess_is_stored_only_once_it_is_accepted(run, monkeypatch, option, typed, stored):
    first, *rest = digitviz.load("digits-mlp").model.snapshot().values()
    np.savez("weights.npz", first / 255, *rest)
    keyboard = io.StringIO("y\n" if typed is None else f"{typed}\n")  # a pipe's "y" is not an answer
    monkeypatch.setattr(keyboard, "isatty", lambda: typed is not None)
    monkeypatch.setattr(sys, "stdin", keyboard)
    printed = run(f"add-network weights.npz --data digits --name mine {option}")
    assert re.search(
        "(?s)Assumed: pixels from 0 to 255.*349 of 360" if stored else "Nothing was stored.*--yes", printed
    )
    assert ("mine" in run("list").split()) == stored


def test_an_untrained_network_is_stored_only_on_purpose(run):
    np.savez("weights.npz", *digitviz.load("digits-mlp").model_at(0).snapshot().values())
    assert "pass --untrained" in run("add-network weights.npz --data digits --name mine --yes")
    assert "mine reads" in run("add-network weights.npz --data digits --name mine --yes --untrained")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("report nothing", "no network called 'nothing'"),
        ("train digits-mlp --rate fast", "rate should look like 0.3"),
        ("train digits-mlp --data nothing", "no data set called"),
        ("train digits-mlp --frame 4", "cannot hold"),
        ("remove digits-mlp", "ships with digitviz"),
        ("export digits-mlp weights.pt", "weights.safetensors"),
        ("read digits-mlp nowhere.png", "nowhere.png"),
    ],
)
def test_an_error_names_its_cause(run, line, cause):
    assert cause in run(line)


def test_read(run):
    picture = Image.new("L", (200, 200), 255)
    picture.save("blank.png")
    ImageDraw.Draw(picture).line([(50, 40), (150, 40), (90, 170)], 0, 8)
    picture.save("seven.png")
    seven, blank = run("read mnist-cnn seven.png blank.png").splitlines()
    assert (seven[:12], blank) == ("seven.png: 7", "blank.png: no ink to read")


def test_data_in_use_is_not_removed(run):
    digits = digitviz.load_data("digits")
    np.savez("own.npz", images=digits.pixels("test"), labels=digits.labels["test"])
    run("add-data own.npz --name own")
    run("train digits-mlp --data own --epochs 1 --name own-mlp")
    assert "Remove those networks first" in run("remove own")


LECTURE = (APP / "docs/homework.md").read_text(encoding="utf-8")
HOMEWORK = re.findall(r"`digitviz (.*)` \| (\d+) of 360", LECTURE)


def test_the_homeworks_answers(run):
    found = [int(re.search(r"(\d+) of 360", run(command))[1]) for command, _ in HOMEWORK]
    assert len(found) == 8
    assert found == pytest.approx([int(answer) for _, answer in HOMEWORK], abs=4)
