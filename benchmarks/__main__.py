"""Print the table: `python -m benchmarks [PART ...]`."""

import sys
from importlib import import_module

from benchmarks.table import Row

PARTS = ["training", "scaling", "commands", "notebook", "browser", "learning", "attack", "serving", "hall", "votes"]

if __name__ == "__main__":
    print(Row("What", "digitviz", "Peer", "Target"), Row(*["---"] * 4), sep="\n")
    for part in sys.argv[1:] or PARTS:
        print(Row(f"**{part.title()}**", ""))
        for row in import_module(f"benchmarks.{part}").rows():
            print(row, flush=True)
