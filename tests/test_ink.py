"""Strokes to a network's input, for the shipped data sets and for others."""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import digitviz
from digitviz import ink
from digitviz.datasets import Dataset, built_in
from digitviz.errors import UserError
from digitviz.ink.style import style_of

MNIST, DIGITS = built_in("mnist"), built_in("digits")
FASHION = Path("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz")  # Debian's dataset-fashion-mnist

TURN = np.linspace(0, 2 * np.pi, 40)
DRAWN = {
    0: [np.column_stack([50 + 25 * np.sin(TURN), 50 + 40 * np.cos(TURN)])],
    1: [[(51, 10), (49, 90)]],
    3: [[(28, 18), (50, 10), (68, 25), (45, 47), (70, 62), (66, 82), (48, 90), (26, 82)]],
    4: [[(42, 10), (22, 60), (80, 58)], [(64, 25), (60, 95)]],
    7: [[(22, 12), (74, 10), (44, 90)], [(36, 52), (80, 50)]],
}
SEVEN = np.array(DRAWN[7][:1])


def dataset(images):
    images = np.asarray(images, np.float32)
    labels = dict.fromkeys(["train", "test"], np.arange(len(images)) % 2)
    return Dataset("made", str((images.shape, images.sum())), labels, lambda _: images, 1, ("a", "b"))


def extent(image):
    """The ink's height and width."""
    return tuple(np.ptp(np.nonzero(image > 0.1), axis=1) + 1)


@pytest.mark.parametrize("name", ["mnist-cnn", "mnist-mlp", "digits-mlp"])
def test_small_digits_in_a_corner_are_read(name):
    run = digitviz.load(name)
    images = np.stack([ink.prepare(strokes, run.data, canvas=400).image for strokes in DRAWN.values()])
    assert run.predict(images).argmax(1).tolist() == list(DRAWN)


def test_the_style_of_each_data_set_is_found_from_its_images():
    mnist, digits = style_of(MNIST), style_of(DIGITS)
    assert (mnist.box, mnist.width, mnist.upright) == (20, None, False)
    assert mnist.by_mass and digits.by_mass
    assert mnist.centre == pytest.approx((14.5, 14.5), abs=0.1)
    assert (digits.box, digits.upright) == (8, True)
    assert list(ink.steps_for(MNIST)) == ["fit", "pen", "centre"]
    assert ink.steps_for(DIGITS) == ink.STEPS


@pytest.mark.parametrize("data", [MNIST, DIGITS], ids=["mnist", "digits"])
def test_drawings_get_the_pen_and_the_box_of_the_data(data):
    ours = style_of(dataset([ink.prepare(strokes, data).image for strokes in DRAWN.values()]))
    assert ours.pen == pytest.approx(style_of(data).pen, abs=0.25)  # coarse pixels make a pen look wider
    assert ours.box == pytest.approx(style_of(data).box, abs=1)


@pytest.mark.parametrize("scale", [1e-6, 0.3, 1e6])
def test_place_and_scale_do_not_matter(scale):
    assert ink.prepare((SEVEN - 700) * scale, MNIST).image == pytest.approx(ink.prepare(SEVEN, MNIST).image, abs=0.05)


def test_the_speed_of_the_pen_does_not_matter():
    dawdling = np.concatenate([np.linspace(SEVEN[0, 0], SEVEN[0, 1], 500), SEVEN[0, 2:]])
    assert ink.prepare([dawdling], MNIST).image == pytest.approx(ink.prepare(SEVEN, MNIST).image, abs=0.05)


def test_a_stroke_may_leave_the_canvas_far_behind():
    assert ink.prepare([[(0, 0), (0, 4000)]], MNIST, canvas=300).stages["centre"].any()


def test_a_one_and_a_dash_stay_thin():
    assert extent(ink.prepare(DRAWN[1], MNIST).image)[1] <= 4
    assert extent(ink.prepare(DRAWN[1], DIGITS).image) == (8, 2)
    assert extent(ink.prepare([[(0, 0), (90, 0)]], MNIST).image)[0] <= 4


def test_each_stage_adds_one_step_and_a_skipped_step_changes_nothing():
    prepared = ink.prepare(SEVEN, MNIST, frozenset({"centre"}), canvas=300)
    stages = prepared.stages
    assert list(stages) == ["drawn", *ink.STEPS]
    assert not stages["drawn"][11:].any()
    assert np.array_equal(stages["centre"], stages["pen"])
    assert np.array_equal(stages["centre"], prepared.image)
    assert np.argwhere(prepared.image > 0.5).mean(0).max() < 9  # still in its corner


