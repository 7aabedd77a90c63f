"""The built-in corpus readers. Importing one registers it."""

from . import avletters, cuave, folder, fsdd, grid, kaldi, lhotse, listing  # noqa: F401
