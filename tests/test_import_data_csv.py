"""CSV as people have it."""

import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitviz.errors import UserError
from digitviz.importing.data import Options, from_uploads

LABELS = np.arange(12) % 3
IMAGES = np.zeros((12, 4, 4), int)
IMAGES[:, 1:3, 1:3] = np.random.default_rng(0).integers(0, 256, (12, 2, 2))
IMAGES[:, 1, 1] = 255
PIXELS = IMAGES.reshape(12, 16).tolist()
NAMES = [f"pixel{n}" for n in range(16)]
FIRST = [[label, *row] for label, row in zip(LABELS, PIXELS, strict=True)]
LAST = [[*row[1:], row[0]] for row in FIRST]
HEADED = [["label", *NAMES], *FIRST]


def text(rows, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


def read(content, **options):
    files = content if isinstance(content, dict) else {"a.csv": content}
    return from_uploads({name: content.encode() for name, content in files.items()}, "mine", Options(**options))


def contents(data, *splits):
    """Rows like those of FIRST, sorted."""
    return sorted(
        [label, *(image * 255).round().ravel()]
        for split in splits or data.labels
        for image, label in zip(data.images(split), data.labels[split], strict=True)
    )


def numbered(rows, numbers=range(12)):
    return [[number, *row] for number, row in zip(numbers, rows, strict=True)]


FRACTIONS = [[row[0], *(value / 255 for value in row[1:])] for row in FIRST]
HABITS = {
    "label first": text(FIRST),
    "label last": text(LAST),
    "header": text(HEADED),
    "header, label last": text([[*NAMES, "class"], *LAST]),
    "label in the middle": text([*row[1:8], row[0], *row[8:]] for row in HEADED),
    "any names": text([list("abcdefghijklmnopq"), *FIRST]),
    "names in another language": text([[*NAMES, "Größe"], *LAST]),
    "names by row and column": text([["label", *(f"{r}x{c}" for r in range(4) for c in range(4))], *FIRST]),
    "columns sorted by name": text(zip(*sorted(zip(*HEADED, strict=True)), strict=True)),
    "numeric header": text([range(17), *FIRST]),
    "numeric header and a name": text([[*range(16), "label"], *LAST]),
    "numeric header, 0 twice": text([[*range(16), 0], *LAST]),
    "savetxt's header": "# " + text(HEADED),
    "pandas' index": text([["", *HEADED[0]], *numbered(FIRST)]),
    "pandas' index and numeric header": text([["", *range(17)], *numbered(LAST)]),
    "index and no header": text(numbered(LAST)),
    "shuffled index": text(numbered(FIRST, [n * 5 % 12 for n in range(12)])),
    "file names": text(numbered(FIRST, [f"{n}.png" for n in range(12)])),
    "values to 1": text(FRACTIONS),
    "exponents": text([f"{value:.18e}" for value in row] for row in FIRST),
    "semicolons": text(HEADED, ";"),
    "decimal commas": text(FRACTIONS, ";").replace(".", ","),
    "tabs": text(HEADED, "\t"),
    "spaces": text(FIRST, " "),
    "comma and space": text(HEADED, ", "),
    "quotes": text([f'"{cell}"' for cell in row] for row in HEADED),
    "byte-order mark": "\ufeff" + text(FIRST),
    "Windows lines": text(HEADED, end="\r\n"),
    "blank lines": "\n" + text(HEADED, end="\n\n") + ",,,,\n",
    "trailing separator": text(HEADED, end=",\n"),
    "title": "My shapes; drawn in class, 2024\n" + text(HEADED),
    "title and no header": "Shapes" + "," * 16 + "\n" + text(FIRST),
    "an accent written two ways": text(
        [["a", "b", "\u00e9", "a", "b", "e\u0301"][n % 6], *PIXELS[n]] for n in range(12)
    ),
    "numbers and letters as labels": text(["89A"[row[0]], *row[1:]] for row in FIRST),
    "labels from 1": text([row[0] + 1, *row[1:]] for row in FIRST),
    "words as labels": text([*row[1:], ["ant", '"bee, small"', "cat"][row[0]]] for row in FIRST),
}


@pytest.mark.parametrize("habit", HABITS)
def test_habits(habit):
    assert contents(read(HABITS[habit])) == sorted(FIRST)


def test_gzipped():
    assert contents(from_uploads({"a.csv.gz": gzip.compress(text(FIRST).encode())}, "a", Options())) == sorted(FIRST)


@pytest.mark.parametrize(
    ("divisor", "peak", "dtype"), [(255, 1, np.float32), (255 / 16, 16, np.float32), (1, 255, "B")]
)
def test_scales(divisor, peak, dtype):
    data = read(text([row[0], *(value / divisor for value in row[1:])] for row in FIRST))
    assert (data.peak, data.pixels("train").dtype, contents(data)) == (peak, dtype, sorted(FIRST))


@pytest.mark.parametrize("peak", [1, 16])
def test_whole_numbers_to_a_low_peak(peak):
    rows = [[row[0], *(round(value * peak / 255) for value in row[1:])] for row in FIRST]
    data = read(text(rows))
    assert (data.peak, data.images("train").max()) == (peak, 1)


@given(
    st.booleans(),
    st.booleans(),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["", "Shapes, 2024\n"]),
    st.sampled_from([FIRST, FRACTIONS]),
)
def test_habits_together(last, header, separator, end, mark, title, rows):
    rows = [["kind", *NAMES], *rows] if header else rows
    rows = [[*row[1:], row[0]] for row in rows] if last else rows
    assert contents(read(mark + title + text(rows, separator, end))) == sorted(FIRST)


