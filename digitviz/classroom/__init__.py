"""Rooms in which a hall draws digits, and how the networks read them."""
