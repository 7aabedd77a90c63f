"""Aligning a text with a recording of any length, and judging how well they fit."""
