"""The built-in stream scorers. Importing a module registers its scorer."""

from . import compensated, gaussians, hybrid, posteriors  # noqa: F401
