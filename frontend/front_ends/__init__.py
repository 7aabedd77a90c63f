"""The built-in front ends. Importing one registers it."""

from . import cepstra, dct, motion, pretrained, ready  # noqa: F401
