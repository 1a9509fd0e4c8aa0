"""The figures of a step and of the experiments."""
