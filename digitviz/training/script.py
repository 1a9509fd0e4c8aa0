"""A run's recipe as a plain PyTorch script, so that a student can check it and go on from there."""

import math

from digitviz.errors import UserError
from digitviz.networks import MODULES, Step
from digitviz.recipe import IMPORTED, Recipe
from digitviz.run import Run, split_sizes
from digitviz.training.descent import MOMENTUM, WARM_UP

_SEEDS = {"train": 1, "validation": 3, "test": 2}  # of the places in a frame, and of a shuffle for each image
_SHORT = {"train": "train", "validation": "val", "test": "test"}

_DIGITS = """\
digits = load_digits()
x, y = (digits.images / 16).astype("float32"), digits.target
x_rest, x_test, y_rest, y_test = train_test_split(x, y, test_size=0.2, stratify=y, random_state=0)
x_train, x_val, y_train, y_val = train_test_split(x_rest, y_rest, test_size=0.25, stratify=y_rest, random_state=0)"""

_HOLD_OUT = """
held = np.zeros(len(x_train), bool)
held[np.random.default_rng(0).permutation(len(held))[:{count}]] = True
x_train, y_train, x_val, y_val = x_train[~held], y_train[~held], x_train[held], y_train[held]"""

_FRAME = '''
def frame(images, seed):
    """Paste each image into a blank square, at a random place."""
    corners = np.random.default_rng(seed).integers(0, {places}, (len(images), 2))
    framed = np.zeros((len(images), {side}, {side}), "float32")
    for blank, image, (row, column) in zip(framed, images, corners):
        blank[row : row + {height}, column : column + {width}] = image
    return framed
'''

_SHUFFLE_EACH = '''
def shuffle(images, seed):
    """Shuffle the pixels of each image in a different way."""
    rng = np.random.default_rng([{seed}, seed])
    return rng.permuted(images.reshape(len(images), -1), axis=1).reshape(images.shape)
'''

_LOOP = """\
for epoch in range({epochs}):
    for images, labels in loader:
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimiser.step()"""

_KEEP_BEST = """
    with torch.no_grad():
        val_loss = nn.functional.cross_entropy(model(x_val), y_val).item()
    if val_loss < best_loss:
        best_loss, best_weights = val_loss, copy.deepcopy(model.state_dict())
model.load_state_dict(best_weights)  # those of the epoch with the lowest validation loss"""

_REPORT = 'print(f"{right} of {len(y_test)} right on test")'


def script(run: Run) -> str:
    """Python source that trains the run's recipe again, and prints the number right on test."""
    recipe = run.recipe
    if recipe.architecture == IMPORTED:
        raise UserError("This network was trained elsewhere, so there is no recipe to write a script from.")
    linear = recipe.architecture == "linear"
    splits = [
        split for split in _SEEDS if split in split_sizes(run.data, recipe) and not (linear and split == "validation")
    ]
    fitting = (
        [_regression(run)] if linear else [_tensors(splits), _model(run), _descent(recipe, "validation" in splits)]
    )
    body = "\n\n".join([_data(run, splits), *_frame(run, splits), *_shuffle(run, splits), *fitting])
    title = (
        f"# Trains the network {run.name!r} again. Another processor may round differently, and differ by a few images."
    )
    return f"{title}\n{_imports(run, body)}\n\n{body}\n{_REPORT}\n"


def _imports(run: Run, body: str) -> str:
    code = body.replace(repr(run.data.name), "")
    needed = {
        "import copy": "copy.",
        "import digitviz": "digitviz.",
        "import numpy as np": "np.",
        "import torch": "torch.",
        "from sklearn.datasets import load_digits": "load_digits(",
        "from sklearn.linear_model import LogisticRegression": "LogisticRegression(",
        "from sklearn.model_selection import train_test_split": "train_test_split(",
        "from torch import nn": "nn.",
        "from torch.utils.data import DataLoader, TensorDataset": "DataLoader(",
    }
    return "\n".join(line for line, use in needed.items() if use in code)


def _data(run: Run, splits: list[str]) -> str:
    if run.data.name == "digits":
        return _DIGITS
    text = f"data = digitviz.load_data({run.data.name!r})  # images from 0 to 1, of shape (n, height, width)"
    for split in splits:
        if split in run.data.labels:
            text += f'\nx_{_SHORT[split]}, y_{_SHORT[split]} = data.images("{split}"), data.labels["{split}"]'
    holds_out = run.recipe.validation and "validation" not in run.data.labels
    return text + (_HOLD_OUT.format(count=run.recipe.validation) if holds_out else "")


def _for_each(splits: list[str], expression: str) -> str:
    """A line for each split, which replaces its images."""
    names = {f"x_{_SHORT[split]}": _SEEDS[split] for split in splits}
    return "\n".join(f"{x} = {expression.format(x=x, seed=seed)}" for x, seed in names.items())


def _frame(run: Run, splits: list[str]) -> list[str]:
    side, (height, width) = run.recipe.frame, run.data.shape
    if not side:
        return []
    function = _FRAME.format(places=[side - height + 1, side - width + 1], side=side, height=height, width=width)
    return [function, _for_each(splits, "frame({x}, seed={seed})")]


