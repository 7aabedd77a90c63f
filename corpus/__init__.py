"""Corpus readers, the utterance list and its splits."""
