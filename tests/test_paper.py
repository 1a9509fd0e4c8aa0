"""Saved figures, read back as a reader would get them."""

import base64
import io
import re
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import digitviz
from digitviz import Recipe, UserError, plot
from digitviz.figures.export import elements, files
from digitviz.figures.toolkit.charts import Axis, Bar, Plot, bars
from digitviz.figures.toolkit.markup import card, hint, note
from digitviz.figures.toolkit.pixels import Scale, picture
from digitviz.training import trainer
from tests.test_pages import VIEWS, markup, visit

RUN = digitviz.load("digits-mlp")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def saved(tmp_path):
    def saved(figure, kind, grey=False):
        figure.save(path := tmp_path / f"figure.{kind}", grey=grey)
        if kind == "png":
            return np.asarray(Image.open(path).convert("RGB")).astype(int)
        return PdfReader(path) if kind == "pdf" else ElementTree.parse(path).getroot()

    return saved


def lines(svg):
    return ["".join(text.itertext()) for text in svg.iter(f"{SVG}text")]


def where(image, colour):
    return np.nonzero((image == colour).all(-1))


def test_text_is_text_under_a_title_that_names_the_network(saved):
    figure = plot.confusion(RUN)
    (page,) = saved(figure, "pdf").pages
    assert round(float(page.mediabox.width) / 72 * 2.54) == 18
    for words in (page.extract_text(), " ".join(lines(saved(figure, "svg")))):
        assert words.startswith("Confusion matrix · digits-mlp") and "349 of 360" in words


def test_a_matrix_has_each_count_in_its_row(saved):
    found = lines(saved(plot.confusion(RUN), "svg", grey=True))
    rows = [[name, *(str(count) for count in counts if count)] for name, *counts in plot.confusion(RUN).rows[1:]]
    assert found[found.index("Written as") + 11 :][: sum(map(len, rows))] == [cell for row in rows for cell in row]


def test_ink_is_black_on_white_in_crisp_squares(saved):
    figure = card("a", "", picture(np.array([[1, 0], [0, 0.5]])))
    image = saved(figure, "png")[..., 0]
    assert np.unique(image[60:-60, 60:-60]).tolist() == [0, 127, 255]
    assert (image[500, 500], image[500, 1500], image[1500, 1500], image[0, 0]) == (0, 255, 127, 255)
    assert saved(figure, "pdf").pages[0].images[0].image.width > 1000  # so that no viewer can blur it


@pytest.mark.parametrize(
    ("grey", "negative", "positive"), [(False, [5, 48, 97], [103, 0, 31]), (True, [255] * 3, [0] * 3)]
)
def test_signs_can_be_told_apart(saved, grey, negative, positive):
    image = saved(card("a", "", Scale(1).picture(np.linspace(-1, 1, 9)[None])), "png", grey)
    steps = image[100, np.linspace(140, 1900, 9).astype(int)]
    assert (steps[0].tolist(), steps[-1].tolist()) == (negative, positive)
    assert not grey or np.diff(steps[:, 0]).max() < -20


def test_a_sentence_calls_the_signs_by_the_colours_that_are_printed(saved):
    for grey, words in [(False, "on red raises its sum, and on blue"), (True, "on black raises its sum, and on white")]:
        assert words in " ".join(lines(saved(plot.units(RUN), "svg", grey)))


@pytest.mark.parametrize(
    "name", ["units", "selectivity", "embedding", "tsne", "confusion", "curves", "shift_map", "network", "images"]
)
def test_grey_has_no_colour(saved, name):
    assert np.ptp(saved(getattr(plot, name)(RUN), "png", grey=True), axis=-1).max() == 0


def test_in_grey_each_point_is_drawn_as_its_class(saved):
    figure = plot.embedding(RUN)
    moves = [
        group
        for group in saved(figure, "svg", grey=True).iter(f"{SVG}g")
        if group.find(f"{SVG}text/{SVG}tspan[@font-size='9']") is not None
    ]
    places = np.array([re.findall(r"[-\d.]+", group.get("transform")) for group in moves], float)
    names, data = np.array([lines(group)[0] for group in moves]), figure.data
    assert sorted(names) == sorted(data["class"])
    middles = np.array([places[names == name].mean(0) for name in "0123456789"])
    wanted = data.groupby("class")[["component 1", "component 2"]].mean().to_numpy()
    assert (
        np.corrcoef(middles[:, 0], wanted[:, 0])[0, 1] > 0.9999
        and np.corrcoef(middles[:, 1], wanted[:, 1])[0, 1] < -0.9999
    )


def test_bars_and_lines_are_where_their_numbers_say(saved):
    image = saved(card("a", "", bars([Bar("a", 3, "", "#ff0000"), Bar("b", -1, "", "#0000ff")])), "png")
    (_, red), (_, blue) = where(image, [255, 0, 0]), where(image, [0, 0, 255])
    assert abs(np.ptp(red) - 3 * np.ptp(blue)) < 6 and abs(red.min() - blue.max()) < 4
    chart = Plot(Axis("x", 0, 10), Axis("y", 0, 4))
    image = saved(
        card("a", "", chart.draw([chart.line([0, 10], [0, 4], "#ff0000"), chart.dots([(5, 3)], "#0000ff", 9)])), "png"
    )
    (ys, xs), (y, x) = where(image, [255, 0, 0]), where(image, [0, 0, 255])
    assert np.corrcoef(xs, ys)[0, 1] < -0.99
    assert np.allclose([(x.mean() - xs.min()) / np.ptp(xs), (ys.max() - y.mean()) / np.ptp(ys)], [0.5, 0.75], atol=0.01)


