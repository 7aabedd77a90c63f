"""Keeping numerical libraries to one thread."""

import atexit
import gc
import os

# Work is spread over processes, and sums must not depend on how many threads there are.
THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def use_one_thread() -> None:
    """Limit to one thread the numerical libraries that are loaded from now on."""
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))


def collect_garbage_seldom() -> None:
    """Make Python look for garbage less often, and not at exit. Imports make many objects that all stay."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
