"""A visitor's drawing: the answer, its preparation, and who else would read it how."""

from base64 import b64encode
from collections.abc import Collection

import numpy as np

from digitviz import ink
from digitviz.analysis.drawing import as_input
from digitviz.analysis.embedding import project, usual_layer
from digitviz.analysis.neighbours import Neighbours
from digitviz.analysis.reading import Reading
from digitviz.analysis.wording import probability
from digitviz.cache import drawn
from digitviz.datasets import Dataset, to_floats
from digitviz.figures import embedding
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import Bar, bars, class_name, long_names
from digitviz.figures.gallery import captioned, tiles
from digitviz.figures.toolkit.markup import Html, button, card, join, lead, note, notice, strong, tag, toggle
from digitviz.figures.toolkit.pixels import picture
from digitviz.figures.reading import probabilities
from digitviz.figures.strips import samples
from digitviz.relatives import title
from digitviz.run import Run


@drawn
def invitation(run: Run, words: str) -> Html:
    return tag("div.card", lead(words), samples(run, run.recipe.plain, "It learned from images like these"))


def verdict(run: Run, reading: Reading) -> Html:
    classes = run.data.classes
    answer = tag("div.answer" + long_names(classes), class_name(classes, reading.answer))
    words = tag(
        "div",
        f"{title(run)} reads",
        answer,
        f"with probability {probability(reading.probabilities[reading.answer])}",
        role="status",
    )
    received = picture(reading.image, "What the network receives")
    return tag("div.card", tag("div.verdict", received, words, probabilities(run, reading, with_scores=False)))


def remark(found: Neighbours) -> Html:
    words = "This is far from the images that the network has seen. It has to answer anyway, so take it with care."
    return notice(words) if found.far else Html()


def steps(prepared: ink.Prepared, data: Dataset, skip: Collection[str]) -> Html:
    meanings = ink.steps_for(data)

    def tile(step: str) -> Html:
        on = step not in skip
        return button(
            "tile" if on else "tile.off",
            toggle("skip", step),
            meanings[step],
            picture(prepared.stages[step]),
            tag("span", step),
            aria_pressed=str(on).lower(),
        )

    shown = [captioned(picture(prepared.stages["drawn"]), "as drawn"), [tile(step) for step in meanings]]
    words = note(" ".join(meanings.values()), " ", strong("Tap a step to switch it off."))
    return card("How it was prepared", tag("div.steps", tiles(shown, "Steps")), words)


def nearest(data: Dataset, found: Neighbours) -> Html:
    images, labels = to_floats(data.pixels("train")[found.indices], data.peak), data.labels["train"][found.indices]
    shown = [
        captioned(picture(image), class_name(data.classes, label), tag("small", f"{distance:.1f}"))
        for image, label, distance in zip(images, labels.tolist(), found.distances, strict=True)
    ]
    words = note(
        f"With their distances, pixel by pixel. Beyond {found.threshold:.1f}, the usual gap between classes, counts "
        "as far."
    )
    rows = [("training image", "distance"), *zip(found.indices, found.distances, strict=True)]
    return card("The nearest training images", tiles(shown, "Nearest", "medium"), words, rows=rows)


def every_network(runs: list[Run], image: np.ndarray, dx: int, dy: int) -> Html:
    rows, numbers = [], []
    for run in runs:
        chances = run.predict(as_input(image, run.recipe, dx, dy)[None])[0]
        answer = int(chances.argmax())
        name = button("inline", {"net": run.name}, "Choose this network", title(run))
        text = join(class_name(run.data.classes, answer), tag("small.score.chance", probability(chances[answer])))
        rows.append(Bar(name, chances[answer], text, palette.class_colour(answer)))
        numbers.append((run.name, *chances))
    words = note("Each gets the drawing in the frame and shuffle that it was trained on.")
    return card(
        "Every network's answer", bars(rows, most=1), words, rows=[("network", *runs[0].data.classes), *numbers]
    )


def landing(run: Run, image: np.ndarray) -> Html:
    place = project(run, usual_layer(run), image[None])[:, :2]
    pin = tag("span.thumb.chosen", picture(image, "Your drawing"), style="--c:var(--accent)")
    return embedding.landing(run, "Where it lands among the test images", place, pin=pin)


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
