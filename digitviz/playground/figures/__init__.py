"""The figures of the Playground."""
