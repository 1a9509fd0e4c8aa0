"""300 phones in a lecture: they follow the presenter to a question, and all vote within two seconds."""

import asyncio
import json
import re
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack

from benchmarks.harness import Server, serve
from benchmarks.table import Row, spread
from benchmarks.visitor import Visitor

PHONES = 300
WITHIN = 2  # seconds in which they all vote, and between one phone's looks for news


async def post(server: Server, path: str, body: str) -> str:
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    writer.write(f"POST {path[1:]} HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    reply = await reader.read()
    writer.close()
    return reply.decode().rpartition("\r\n")[2]


async def lecture(server: Server) -> list[Row]:
    async with AsyncExitStack() as stack:
        presenter, *phones = [await stack.enter_async_context(Visitor(server.url, seed)) for seed in range(PHONES + 1)]
        await presenter.open("Mistakes", lecture="failing", step=1, stage="answer", net="mnist-cnn", focus="confusion")
        await presenter.request(action="open hall", tap="a secret")
        code = presenter.address["hall"]
        for phone in phones:
            await phone.open("Classroom", room=code)

        async def watch(phone: Visitor) -> None:
            await asyncio.sleep(phone.random.uniform(0, WITHIN))
            while True:
                if await post(server, phone.answer["room"]["address"], "") != phone.answer["room"]["version"]:
                    await phone.look()
                    followed.append(time.perf_counter() - start)
                await asyncio.sleep(WITHIN)

        async def vote(phone: Visitor) -> None:
            await asyncio.sleep(phone.random.uniform(0, WITHIN))
            heading, sent = re.search('data-ballot="(.*?)"', "".join(phone.figures()))[1], time.perf_counter()
            ballot = json.dumps([phone.own["visitor"], f"{heading} {phone.random.randrange(101)}"])
            if await post(server, phone.answer["room"]["address"], ballot) == "counted":
                acknowledged.append(time.perf_counter() - sent)
            cast.append(sent)

        followed, acknowledged, cast, shown = [], [], [], []
        watching = [asyncio.create_task(watch(phone)) for phone in phones]
        start = time.perf_counter()
        await presenter.set({"join": "", "stage": "question"})
        while len(followed) < PHONES:
            await asyncio.sleep(0.1)
        voting = asyncio.gather(*map(vote, phones))
        while len(shown) < PHONES and time.perf_counter() < start + 60:
            await asyncio.sleep(1)
            await presenter.look()
            count = int(re.search(r"(\d+) votes?</b>", "".join(presenter.figures()))[1])
            shown += [time.perf_counter()] * (count - len(shown))
        await voting
        for task in watching:
            task.cancel()
    delays = [then - sent for sent, then in zip(sorted(cast), shown, strict=True)]
    return [
        Row(f"A question reaches {PHONES} phones", spread(followed)),
        Row(
            f"They vote within {WITHIN} s",
            f"{len(acknowledged)} kept; acknowledged in {spread(acknowledged)}",
            target="1 s",
        ),
        Row("From a vote to the projector's count", f"{spread(delays)}, slowest {max(delays):.1f} s", target="2 s"),
    ]


def rows() -> Iterator[Row]:
    with serve() as server:
        yield from asyncio.run(lecture(server))
