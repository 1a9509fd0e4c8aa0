"""What the pages share. A page imports this first, so that the process is set up before torch loads."""

from digitviz.server import process

process.make_reproducible()
process.share_one_heap()
