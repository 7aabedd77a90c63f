"""The built-in fusion methods. Importing one registers it, and tables list them in this order."""

from . import fixed, entropy, largest_posterior, agreement, concatenated, coupled, joint  # noqa: F401, I001
