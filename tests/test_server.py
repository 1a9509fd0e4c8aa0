"""These notice when a new Streamlit stops going through what server/internals.py has changed."""

import pytest
from starlette.responses import FileResponse
from streamlit import config
from streamlit.navigation import page
from streamlit.proto.NewSession_pb2 import CustomThemeConfig
from streamlit.runtime.app_session import _populate_theme_msg

from digitviz.server import internals
from tests.test_pages import figures_of, visit


@pytest.fixture(autouse=True)
def remembering():
    internals.remember_pages_and_themes()


def test_a_click_does_not_look_for_the_pages_again(monkeypatch):
    app = visit("/").run()
    looked_for, name_of = [], page.page_icon_and_name
    monkeypatch.setattr(page, "page_icon_and_name", lambda path: looked_for.append(path) or name_of(path))
    assert figures_of(app.run())
    assert looked_for == []


def test_a_theme_is_looked_up_once():
    themes = [CustomThemeConfig(), CustomThemeConfig()]
    _populate_theme_msg(themes[0], "theme.dark")
    hits = config.get_options_for_section.cache_info().hits
    _populate_theme_msg(themes[1], "theme.dark")
    assert config.get_options_for_section.cache_info().hits == hits + 1
    assert themes[0] == themes[1] != CustomThemeConfig()


def test_only_new_downloads_get_larger_pieces():
    """Starlette takes a piece that is shorter than the size for the last, and would cut a file short."""
    internals.send_files_in_large_pieces()
    assert FileResponse(__file__).chunk_size > FileResponse.chunk_size


def test_figures_keep_no_state():
    app = visit("/Units")
    assert len(figures_of(app)) > 5
    assert {*app.session_state} == {"page", "session"}
