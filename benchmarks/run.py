"""`make bench`: avfuse and its peers on the same work, in one run. docs/performance.md has the figures."""

import os
import sys
from pathlib import Path

import click

# Before numpy is loaded, so that CPU time is that of one core.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# An installed package has its bytecode, so a checkout must be allowed to keep it too.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
sys.path.append(str(Path(__file__).parents[1] / "tests/support"))

ENGINE = ("training", "decoding", "fusion", "commands")
USUAL = (*ENGINE, "features", "perceptrons", "cores")
# These take their recordings from the corpora beside GRID's folder, and need no prepared split.
OWN_WORK = ("aligning", "takes")
SLOW = ("recipes", "tutorial", "vocabulary", "scale", "forms", "listening", "ngrams", *OWN_WORK)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice([*USUAL, *SLOW]))
@click.option("--corpus", default="../shared/data/grid", type=click.Path(exists=True, path_type=Path))
@click.option("--work", default="build/bench", type=click.Path(path_type=Path), help="Scratch folder.")
@click.option("--components", multiple=True, type=click.Choice([1, 4]), default=[1, 4])
def main(parts: tuple[str, ...], corpus: Path, work: Path, components: tuple[int, ...]) -> None:
    """Without PARTS, all but those that take minutes each: see docs/performance.md."""
    import importlib

    import engine
    from stopwatch import HAS_HTK
    from workload import prepared

    work.mkdir(parents=True, exist_ok=True)
    for part in (part for part in parts if part in OWN_WORK):
        importlib.import_module(f"measure_{part}").measure(corpus.absolute().parent, work.absolute())
    if not (parts := [part for part in parts or USUAL if part not in OWN_WORK]):
        return
    if not HAS_HTK:
        print("HERest and HVite are not on PATH, so their columns stay empty.")
    workload = prepared(corpus.absolute(), work)
    for name in ("ours", "htk"):
        (workload.folder / name).mkdir(exist_ok=True)
    if wanted := [part for part in parts if part in ENGINE]:
        for count in components:
            engine.measure(workload, count, wanted)
    for part in (part for part in parts if part not in ENGINE):
        importlib.import_module(f"measure_{part}").measure(workload, corpus.absolute())


if __name__ == "__main__":
    main()
