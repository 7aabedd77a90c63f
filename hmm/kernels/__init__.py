"""Compiled recursions over arrays of scores and arcs. They know nothing of Gaussians or words."""
