"""A run's recipe as a script that needs only PyTorch, so that a student can check it and go on from there."""

import inspect
import io
import zipfile
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from torch import nn

from digitviz.cache import measured
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.examples import examples, split_sizes
from digitviz.networks.building import arguments_for, class_of
from digitviz.recipe import IMPORTED, Recipe
from digitviz.run import Run
from digitviz.sampling import noisy_labels, random_shifts, subset
from digitviz.training.batches import fixed_shuffle
from digitviz.training.optimiser import MOMENTUM, WARM_UP
from digitviz.transforms import input_shape

_SHORT = {"train": "train", "validation": "val", "test": "test"}
_SAMPLING: dict[str, Any] = {"train_size": subset, "label_noise": noisy_labels, "augment": random_shifts}
_one_copy = Lock()  # of the training images in memory, however many visitors are downloading

_START = '''\
# Trains the network {name!r} again. Another processor may round differently, and differ by a few images.
# Put {file} beside this script. It holds the images as the network gets them, after any frame or shuffle.
{imports}


def read(name, dtype):
    """One array of an .npz file, which is a zip. Each has a line of description, and then its bytes."""
    with zipfile.ZipFile(Path(__file__).with_name({file!r})) as arrays:
        _, numbers = arrays.read(f"{{name}}.npy").split(b"\\n", 1)
    return torch.frombuffer(bytearray(numbers), dtype=dtype)


def examples(split):
    images = read(f"x_{{split}}", torch.{dtype}).view(-1, 1, {height}, {width}).float() / {peak!r}  # from 0 to 1
    return images, read(f"y_{{split}}", torch.int64)

'''

_REGRESSION = """\
# A linear network has one best set of weights, so a solver finds them. The objective is scikit-learn's.
for weights in model.parameters():
    nn.init.zeros_(weights)
solver = torch.optim.LBFGS(model.parameters(), max_iter=1000, line_search_fn="strong_wolfe")


def objective():
    solver.zero_grad()
    penalty = model.output.weight.square().sum() / (2 * {c!r} * len(y_train))
    loss = nn.functional.cross_entropy(model(x_train), y_train) + penalty
    loss.backward()
    return loss


solver.step(objective)"""

_LOOP = """\
for epoch in range({epochs}):
    model.train()
    for images, labels in loader:{shifting}
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimiser.step()"""

_KEEP_BEST = """
    model.eval()
    with torch.no_grad():
        val_loss = nn.functional.cross_entropy(model(x_val), y_val).item()
    if val_loss < best_loss:
        best_loss, best_weights = val_loss, {name: values.clone() for name, values in model.state_dict().items()}
model.load_state_dict(best_weights)  # those of the epoch with the lowest validation loss"""

_END = """\
model.eval()
with torch.no_grad():
    right = (model(x_test).argmax(1) == y_test).sum().item()
print(f"{right} of {len(y_test)} right on test")
"""


def images_name(run: Run) -> str:
    return f"{run.name}-images.npz"


def images_file(run: Run) -> bytes:
    """The file that the run's script reads."""
    recipe = run.recipe
    return _images_file(run.data, Recipe(validation=recipe.validation, **recipe.changes_from(recipe.plain)))


@measured
def _images_file(data: Dataset, arrangement: Recipe) -> bytes:
    file = io.BytesIO()
    with _one_copy, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as arrays:  # savez is slower

        def add(name: str, values: Any) -> None:
            with arrays.open(f"{name}.npy", "w") as entry:
                np.save(entry, np.ascontiguousarray(values))

        for split in split_sizes(data, arrangement):
            these = examples(data, arrangement, split)
            add(f"x_{split}", these.pixels)
            add(f"y_{split}", these.labels.astype(np.int64))
        if (order := fixed_shuffle(arrangement, input_shape(data.shape, arrangement))) is not None:
            add("order", order)
    return file.getvalue()