def _shuffle(run: Run, splits: list[str]) -> list[str]:
    if run.recipe.shuffle == "none":
        return []
    if run.recipe.shuffle == "each":
        return [_SHUFFLE_EACH.format(seed=run.recipe.shuffle_seed), _for_each(splits, "shuffle({x}, seed={seed})")]
    reorder = _for_each(splits, "{x}.reshape(len({x}), -1)[:, order].reshape({x}.shape)")
    return [f"# One fixed shuffle of the pixels, the same for every image.\n{_order(run)}\n{reorder}"]


def _order(run: Run) -> str:
    """The lines that make `order`, as `transforms.permutation` does."""
    recipe, (height, width) = run.recipe, run.model.shape
    mixed = f"torch.randperm({{}}, generator=torch.Generator().manual_seed({recipe.shuffle_seed})).numpy()".format
    places = f"np.arange({height * width})"
    if recipe.shuffle == "pixels":
        return f"order = {mixed(height * width)}"
    if recipe.shuffle == "rows":
        return f"rows = {mixed(height)}\norder = {places}.reshape({height}, {width})[rows].ravel()"
    if recipe.shuffle == "share":
        movers = f"{mixed(height * width)}[:{round(recipe.shuffle_share * (height * width))}]"
        return f"movers = {movers}\norder = {places}\norder[movers] = np.roll(movers, 1)"
    tall, wide = max(height // 4, 1), max(width // 4, 1)
    rows, columns = height // tall, width // wide
    return f"""\
order = {places}
region = order.reshape({height}, {width})[:{rows * tall}, :{columns * wide}]
blocks = region.reshape({rows}, {tall}, {columns}, {wide}).swapaxes(1, 2).reshape(-1, {tall}, {wide})
blocks = blocks[{mixed(rows * columns)}]
region[:] = blocks.reshape({rows}, {columns}, {tall}, {wide}).swapaxes(1, 2).reshape(region.shape)"""


def _regression(run: Run) -> str:
    pixels, c, note = math.prod(run.model.shape), repr(run.recipe.c), ""
    if len(run.data.classes) == 2:
        c, note = f"2 * {c}", "  # twice, as two classes share one set of weights here"
    return f"""\
# A linear network has one best set of weights, so a solver finds them.
model = LogisticRegression(C={c}, tol=1e-6, max_iter=2000){note}
model.fit(x_train.reshape(-1, {pixels}), y_train)
right = (model.predict(x_test.reshape(-1, {pixels})) == y_test).sum()"""


def _tensors(splits: list[str]) -> str:
    line = "x_{0}, y_{0} = torch.tensor(x_{0}).unsqueeze(1), torch.tensor(y_{0})"
    return "\n".join(line.format(_SHORT[split]) for split in splits)


def _model(run: Run) -> str:
    layers = "".join(f"    {_module(step)},\n" for step in run.model.steps)
    return f"torch.manual_seed({run.recipe.seed})\nmodel = nn.Sequential(\n{layers})"


def _module(step: Step) -> str:
    sizes = ("in_features", "out_features", "in_channels", "out_channels")
    arguments = [repr(value) if name in sizes else f"{name}={value!r}" for name, value in step.settings.items()]
    return f"nn.{MODULES[step.kind].__name__}({', '.join(arguments)})"


def _descent(recipe: Recipe, validated: bool) -> str:
    lines = [
        f"generator = torch.Generator().manual_seed({recipe.seed})",
        f"loader = DataLoader(TensorDataset(x_train, y_train), {recipe.batch_size}, shuffle=True, generator=generator)",
        f"optimiser = {_optimiser(recipe)}",
    ]
    loop = _LOOP.format(epochs=recipe.epochs)
    if recipe.schedule == "one-cycle":
        share = f"min(0.04 + 0.96 * step / steps / {WARM_UP}, (1 - step / steps) / {1 - WARM_UP:g})"
        lines += [
            f"steps = {recipe.epochs} * len(loader)  # one cycle: the rate goes straight up, then straight down",
            f"schedule = torch.optim.lr_scheduler.LambdaLR(\n    optimiser, lambda step: {share}\n)",
        ]
        loop += "\n        schedule.step()"
    if validated:
        loop = f'best_loss = float("inf")\n{loop}{_KEEP_BEST}'
    test = "with torch.no_grad():\n    right = (model(x_test).argmax(1) == y_test).sum().item()"
    return "\n".join([*lines, "", loop, "", test])


def _optimiser(recipe: Recipe) -> str:
    name = "SGD" if recipe.optimiser != "adam" else "AdamW" if recipe.weight_decay else "Adam"
    momentum = f", momentum={MOMENTUM}" if recipe.optimiser == "momentum" else ""
    decay = f", weight_decay={recipe.weight_decay!r}" if recipe.weight_decay else ""
    return f"torch.optim.{name}(model.parameters(), lr={recipe.rate!r}{momentum}{decay})"
