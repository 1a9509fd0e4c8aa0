"""An architecture that a newcomer adds as the manual says, in a style of their own, is right everywhere."""

import runpy

import pytest
import torch

import digitviz
from digitviz import Recipe
from digitviz.analysis.responses import score
from digitviz.analysis.training import so_far
from digitviz.analysis.units import ablations
from digitviz.networks import architectures
from digitviz.recipe import CHOICES
from digitviz.store import runs
from digitviz.training import stack, trainer
from digitviz.training.script import images_file, images_name, script

SOURCE = """
import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(channels, channels, 3, padding=1, bias=False), nn.BatchNorm2d(channels)
        self.gain, self.relu = nn.Parameter(torch.randn(())), nn.ReLU(inplace=True)

    def forward(self, x):
        out = self.norm(self.conv(x)) * self.gain
        out += x
        return self.relu(out)


class Mine(nn.Module):
    def __init__(self, shape, classes, filters, p=0.2):
        super().__init__()
        self.dropout, self.unused = nn.Dropout(p), nn.Linear(2, 2)
        self.register_buffer("mean", torch.tensor(0.3), persistent=False)
        self.stem = nn.Sequential(nn.Conv2d(1, filters[0], 3, padding=1), nn.ReLU(inplace=True))
        self.blocks = nn.Sequential(*(Block(filters[0]) for _ in filters))
        self.fc = nn.Linear(filters[0] * shape[0] * shape[1], classes)

    def forward(self, x):
        x = self.blocks(self.stem(x - self.mean))
        return self.fc(self.dropout(x.view(x.size(0), -1)))
"""

RECURRENT = """
from torch import nn


class Rows(nn.Module):
    def __init__(self, shape, classes, widths):
        super().__init__()
        self.rnn, self.fc = nn.LSTM(shape[1], widths[0], batch_first=True), nn.Linear(widths[0], classes)

    def forward(self, x):
        return self.fc(self.rnn(x[:, 0])[0][:, -1])
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("architectures")
    (folder / "mine.py").write_text(SOURCE)
    (folder / "rows.py").write_text(RECURRENT)
    (folder / "clashing.py").write_text(RECURRENT.replace("self.rnn", "self.layers"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(architectures, "__path__", [*architectures.__path__, str(folder)])
        patch.setitem(CHOICES, "architecture", (*CHOICES["architecture"], "mine", "rows", "clashing"))
        yield digitviz.train(Recipe(architecture="mine", filters=(3, 3), rate=0.05, epochs=3))


def test_its_script_gives_the_same_weights_and_batch_norms(run, tmp_path):
    (tmp_path / "train.py").write_text(script(run))
    (tmp_path / images_name(run)).write_bytes(images_file(run))
    with torch.random.fork_rng():
        theirs = runpy.run_path(str(tmp_path / "train.py"))["model"]
    torch.testing.assert_close(run.model.state_dict(), theirs.state_dict(), rtol=0, atol=1e-3)
    assert score(run).share > 0.8


def test_it_is_stored_whole(run):
    runs.save(run, "mine")
    again = digitviz.load("mine")
    assert [score(again.at(epoch)).correct for epoch in run.epochs] == [
        score(run.at(each)).correct for each in run.epochs
    ]


def test_work_in_place_spoils_no_activation(run):
    assert list(run.model.layers) == ["stem.0", "blocks.0.conv", "blocks.1.conv", "output"]
    images = torch.tensor(run.test.images)
    found = run.model.activations(images, ["stem.0.sum", "output"])
    torch.testing.assert_close(found["stem.0.sum"], run.model.stem[0](images[:, None] - 0.3))
    assert ablations(run, "stem.0")[1, 0] == score(run.without("stem.0", (1,))).correct


def test_a_recurrent_one_is_watched_and_stacked(run):
    recipe, seen = Recipe(architecture="rows", widths=(8,), optimiser="adam", rate=0.03, epochs=2), []
    alone = trainer.train(recipe, run.data, lambda progress: seen.append(so_far(recipe, run.data, progress)))
    assert seen[-1].weights is None
    assert stack.test_scores(recipe, run.data, range(2), lambda done: None)[0] == pytest.approx(
        score(alone).correct, abs=1
    )


def test_a_name_that_every_network_has_is_named_as_the_fault(run):
    with pytest.raises(digitviz.UserError, match=r"give `self\.layers` another name"):
        digitviz.train(Recipe(architecture="clashing"))
