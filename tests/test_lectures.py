"""Running orders: what a file means, and how its mistakes are named."""

import re

import pytest

import digitviz
from digitviz import UserError
from digitviz.analysis.responses import right
from digitviz.figures.navigation import PAGES
from digitviz.store import lectures
from tests.test_docs import DOCS
from tests.test_pages import notices, visit

PATHS = [page.path for page in PAGES.values()]
SHIPPED = ["failing", "learning", "opening-up"]


def parse(text):
    return lectures.parse("mine", text, PATHS).steps


def test_the_example_in_the_docs():
    (step,) = parse(re.search("```markdown\n(.*?)```", DOCS["lecture.md"], re.S)[1])
    assert (step.heading, step.page, step.query["view"]) == ("One pixel to the left", "Playground", "shift")
    assert (step.question, step.vote, step.settings["phones"]) == ("How many will it still read?", "percent", "try")


@pytest.mark.parametrize(
    "line",
    [
        "/Units?unit=3",
        "`/Units?unit=3`",
        "localhost:8501/Units?unit=3",
        "  <http://10.0.0.2:8501/Units?unit=3>  ",
        "[The (third) unit](https://mine.streamlit.app/~/+/Units?unit=3&lecture=old&step=4&stage=answer&hall=ABCDE)",
    ],
)
def test_an_address_may_be_written_as_it_was_copied(line):
    (step,) = parse(f"## One\n{line}\nSee /Draw for more.\n- a note")
    assert (step.page, step.query, step.choices) == ("Units", {"unit": "3"}, [])


@pytest.mark.parametrize(
    ("text", "choices", "vote"),
    [
        ("> Is it **so**?\n\nRemember:\n- this\n- that", [], ""),
        (
            "> Is it\nso?\n\n1. Yes\n2. No\n\n* * *\n\n> The answer is No\n\n- a note\n- another",
            ["Yes", "No"],
            "choices",
        ),
        ("> Is it so?\n> + Yes\n> + No", ["Yes", "No"], "choices"),
        ("> Is it so?\n\n#todo\n```\n# comment\n/Draw\n```\n**Vote:** percent", [], "percent"),
        ("> Is it so?\n\nhttps://example.org/wiki/MNIST\n\n<!--\n## Dropped\n/Draw\n-->", [], ""),
    ],
)
def test_notes_are_never_shown_to_the_hall(text, choices, vote):
    (step,) = parse(f"## A\n/Units\n\n{text}")
    assert (step.page, step.question, step.choices, step.vote) == ("Units", "Is it so?", choices, vote)


def test_a_file_from_windows_takes_the_place_of_a_shipped_one(home):
    (home / "lectures").mkdir(parents=True)
    text = "\ufeff## Ça\r\n/\r\n> Two\r\n> lines?\r\n- [ ] No\r\n- [x] Yes\r\n"
    (home / "lectures/failing.md").write_bytes(text.encode())
    (step,) = lectures.load("failing", PATHS).steps
    assert (step.heading, step.question, step.choices, step.marked) == ("Ça", "Two lines?", ["No", "Yes"], 1)
    (home / "lectures/failing.md").write_bytes("## One\n/\n> Ça?".encode("cp1252"))
    with pytest.raises(UserError, match="line 3: Save it as UTF-8"):
        lectures.load("failing", PATHS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Just words", "line 1: There is no step"),
        ("## A\n/\n\n## B\nWords", "line 4: This step has no address"),
        ("## A\n\n/Unit", "line 3: There is no page /Unit"),
        ("## A\n/Units?nett=x", "line 2: An address has no key 'nett'"),
        ("## A\n/Units?net=mnist", "line 2: There is no network called 'mnist'"),
        ("## A\n/\n/Draw", "line 3: This step has its address already, on line 2"),
        ("## A\n/\n> Why?\nVote: hands", "line 4: Vote must be guess or percent or digit"),
        ("## A\n/\nVote: percent", "line 2: A vote needs a question"),
        ("## A\n/\n> Why?\n- Because", "line 2: A question needs from 2 to 8 choices"),
        ("## A\n/\n> Why?\n- [x] a\n- [x] b", "line 3: Only one of this question's choices"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(UserError, match=re.escape(f"mine.md, {message}")):
        parse(text)


def test_a_value_that_only_the_page_can_judge_is_named_with_its_line_too(home):
    (home / "lectures").mkdir(parents=True)
    (home / "lectures/mine.md").write_text("## A\n/Units?unit=99\n## B\n/Units\n> How many?\nVote: percent")
    first = visit("/Units?lecture=mine&step=1&stage=answer&unit=99")
    assert notices(first) == ["mine.md, line 2: unit=99 makes no sense on this page."]
    assert notices(visit("/Units?lecture=mine&step=2&stage=question")) == [
        "mine.md, line 4: This view has no score for the hall to guess."
    ]
    assert notices(visit("/?lecture=../mine"))[0].startswith("There is no lecture called '../mine'")


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_lecture_types_no_answer_and_asks_only_about_misread_images(name):
    steps = lectures.load(name, PATHS).steps
    assert all(step.marked is None and "focus" in step.query for step in steps)
    for step in (step for step in steps if step.vote == "digit"):
        assert not right(digitviz.load(step.query["net"]))[int(step.query["image"])]
