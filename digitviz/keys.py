"""The keys of the dashboard's address. With the page's name, they decide all that is on the screen."""

from typing import NamedTuple

from digitviz.recipe import MEANINGS


class Key(NamedTuple):
    meaning: str
    depends_on: tuple[str, ...] = ()  # when a click changes one of these, this key no longer holds, and is taken out
    follows: bool = False  # from page to page


_SUITED = ("net", "data", "architecture")  # what a rate or a width is chosen to suit
_PICTURE = ("net", "layer", "epoch", "x", "y", "solid", "tsne")  # what places the points of the Embedding

KEYS = {
    # Every setting of a recipe, for Train. Any data can be given a seed or a shuffle, so those stay.
    **{
        name: Key(meaning, () if name.startswith(("seed", "shuffle")) else _SUITED)
        for name, meaning in MEANINGS.items()
    },
    "data": Key(MEANINGS["data"], ("net",)),
    "architecture": Key(MEANINGS["architecture"], ("net",)),
    "frame": Key(MEANINGS["frame"], ("net", "data")),
    "start": Key("The network whose recipe the settings change.", ("net",)),
    "runs": Key("The runs whose curves share their axes.", follows=True),
    "question": Key("One of the questions that an experiment answers."),
    "first_seed": Key("The first of its seeds."),
    "example": Key("The training image with which the steps in slow motion begin.", ("net",)),
    "moment": Key("How far those steps have gone, in quarters of a step.", ("net", "epoch", "example")),
    "step_rate": Key("Their rate."),
    # Most pages
    "net": Key("The network."),
    "view": Key("One of a page's views."),
    "image": Key("A test image.", ("cell",)),
    "layer": Key("A layer.", ("net",)),
    "epoch": Key("The epoch, or step, whose weights are shown.", ("net",)),
    "page": Key("Which page of a gallery is shown.", (*_PICTURE, "pick", "classes", "cell")),
    "focus": Key("The card that fills the screen.", ("view",)),
    # Presenting
    "lecture": Key("The running order that is being presented.", follows=True),
    "step": Key("Its step, counted from 1.", follows=True),
    "stage": Key("What is shown: the step's question, votes or answer.", follows=True),
    "hall": Key("The code of the room that this screen leads, or follows.", follows=True),
    "join": Key("Whether the way to join that room is shown, over all else."),
    "aside": Key("What is shown of a question on the spot, over the step: ask (its form), question or votes."),
    "poll": Key("That question."),
    "sent": Key("Which of the views that the presenter sent this phone has opened.", follows=True),
    "ask": Key("Its words, while it is being typed."),
    "choices": Key("Its choices."),
    # Wherever an image is opened
    "node": Key("A node of the diagram: layer, unit.", ("net", "mode")),
    "row": Key("The row of a cell in that node's map.", ("node",)),
    "column": Key("Its column.", ("node",)),
    "versus_node": Key("A node of the network that it is compared with.", ("versus",)),
    "versus_row": Key("The row of a cell in that node's map.", ("versus_node",)),
    "versus_column": Key("Its column.", ("versus_node",)),
    "why": Key("The method of attribution."),
    "control": Key("Whether an untrained network's attribution is shown too."),
    # Units
    "unit": Key("A unit of the layer.", ("net", "layer")),
    "off": Key("The units that are switched off.", ("net", "layer")),
    "part": Key("Which part of a wide layer is shown.", ("net", "layer")),
    "tiles": Key("Whether a few units are shown large, or all."),
    "sort": Key("The order of the units."),
    "own_scale": Key("Whether each tile has a colour scale of its own."),
    "unshuffle": Key("Whether weights are put back where their pixels came from."),
    # Embedding
    "x": Key("The component across."),
    "y": Key("The component up."),
    "solid": Key("Whether the scatter is in 3-D."),
    "tsne": Key("Whether t-SNE places the points, and not PCA."),
    "live": Key("Whether the scatter is interactive. By default it is, where there is a mouse."),
    "drag": Key("What a drag on it does: lasso, zoom or pan."),
    "zoom": Key("The corners of the part that is shown, in thousandths.", ("net", "layer", "x", "y", "solid", "tsne")),
    "camera": Key("Where the 3-D scatter is seen from, in hundredths.", ("solid",)),
    "point": Key("The test image whose neighbours are shown.", ("net",)),
    "classes": Key("The classes that are picked out."),
    "mistakes": Key("Whether mistakes are marked."),
    "images": Key("Whether images are the marks."),
    "pick": Key("A tap or a lasso, in thousandths of the scatter.", _PICTURE),
    "first": Key("One of two classes to compare."),
    "second": Key("The other."),
    # Mistakes
    "cell": Key("A cell of the confusion matrix: written, read."),
    "shares": Key("Whether the matrix shows shares of each row."),
    "diagonal": Key("Whether the matrix shows its diagonal."),
    "versus": Key("The network to compare with.", ("net",)),
    "versus_page": Key("Which page of that network's images in the cell is shown.", ("versus", "cell", "epoch")),
    "fixed_page": Key("Which page of the images that only this network reads is shown.", ("versus", "epoch")),
    "broken_page": Key("Which page of the images that only the other reads is shown.", ("versus", "epoch")),
    "threshold": Key("The confidence below which the network says that it does not know."),
    "tempered": Key("Whether the scores are divided by the fitted temperature."),
    "bin": Key("A bar of the reliability diagram."),
    # Playground
    "epsilon": Key("The most that an attack may change a pixel."),
    "attack": Key("The method of attack."),
    "target": Key("The class that it aims for.", ("net",)),
    "kind": Key("The kind of shuffle."),
    "share": Key("The share of the pixels that it moves."),
    "guess": Key("The guess at a view's answer.", ("net", "view", "question", "kind", "share", "seed", "first_seed")),
    "four_pixels": Key("The pixels of the example that is worked by hand."),
    "four_weights": Key("Its weights."),
    "four_order": Key("Its shuffle: the place that each pixel comes from."),
    "seeds": Key("How many seeds to train."),
    "dx": Key("Pixels to the right."),
    "dy": Key("Pixels down."),
    "turn": Key("Degrees clockwise."),
    "noise": Key("The deviation of the noise."),
    # Draw
    "source": Key("Pen, pad, picture or camera; on the Playground, test or pen."),
    "mode": Key("Whether the drawing is shuffled, and who reads it.", ("net",)),
    "skip": Key("The steps of the preparation that are switched off."),
    "embedding": Key("Whether the drawing is shown on the Embedding."),
    "pad": Key("The pad's pixels."),
    "brush": Key("The shade that the pad paints."),
    # Train: what a visitor says about their files
    "assume": Key("The activation of a network whose file does not say."),
    "scaling": Key("The pixels that it was trained on."),
    "untrained": Key("Whether a score near chance is accepted."),
    "names": Key("The names of the classes."),
    "label": Key("The label column."),
    "shape": Key("The shape of an image."),
    "split": Key("The seed of the split."),
    # Classroom
    "room": Key("A room's code."),
    "drawing": Key("The drawing that is chosen on the wall.", ("room", "cell")),
    "enlarge": Key("Whether the network's view of that drawing is shown.", ("drawing",)),
    "upto": Key("The wall stands still, at the drawings before this one.", ("room", "cell")),
}

# These are no part of a view.
PRESENTING = ("lecture", "step", "stage", "hall", "join", "aside", "poll", "ask", "choices", "sent", "room")
CELL_KEYS = {"node": ("row", "column"), "versus_node": ("versus_row", "versus_column")}


def dependencies(name: str) -> list[str]:
    """The keys that this one depends on, directly or through others."""
    return sorted({each for direct in KEYS[name].depends_on for each in (direct, *dependencies(direct))})
