"""The built-in front ends. Importing one registers it."""

from . import cepstra, dct, hcopy, motion, pretrained, ready  # noqa: F401
