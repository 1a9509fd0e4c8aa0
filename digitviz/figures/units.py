"""A layer's units together: the grid, the heatmap, the feature maps."""

from typing import Any

from digitviz.analysis.thumbnails import Thumbnails
from digitviz.analysis.units import FEW, Activity, FeatureMaps, Selectivity, Timeline
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.figures.gallery import captioned, tiles
from digitviz.figures.thumbnails import pictures
from digitviz.figures.toolkit.charts import Axis, Plot, class_name, key
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, button, card, hint, lead, note, strong, tag
from digitviz.figures.toolkit.palette import ACCENT, SECOND
from digitviz.figures.toolkit.pixels import BLUE, RED, Scale, picture, sequence


@drawn
def summary(found: Activity, mean_active: float) -> Html:
    idle = found.layer.activation.idle
    if found.no_meaning:
        return lead(f"{found.layer.name} has ", strong(counted(found.layer.units, found.noun)), f". {found.no_meaning}")
    where, active = "On the average test image", mean_active
    if found.layer.has_maps:
        where, active = "At the average position", found.share.sum()
    return lead(
        f"Of {counted(found.layer.units, found.noun)}{found.subject.circumstances}, ",
        strong(f"{len(found.dead)} {'is' if len(found.dead) == 1 else 'are'} {idle}"),
        " and ",
        strong(f"{len(found.rare)} rarely active"),
        f" (on under 1% of images, the {idle} included). {where}, ",
        strong(f"{active:.1f} are active"),
        ".",
    )


@drawn
def no_hidden_units(found: Thumbnails) -> Html:
    how = {
        "template": ": ink on red raises that class's score, and ink on blue lowers it.",
        "filter": ". It slides over the whole image, and its answers are pooled into that class's score.",
    }
    each = strong(f"one {found.noun} for each class")
    return lead("This network has no hidden units. It has ", each, how[found.noun] if found.are_weights else ".")


def _legend(found: Thumbnails, own_scale: bool) -> Html:
    if not found.are_weights:
        return note(f"This layer's weights are no picture of pixels, so each {found.noun} shows {found.meaning}.")
    if own_scale:
        return Scale(1).legend("Each tile on its own scale: faint noise looks as strong as anything.", ("−", "+"))
    return Scale(found.limit).legend(
        ["Input on ", RED, " raises its sum, and on ", BLUE, " lowers it. One scale for all tiles."]
    )


def _some(shown: int, total: int, noun: str) -> Html | None:
    return note(f"These are {shown} of its {counted(total, noun)}.") if shown < total else None


def numbers(shown: Thumbnails, activity: Activity | None = None) -> list[tuple]:
    """A row for each unit, with its weights if they are what is shown. The outputs have no `activity`."""
    columns: dict[str, Any] = (
        {"class": [shown.subject.classes[unit] for unit in shown.units]}
        if activity is None
        else {shown.noun: shown.units}
    )
    if activity and not activity.no_meaning:
        columns["share active"] = activity.share[list(shown.units)].tolist()
    if shown.are_weights:
        weights = shown.images.reshape(len(shown.units), -1).T.tolist()
        columns |= {f"pixel {place}": values for place, values in enumerate(weights)}
    return [tuple(columns), *zip(*columns.values(), strict=True)]


@drawn
def templates(found: Thumbnails, own_scale: bool = False) -> Figure:
    classes, kind = found.subject.classes, found.noun.capitalize()
    shown = [
        button("tile", {"unit": label}, f"{kind} for {classes[label]}", image, class_name(classes, label))
        for label, image in zip(found.units, pictures(found, own_scale), strict=True)
    ]
    return card(
        "units",
        f"{kind}s{found.subject.circumstances}",
        tiles(shown, f"{kind}s", "large"),
        _legend(found, own_scale),
        about=found.subject.title,
        rows=numbers(found) if found.are_weights else (),
    )


