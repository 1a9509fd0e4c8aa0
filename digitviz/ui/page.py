"""What every page has: the navigation, its question, and the choice of network."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from digitviz.ui import address, answers, browser, catalog, jobs, presenting, saving
from digitviz.ui.browser import show

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.figures import navigation
from digitviz.figures.toolkit import widgets
from digitviz.figures.toolkit.markup import Html, answering, notice, tag
from digitviz.recipe import DEFAULT
from digitviz.relatives import title
from digitviz.run import Run
from digitviz.server import internals, process
from digitviz.server.queue import jobs_slowed
from digitviz.store import rooms
from digitviz.store.folders import CACHED, OWN_DATA, OWN_NETWORK, network_names


class _Unknown(Exception):
    """The page depends on who the visitor is, and their browser is about to say."""


def visitor_token() -> str:
    """If the browser has not yet spoken, the page stops here, and is drawn again when it has."""
    if not browser.request().visitor:
        raise _Unknown
    return browser.request().visitor


def open_page(file: str, body: Callable[[Run], None], default: Callable[[], str] = lambda: DEFAULT) -> None:
    """Draw a page about the chosen network. `default` names the one to show until the visitor chooses."""
    open_bare(file, lambda: body(choose_network(file, default())))


def open_bare(file: str, draw: Callable[[], None]) -> None:
    """Draw a page that has nothing but what `draw` puts on it."""
    process.tune_for_visitors()
    internals.speed_up()
    page = navigation.PAGES[Path(file).name]
    st.set_page_config(f"{page.name} · digitviz", navigation.ICON, layout="wide")
    browser.listen(page.path)
    jobs.before_page()
    answers.start()
    try:
        with jobs_slowed():
            _present(draw) if presenting.is_on() else draw()
    except _Unknown:
        pass
    except UserError as error:
        _show_error(error)
    except Exception:
        browser.answer()  # so that the next tap is still heard
        raise
    browser.on("save", saving.save_card)
    jobs.after_page()
    browser.answer()


def _present(draw: Callable[[], None]) -> None:
    if room := address.read("hall", rooms.find, None):
        visitor_token()  # it comes with the keys that tell a presenter from a student
    if place := presenting.begin(room):
        over = st.container()
        try:
            draw()
        except UserError as error:
            _show_error(error)
        with over:
            presenting.finish(place)


def _show_error(error: UserError) -> None:
    show("error", answering("*", notice(str(error))))


def masthead(file: str, menu: Html | None, *below: Html) -> None:
    page = navigation.PAGES[Path(file).name]
    heading = tag("div.masthead", tag("h1", page.question), menu)
    show("masthead", navigation.bar(page), heading, *below)


def choose_network(file: str, default: str) -> Run:
    """Draw the masthead, with its menu of networks."""
    run, problem = _named("net")
    run = run or catalog.network(default)
    names = {name: name for name in network_names()} | {own.name: title(own) for own in [*catalog.own_networks(), run]}
    masthead(file, widgets.menu("Network", "net", names, run.name), problem)
    answers.give(run=run)
    return run


def network_in(key: str) -> Run | None:
    """The network that the address names under this key. If it cannot be opened, a notice says why."""
    run, problem = _named(key)
    if problem:
        show(f"problem {key}", problem)
    return run


def _named(key: str) -> tuple[Run | None, Html]:
    name = address.text(key)
    try:
        return catalog.network(name) if name else None, Html()
    except UserError as error:
        if name == OWN_NETWORK or name.startswith(CACHED):
            visitor_token()
        return None, notice(str(error))


def data_named(name: str) -> Dataset:
    if name == OWN_DATA:
        visitor_token()
    return catalog.data(name)
