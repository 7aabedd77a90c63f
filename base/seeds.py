"""Random numbers that depend on what they are for, never on the order of the work."""

import hashlib
import json

import numpy as np


def generator(*purpose: str | float | None) -> np.random.Generator:
    """Make a random generator seeded by a hash of its purpose, such as a seed, an utterance and a noise."""
    digest = hashlib.sha256(json.dumps(purpose).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "big"))
