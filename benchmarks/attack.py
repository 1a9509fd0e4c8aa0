"""How long one image's attack takes to be painted: `python -m benchmarks attack`."""

from collections.abc import Iterator

from benchmarks.browser import STOPWATCH, painted
from benchmarks.harness import SCREENS, chromium, serve, settle
from benchmarks.table import Row, spread

NETWORKS = ("digits-mlp", "mnist-cnn", "mnist-cnn-shifted")
IMAGES = range(100, 120)  # each is new to the server, so no attack comes from a cache


def rows() -> Iterator[Row]:
    with serve() as server, chromium() as browser:
        page = browser.new_page(**SCREENS["projector"])
        page.add_init_script(STOPWATCH)
        for network in NETWORKS:
            page.goto(f"{server.url}/Playground?view=fool&guess=none&attack=pgd&net={network}")
            settle(page)
            box, seconds = page.get_by_label("Test image", exact=True), []
            worked = server.seconds_worked()
            for image in IMAGES:
                box.fill(str(image))
                seconds.append(painted(page, lambda box=box: box.press("Enter")) / 1000)
            yield Row(f"PGD on a new image, {network}", spread(seconds), target="200 ms")
            yield Row("The server's work for each", f"{1000 * (server.seconds_worked() - worked) / len(IMAGES):.0f} ms")
