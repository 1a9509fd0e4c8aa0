import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import Error, expect

from benchmarks.harness import SCREENS, chromium, serve, settle

expect.set_options(timeout=30_000)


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
def visit(browser, server):
    """Opens an address as a new visitor. No page may throw an error, or ask another host for anything."""
    contexts, faults = [], []

    def visit(address, screen="projector", at=server):
        contexts.append(browser.new_context(**SCREENS[screen]))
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
