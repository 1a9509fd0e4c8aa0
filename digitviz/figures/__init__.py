"""A record in, a Figure out. Nothing here runs a model."""
