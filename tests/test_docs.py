"""Every example in the docs is run."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from PIL import Image, ImageDraw
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from streamlit.testing.v1 import AppTest
from torch import nn

import digitviz
from digitviz.analysis.responses import score
from digitviz.datasets import APP
from digitviz.figures import navigation
from digitviz.importing.networks import BROWSER_LIMITS, from_file
from digitviz.importing.networks.files import SAFE_TORCH
from digitviz.keys import KEYS
from digitviz.recipe import MEANINGS
from tests.test_pages import FASHION, notices, words

DOCS = {path.name: path.read_text(encoding="utf-8") for path in [APP / "README.md", *APP.glob("docs/*.md")]}
INSTALLING = ("make ", "sudo apt ", "pip ", "python -m venv", ".venv", "streamlit run")  # .ci/run does the like
NET = """
from torch import nn

class Net(nn.Sequential):
    def __init__(self, hidden=32):
        super().__init__(nn.Flatten(), nn.Linear(64, hidden), nn.ReLU(), nn.Linear(hidden, 10))
"""


def examples(language):
    return [(name, code) for name, text in DOCS.items() for code in re.findall(f"```{language}\n(.*?)```", text, re.S)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """With the files that the examples take the reader to have."""
    monkeypatch.chdir(tmp_path)
    photo = Image.new("L", (200, 200), 255)
    ImageDraw.Draw(photo).line([(50, 40), (150, 40), (90, 170)], 0, 8)
    photo.save("photo.jpg")
    Path("net.py").write_text(NET)
    torch.save(readers_model().state_dict(), "weights.pt")


def readers_model():
    exec(NET, names := {})
    model = names["Net"]()
    weights = digitviz.load("digits-mlp").model.snapshot().values()
    model.load_state_dict(dict(zip(model.state_dict(), weights, strict=True)))
    return model


@pytest.mark.parametrize(("name", "code"), examples("python"), ids=[name for name, _ in examples("python")])
def test_python(name, code, tmp_path, monkeypatch):
    if "open_page" in code:
        (page := tmp_path / "8_Doubts.py").write_text(code)
        monkeypatch.setitem(navigation.PAGES, page.name, navigation.Page("Doubts", "Which?"))
        app = AppTest.from_file(page, default_timeout=60).run()
        assert (list(app.exception), notices(app), "1 to 24 of 360" in words(app)) == ([], [], True)
    elif "torch.onnx" in code:
        shipped = digitviz.load("mnist-mlp")
        exec(code, {"model": nn.Sequential(nn.Flatten(), shipped.model.hidden1, nn.ReLU(), shipped.model.output)})
        assert score(from_file(tmp_path / "model.onnx", "model.onnx", shipped.data)) == score(shipped)
    elif "np.savez" in code:
        data = digitviz.load_data("digits")
        x, y = data.images("train").reshape(-1, 64), data.labels["train"]
        logistic = LogisticRegression(max_iter=500).fit(x, y)
        models = {
            "keras_model": SimpleNamespace(get_weights=lambda: [logistic.coef_.T, logistic.intercept_]),
            "mlp_classifier": MLPClassifier((16,), solver="lbfgs", max_iter=500, random_state=0).fit(x, y),
            "logistic_regression": logistic,
            "torch_model": nn.Sequential(nn.Flatten(), digitviz.load("digits-linear").model.output),
        }
        exec(code, models)
        for file in re.findall(r'"(\w+\.\w+)"', code):
            assert score(from_file(tmp_path / file, file, data)).share > 0.9
    else:
        exec(code, found := {})
        assert found["run"].name


@pytest.mark.parametrize(("name", "code"), examples("sh"), ids=[name for name, _ in examples("sh")])
def test_commands(name, code):
    if str(FASHION) in code and not FASHION.exists():
        pytest.skip("needs Debian's dataset-fashion-mnist")
    if "weights.pt" in code and torch.__version__ < SAFE_TORCH:
        pytest.skip("needs a torch that opens .pt files safely")
    for line in code.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "digitviz":
            assert subprocess.check_output([sys.executable, "-m", "digitviz", *arguments])
        elif program == "python" and arguments[0].startswith("benchmarks/"):  # its data is not ours to ship
            assert subprocess.check_output([sys.executable, APP / arguments[0], "--help"])
        else:
            assert line.startswith(INSTALLING)


def test_every_limit_on_a_browsers_network_is_listed():
    assert [what for what, most in BROWSER_LIMITS.items() if f"{most:,}" not in DOCS["own-network.md"]] == []


def test_every_key_of_the_address_is_listed():
    assert [key for key in KEYS if key not in MEANINGS and f"`{key}`" not in DOCS["reference.md"]] == []


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_names_a_wrong_python_at_once_and_recovers(tmp_path):
    def python(name, script):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def make(name):
        return subprocess.run(["make", ".venv/ready", f"PYTHON=./{name}"], capture_output=True, text=True)

    for file in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy(APP / file, file)
    for name in ("old", ".venv/bin/python"):
        python(name, '[ "$1" = -V ] && echo Python 3.9.6')
    assert "needs Python 3.14 or 3.15, but ./old is Python 3.9.6" in make("old").stdout
    python("new", 'mkdir -p .venv/bin; [ "$1" = -c ] || cp pip .venv/bin/')
    python("pip", "")
    assert make("new").returncode == 0
    assert not (tmp_path / ".venv/bin/python").exists()
