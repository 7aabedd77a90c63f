"""The built-in corpus readers. Importing one registers it."""

from . import avletters, cuave, fsdd, grid, listing  # noqa: F401
