"""Train's views of learning in Chromium, on a fresh server, and how often each experiment makes its point."""

import time
from collections import Counter
from collections.abc import Iterator
from statistics import median

from benchmarks.browser import NETWORKS, STOPWATCH, painted
from benchmarks.harness import SCREENS, chromium, serve, settle
from benchmarks.table import Row
from digitviz.learning.experiments import SEEDS
from digitviz.learning.questions import QUESTIONS, answer

REPEATS = 10


def rows() -> Iterator[Row]:
    with serve() as server, chromium() as browser:
        page = browser.new_page(**SCREENS["projector"])
        page.add_init_script(STOPWATCH)
        waits = {}
        for name in QUESTIONS:
            page.goto(f"{server.url}/Train?view=questions&question={name}&first_seed=1000")
            settle(page)
            start = time.perf_counter()
            page.get_by_text("Just show me").click()
            page.wait_for_selector("text=Numbers are their means")
            waits[name] = time.perf_counter() - start
        yield Row(
            "From a guess to its answer",
            "; ".join(f"{name} {each:.1f} s" for name, each in waits.items()),
            target="5 s",
        )
        steps = {}
        for network in NETWORKS:
            page.goto(f"{server.url}/Train?view=step&net={network}")
            settle(page)
            steps[network] = [painted(page, page.get_by_title("Step", exact=True).click) for _ in range(12)]
        found = (f"`{name}` {median(each):.0f} ms (slowest {max(each):.0f})" for name, each in steps.items())
        yield Row("Painted after Step", "; ".join(found), target="200 ms")
    verdicts = {
        name: Counter(answer(name, SEEDS * each).verdict.guess for each in range(1, REPEATS + 1)) for name in QUESTIONS
    }
    agreeing = (f"{name} {max(counts.values())}" for name, counts in verdicts.items())
    yield Row(f"Of {REPEATS} other sets of seeds, those with the commonest verdict", "; ".join(agreeing), target="most")
