"""The built-in degradations. Importing one registers it."""

from . import noises, pictures  # noqa: F401
