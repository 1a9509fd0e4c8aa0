"""However a digit was drawn, lit or saved, it must read like a clean picture of it."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageDraw, ImageOps
from typer.testing import CliRunner

import digitviz
from digitviz import ink
from digitviz.cli import app
from digitviz.datasets import built_in
from digitviz.errors import UserError

MNIST = built_in("mnist")
TWO = [[(0.25, 0.3), (0.35, 0.17), (0.55, 0.15), (0.68, 0.3), (0.55, 0.55), (0.25, 0.83), (0.78, 0.83)]]
FIVE = [  # the bar does not touch the rest
    [(0.35, 0.17), (0.3, 0.47), (0.55, 0.43), (0.68, 0.6), (0.6, 0.8), (0.42, 0.85), (0.27, 0.77)],
    [(0.44, 0.17), (0.75, 0.15)],
]
ONE = [[(0.51, 0.15), (0.49, 0.85)]]


def cover(strokes=TWO, size=(300, 300), pen=10, side=300, corner=(0, 0)):
    """White where the ink is."""
    picture = Image.new("L", size)
    for stroke in strokes:
        ImageDraw.Draw(picture).line((np.array(stroke) * side + corner).ravel().tolist(), 255, pen, "curve")
    return picture


def painted(mask, colour="black", paper="white", mode="RGB"):
    return Image.composite(Image.new(mode, mask.size, colour), Image.new(mode, mask.size, paper), mask)


def sixteen_bit(mask):
    return Image.fromarray(np.where(np.asarray(mask), 9_000, 60_000).astype(np.uint16))


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def photo(strokes, size=(4032, 3024), kind="JPEG", shadow=250, **options):
    """Blue ballpoint on grainy grey paper, with a shadow right across it, stored on its side as a phone does."""
    width, height = size
    mask = cover(strokes, (height, width), max(height // 250, 2), height / 2, (height / 4, width / 3))
    y, x = np.indices((400, 300))
    light = 215 - y / 12 - 100 / (1 + np.exp((x + y / 2 - shadow) / 4)) + np.random.default_rng(0).normal(0, 4, x.shape)
    shade = Image.fromarray(255 - light.astype(np.uint8)).resize(mask.size, Image.Resampling.BILINEAR)
    page = painted(mask, (70, 80, 160), (225, 222, 215))
    page.paste("black", mask=shade)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(page.transpose(Image.Transpose.ROTATE_90), kind, exif=exif.tobytes(), **options)


def ruled(strokes):
    page = painted(cover([]), paper=(225, 222, 215))
    for y in range(20, 300, 45):
        ImageDraw.Draw(page).line((0, y, 300, y + 4), (150, 180, 220))
    page.paste((50, 50, 130), mask=cover(strokes, pen=4))
    return page


def image_of(file, data=MNIST):
    prepared = ink.prepare(ink.open_picture(io.BytesIO(file)), data)
    return prepared.image if prepared else None


def likeness(one, other):
    return np.vdot(one, other) / np.linalg.norm(one) / np.linalg.norm(other)


FILES = {
    "dark on light": lambda s: saved(painted(cover(s))),
    "light on dark": lambda s: saved(painted(cover(s), "white", "black")),
    "chalk on a board": lambda s: saved(painted(cover(s), (220, 220, 210), (40, 80, 60)), "JPEG"),
    "pencil": lambda s: saved(painted(cover(s, pen=3), (170, 170, 170), (225, 225, 220)), "JPEG"),
    "black on transparency": lambda s: saved(painted(cover(s), "black", (0, 0, 0, 0), "RGBA")),
    "white on transparency": lambda s: saved(painted(cover(s), "white", (255, 255, 255, 0), "RGBA")),
    "grey with transparency": lambda s: saved(painted(cover(s), (0, 255), (0, 0), "LA")),
    "palette with transparency": lambda s: saved(cover(s).convert("P"), "GIF", transparency=0),
    "shaded on transparency": lambda s: saved(
        Image.merge("LA", [Image.linear_gradient("L").resize((300, 300)), cover(s)])
    ),
    "in a frame": lambda s: saved(ImageOps.expand(painted(cover(s)), 3, "black")),
    "ruled paper": lambda s: saved(ruled(s), "JPEG"),
    "paper on a desk": lambda s: saved(ImageOps.expand(painted(cover(s, pen=4), "navy", "silver"), 70, (90, 60, 40))),
    "photo mostly in shadow": lambda s: photo(s, (640, 480), shadow=380),
    "hairline": lambda s: saved(painted(cover(s, (2000, 2000), 1, 2000))),
    "marker": lambda s: saved(painted(cover(s, pen=36))),
    "small in a corner": lambda s: saved(painted(cover(s, (1200, 900), 3, 60, (1140, 840)))),
    "marker on grey": lambda s: saved(painted(cover(s, pen=36), "navy", "silver"), "JPEG"),
    "cropped to the ink": lambda s: saved(painted(cover(s).crop(cover(s).getbbox()))),
    "thumbnail": lambda s: saved(cover(s, pen=24).resize((28, 28))),
    "one bit": lambda s: saved(ImageOps.invert(cover(s)).convert("1")),
    "grey": lambda s: saved(ImageOps.invert(cover(s)), "JPEG"),
    "palette": lambda s: saved(painted(cover(s), "red", "yellow").quantize(4)),
    "CMYK": lambda s: saved(painted(cover(s)).convert("CMYK"), "JPEG"),
    "16-bit PNG": lambda s: saved(sixteen_bit(cover(s))),
    "16-bit TIFF": lambda s: saved(sixteen_bit(cover(s)), "TIFF"),
    "rough JPEG": lambda s: saved(painted(cover(s)), "JPEG", quality=15),
    "WebP": lambda s: saved(painted(cover(s)), "WEBP"),
    "HEIC photo": lambda s: photo(s, (640, 480), "HEIF", enc_params={"preset": "ultrafast"}),
    "small photo": lambda s: photo(s, (640, 480)),
}


@pytest.mark.parametrize(("digit", "strokes"), [(2, TWO), (5, FIVE)], ids=["2", "5"])
@pytest.mark.parametrize("kind", FILES)
def test_every_kind_of_picture_reads_like_its_strokes(kind, digit, strokes):
    image = image_of(FILES[kind](strokes))
    assert likeness(image, ink.prepare(strokes, MNIST).image) > 0.9
    assert digitviz.load("mnist-mlp").predict(image[None]).argmax() == digit


def test_a_twelve_megapixel_photo_is_turned_upright_and_kept_small():
    picture = ink.open_picture(io.BytesIO(photo(TWO)))
    assert picture.size == (756, 1008)
    for data in (MNIST, built_in("digits")):
        assert likeness(ink.prepare(picture, data).image, ink.prepare(TWO, data).image) > 0.9


def test_a_run_and_the_command_line_read_a_photo_as_the_page_does(tmp_path):
    path = tmp_path / "two.jpg"
    path.write_bytes(photo(TWO, (640, 480)))
    run = digitviz.load("mnist-mlp")
    chances = run.predict(image_of(path.read_bytes())[None])[0]
    assert run.read(Image.open(path)) == pytest.approx(chances, abs=1e-4)
    assert f"2 ({chances[2]:.1%})" in CliRunner().invoke(app, ["read", "mnist-mlp", str(path)]).output


def test_a_picture_that_the_caller_opened_is_turned_upright_too():
    picture = Image.open(io.BytesIO(photo(TWO, (640, 480))))
    assert likeness(ink.prepare(picture, MNIST).image, ink.prepare(TWO, MNIST).image) > 0.9
    assert picture.size == (640, 480)


@pytest.mark.parametrize("name", ["mnist", "digits"])
@pytest.mark.parametrize("kind", ["dark on light", "marker", "hairline", "small photo", "cropped to the ink"])
def test_a_narrow_one_stays_narrow(kind, name):
    image = image_of(FILES[kind](ONE), built_in(name))
    assert (image.max(0) > 0.5).sum() <= (image.max(1) > 0.5).sum() / 3


@pytest.mark.parametrize("radius", [1, 6, 40])
def test_a_dot_is_not_a_drawing(radius):
    mask = cover([])
    ImageDraw.Draw(mask).circle((100, 150), radius, 255)
    assert image_of(saved(painted(mask))) is None


@pytest.mark.parametrize("colour", ["white", "black", "grey", (0, 0, 0, 0)], ids=str)
@pytest.mark.parametrize("size", [(1, 1), (300, 200), (3000, 1)], ids=str)
def test_a_blank_page_has_no_ink(colour, size):
    assert image_of(saved(Image.new("RGBA", size, colour))) is None


@pytest.mark.parametrize(("size", "shadow"), [((4032, 3024), 250), ((1600, 1200), 200), ((1600, 1200), 450)])
@pytest.mark.parametrize("strokes", [[], [[(0.5, 0.5), (0.504, 0.5)]]], ids=["blank", "dot"])
def test_a_shadow_and_grain_are_not_ink(strokes, size, shadow):
    assert image_of(photo(strokes, size, shadow=shadow)) is None


@pytest.mark.parametrize(
    ("file", "message"),
    [(b"", "not a picture"), (b"%PDF-1.7", "not a picture"), (saved(cover())[:200], "damaged")],
    ids=["empty", "PDF", "cut short"],
)
def test_a_file_that_is_no_picture_is_explained(file, message):
    with pytest.raises(UserError, match=message):
        image_of(file)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot open .*seven\.png"):
        ink.open_picture(tmp_path / "seven.png")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [5001, 10_000, 14_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    file = bytearray(saved(cover(), "BMP"))
    file[18:26] = side.to_bytes(4, "little") * 2  # the width and the height
    with pytest.raises(UserError, match=f"{ink.MOST_PIXELS:,} pixels"):
        image_of(bytes(file))


SMALL = painted(cover().resize((60, 60)))
SAMPLES = [saved(SMALL, kind) for kind in ("PNG", "JPEG", "WEBP", "HEIF", "GIF", "BMP", "TIFF")]


def assert_prepared_or_refused(file):
    try:
        image = image_of(file)
    except UserError:
        return
    assert image is None or (image.shape == (28, 28) and image.min() >= 0 and 0 < image.max() <= 1)


@pytest.mark.filterwarnings("ignore:::PIL")
@given(st.sampled_from(range(len(SAMPLES))), st.integers(0, 400), st.binary(max_size=8), st.integers(0, 8))
def test_any_damage_gives_a_result_or_a_message(which, place, inserted, removed):
    assert_prepared_or_refused(SAMPLES[which][:place] + inserted + SAMPLES[which][place + removed :])


@given(st.sampled_from(["1", "L", "LA", "RGB", "RGBA", "CMYK", "I;16", "I", "F"]), st.data())
def test_any_pixels_give_a_result_or_a_message(mode, data):
    size = data.draw(st.tuples(st.integers(1, 200), st.integers(1, 200)))
    pattern = data.draw(st.binary(min_size=1, max_size=64))
    pixels = np.resize(np.frombuffer(pattern, np.uint8), 4 * size[0] * size[1]).tobytes()
    assert_prepared_or_refused(saved(Image.frombytes(mode, size, pixels), "TIFF"))
