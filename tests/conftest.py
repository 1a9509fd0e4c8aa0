import pytest
from hypothesis import settings

from digitviz.server import process

process.make_reproducible()  # before any test multiplies a matrix

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has an empty store of its own."""
    monkeypatch.setenv("DIGITVIZ_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def own_pickles(monkeypatch):
    """The test wrote its PyTorch files itself, so an old torch may open them too."""
    monkeypatch.setattr("digitviz.importing.networks.files.SAFE_TORCH", "0")
