"""Tell ink from paper: either may be the darker, and the light may be uneven."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import ndimage

FAINTEST = 0.08  # the least contrast that can be ink
DEEPEST_SHADOW = 0.7  # the most contrast that can be a shadow
SMALLEST = 8  # pixels; a shorter mark is a speck
MOST_MARKS = 100  # pieces of one digit
SLENDER = 3  # ink is at least this many times as long as it is wide
WINDOWS = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)  # as shares of the picture's longer side


def find_ink(grey: np.ndarray, even: bool) -> np.ndarray | None:
    """The digit's ink from 0 to 1, and 0 elsewhere. `even` says that the paper is known to be one tone."""
    if even or (_is_black_and_white(grey) and not _is_framed(grey)):
        return _digit(_contrast_with_border(grey))
    height, width = grey.shape
    top, left = height // 6, width // 6
    usual = np.median(grey[top : height - top, left : width - left])  # the edges may show a desk
    darkest, lightest = grey.min(), grey.max()
    guesses = (1 - grey, grey) if lightest - usual > 2 * (usual - darkest) else (grey, 1 - grey)
    return next((ink for page in guesses for ink in _dark_ink(page) if _is_writing(ink > 0)), None)


def find_shape(grey: np.ndarray) -> np.ndarray | None:
    """The same for a solid thing on a plain background, such as a shirt. Its faint parts are not shadows."""
    contrast = _contrast_with_border(grey)
    shape = _main_marks(contrast > FAINTEST, np.ones_like(contrast))
    return None if _is_speck(shape) else np.where(shape, contrast / contrast[shape].max(), 0)


def _is_speck(marks: np.ndarray) -> bool:
    return not marks.any() or max(np.ptp(np.nonzero(marks), axis=1)) < SMALLEST


def _is_writing(marks: np.ndarray) -> bool:
    """Whether marks are strokes: neither a patch of paper between them, nor scattered grain."""
    speck = max(SMALLEST, max(marks.shape) / 50)
    marks = np.pad(marks[ndimage.find_objects(marks.astype(np.uint8))[0]], 1)
    width = 2 * ndimage.distance_transform_edt(marks).max() - 1
    pieces = ndimage.find_objects(ndimage.label(marks, np.ones((3, 3)))[0])
    longest = max(max(marks[piece].shape) for piece in pieces)
    return bool(marks.sum() >= SLENDER * width**2 and longest > max(speck, max(marks.shape) / 4))


def _is_framed(grey: np.ndarray) -> bool:
    return bool((np.abs(np.concatenate(_border(grey)) - np.median(grey)) > 0.5).all())


def _border(image: np.ndarray) -> list[np.ndarray]:
    return [image[0], image[-1], image[:, 0], image[:, -1]]


def _is_black_and_white(grey: np.ndarray) -> bool:
    """Whether the only greys are the edges of strokes, as in a picture made on a screen."""
    return bool(ndimage.minimum_filter((grey > 0.05) & (grey < 0.97), 5).mean() < 0.001)


def _contrast_with_border(grey: np.ndarray) -> np.ndarray:
    """Contrast with paper of one tone, which is what most of the border and the corners show."""
    corners = grey[[0, 0, -1, -1], [0, -1, 0, -1]]
    border = np.concatenate(_border(grey))
    return np.abs(grey - np.median(np.append(border, corners.repeat(len(border) // 4))))


def _dark_ink(page: np.ndarray) -> Iterator[np.ndarray]:
    """Ink is what is darker than its surroundings and narrower than a window.

    A narrow window misses a marker and a wide one takes in shadows, so it widens until it stops finding more.
    """
    found = (_digit(_contrast(page, round(share * max(page.shape)))) for share in WINDOWS)
    for narrow, wide in pairwise(found):
        if narrow is not None and (wide is None or narrow.sum() > 0.8 * wide.sum()):
            yield narrow if wide is None else wide  # where strokes meet, ink is wider than the pen


def _contrast(page: np.ndarray, window: int) -> np.ndarray:
    """The share of the light that a pixel takes away, which is the same in a shadow as outside it."""
    reach = window // 2 + 1
    padded = np.pad(page, reach, "edge")  # what lies along the edge, such as a desk, goes on beyond it
    paper = ndimage.grey_closing(padded, 2 * reach + 1)[reach:-reach, reach:-reach]
    return (paper - page) / np.maximum(paper, 0.3)  # the darkest parts of a photo are mostly noise


def _digit(contrast: np.ndarray) -> np.ndarray | None:
    """What stands clear of the paper's grain and belongs to the digit, scaled so that its ink is 1."""
    smooth, rough = np.quantile(contrast[::3, ::3], [0.1, 0.3])
    contrast = contrast - rough
    peak = np.partition(contrast, -SMALLEST, axis=None)[-SMALLEST]
    inked = contrast > max(peak / 3, FAINTEST, 7 * (rough - smooth))
    digit = _main_marks(inked, contrast)
    if _is_speck(digit):
        return None
    return np.where(digit, np.clip(contrast / np.quantile(contrast[digit], 0.9), 0, 1), 0)


def _main_marks(inked: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """The heaviest mark and those around it, such as the bar of a 5 or the pieces of a stroke where the pen skipped."""
    marks, count = ndimage.label(inked, np.ones((3, 3)))
    areas, weights = (np.bincount(marks[inked], values, count + 1) for values in (None, contrast[inked]))
    sides = np.bincount(np.concatenate([np.unique(side) for side in _border(marks)]), minlength=count + 1)
    weights[(sides > 1) & (weights < DEEPEST_SHADOW * areas)] = 0  # a shadow or a ruled line, right across the page
    heavy = [mark for mark in np.argsort(-weights)[:MOST_MARKS] if weights[mark] > weights.max() / 40]
    if not heavy:
        return np.zeros_like(inked)
    slices = ndimage.find_objects(marks)
    boxes = np.array([[(part.start, part.stop) for part in slices[mark - 1]] for mark in heavy])  # (marks, 2, 2)
    starts, stops = boxes[..., 0], boxes[..., 1]
    reach = np.where(weights[heavy] > weights.max() / 8, 0.5, 0.1)  # a light mark must be close, or it is dirt
    kept = np.arange(len(heavy)) == 0
    for _ in heavy:
        low, high = starts[kept].min(0), stops[kept].max(0)
        kept = np.maximum(starts - high, low - stops).max(1) <= reach * (high - low).max()
    return np.isin(marks, np.array(heavy)[kept])
