"""scikit-learn's t-SNE, here or in a process of its own.

That process runs this file, so it imports nothing of digitviz. It can be stopped at any moment, and takes
scikit-learn's 120 MB with it when it ends.
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

PERPLEXITY = 30  # about how many neighbours each point attends to
STEPS = 500


def fit(rows: np.ndarray, start: np.ndarray, verbose: int = 0) -> np.ndarray:
    """(n, 2) places for (n, features) rows, by gradient descent from the places `start`."""
    from sklearn.manifold import TSNE

    if len(rows) < 4 or not start.std():  # there is nothing to arrange
        return start
    perplexity = min(PERPLEXITY, (len(rows) - 1) / 3)
    huddled = start / start.std() * 1e-4
    return TSNE(perplexity=perplexity, max_iter=STEPS, init=huddled, verbose=verbose).fit_transform(rows)


def fit_in_a_process(rows: np.ndarray, start: np.ndarray, tell: Callable[[float], None]) -> np.ndarray:
    """`tell` takes the share done, and stops the work if it raises."""
    with TemporaryDirectory() as folder:
        np.savez(Path(folder, "given.npz"), rows=rows, start=start)
        command, one_core = [sys.executable, "-P", "-u", __file__, folder], os.environ | {"OMP_NUM_THREADS": "1"}
        with subprocess.Popen(command, env=one_core, stdout=subprocess.PIPE, text=True) as process:
            try:
                for line in process.stdout or ():
                    if step := re.search(r"Iteration (\d+):", line):
                        tell(int(step[1]) / STEPS)
            except BaseException:
                process.kill()
                raise
        return np.load(Path(folder, "places.npy"))


if __name__ == "__main__":
    np.save(Path(sys.argv[1], "places.npy"), fit(**np.load(Path(sys.argv[1], "given.npz")), verbose=2))
