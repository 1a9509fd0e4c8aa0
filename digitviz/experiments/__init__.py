"""Change the images or the recipe, and measure what that does."""
