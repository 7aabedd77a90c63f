"""`python -m avfuse.cli`, which job scripts use so as not to depend on PATH."""

from .entry import start

if __name__ == "__main__":
    start()
