"""Decoding files and live sources into sound and pictures."""
