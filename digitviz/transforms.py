"""Ways to shuffle, shift, frame and rotate images, and to add noise. Arrays are (n, height, width)."""

import math

import numpy as np
import torch
from torch.nn import functional

from digitviz.errors import UserError
from digitviz.recipe import Recipe

type Shape = tuple[int, int]

_SPLIT_SEEDS = {"train": 1, "test": 2, "validation": 3}


def permutation(shape: Shape, kind: str = "pixels", seed: int = 0, share: float = 0.5) -> np.ndarray:
    """One fixed shuffle, as the order in which a flattened image is read: it becomes `x[order]`."""

    def randperm(count: int) -> np.ndarray:
        return torch.randperm(count, generator=torch.Generator().manual_seed(seed)).numpy()

    height, width = shape
    places = np.arange(height * width).reshape(shape)
    match kind:
        case "none":
            pass
        case "pixels":
            places = randperm(places.size)
        case "share":
            moved = randperm(places.size)[: round(share * places.size)]
            places.flat[moved] = np.roll(moved, 1)  # each takes the place of the next
        case "rows":
            places = places[randperm(height)]
        case "blocks":  # four by four of them; a margin that is left over stays where it is
            tall, wide = max(height // 4, 1), max(width // 4, 1)
            rows, columns = height // tall, width // wide
            region = places[: rows * tall, : columns * wide]
            blocks = region.reshape(rows, tall, columns, wide).swapaxes(1, 2).reshape(-1, tall, wide)
            blocks = blocks[randperm(len(blocks))].reshape(rows, columns, tall, wide)
            region[:] = blocks.swapaxes(1, 2).reshape(region.shape)
        case _:
            raise UserError(f"{kind!r} is not a fixed shuffle.")
    return places.ravel()


def shuffle(images: np.ndarray, order: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), len(order)).take(order, axis=1).reshape(images.shape)


def unshuffle(images: np.ndarray, order: np.ndarray) -> np.ndarray:
    return shuffle(images, np.argsort(order))


def shuffle_each(images: np.ndarray, seed: int | list[int]) -> np.ndarray:
    """A different shuffle for every image."""
    return np.random.default_rng(seed).permuted(images.reshape(len(images), -1), axis=1).reshape(images.shape)


def shift(images: np.ndarray, dx: int, dy: int) -> np.ndarray:
    """Move right by dx and down by dy. What leaves the image is lost, and what enters is blank."""

    def span(step: int, size: int) -> slice:
        return slice(max(step, 0), max(size + min(step, 0), 0))

    _, height, width = images.shape
    moved = np.zeros_like(images)
    moved[:, span(dy, height), span(dx, width)] = images[:, span(-dy, height), span(-dx, width)]
    return moved


def frame(images: np.ndarray, side: int, seed: int | None = None) -> np.ndarray:
    """Paste each image into a blank square: at a random place, or in the middle if there is no seed."""
    count, height, width = images.shape
    spare = np.array([side - height, side - width])
    if spare.min() < 0:
        raise UserError(f"A frame of {side} pixels cannot hold images of {height}×{width}.")
    corners = np.tile(spare // 2, (count, 1))
    if seed is not None:
        corners = np.random.default_rng(seed).integers(0, spare + 1, (count, 2))
    framed = np.zeros((count, side, side), images.dtype)
    windows = np.lib.stride_tricks.sliding_window_view(framed, (height, width), axis=(1, 2), writeable=True)
    windows[np.arange(count), corners[:, 0], corners[:, 1]] = images
    return framed


def rotate(images: np.ndarray, degrees: float) -> np.ndarray:
    """Rotate float images clockwise about their middle, with blank fill."""
    if degrees == 0:
        return images
    count, height, width = images.shape
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    matrix = torch.tensor([[[cos, sin * height / width, 0], [-sin * width / height, cos, 0]]])
    grid = functional.affine_grid(matrix, [1, 1, height, width], align_corners=False)
    channels = torch.tensor(images, dtype=torch.float32).view(1, count, height, width)  # one grid serves them all
    return functional.grid_sample(channels, grid, align_corners=False)[0].numpy()


def add_noise(images: np.ndarray, noise: np.ndarray) -> np.ndarray:
    return np.clip(images + noise, 0, 1)


def input_shape(shape: Shape, recipe: Recipe) -> Shape:
    """The shape in which a recipe's network gets images of this shape."""
    return (recipe.frame, recipe.frame) if recipe.frame else shape


def order_of(recipe: Recipe, shape: Shape) -> np.ndarray:
    """A recipe's fixed shuffle of inputs of this shape."""
    return permutation(shape, recipe.shuffle, recipe.shuffle_seed, recipe.shuffle_share)


def apply_frame(images: np.ndarray, recipe: Recipe, split: str | None = None) -> np.ndarray:
    """Put images in the recipe's frame, if it has one. Those of no split, such as drawings, go in the middle."""
    return frame(images, recipe.frame, _SPLIT_SEEDS[split] if split else None) if recipe.frame else images


def apply_shuffle(images: np.ndarray, recipe: Recipe, split: str | None = None) -> np.ndarray:
    """Apply the recipe's shuffle, if it has one."""
    if recipe.shuffle == "each":
        return shuffle_each(images, [recipe.shuffle_seed, _SPLIT_SEEDS[split] if split else 0])
    return images if recipe.shuffle == "none" else shuffle(images, order_of(recipe, images.shape[1:]))


def arrange(images: np.ndarray, recipe: Recipe, split: str | None = None) -> np.ndarray:
    """A data set's images as the recipe's network gets them."""
    return apply_shuffle(apply_frame(images, recipe, split), recipe, split)
