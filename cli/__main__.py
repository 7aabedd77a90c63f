"""`python -m avfuse.cli`, which job scripts use so as not to depend on PATH."""

from .main import main

if __name__ == "__main__":
    main(prog_name="avfuse")
