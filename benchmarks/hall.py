"""A full hall on a cold server: browsing, training, and sending drawings to a room."""

import asyncio
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from benchmarks.harness import PAGES, Server, serve
from benchmarks.serving import files_for
from benchmarks.table import Row, spread
from benchmarks.visitor import Visitor
from digitviz.recipe import SHIPPED

ARRIVAL = 30  # seconds in which everybody arrives
PAUSE = 5  # mean seconds between one visitor's actions
MINUTES = float(os.environ.get("HALL_MINUTES", 10))


@dataclass
class Hall:
    server: Server
    files: dict[str, set[str]]
    end: float
    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # by kind of action
    errors: list[str] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)
    log: str = ""

    async def go_to(self, visitor: Visitor, page: str, **query: object) -> float:
        await visitor.fetch(self.files[f"/{page}"])
        return await visitor.open(page, **query)

    async def act(self, visitor: Visitor) -> tuple[str, float]:
        """One time in four a new page; otherwise a click, a stroke or a control, from whatever is on the screen."""
        figures, chance = visitor.clickable(), visitor.random.random()
        if chance < 0.25:
            page = visitor.random.choice(PAGES)
            return f"/{page}", await self.go_to(visitor, page, net=visitor.address.get("net", ""))
        if chance < 0.7 and visitor.canvas():
            visitor.draw()
            return "a stroke", await visitor.request()
        if chance < 0.7 and figures:
            return f"a click on /{visitor.page}", await visitor.click(visitor.random.choice(figures))
        key, values = visitor.random.choice(visitor.controls())
        return f"{key} on /{visitor.page}", await visitor.set({key: visitor.random.choice(values)})

    async def browse(self, visitor: Visitor) -> None:
        self.seconds["arriving"].append(
            await self.go_to(visitor, visitor.random.choice(PAGES), net=visitor.random.choice([*SHIPPED]))
        )
        while (pause := visitor.random.expovariate(1 / PAUSE)) < self.end - time.monotonic():
            await asyncio.sleep(pause)
            kind, seconds = await self.act(visitor)
            self.seconds[kind].append(seconds)

    async def train(self, visitor: Visitor) -> None:
        """Train one new seed after another, and watch each as a browser does."""
        while time.monotonic() < self.end:
            network = visitor.random.choices(["digits-mlp", "mnist-mlp", "mnist-cnn"], [6, 3, 1])[0]
            await self.go_to(visitor, "Train", net=network, seed=visitor.random.randrange(1, 10**6))
            await visitor.request(action="train")
            while (pause := visitor.answer.get("again")) and time.monotonic() < self.end:
                await asyncio.sleep(pause)
                await visitor.look()
            if not pause and not visitor.shows("This recipe reads"):
                visitor.errors.append(f"no result for {visitor.query}")
            await asyncio.sleep(PAUSE)

    async def attend(self, seed: int, behaviour: Callable[[Visitor], Awaitable[None]]) -> None:
        visitor = Visitor(self.server.url, seed)
        await asyncio.sleep(visitor.random.uniform(0, ARRIVAL))
        async with visitor:
            await behaviour(visitor)
        self.errors += visitor.errors

    async def fill(self, behaviours: list) -> None:
        everybody = asyncio.gather(*map(self.attend, range(len(behaviours)), behaviours))
        while not everybody.done():
            self.megabytes.append(self.server.megabytes())
            await asyncio.sleep(0.2)
        await everybody
        self.log = self.server.log.read_text()

    def result(self) -> str:
        seconds = [each for kind in self.seconds.values() for each in kind]
        errors = len(self.errors) + self.log.count("Traceback")
        late, last = (self.megabytes[int(share * len(self.megabytes))] for share in (0.75, 0.98))
        return (
            f"{len(seconds):,} actions, {errors} errors; {spread(seconds)}; "
            f"peak {max(self.megabytes):.0f} MB, {late:.0f} to {last:.0f} MB over the last quarter"
        )


def hall(
    files: dict[str, set[str]], visitors: int, trainers: int = 0, minutes: float = MINUTES, cores: tuple[int, ...] = ()
) -> Hall:
    with serve(cores=cores) as server:
        found = Hall(server, files, time.monotonic() + 60 * minutes)
        asyncio.run(found.fill([found.train] * trainers + [found.browse] * (visitors - trainers)))
    return found


def room(files: dict[str, set[str]]) -> str:
    """300 visitors send 10 drawings each within two minutes, while the presenter's screen follows."""

    async def lecture(server: Server) -> Hall:
        found = Hall(server, files, time.monotonic() + 120)
        async with Visitor(server.url, -1) as presenter:
            await presenter.open("Classroom", net="mnist-cnn")
            await presenter.request(action="open")

            async def student(visitor: Visitor) -> None:
                await visitor.fetch(files["/Draw"])
                await visitor.open("Classroom", room=presenter.address["room"])
                for turn in range(10):
                    await asyncio.sleep(visitor.random.uniform(4.5, 10.5))
                    visitor.draw()
                    found.seconds["sending"].append(await visitor.request(action="send", value=str(turn)))

            filling = asyncio.create_task(found.fill([student] * 300))
            while not filling.done():
                await asyncio.sleep(1)
                looks.append(await presenter.look())
            await filling
        return found

    looks: list[float] = []
    with serve() as server:
        start = time.monotonic()
        found = asyncio.run(lecture(server))
        with closing(sqlite3.connect(server.home / "rooms.sqlite")) as database:
            kept, different = database.execute("SELECT count(*), count(DISTINCT strokes) FROM drawings").fetchone()
        took = f"{kept:,} kept, {kept - different} doubled, in {time.monotonic() - start:.0f} s"
        return f"{took}; {found.result()}; presenter's update {spread(looks)}"


def all_files() -> dict[str, set[str]]:
    with serve() as server:
        return files_for(server.url, [f"/{page}" for page in PAGES])


def rows() -> Iterator[Row]:
    files = all_files()
    yield Row(f"300 visitors for {MINUTES:g} minutes", hall(files, 300).result(), target="200 ms, 690 MB")
    yield Row(
        "The same with 50 of them training; times are the others'",
        hall(files, 300, 50).result(),
        target="500 ms, 1.3 GB",
    )
    for visitors in (75, 150):
        yield Row(
            f"{visitors} visitors on one core, for 2 minutes", hall(files, visitors, minutes=2, cores=(0,)).result()
        )
    yield Row("300 students send 10 drawings each", room(files), target="500 ms, none lost")