def test_a_hint_goes_and_the_words_around_it_stay(saved):
    assert lines(saved(card("a", "Title", note("Before ", hint("Tap it. "), "after"), about="mine"), "svg")) == [
        "Title · mine",
        "Before after",
    ]


@pytest.mark.parametrize("grey", [False, True])
def test_hostile_class_names_stay_text(saved, tmp_path, grey):
    classes = ("</script><b>", "a&b", "\x00\n", "é 漢", "$x$", "<!--", "w" * 200, "", " ", "{x}")
    run = trainer.train(Recipe(epochs=1), replace(RUN.data, classes=classes))
    for figure in (
        plot.confusion(run),
        plot.embedding(run),
        plot.neighbours(run, 0),
        plot.network(run),
        plot.images(run),
        plot.selectivity(run),
    ):
        assert any("a&b" in line for line in lines(saved(figure, "svg", grey)))
        assert figure._repr_html_().count("</script>") == 2 and "<!--" not in figure._repr_html_()
    assert "a&b" in saved(plot.confusion(run), "pdf", grey).pages[0].extract_text()


def test_many_classes_stay_legible_and_on_the_page(saved):
    labels = {split: 3 * each + np.arange(len(each)) % 3 for split, each in RUN.data.labels.items()}
    data = replace(RUN.data, labels=labels, classes=tuple(f"ЖЮШ letter {number}" for number in range(30)))
    run = trainer.train(Recipe(epochs=3), data).renamed("ШИРОКАЯ ДЛИННАЯ МОЩНАЯ ЮЖНАЯ " * 3)
    for figure in (plot.embedding(run), plot.curves(run)):
        image = saved(figure, "png", grey=True)
        assert image[:, :12].min() == image[:, -12:].min() == 255
    sizes = [span.get("font-size") for span in saved(plot.comparison(run, run.at(0)), "svg").iter(f"{SVG}tspan")]
    assert min(map(float, sizes)) > 6


def is_on_a_scale(image):
    return Image.open(io.BytesIO(base64.b64decode(image.get("src").partition(",")[2]))).mode == "P"


ABOUT_NO_NETWORK = ("Data:", "The proof", "Four pixels", "Every network", "The nearest training", "Some of its")


@pytest.mark.parametrize("network", ["digits-mlp", "mnist-cnn"])
def test_every_card_of_the_dashboard_prints_whole_with_its_network_and_no_interface(network):
    for address in [*VIEWS, "/Playground?view=frames", "/Playground?view=architectures"]:
        cards = [each for each in elements.parse(markup(visit(address, net=network))).iter() if each.get("data-card")]
        assert len({each.get("data-card") for each in cards}) == len(cards)
        for each in cards:
            root = elements.parse("")
            root.append(each)
            svg = ElementTree.fromstring(files.content(elements.without_interface(root), "svg"))
            title, words = svg[0].text, " ".join(lines(svg))
            assert re.search("(digits|mnist)-", title) or title.startswith(ABOUT_NO_NETWORK), title
            assert not re.search(r"\b(Tap|Click|Choose|Save|PNG)\b", words), (title, words)
            assert Counter(words) >= Counter(re.findall(r"\w", elements.text(root))), title
            assert elements.find(root, "legend") or not any(map(is_on_a_scale, root.iter("img"))), title
            assert len(list(svg.iter(f"{SVG}image"))) == len(list(root.iter("img"))) + len(
                elements.find(root, "legend")
            )


def test_a_saved_page_stands_alone(tmp_path):
    plot.units(RUN).save(tmp_path / "units.HTML")
    page = (tmp_path / "units.HTML").read_text("utf-8")
    assert page.startswith("<!doctype html>") and "<title>The units of hidden1 · digits-mlp</title>" in page
    assert all(source.startswith("data:") for source in re.findall('(?:src|href)="([^"]*)', page))
    assert Image.open(io.BytesIO(base64.b64decode(re.search('png;base64,([^"]*)', page)[1]))).size == (8, 8)


@pytest.mark.parametrize(
    ("name", "words"), [("a.jpg", r"\.svg, \.pdf"), ("a", "the name is 'a'"), ("no/a.svg", "Could not write")]
)
def test_a_bad_name_is_refused(tmp_path, name, words):
    with pytest.raises(UserError, match=words):
        plot.curves(RUN).save(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_converter_that_fails_is_named(tmp_path, monkeypatch):
    (tmp_path / "vl_convert.py").write_text("raise MemoryError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(UserError, match="could not make the PDF"):
        plot.curves(RUN).save(tmp_path / "curves.pdf")
    assert not (tmp_path / "curves.pdf").exists()
