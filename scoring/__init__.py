"""Word alignment and accuracy."""
