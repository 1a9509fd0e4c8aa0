"""A Run in, a small record out."""
