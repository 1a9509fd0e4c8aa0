"""What the pages share."""

from digitviz.server import internals

internals.before_imports()
