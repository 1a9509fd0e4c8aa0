"""Each command, from the shell's prompt to the next."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from PIL import Image, ImageDraw

from benchmarks.table import Row
from digitviz.datasets import ARTIFACTS

COMMANDS = {
    "--help": "0.5 s",
    "list": "0.5 s",
    "report mnist-cnn": "",
    "train digits-mlp --seed 1": "",
    "train mnist-mlp --seed 1": "",
    "read mnist-cnn photo.jpg": "",
    "export mnist-mlp mlp.safetensors": "",
    "add-network mlp.safetensors --data mnist --name mine": "",
    "add-data mnist.npz --name again": "",
    "remove mine": "",
}


def rows() -> Iterator[Row]:
    photo = Image.new("L", (4000, 3000), 190)
    ImageDraw.Draw(photo).line([(1500, 900), (2400, 900), (1900, 2200)], 40, 20)
    with tempfile.TemporaryDirectory() as folder:
        photo.save(f"{folder}/photo.jpg")
        os.symlink(ARTIFACTS / "mnist.npz", f"{folder}/mnist.npz")  # noqa: PTH211
        for command, target in COMMANDS.items():
            start = time.perf_counter()
            arguments = [sys.executable, "-m", "digitviz", *command.split()]
            subprocess.run(
                arguments, cwd=folder, env=os.environ | {"DIGITVIZ_HOME": folder}, check=True, capture_output=True
            )
            yield Row(
                f"`digitviz {command.partition(' --data')[0]}`", f"{time.perf_counter() - start:.2f} s", target=target
            )
