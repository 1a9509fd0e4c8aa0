"""Debian's three browsers under Selenium, and a server to stand between them and the app.

Every driver is named by its path, so Selenium Manager, which downloads drivers and sends statistics, never runs.
"""

import json
import os
import select
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks.harness import PAGES, free_port

FRAME = "/~/+"

# Goes at the top of the app's page, so that it hears the earliest error too.
WATCH = b"""<script>{
  const report = (...words) => navigator.sendBeacon("/faults", words.join(" "))
  addEventListener("error", (event) => report(event.message, event.error?.stack))
  addEventListener("unhandledrejection", (event) => report(event.reason, event.reason?.stack))
  console.error = report
}</script>"""

# As on Community Cloud: the frame starts at the outer address, which then follows Streamlit's messages.
OUTER = b"""<!doctype html><body style="margin: 0">
<iframe style="display: block; border: 0; width: 100vw; height: 100vh"></iframe>
<script>
  const frame = document.querySelector("iframe")
  const items = [{ key: "fork", label: "Fork" }, { key: "github", label: "GitHub" }]
  const toolbar = { stCommVersion: 1, type: "SET_TOOLBAR_ITEMS", items }
  function mirror(address) {
    history.replaceState(null, "", address)
    navigator.sendBeacon("/addresses", address)
  }
  addEventListener("message", ({ data }) => {
    if (data.type === "GUEST_READY") frame.contentWindow.postMessage(toolbar)
    if (data.type === "SET_QUERY_PARAM") mirror(location.pathname + data.queryParams)
    if (data.type === "SET_CURRENT_PAGE_NAME") mirror(`/${data.currentPageName}${location.search}`)
  })
  frame.src = `/~/+${location.pathname}${location.search}`
</script>"""


class Front(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith(self.server.prefix):
            return self.reply(OUTER)
        path = self.path.removeprefix(self.server.prefix)
        if urlsplit(path).path[1:] not in PAGES:
            return self.relay(path)
        app = HTTPConnection(*self.server.app)
        app.request("GET", path, headers={"Connection": "close"})
        return self.reply(app.getresponse().read().replace(b"<head>", b"<head>" + WATCH))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path in ("/faults", "/addresses"):
            getattr(self.server, self.path[1:]).append(body.decode())
            return self.reply(b"")
        assert self.path.startswith(self.server.prefix)
        app = HTTPConnection(*self.server.app)
        app.request("POST", self.path.removeprefix(self.server.prefix), body, {"Connection": "close"})
        answer = app.getresponse()
        self.server.answers.append(text := answer.read())
        return self.reply(text, answer.headers["Content-Type"])

    def reply(self, page, kind="text/html; charset=utf-8"):
        self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n".encode() + page)

    def relay(self, path):
        if "Upgrade" not in self.headers:
            self.headers.replace_header("Connection", "close")
        head = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        with suppress(OSError), socket.create_connection(self.server.app) as app:
            app.sendall(f"GET {path} HTTP/1.1\r\n{head}\r\n".encode())
            other = {app: self.connection, self.connection: app}
            while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)


@contextmanager
def in_front_of(app, prefix=""):
    """Serves the app under `prefix`, and the outer page elsewhere.

    It collects script errors, outer addresses and the answers to a pen.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Front) as front:
        front.app, front.prefix, front.url = ("127.0.0.1", app.port), prefix, f"http://127.0.0.1:{front.server_port}"
        front.faults, front.addresses, front.answers = [], [], []
        threading.Thread(target=front.serve_forever, daemon=True).start()
        try:
            yield front
        finally:
            front.shutdown()


def until(condition, ignoring=()):
    return WebDriverWait(None, 30, 0.05, ignoring).until(lambda _: condition())


def installed(program, package):
    if not (path := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No {program}: install Debian's {package}.")
    return path


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


MARIONETTE = {
    "actions": "PerformActions",
    "clickElement": "ElementClick",
    "close": "CloseWindow",
    "get": "Navigate",
    "goBack": "Back",
    "quit": "DeleteSession",
    "sendKeysToElement": "ElementSendKeys",
    "w3cExecuteScript": "ExecuteScript",
    "w3cGetCurrentWindowHandle": "GetWindowHandle",
}


class Marionette:
    """Stands in for geckodriver, which Debian lacks. Firefox takes WebDriver's commands itself, some by other names."""

    def __init__(self, port):
        with until(lambda: socket.create_connection(("127.0.0.1", port), 60), [ConnectionRefusedError]) as connection:
            self.stream = connection.makefile("rw", encoding="latin-1")
        self.close = self.stream.close
        self.read()  # its greeting

    def read(self):
        length = int("".join(iter(lambda: self.stream.read(1) or ":", ":")))
        return json.loads(self.stream.read(length).encode("latin-1"))

    def execute(self, command, parameters):
        name = MARIONETTE.get(command, command[0].upper() + command[1:])
        message = json.dumps([0, 0, f"WebDriver:{name}", parameters])
        print(f"{len(message)}:{message}", end="", file=self.stream, flush=True)
        *_, error, result = self.read()
        if error:
            return {"status": 500, "value": json.dumps({"value": error})}
        return result if "value" in result else {"value": result}


@contextmanager
def firefox(downloads):
    program, port, profile = installed("firefox-esr", "firefox-esr"), free_port(), downloads / "profile"
    settings = {
        "marionette.port": port,
        "network.dns.disabled": True,  # so that it calls nobody
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    profile.mkdir()
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(each)[1:-1]});\n" for each in settings.items()))
    with (
        running(program, "--headless", "--marionette", "--no-remote", "--profile", profile),
        webdriver.Remote(Marionette(port), options=webdriver.FirefoxOptions()) as driver,
    ):
        yield driver


@contextmanager
def webkit(downloads):
    program = installed("WebKitWebDriver", "webkit2gtk-driver")
    screen = [installed("Xvfb", "xvfb"), "-displayfd", "1", "-screen", "0", "1280x900x24"]
    with running(*screen, stdout=subprocess.PIPE, text=True) as xvfb:
        settings = {"DISPLAY": f":{xvfb.stdout.readline().strip()}", "GDK_BACKEND": "x11"}
        settings |= dict.fromkeys(["HOME", "XDG_CONFIG_HOME"], str(downloads))  # with no settings, it saves at home
        with webdriver.WebKitGTK(service=webdriver.WebKitGTKService(program, env=os.environ | settings)) as driver:
            yield driver


@contextmanager
def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = installed("chromium", "chromium")
    options.add_argument("--headless")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")  # so that it calls nobody
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # or it refuses to start
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    with webdriver.Chrome(options, webdriver.ChromeService(installed("chromedriver", "chromium-driver"))) as driver:
        yield driver
