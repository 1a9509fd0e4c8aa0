"""What the browser tests share: a bad connection, and a visitor's moves."""

import asyncio
import re
import threading
from contextlib import contextmanager, suppress
from urllib.parse import parse_qsl, urlsplit

from benchmarks.harness import free_port, settle


class Connection:
    """A proxy on the loopback interface, which delays all that passes and can be cut."""

    def __init__(self, server, round_trip):
        self.server, self.round_trip, self.port = server, round_trip, free_port()
        self.url, self.open, self._writers = f"http://127.0.0.1:{self.port}", True, set()
        self.loop = asyncio.new_event_loop()

    async def _relay(self, reader, writer):
        line = asyncio.Queue()

        async def take():
            with suppress(OSError):
                while data := await reader.read(1 << 20):
                    line.put_nowait((self.loop.time() + self.round_trip / 2, data))
            line.put_nowait((0, b""))

        async def give():
            while (parcel := await line.get())[1]:
                await asyncio.sleep(parcel[0] - self.loop.time())
                if not writer.is_closing():
                    writer.write(parcel[1])
            writer.close()

        await asyncio.gather(take(), give())

    async def serve(self, reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            if self.open:
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.server.port)
                self._writers |= {writer, far_writer}
                await asyncio.gather(self._relay(reader, far_writer), self._relay(far_reader, writer))
        writer.close()

    def cut(self):
        self.open = False
        self.loop.call_soon_threadsafe(lambda: [self._writers.pop().transport.abort() for _ in list(self._writers)])


@contextmanager
def connection_to(server, round_trip=0.0):
    connection = Connection(server, round_trip)
    thread = threading.Thread(target=connection.loop.run_forever, daemon=True)
    thread.start()

    async def close():
        listener.close()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    opening = asyncio.start_server(connection.serve, "127.0.0.1", connection.port)
    listener = asyncio.run_coroutine_threadsafe(opening, connection.loop).result()
    yield connection
    connection.cut()
    asyncio.run_coroutine_threadsafe(close(), connection.loop).result()
    connection.loop.call_soon_threadsafe(connection.loop.stop)
    thread.join()
    connection.loop.close()


def wait_until_offline(page):
    page.wait_for_selector(".stApp:not([data-test-connection-state=CONNECTED])")


def wait_until_online(page):
    page.wait_for_selector(".stApp[data-test-connection-state=CONNECTED]", timeout=90_000)
    settle(page)


def restart(server, *pages):
    server.stop()
    for page in pages:
        wait_until_offline(page)
    server.start()
    for page in pages:
        wait_until_online(page)


def button(page, name):
    return page.locator(".dv").get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def go_to(page, name):
    page.locator("nav").get_by_text(name).click()
    settle(page)


def menu(page, label):
    return page.get_by_role("combobox", name=label, exact=True)


def choose(page, label, option):
    menu(page, label).select_option(label=option)


def heading(page, text):
    return page.get_by_role("heading").filter(has_text=re.compile(text))


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def toast(page):
    return page.locator(".toast")


def strokes_on(page):
    return page.locator("[data-ink] path").get_attribute("d").count("M")


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value


def screen(page):
    """Every figure, sentence and control's shown value, one to a line."""
    return page.evaluate("""() => [document.title, ...[...document.querySelectorAll(".stMain .dv *")].map((element) => {
        if (element.matches("live-scatter *")) return "" // plotly's own, with random names
        const names = element.getAttributeNames().filter((name) => !["tabindex", "open"].includes(name)).sort()
        const words = [...element.childNodes].filter((node) => node.nodeType === 3).map((node) => node.data)
        const shown = element.dataset.key && (element.type === "checkbox" ? element.checked : element.value)
        const attributes = names.map((name) => `${name}=${element.getAttribute(name)}`)
        return [element.tagName, ...attributes, ...words, shown].join(" ")
    }).filter(Boolean)]""")
