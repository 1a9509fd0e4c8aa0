"""scikit-learn's t-SNE, here or in a process of its own.

That process runs this file, so it imports nothing of digitviz. It can be stopped at any moment, and takes
scikit-learn's 120 MB with it when it ends.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from io import BytesIO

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
    """`tell` takes the share done, and stops the work if it raises. Pipes keep a visitor's images off the disk."""
    given = BytesIO()
    np.savez(given, rows=rows, start=start)
    command, one_core = [sys.executable, "-P", "-u", __file__], os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, env=one_core, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        try:
            process.stdin.write(given.getvalue())
            process.stdin.close()
            for line in process.stdout:
                if line.startswith(b"[["):
                    return np.array(json.loads(line), np.float32)
                if step := re.search(rb"Iteration (\d+):", line):
                    tell(int(step[1]) / STEPS)
        finally:
            process.kill()
    raise ChildProcessError("The process for t-SNE ended without an answer.")


if __name__ == "__main__":
    print(json.dumps(fit(**np.load(BytesIO(sys.stdin.buffer.read())), verbose=2).tolist()))
