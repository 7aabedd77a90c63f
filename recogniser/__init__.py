"""A trained system in memory, and its folder on disk."""
