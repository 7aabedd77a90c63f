"""Multilayer perceptrons, the architectures that fuse two channels, and an associative memory."""