def script(run: Run) -> str:
    """Python source that trains the run's recipe again, and prints the number right on test."""
    recipe, (height, width), splits = run.recipe, run.model.shape, split_sizes(run.data, run.recipe)
    if recipe.architecture == IMPORTED:
        raise UserError("This network was trained elsewhere, so there is no recipe to write a script from.")
    imports, definition = _source(recipe.architecture)
    for setting, function in _SAMPLING.items():
        if getattr(recipe, setting):
            imports.add("from torch import Tensor, nn")
            definition += f"\n\n{inspect.getsource(function)}"
    start = _START.format(
        imports=_import_block(imports | {"import zipfile", "from pathlib import Path", "import torch"}),
        name=run.name,
        file=images_name(run),
        dtype=run.test.pixels.dtype,
        height=height,
        width=width,
        peak=float(run.data.peak),
    )
    data = "\n".join(f'x_{_SHORT[split]}, y_{_SHORT[split]} = examples("{split}")' for split in splits)
    if recipe.train_size:
        data += f"\nkept = subset(y_train, {recipe.train_size})\nx_train, y_train = x_train[kept], y_train[kept]"
    if recipe.label_noise:
        data += f"\ny_train = noisy_labels(y_train, {recipe.label_noise!r}, {len(run.data.classes)})"
    if recipe.architecture == "linear":
        fitting = _REGRESSION.format(c=recipe.c)
    else:
        fitting = _descent(run, "validation" in splits)
    return f"{start}\n{definition}\n\n{data}\n\n{_model(run)}\n\n{fitting}\n\n{_END}"


def _source(architecture: str) -> tuple[set[str], str]:
    """The import lines of an architecture's file, and all that follows them."""
    lines = Path(inspect.getfile(class_of(architecture))).read_text(encoding="utf-8").splitlines()
    imports = [place for place, line in enumerate(lines) if line.startswith(("import ", "from "))]
    return {lines[place] for place in imports}, "\n".join(lines[imports[-1] + 1 :]).strip() + "\n"


def _import_block(lines: set[str]) -> str:
    return "\n".join(sorted(lines, key=lambda line: ("torch" in line, line.startswith("from"), line)))


def _model(run: Run) -> str:
    arguments = arguments_for(run.recipe, run.model.shape, len(run.data.classes))
    spelled = ", ".join(f"{name}={_spelled(value)}" for name, value in arguments.items())
    source = f"torch.manual_seed({run.recipe.seed})\nmodel = {type(run.model).__name__}({spelled})"
    if run.recipe.init_scale != 1:
        source += f"\nfor weights in model.parameters():\n    weights.detach().mul_({run.recipe.init_scale!r})"
    return source


def _spelled(value: object) -> str:
    match value:
        case nn.Sequential():
            return f"nn.Sequential({', '.join(map(_spelled, value))})"
        case nn.Dropout():
            return f"nn.Dropout({value.p!r})"
        case nn.Module():
            return f"nn.{type(value).__name__}()"
    return repr(value)


def _descent(run: Run, validated: bool) -> str:
    recipe, shifting = run.recipe, ""
    lines = [
        "pairs = torch.utils.data.TensorDataset(x_train, y_train)",
        f"generator = torch.Generator().manual_seed({recipe.seed})",
        f"loader = torch.utils.data.DataLoader(pairs, {recipe.batch_size}, shuffle=True, generator=generator)",
        f"optimiser = {_optimiser(recipe)}",
        f"torch.manual_seed({recipe.seed})  # for any dropout",
    ]
    if recipe.augment:
        order = "None" if fixed_shuffle(recipe, run.model.shape) is None else 'read("order", torch.int64)'
        lines.append(f"shifts, order = torch.Generator().manual_seed({recipe.seed}), {order}")
        shifting = f"\n        images = random_shifts(images, {recipe.augment}, shifts, order)"
    loop = _LOOP.format(epochs=recipe.epochs, shifting=shifting)
    if recipe.schedule == "one-cycle":
        share = f"min(0.04 + 0.96 * step / steps / {WARM_UP}, (1 - step / steps) / {1 - WARM_UP:g})"
        lines += [
            f"steps = {recipe.epochs} * len(loader)  # one cycle: the rate goes straight up, then straight down",
            f"schedule = torch.optim.lr_scheduler.LambdaLR(\n    optimiser, lambda step: {share}\n)",
        ]
        loop += "\n        schedule.step()"
    if validated:
        loop = f'best_loss = float("inf")\n{loop}{_KEEP_BEST}'
    return "\n".join([*lines, "", loop])


def _optimiser(recipe: Recipe) -> str:
    name = "SGD" if recipe.optimiser != "adam" else "AdamW" if recipe.weight_decay else "Adam"
    momentum = f", momentum={MOMENTUM}" if recipe.optimiser == "momentum" else ""
    decay = f", weight_decay={recipe.weight_decay!r}" if recipe.weight_decay else ""
    return f"torch.optim.{name}(model.parameters(), lr={recipe.rate!r}{momentum}{decay})"
