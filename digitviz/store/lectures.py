"""A running order: a Markdown file with a heading, an address and perhaps a question for each step."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from digitviz.datasets import APP
from digitviz.errors import UserError
from digitviz.keys import KEYS, PRESENTING
from digitviz.store import folders
from digitviz.store.polls import Question

MOST_STEPS = 200
SETTINGS = {"vote": ("guess", "percent", "digit"), "phones": ("try", "draw")}

_ADDRESS = re.compile(r"(?:\[.*\]\(|[<`])?((?:https?:/)?/[^\s`>]*?)[)>`]?")  # bare, or as a link
_CHOICE = re.compile(r"[-*] +(?:\[([ xX])\] +)?(.+)")
_SETTING = re.compile(r"(vote|phones) *: *(.*)", re.IGNORECASE)


@dataclass
class Step:
    heading: str
    line: int  # of its address; until that is found, of its heading
    page: str | None = None
    query: dict[str, str] = field(default_factory=dict)
    question: str = ""
    choices: list[str] = field(default_factory=list)
    marked: int | None = None  # the choice that the file says is right
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def vote(self) -> str:
        """How the hall answers the question: "choices", one of SETTINGS["vote"], or "" for not at all."""
        return "choices" if self.choices else self.settings.get("vote", "")


@dataclass(frozen=True)
class Lecture:
    name: str
    steps: list[Step]

    def mistake(self, line: int, words: object) -> UserError:
        return UserError(f"{self.name}.md, line {line}: {words}")


def files() -> dict[str, Path]:
    """By name. One of the user's own takes the place of a shipped one."""
    places = APP / "docs" / "lectures", folders.home() / "lectures"
    return {path.stem: path for place in places for path in sorted(place.glob("[!.]*.md"))}


def load(name: str, pages: Collection[str]) -> Lecture:
    """It is read afresh each time, so an edit shows at the next press."""
    if name not in (known := files()):
        raise UserError(f"There is no lecture called {name[:60]!r}. There are: {', '.join(known)}.")
    try:
        return parse(name, known[name].read_text("utf-8-sig"), pages)
    except UnicodeDecodeError as error:
        raise Lecture(name, []).mistake(error.object[: error.start].count(b"\n") + 1, "Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {name}.md: {error.strerror}.") from None


def parse(name: str, text: str, pages: Collection[str]) -> Lecture:
    lecture, networks = Lecture(name, []), folders.network_names()
    steps, within = lecture.steps, False
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        try:
            if heading := re.fullmatch(r"(##?)(?!#)\s*(.*)", line):
                if within := heading[1] == "##":  # a title ends the step before it
                    steps.append(Step(heading[2], number))
            elif within:
                _read_line(steps[-1], line, number, pages, networks)
            if len(steps) > MOST_STEPS:
                raise UserError(f"A lecture may have {MOST_STEPS} steps.")
        except ValueError as error:
            raise lecture.mistake(number, error) from None
    if not steps:
        raise lecture.mistake(1, "There is no step. Each begins with a heading such as: ## The shuffle")
    for step in steps:
        try:
            _check(step)
        except UserError as error:
            raise lecture.mistake(step.line, error) from None
    return lecture


def _read_line(step: Step, line: str, number: int, pages: Collection[str], networks: list[str]) -> None:
    """Whatever is not an address, a question, a choice or a setting is the presenter's own notes."""
    if address := _ADDRESS.fullmatch(line):
        if step.page is not None:
            raise UserError(f"This step has its address already, on line {step.line}. Begin another with ##.")
        step.line, (step.page, step.query) = number, _address(address[1], pages, networks)
    elif line.startswith(">"):
        step.question = f"{step.question} {line.lstrip('> ')}".strip()
    elif step.question and (choice := _CHOICE.fullmatch(line)):
        if choice[1] in ("x", "X"):
            if step.marked is not None:
                raise UserError("Only one choice can be marked as right.")
            step.marked = len(step.choices)
        step.choices.append(choice[2])
    elif setting := _SETTING.fullmatch(line):
        name, value = setting[1].lower(), setting[2].lower().removesuffix(".")
        if value not in SETTINGS[name]:
            raise UserError(f"{name.title()} must be {' or '.join(SETTINGS[name])}, not {value[:40]!r}.")
        step.settings[name] = value


def _address(text: str, pages: Collection[str], networks: list[str]) -> tuple[str, dict[str, str]]:
    """As it was copied from any server's address bar, even during a lecture."""
    parts = urlsplit(text)
    page = parts.path.rstrip("/").rpartition("/")[2].removeprefix("+")  # Community Cloud's frame is at /~/+/
    if page not in pages:
        raise UserError(f"There is no page /{page[:40]}. There are: {', '.join(f'/{each}' for each in pages)}.")
    query = {key: value for key, value in parse_qsl(parts.query) if key not in PRESENTING}
    if unknown := query.keys() - KEYS.keys():
        raise UserError(f"An address has no key {min(unknown)[:40]!r}.")
    if (network := query.get("net")) and network not in networks and not network.startswith(folders.CACHED):
        raise UserError(f"There is no network called {network[:60]!r}.")
    return page, query


def _check(step: Step) -> None:
    if step.page is None:
        raise UserError("This step has no address. Give it a line such as: /Units?net=mnist-mlp")
    if step.choices and "vote" in step.settings:
        raise UserError("A step has either its own choices or a Vote line, not both.")
    if step.vote and not step.question:
        raise UserError("A vote needs a question, on a line that begins with >.")
    if step.question:
        Question(step.question, tuple(step.choices))