@drawn
def grid(found: Activity, shown: Thumbnails, off: tuple[int, ...] = (), own_scale: bool = False) -> Figure:
    noun, activation = found.noun, found.layer.activation

    def tile(unit: int, image: Html) -> Html:
        if found.no_meaning:
            kind = "tile.off" if unit in off else "tile"
            return button(kind, {"unit": unit}, f"{noun.title()} {unit}", image, tag("span", unit))
        state = "dead" if unit in found.dead else "rare" if unit in found.rare else ""
        share = percent(found.share[unit], 0)
        word, switch = activation.idle if state == "dead" else state, "off" if unit in off else ""
        how_often = f"at {share} of positions" if found.layer.has_maps else f"on {share}"
        name = ", ".join(filter(None, [f"{noun.title()} {unit}", f"active {how_often}", word, switch]))
        caption = tag("span", tag("small", unit), " ", word if 0 < len(word) < 5 else share)
        classes = ".".join(filter(None, ["tile", state, switch]))
        return button(classes, {"unit": unit}, name, image, caption, aria_label=name)

    images = f"{found.subject.train_word} images"
    counted_over = f"positions in the {images} at" if found.layer.has_maps else f"{images} on"
    under = f"Under each: its number, and the share of {counted_over} which it is {activation.active}."
    size = "small" if len(shown.units) > FEW else "eight" if found.layer.units > FEW else "medium"
    return card(
        "units",
        f"The {noun}s of {found.layer.name}{found.subject.circumstances}",
        tiles(map(tile, shown.units, pictures(shown, own_scale)), f"{noun.title()}s", size),
        _legend(shown, own_scale),
        not found.no_meaning and note(under),
        _some(len(shown.units), found.layer.units, noun),
        about=found.subject.title,
        rows=() if found.no_meaning else [(noun, "share active"), *((unit, found.share[unit]) for unit in shown.units)],
    )


@drawn
def heatmap(found: Selectivity, part: int = 0) -> Figure:
    classes, noun, units = found.subject.classes, found.noun, found.by_favourite(part)
    scale = Scale(1, signed=bool(found.by_class.min() < 0))
    names = tag("div.names", [tag("span", class_name(classes, label)) for label in range(len(classes))])

    def column(unit: int) -> Html:
        dot = not found.silent[unit] and tag("i", style=f"top:{(found.favourite[unit] + 0.5) / len(classes):.2%}")
        return button("column", {"unit": unit}, f"{noun.title()} {unit}", dot, len(units) <= FEW and tag("span", unit))

    shown = scale.picture(found.relative[:, units]), tag("div.columns", map(column, units), role="group")
    meaning = f"A column is a {noun}: its mean on each class's test images, as a share of its strongest."
    rows = [(unit, *found.by_class[:, unit].tolist()) for unit in units]
    return card(
        "selectivity",
        f"Which classes each {noun} answers to{found.subject.circumstances}",
        tag("div.heatmap", names, shown, style=f"--rows:{len(classes)}"),
        scale.legend(f"{meaning} A dot marks its favourite class, and sorting by that makes the diagonal."),
        _some(len(rows), len(found.favourite), noun),
        about=f"{found.subject.title}, {found.layer}",
        rows=[(noun, *classes), *rows],
    )


@drawn
def feature_maps(found: FeatureMaps) -> Figure:
    scale, image = Scale.for_activations(found.maps), f"test image {found.index}{found.subject.circumstances}"
    about = f"{found.subject.title}, {found.layer}"
    if found.maps.shape[1] == 1:
        legend = scale.legend("A row for each position, and a column for each unit.")
        return card("maps", f"Along the sequence, for {image}", sequence(found.maps, scale), legend, about=about)
    shown = [
        button("tile", {"unit": unit}, f"Filter {unit}", scale.picture(values), tag("span", unit))
        for unit, values in enumerate(found.maps)
    ]
    return card(
        "maps",
        f"Feature maps for {image}",
        tiles([captioned(picture(found.image), "input"), shown], "Feature maps", "medium"),
        scale.legend(["Where in the image each filter answers. ", hint("Click any test image to see its maps here.")]),
        about=about,
    )


@drawn
def timeline(found: Timeline) -> Figure | None:
    epochs, dead, rare = found.epochs, found.dead, found.rare
    if len(epochs) == 1 or not any(rare):
        return None
    plot = Plot(
        Axis(found.subject.clock.capitalize(), 0, epochs[-1], "d"),
        Axis(f"{found.noun.title()}s", -0.2, max(rare) + 1, "d"),
    )
    return card(
        "timeline",
        "Through the whole of training",
        plot.draw([plot.line(epochs, rare, SECOND, "dashed"), plot.line(epochs, dead, ACCENT)]),
        key((found.idle, ACCENT, "solid"), (f"rarely active or {found.idle}", SECOND, "dashed")),
        about=f"{found.subject.title}, {found.layer}",
        rows=[(found.subject.clock, found.idle, "rare"), *zip(epochs, dead, rare, strict=True)],
    )