@pytest.mark.parametrize("strokes", [[], [[]], [[(5, 5)]], [[(5, 5), (6, 7)]]])
def test_a_blank_canvas_or_a_tap_gives_nothing(strokes):
    assert ink.prepare(strokes, MNIST, canvas=300) is None


@pytest.mark.parametrize(
    "strokes",
    ["7", None, [(1, 2), (3, 4)], [[(1, 2, 3)]], [[(0, 0), (np.nan, 1)]], [np.zeros((ink.MOST_POINTS + 1, 2))]],
)
def test_what_is_not_strokes_is_refused(strokes):
    with pytest.raises(UserError):
        ink.prepare(strokes, MNIST)


@pytest.mark.parametrize("data", [MNIST, DIGITS], ids=["mnist", "digits"])
@pytest.mark.parametrize("corner", [(2, 2), (215, 205)])
def test_without_centring_a_corner_drawing_is_off_centre_but_whole(data, corner):
    strokes = [np.array(stroke) * 0.7 + corner for stroke in DRAWN[3]]
    centred, left = (ink.prepare(strokes, data, frozenset(skip), 280).image for skip in ((), ["centre"]))
    assert left.sum() == pytest.approx(centred.sum(), rel=0.05)
    assert not np.allclose(left, centred, atol=0.2)


@pytest.mark.parametrize("shape", [(1, 1), (1, 64), (64, 2), (5, 3), (16, 40), (64, 64)], ids=str)
def test_a_data_set_may_have_any_shape(shape):
    data = dataset(
        [Image.fromarray(image).resize(shape[::-1], Image.Resampling.BOX) for image in DIGITS.images("test")]
    )
    for drawing in (SEVEN, Image.fromarray(MNIST.pixels("test")[0])):
        prepared = ink.prepare(drawing, data)
        assert {stage.shape for stage in prepared.stages.values()} == {shape}
        assert prepared.image.any()


@pytest.mark.skipif(not FASHION.exists(), reason="needs Fashion-MNIST")
def test_clothes_are_kept_solid():
    pixels = np.frombuffer(gzip.decompress(FASHION.read_bytes()), np.uint8, offset=16).reshape(-1, 28, 28)[:1000]
    data = dataset(pixels / 255)
    assert list(ink.steps_for(data)) == ["fit", "centre"]
    for original in pixels[:6]:
        for picture in (Image.fromarray(original), Image.fromarray(255 - np.pad(original, 9)).resize((230, 230))):
            assert np.corrcoef(ink.prepare(picture, data).image.ravel(), original.ravel())[0, 1] > 0.8


def test_strokes_load_no_slow_library():
    code = "from digitviz import datasets, ink; ink.prepare([[(0, 0), (1, 9)]], datasets.built_in('digits'))"
    check = "import sys; assert not {'scipy', 'sklearn', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"{code}; {check}"], check=True, cwd=Path(__file__).parents[1])


NUMBERS = st.floats(0, 300) | st.floats() | st.integers()
JSON = st.recursive(st.none() | NUMBERS | st.text("MQL", max_size=1), st.lists, max_leaves=8)


def assert_prepared_or_refused(make_strokes, *arguments):
    try:
        prepared = ink.prepare(make_strokes(), *arguments)
    except UserError:
        return
    for image in prepared.stages.values() if prepared else ():
        assert image.dtype == np.float32
        assert 0 <= image.min() <= image.max() <= 1


@given(
    st.lists(st.lists(st.tuples(NUMBERS, NUMBERS))),
    st.sampled_from([MNIST, DIGITS]),
    st.frozensets(st.sampled_from(list(ink.STEPS))),
    st.sampled_from([None, 300]),
)
def test_any_strokes_give_a_result_or_a_message(strokes, data, skip, canvas):
    assert_prepared_or_refused(lambda: strokes, data, skip, canvas)


@given(JSON | st.dictionaries(st.text(max_size=2), JSON))
def test_any_canvas_gives_a_result_or_a_message(sent):
    assert_prepared_or_refused(lambda: ink.checked(sent), DIGITS, frozenset(), 300)
