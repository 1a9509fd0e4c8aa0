"""What every page has: the navigation, its question, and the choice of network."""

import ast
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from digitviz.ui import address, controls, screen, shelf, tuning
from digitviz.ui.screen import say, show

from digitviz.datasets import APP
from digitviz.errors import UserError
from digitviz.experiments.jobs import right_of_way
from digitviz.experiments.relatives import title
from digitviz.figures import navigation
from digitviz.figures.markup import notice, tag
from digitviz.recipe import DEFAULT
from digitviz.run import Run

Body = Callable[[Run], None]


def _page_at(path: Path) -> navigation.Page:
    """A page is named by its file, and its docstring is the question that it answers."""
    return navigation.Page(path.stem.partition("_")[2], ast.get_docstring(ast.parse(path.read_bytes())) or "")


PAGES = {path.name: _page_at(path) for path in [APP / "dashboard.py", *sorted(APP.glob("pages/*.py"))]}


def network_in(key: str, default: Run | None = None) -> Run | None:
    """The network that the address names under this key."""

    def parse(name: str) -> Run:
        try:
            run = shelf.find(name)
        except UserError as error:
            show(f"damaged {key}", notice(str(error)))
            return default or shelf.network(DEFAULT)
        if run is None:
            raise LookupError(name)
        return run

    return address.read(key, parse, default)


def open_page(file: str, body: Body, bare: bool = False) -> None:
    """Draw a page. A click runs only `body` again, unless it changes the network. A bare page has nothing else."""
    tuning.after_imports()
    page = PAGES[Path(file).name]
    st.set_page_config(f"{page.name} · digitviz", navigation.ICON, layout="wide")
    screen.install()
    run = network_in("net") or shelf.network(DEFAULT)
    if not bare:
        show("navigation", navigation.bar(tuple(PAGES.values()), page, run.name))
        with st.container(horizontal=True, vertical_alignment="center", key="masthead"):
            say(tag("h1", page.question))
            names = {name: name for name in shelf.network_names()} | {run.name: title(run)}
            tied = controls.tie("net", run.name, None, clears=("off", "start", "pick"))
            st.selectbox(
                "Network",
                names,
                format_func=names.__getitem__,
                label_visibility="collapsed",
                filter_mode=None,
                width=250,
                **tied,
            )
    _draw(body, run.name, st.query_params.get("net"))


@st.fragment
def _draw(body: Body, name: str, asked_for: str | None) -> None:
    """It is given the network's name, since Streamlit keeps a fragment's arguments for as long as the visitor stays."""
    if st.query_params.get("net") != asked_for:
        st.rerun()
    try:
        with right_of_way():
            body(shelf.network(name))
    except UserError as error:
        show("error", notice(str(error)))
