import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import Error, expect

from benchmarks.harness import SCREENS, chromium, serve, settle
from tests.browser.tools import connection_to

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    with ExitStack() as stack:
        try:
            found = stack.enter_context(chromium())
        except Error as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"No browser: install Chromium, or run `playwright install chromium`. {error.message[:80]}")
        yield found


@pytest.fixture(scope="package")
def server(browser):
    with serve() as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def fresh(browser):
    """A server of the test's own, with an empty store. It forgets a session as soon as its connection is lost."""
    with serve(options=["--server.disconnectedSessionTTL=0"]) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def visit(browser, server):
    """Opens an address as a new visitor. No page may throw an error, or ask another host for anything."""
    contexts, faults = [], []

    def visit(address, screen="projector", at=server, beside=None):
        """`beside` is a page whose browser is to open it, in another tab."""
        contexts.append(beside.context if beside else browser.new_context(**SCREENS[screen]))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda asked: asked.url.removeprefix("blob:").startswith((at.url, "data:")) or faults.append(asked.url),
        )
        page.goto(at.url + address)
        settle(page)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def slowly(visit, server):
    """Opens an address, and from then on a round trip takes 0.4 s."""
    with ExitStack() as stack:

        def slowly(address, screen="projector", at=server):
            connection = stack.enter_context(connection_to(at))
            page = visit(address, screen, connection)
            connection.round_trip, page.connection = 0.4, connection
            return page

        yield slowly
