"""The built-in front ends. Importing one registers it."""

from . import cepstra, dct, ready  # noqa: F401
