"""A file here is an architecture: plain PyTorch, whose last class is the network.

Its constructor asks by name for any of `shape`, `classes`, `widths`, `filters` and `activation`.
"""
