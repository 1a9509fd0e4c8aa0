"""From a recipe to a Run."""
