"""A visitor's drawing: the answer, its preparation, and who else would read it how."""

from base64 import b64encode
from collections.abc import Collection

import numpy as np

from digitviz.analysis.drawing import Answer
from digitviz.analysis.neighbours import Neighbours
from digitviz.analysis.scatter import Scatter
from digitviz.analysis.wording import probability
from digitviz.figures import embedding
from digitviz.figures.gallery import captioned, tiles
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import Bar, bars, class_name
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, button, card, hint, join, note, notice, strong, tag, toggle
from digitviz.figures.toolkit.pixels import picture

FAR = notice("This is far from the images that the network has seen. It has to answer anyway, so take it with care.")


def steps(stages: dict[str, np.ndarray], meanings: dict[str, str], skip: Collection[str]) -> Figure:
    def tile(step: str) -> Html:
        kind, pressed = ("tile.off", "false") if step in skip else ("tile", "true")
        shown = picture(stages[step]), tag("span", step)
        return button(kind, toggle("skip", step), meanings[step], shown, aria_pressed=pressed)

    shown = [captioned(picture(stages["drawn"]), "as drawn"), map(tile, meanings)]
    words = note(" ".join(meanings.values()), " ", hint(strong("Tap a step to switch it off.")))
    return card("preparation", "How it was prepared", tag("div.steps", tiles(shown, "Steps")), words)


def nearest(found: Neighbours) -> Figure:
    shown = [
        captioned(picture(image), class_name(found.classes, label), " ", tag("small", f"{distance:.1f}"))
        for image, label, distance in zip(found.images, found.labels, found.distances, strict=True)
    ]
    words = note(
        f"With their distances, pixel by pixel. Beyond {found.threshold:.1f}, the usual gap between classes, counts "
        "as far."
    )
    rows = [(f"{found.train_word} image", "distance"), *zip(found.indices, found.distances, strict=True)]
    return card(
        "nearest", f"The nearest {found.train_word} images", tiles(shown, "Nearest", "medium"), words, rows=rows
    )


def every_network(answers: list[Answer]) -> Figure:
    def bar(answer: Answer) -> Bar:
        chance = answer.probabilities[answer.label]
        name = button("inline", {"net": answer.network}, "Choose this network", answer.title)
        text = join(class_name(answer.classes, answer.label), tag("small.score.chance", probability(chance)))
        return Bar(name, chance, text, palette.class_colour(answer.label))

    words = note("Each gets the drawing in the frame and shuffle that it was trained on.")
    rows = [("network", *answers[0].classes), *((answer.network, *answer.probabilities) for answer in answers)]
    return card(
        "every-network", "Every network's answer", bars([bar(answer) for answer in answers], most=1), words, rows=rows
    )


def landing(scatter: Scatter, place: np.ndarray, image: np.ndarray) -> Figure:
    pin = tag("span.thumb.chosen", picture(image, "Your drawing"), style="--c:var(--accent)")
    return embedding.landing(scatter, "Where it lands among the test images", place, pin=pin)


def pad(image: np.ndarray) -> Html:
    cells = [
        tag(
            "button",
            aria_label=f"Row {row}, column {column}: {shade:.0%} ink",
            style=f"background:hsl(0 0% {shade:.0%})",
        )
        for (row, column), shade in np.ndenumerate(image)
    ]
    return tag("div.pad", cells, role="group", aria_label="Pixel pad", style=f"--across:{image.shape[1]}")


def photo(webp: bytes) -> Html:
    return tag("img.photo", src=Html(f"data:image/webp;base64,{b64encode(webp).decode()}"), alt="Your picture")
