"""Speed, memory and accuracy, measured. `make bench` runs them; docs/performance.md has the method and the results."""

from digitviz.server import process

process.make_reproducible()
