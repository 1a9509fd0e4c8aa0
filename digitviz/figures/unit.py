"""One unit in detail."""

from digitviz.analysis.patches import Optimised, Patches
from digitviz.analysis.unit import Role, Stage, Unit
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.figures.gallery import captioned, test_images, tiles
from digitviz.figures.thumbnails import legend, pictures
from digitviz.figures.toolkit.charts import class_bars, class_name, headline, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import (
    Html,
    action,
    add,
    button,
    card,
    hint,
    join,
    note,
    side_by_side,
    strong,
    tag,
    toggle,
)
from digitviz.figures.toolkit.pixels import frame, picture


@drawn
def detail(found: Unit, own_scale: bool = False) -> Figure:
    classes, noun, unit, role = found.subject.classes, found.thumbnail.noun, found.number, found.role
    if role:
        title, words = join(f"{noun.title()} {unit}"), _role(role, unit)
    else:
        title = join(f"The {noun} for ", class_name(classes, unit))
        pooled = " at each place, pooled over the places" if noun == "filter" else ""
        score = f"Its score is the sum of weight × pixel, plus a bias{pooled}. "
        words = tag("p", found.thumbnail.are_weights and score, "The highest score is the answer.")
    columns = [tag("div.half", tag("h4", name), class_bars(classes, values)) for name, values in found.by_class.items()]
    stages = [_stage(stage, found.subject.clock, own_scale) for stage in found.stages]
    changing = "Its activity" if found.optimised else "From its initial weights on,"
    meaning: Html | None
    if found.optimised:
        shown = captioned(picture(found.optimised.patch, "Optimised input"), "optimised input")
        meaning = _how_optimised(found.optimised, found.patches)
    else:
        (shown,), meaning = pictures(found.thumbnail, own_scale), legend(found.thumbnail, own_scale)
    return card(
        "unit",
        join(title, found.subject.circumstances),
        tag("div.unit", shown, tag("div", words, meaning)),
        role and _switches(role, unit),
        side_by_side(columns),
        _exciting(found),
        stages and [tag("h4", f"{changing} by {found.subject.clock}"), tiles(stages, "Timeline")],
        about=f"{found.subject.title}, {found.thumbnail.layer}",
        rows=[("class", *found.by_class), *zip(classes, *found.by_class.values(), strict=True)],
        current={"unit": unit},
    )


def _how_optimised(found: Optimised, patches: Patches) -> Html:
    best = f"; to any test image, at most {signed(patches.responses[0])}" if patches.responses else ""
    return note(
        f"Gradient ascent shaped this picture from noise. The response to it is {signed(found.response)}{best}."
    )


def _exciting(found: Unit) -> Html:
    """Of a unit that sees only part of an image, only that part."""
    patches = found.patches
    title = tag("h4", f"The {'test images' if patches.are_whole else 'patches'} that excite it most")
    if not patches.indices:
        return title + note(f"None of the {counted(found.tested, 'test image')} excites it.")
    if patches.are_whole:
        return title + test_images(found.top)
    first = patches.examples.images[0]
    source = tag("div.marked", picture(first, "The first patch in its image"), frame(*patches.fields[0], first.shape))
    meaning = "At each position it sees at most {}×{} pixels: its receptive field, framed here for the first patch. "
    words = note(meaning.format(*patches.size), "Under each patch is the class of its image.")
    return title + tag("div.unit", tag("div", source), tag("div", test_images(found.top, parts=patches.images), words))


def _role(role: Role, unit: int) -> Html:
    activation, share = role.activity.layer.activation, percent(role.activity.share[unit], 0)
    images = role.activity.subject.train_word
    if role.activity.no_meaning:
        life = Html()
    elif unit in role.activity.dead:
        life = tag("p", strong(activation.idle.title()), f": {activation.active} on no {images} image. {role.outlook}")
    elif role.activity.layer.has_maps:
        rare = unit in role.activity.rare and " Fewer than 1% of the images have such a position."
        life = tag("p", "It is active at ", strong(share), f" of the positions in the {images} images.", rare)
    else:
        life = tag("p", "It is active on ", strong(share), f" of the {images} images.")
    without = strong(f"{role.without_it.correct:,} of {role.without_it.total:,}")
    cost = tag("p", "Without it alone, the network reads ", without, f": {role.cost}.")
    return join(life, cost, role.caveat and note(role.caveat))


def _switches(role: Role, unit: int) -> Html:
    """Buttons that switch units off, and the score without them."""
    noun, rare, off = role.activity.noun, role.activity.rare, role.off
    switches = [
        action(f"Switch {noun} {unit} {'on' if unit in off else 'off'}", toggle("off", unit)),
        rare and action(f"Switch off the {len(rare)} rare", add("off", rare)),
        action("All on", {"off": ""}),
    ]
    change = f", a change of {signed(role.with_off.correct - role.all_on.correct, ',')}" if off else ""
    state = f"With {counted(len(off), noun)} off" if off else f"With every {noun} on"
    return tag(
        "div.ablation",
        tag("div.actions", switches),
        tag("p", f"{state}, it reads ", headline(role.with_off), f"{role.activity.subject.circumstances}{change}."),
        off
        and note(hint("Readings follow the switches. "), f"A {noun}'s activity and responses are taken with all on."),
    )


def _stage(stage: Stage, clock: str, own_scale: bool) -> Html:
    """A click moves the whole page to that epoch."""
    image = stage.weights and pictures(stage.weights, own_scale)
    caption = tag("span", tag("small", stage.epoch), " ", stage.share is not None and percent(stage.share, 0))
    return button("tile", {"epoch": stage.epoch}, f"Go to {clock} {stage.epoch}", image, caption)
