"""A model of your own, from Python: open it, watch it learn, and add it to the dashboard."""
