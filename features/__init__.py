"""From media files to frames of numbers."""
