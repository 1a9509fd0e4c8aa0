"""Shuffle or move the images, and measure what that does."""
