"""A layer's units together: the grid, the heatmap, the feature maps."""

import numpy as np

from digitviz.analysis import units
from digitviz.analysis.report import circumstances
from digitviz.analysis.responses import mean_active, score
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.figures.toolkit.charts import Axis, Plot, class_name, headline, key, signed
from digitviz.figures.gallery import captioned, tiles
from digitviz.figures.toolkit.markup import Html, action, add, button, card, join, lead, note, strong, tag, toggle
from digitviz.figures.toolkit.palette import ACCENT, SECOND
from digitviz.figures.toolkit.pixels import Scale, picture
from digitviz.figures.portraits import Look, has_weights, portrait, portraits_are, shared_scale
from digitviz.run import Run

PAGE = 256  # units shown at once


def noun(run: Run, layer: str) -> str:
    return "filter" if run.model.layers[layer].kind == "conv" else "unit"


def parts(run: Run, layer: str) -> dict[int, str]:
    """A wide layer is shown a part at a time."""
    size = run.model.layers[layer].units
    return {start // PAGE: f"{start + 1} to {min(start + PAGE, size)}" for start in range(0, size, PAGE)}


def share_text(share: float) -> str:
    return percent(share, 0)


def idle(run: Run, layer: str) -> str:
    """The word for the layer's units that are never active: dead, saturated, ..."""
    return run.model.layers[layer].activation.idle


def class_weights_are(run: Run) -> str:
    """In a network with no hidden layer."""
    return "filter" if run.model.first.kind == "conv" else "template"


@drawn
def summary(run: Run, layer: str) -> Html:
    if layer == "output":
        how = {
            "template": ": ink on red raises that class's score, and ink on blue lowers it.",
            "filter": ". It slides over the whole image, and its answers are pooled into that class's score.",
        }
        kind = class_weights_are(run)
        return lead("This network has no hidden units. It has ", strong(f"one {kind} for each class"), how[kind])
    found, size = units.activity(run, layer), run.model.layers[layer].units
    return lead(
        f"Of {counted(size, noun(run, layer))}{circumstances(run)}, ",
        strong(f"{len(found.dead)} {'is' if len(found.dead) == 1 else 'are'} {idle(run, layer)}"),
        " and ",
        strong(f"{len(found.rare)} rarely active"),
        f" (on under 1% of images, the {idle(run, layer)} included). On the average test image, ",
        strong(f"{mean_active(run, layer):.1f} are active"),
        ".",
    )


def _legend(run: Run, layer: str, look: Look) -> Html:
    if not has_weights(run, layer):
        return note(f"This layer sees no pixels, so each {noun(run, layer)} shows {portraits_are(run, layer)}.")
    if look.own_scale:
        return shared_scale(run).legend(
            "Each tile on its own scale: faint noise looks as strong as anything.", ("−", "+")
        )
    return shared_scale(run).legend("Ink on red pushes it up, and ink on blue down. One scale for all tiles.")


@drawn
def templates(run: Run, look: Look) -> Html:
    classes, kind = run.data.classes, class_weights_are(run).title()
    shown = [
        button(
            "tile",
            {"unit": label},
            f"{kind} for {name}",
            portrait(run, "output", label, look),
            class_name(classes, label),
        )
        for label, name in enumerate(classes)
    ]
    rows = [(name, *weights.ravel().tolist()) for name, weights in zip(classes, units.weight_images(run), strict=True)]
    header = ("class", *(f"pixel {place}" for place in range(len(rows[0]) - 1)))
    pictures = tiles(shown, f"{kind}s", "large")
    return card(f"{kind}s{circumstances(run)}", pictures, _legend(run, "output", look), rows=[header, *rows])


@drawn
def grid(run: Run, layer: str, look: Look, by: str, off: tuple[int, ...], page: int) -> Html:
    found, kind = units.activity(run, layer), noun(run, layer)
    order = units.order(run, layer, by)[page * PAGE :][:PAGE].tolist()

    def tile(unit: int) -> Html:
        state = "dead" if unit in found.dead else "rare" if unit in found.rare else ""
        share = share_text(found.share[unit])
        word, switch = idle(run, layer) if state == "dead" else state, "off" if unit in off else ""
        name = ", ".join(filter(None, [f"{kind.title()} {unit}", f"active on {share}", word, switch]))
        caption = tag("span", tag("small", unit), word if 0 < len(word) < 5 else share)
        classes = ".".join(filter(None, ["tile", state, switch]))
        return button(classes, {"unit": unit}, name, portrait(run, layer, unit, look), caption, aria_label=name)

    return card(
        f"The {kind}s of {layer}{circumstances(run)}",
        tiles(map(tile, order), f"{kind.title()}s", "medium" if len(order) <= 64 else "small"),
        _legend(run, layer, look),
        note(
            "Under each: its number, and the share of training images on which it is "
            f"{run.model.layers[layer].activation.active}."
        ),
        rows=[(kind, "share active"), *((unit, found.share[unit]) for unit in order)],
    )


@drawn
def switchboard(run: Run, layer: str, unit: int, off: tuple[int, ...]) -> Html:
    """Buttons that switch units off, and the score without them."""
    kind, rare = noun(run, layer), units.activity(run, layer).rare
    switches = [
        action(f"Switch {kind} {unit} {'on' if unit in off else 'off'}", toggle("off", unit)),
        bool(rare) and action(f"Switch off the {len(rare)} rare", add("off", rare)),
        action("All on", {"off": ""}),
    ]
    after = score(run.without(layer, off))
    change = f", a change of {signed(after.correct - score(run).correct, ',')}" if off else ""
    state = f"With {counted(len(off), kind)} off" if off else f"With every {kind} on"
    return tag(
        "div.switchboard",
        tag("div.actions", switches),
        tag("p", f"{state}, it reads ", headline(after), f"{circumstances(run)}{change}."),
        bool(off) and note(f"Readings follow the switches. A {kind}'s activity and responses are taken before them."),
    )


@drawn
def heatmap(run: Run, layer: str, page: int) -> Html:
    selectivity, classes, kind = units.selectivity(run, layer), run.data.classes, noun(run, layer)
    shown, relative = units.order(run, layer, "class")[page * PAGE :][:PAGE], selectivity.relative
    scale = Scale(1, signed=bool(relative.min() < 0))
    silent = np.abs(selectivity.by_class).max(0) == 0
    names = tag("span.names", [tag("span", name) for name in classes])

    def block(title: Html, members: np.ndarray) -> Html:
        columns = [
            button("column", {"unit": unit}, f"{kind.title()} {unit}", scale.picture(relative[:, [unit]]))
            for unit in members.tolist()
        ]
        return tag("div.block", tag("h4", title), tag("div", names, columns), style=f"--columns:{len(columns)}")

    groups = [
        (class_name(classes, label), shown[(selectivity.favourite[shown] == label) & ~silent[shown]])
        for label in range(len(classes))
    ]
    groups.append((join("none"), shown[silent[shown]]))
    return card(
        f"Which classes each {kind} answers to{circumstances(run)}",
        tag(
            "div.heatmap",
            [block(*group) for group in groups if len(group[1])],
            style=f"--rows:{len(classes)}",
            role="group",
        ),
        scale.legend(
            f"A column is a {kind}: its mean on each class's test images, as a share of its strongest. Grouped by "
            "favourite."
        ),
        rows=[(kind, *classes), *((unit, *selectivity.by_class[:, unit].tolist()) for unit in shown.tolist())],
    )


@drawn
def feature_maps(run: Run, layer: str, index: int) -> Html:
    if run.model.layers[layer].kind != "conv" or layer == "output":
        return Html()
    maps = units.feature_maps(run, layer, np.array([index]))[0, :PAGE]
    scale = Scale.for_activations(maps)
    shown = [
        button("tile", {"unit": unit}, f"Filter {unit}", scale.picture(values), tag("span", unit))
        for unit, values in enumerate(maps)
    ]
    image = captioned(picture(run.test[[index]].images[0]), "input")
    legend = scale.legend("Where in the image each filter answers. Click any test image to see its maps here.")
    pictures = tiles([image, shown], "Feature maps", "medium")
    return card(f"Feature maps for test image {index}{circumstances(run)}", pictures, legend)


@drawn
def timeline(run: Run, layer: str) -> Html:
    if layer == "output" or len(run.epochs) == 1:
        return Html()
    found = [units.activity(run.at(epoch), layer) for epoch in run.epochs]
    dead, rare = [len(each.dead) for each in found], [len(each.rare) for each in found]
    if not any(rare):
        return Html()
    plot = Plot(Axis("Epoch", 0, run.epochs[-1], "d"), Axis(f"{noun(run, layer).title()}s", -0.2, max(rare) + 1, "d"))
    marks = [plot.line(run.epochs, rare, SECOND, "dashed"), plot.line(run.epochs, dead, ACCENT)]
    return card(
        "Through the whole of training",
        plot.draw(marks),
        key((idle(run, layer), ACCENT, "solid"), (f"rarely active or {idle(run, layer)}", SECOND, "dashed")),
        rows=[("epoch", idle(run, layer), "rare"), *zip(run.epochs, dead, rare, strict=True)],
    )
