"""A running order: a Markdown file with a heading, an address and perhaps a question for each step."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from digitviz.datasets import APP
from digitviz.errors import UserError
from digitviz.keys import KEYS, PRESENTING
from digitviz.store import folders
from digitviz.store.polls import Question

MOST_STEPS = 200
SETTINGS = {"vote": ("guess", "percent", "digit"), "phones": ("try", "draw")}

_ADDRESS = re.compile(r"(https?://[^/\s]+|[\w.]+:\d+)?(/\S*)")
_SETTING = re.compile(r"(vote|phones) *: *(.*)", re.IGNORECASE)
_CHOICE = re.compile(r"(?:\[([ xX])\] +)?(.*)")
_LISTS = ("bullet_list", "ordered_list")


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
    """The file is read each time, so an edit shows at once."""
    if name not in (known := files()):
        raise UserError(f"There is no lecture called {name[:60]!r}. There are: {', '.join(known)}.")
    try:
        return parse(name, known[name].read_text("utf-8-sig"), pages)
    except UnicodeDecodeError as error:
        raise Lecture(name, []).mistake(error.object[: error.start].count(b"\n") + 1, "Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {name}.md: {error.strerror}.") from None


def parse(name: str, text: str, pages: Collection[str]) -> Lecture:
    return _parse(name, text, tuple(pages), tuple(folders.network_names()))


@lru_cache(maxsize=8)
def _parse(name: str, text: str, pages: tuple[str, ...], networks: tuple[str, ...]) -> Lecture:
    lecture, step = Lecture(name, []), None
    for block in SyntaxTreeNode(MarkdownIt().parse(text)).children:
        lines, line = list(_lines(block)), (block.map or [0])[0] + 1
        try:
            if block.tag in ("h1", "h2") and block.markup.startswith("#"):  # a title ends the step before it
                step = Step(" ".join(words for _, words in lines), line) if block.tag == "h2" else None
                lecture.steps.extend([step] if step else [])
            elif step:
                for line, words in lines:
                    _read_line(step, words, line, pages, networks)
                _read_question(step, block)
            if len(lecture.steps) > MOST_STEPS:
                raise UserError(f"A lecture may have {MOST_STEPS} steps.")
        except ValueError as error:
            raise lecture.mistake(line, error) from None
    if not lecture.steps:
        raise lecture.mistake(1, "There is no step. Each begins with a heading such as: ## The shuffle")
    for step in lecture.steps:
        try:
            _check(step)
        except UserError as error:
            raise lecture.mistake(step.line, error) from None
    return lecture


def _lines(block: SyntaxTreeNode) -> Iterator[tuple[int, str]]:
    """Each line's number and plain words. A line that is only a link gives its address. Code and comments give none."""
    for inline in (node for node in block.walk() if node.type == "inline"):
        lines: list[list[Token]] = [[]]
        for token in (inline.token and inline.token.children) or []:
            lines.append([]) if token.type.endswith("break") else lines[-1].append(token)
        for number, tokens in enumerate(lines, start=(inline.map or [0])[0] + 1):
            if tokens and (tokens[0].type, tokens[-1].type) == ("link_open", "link_close"):
                yield number, str(tokens[0].attrs["href"])
            else:
                yield number, "".join(each.content for each in tokens if each.type != "html_inline").strip()


def _words(block: SyntaxTreeNode) -> str:
    """Markdown joins a line to the quote or list above it, even if it is an address or a setting."""
    return " ".join(words for _, words in _lines(block) if not (_ADDRESS.fullmatch(words) or _SETTING.fullmatch(words)))


def _read_question(step: Step, block: SyntaxTreeNode) -> None:
    """The step's first quote, and a list that is in it or directly under it. Any others are notes."""
    if block.type != "blockquote" or step.question:
        return
    step.question = " ".join(_words(part) for part in block.children if part.type == "paragraph")
    lists = [part for part in (*block.children, block.next_sibling) if part and part.type in _LISTS]
    for item in lists[0].children if lists else []:
        ((mark, choice),) = _CHOICE.findall(_words(item))[:1]
        if mark.strip():
            if step.marked is not None:
                raise UserError("Only one of this question's choices can be marked as right.")
            step.marked = len(step.choices)
        step.choices.append(choice)


def _read_line(step: Step, words: str, line: int, pages: Collection[str], networks: Collection[str]) -> None:
    """An address may have been copied from any server, even during a lecture. A link to another site is a note."""
    if setting := _SETTING.fullmatch(words):
        name, value = setting[1].lower(), setting[2].lower().removesuffix(".")
        if value not in SETTINGS[name]:
            raise UserError(f"{name.title()} must be {' or '.join(SETTINGS[name])}, not {value[:40]!r}.")
        step.settings[name] = value
    elif address := _ADDRESS.fullmatch(words):
        host, parts = address[1] or "localhost", urlsplit(address[2])
        page = parts.path.rstrip("/").rpartition("/")[2].removeprefix("+")  # Community Cloud's frame is at /~/+/
        if "localhost" not in host and (page not in pages or step.page is not None):
            return
        if page not in pages:
            raise UserError(f"There is no page /{page[:40]}. There are: {', '.join(f'/{each}' for each in pages)}.")
        if step.page is not None:
            raise UserError(f"This step has its address already, on line {step.line}. Begin another with ##.")
        step.line, step.page, step.query = line, page, _query(parts.query, networks)


def _query(text: str, networks: Collection[str]) -> dict[str, str]:
    query = {key: value for key, value in parse_qsl(text) if key not in PRESENTING}
    if unknown := query.keys() - KEYS.keys():
        raise UserError(f"An address has no key {min(unknown)[:40]!r}.")
    if (network := query.get("net")) and network not in networks and not network.startswith(folders.CACHED):
        raise UserError(f"There is no network called {network[:60]!r}.")
    return query


def _check(step: Step) -> None:
    if step.page is None:
        raise UserError("This step has no address. Give it a line such as: /Units?net=mnist-mlp")
    if step.choices and "vote" in step.settings:
        raise UserError("A step has either its own choices or a Vote line, not both.")
    if step.vote and not step.question:
        raise UserError("A vote needs a question, on a line that begins with >.")
    if step.question:
        Question(step.question, tuple(step.choices))
