"""The built-in face trackers. Importing one registers it."""

from . import cascade  # noqa: F401
