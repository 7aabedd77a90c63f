"""Random numbers that depend on what they are for, never on the order of the work."""

import hashlib
import json

import numpy as np


def generator(*purpose: str | float | None) -> np.random.Generator:
    """A generator seeded by a hash of, say, the recipe's seed, an utterance's id and a condition."""
    digest = hashlib.sha256(json.dumps(purpose).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "big"))