def test_says_how_it_was_understood():
    about = read("Shapes\n" + text([["id", *HEADED[0]], *numbered(FIRST)], ";")).about
    assert "12 rows separated by semicolons, with a header, below 1 title line; the label is column 'label'" in about
    assert "The first column only tells the rows apart" in about
    assert "'0' (4), '1' (4), '2' (4)" in about


@pytest.mark.parametrize(("label", "classes"), [("first", "012"), ("last", "01"), ("Q", "01")])
def test_an_ambiguous_label_is_asked_for(label, classes):
    content = text([list("abcdefghijklmnopq"), *([*row[:-1], n % 2] for n, row in enumerate(FIRST))])
    with pytest.raises(UserError, match="--label first or --label last"):
        read(content)
    assert read(content, label=label).classes == tuple(classes)


def test_rows_that_are_not_square():
    content = text(row[:13] for row in HEADED)
    with pytest.raises(UserError, match="--shape"):
        read(content)
    assert contents(read(content, shape=(3, 4))) == sorted(row[:13] for row in FIRST)


def test_train_and_test_side_by_side():
    data = read({"shapes_train.csv": text(HEADED[:10]), "shapes_test.csv": text([HEADED[0], *FIRST[9:]])})
    assert (contents(data, "test"), contents(data)) == (sorted(FIRST[9:]), sorted(FIRST))


@pytest.mark.parametrize("test", [[NAMES, *PIXELS], [["id", *NAMES], *numbered(PIXELS)]])
def test_kaggle_test_file_has_no_labels(test):
    data = read({"train.csv": text(HEADED), "test.csv": text(test), "sample_submission.csv": "ImageId,Label\n1,0\n"})
    assert contents(data) == sorted(FIRST)
    assert "Left out 'test.csv', which has no labels" in data.about


def changed(row, column, value):
    rows = [list(cells) for cells in HEADED]
    rows[row][column] = value
    return text(rows)


REFUSED = {
    "Row 6 has 16 values, where most have 17": "\n" + text([*HEADED[:4], FIRST[0][:-1], *FIRST]),
    "Row 1 has 5 values": text([FIRST[0][:5], *FIRST]),
    "Row 4 has 18 values.*semicolons": changed(3, 6, "0,5"),
    "Row 4 has 'x' in column 7": changed(3, 6, "x"),
    "Row 4 has nothing in column 7": changed(3, 6, ""),
    "Row 4 has 'nan'": changed(3, 6, "nan"),
    "Row 4 has '256'": changed(3, 6, 256),
    "Row 4 has '4294967296'": changed(3, 6, 2**32),
    "Row 4 has '-1'": changed(3, 6, -1),
    "Row 4 has a quotation mark": changed(3, 6, '"1'),
    "Row 3 has no label": changed(2, 0, "NA"),
    "Row 3 has the label '#DIV/0!'": changed(2, 0, "#DIV/0!"),
    "Row 14 has the label 'label'": text(HEADED) * 2,
    "Row 1 has 'x'": text([[0, 0, "x", *PIXELS[0][2:]], *FIRST]),
    "Row 1 has 1 values": "Shapes\n" * 21 + text(FIRST * 3),
    "no label column": text(PIXELS),
    "Cannot tell": text([7, *row[:-1], n // 10] for n, row in enumerate(PIXELS)),
    "do not make a square": text([*row[1:], *np.eye(3, dtype=int)[row[0]]] for row in FIRST),
    "no rows below": text(HEADED[:1]),
    "no rows of pixels": "",
    "would both be the train split": {"a.csv": text(FIRST), "b.csv": text(FIRST)},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause_or_the_row(cause):
    with pytest.raises(UserError, match=cause):
        read(REFUSED[cause])
