"""Adapting to a speaker: features to features, or a model to a model."""
