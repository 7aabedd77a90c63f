"""The options that all recipe commands share, and the batch that they describe."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..base.errors import UsageError
from .messages import Terminal

if TYPE_CHECKING:
    from ..pipeline.backends import Backend
    from ..pipeline.batch import Batch
    from ..pipeline.store import Store


def recipe_options(command: Callable[..., None]) -> Callable[..., None]:
    path, count = click.Path(path_type=Path), click.IntRange(1, 4096)
    for option in reversed(
        [
            click.argument("recipes", metavar="RECIPE...", nargs=-1, required=True),
            click.option("--corpus", type=path, help="The corpus's folder, or its CSV list."),
            click.option("--out", type=path, metavar="DIR", help="Where results go.  [default: out/RECIPE]"),
            click.option(
                "--set", "settings", multiple=True, metavar="KEY=YAML", help="Change a key of the recipe."
            ),
            click.option("--split", metavar="N", help="Work on this split only."),
            click.option("-j", "--jobs", type=count, metavar="N", help="Workers.  [default: usable cores]"),
            click.option(
                "--cluster", metavar="PROFILE", help="Run on a cluster: a file, or a built-in name."
            ),
        ]
    ):
        command = option(command)
    return command


def readable_options(command: click.Command, args: list[str]) -> dict[str, Any]:
    """Of a wrong command line. Unknown options count as arguments."""
    return command.make_context(None, args, resilient_parsing=True, ignore_unknown_options=True).params


@contextmanager
def opened_batch(
    recipes: tuple[str, ...],
    corpus: Path | None,
    out: Path | None,
    settings: tuple[str, ...],
    split: str | None,
    jobs: int | None,
    cluster: str | None,
    only_looks: bool = False,
) -> Iterator["Batch"]:
    """only_looks: the command asks for no results, so `check` may still trust those in OUT."""
    from ..pipeline.out_folder import ask

    # Before the slow imports, so that an early kill is noted too.
    asked = ask(out) if out and not only_looks else []

    from ..pipeline.backends import Local
    from ..pipeline.batch import Batch
    from ..pipeline.request import intended_out, read_request
    from ..pipeline.runner import Runner
    from ..pipeline.store import Store

    if not (out or only_looks):
        asked = ask(intended_out(recipes, settings))
    request, terminal = read_request(recipes, settings, corpus, out), Terminal()
    if not (asked or only_looks):
        # An included file may have given the name.
        asked = ask(request.out)
    for note in request.notes:
        terminal.note(note)
    with ExitStack() as stack:
        store = Store(request.out)
        backend = _on_cluster(cluster, jobs, store, terminal, stack) if cluster else Local(jobs)
        batch = Batch(request.variants, Runner(store, backend, terminal), split, asked)
        yield batch
    batch.raise_errors()


def _on_cluster(
    name: str, jobs: int | None, store: "Store", terminal: Terminal, stack: ExitStack
) -> "Backend":
    from ..pipeline.cluster.profile import load_profile

    profile = load_profile(name)
    if profile.scheduler == "slurm-array":
        raise UsageError(f"--cluster {name}: a job array covers all stages.\nUse it with `avfuse run`.")
    try:
        import cryptography  # noqa: F401
        import dask_jobqueue  # noqa: F401

        from ..pipeline.cluster.dask_workers import DaskWorkers
    except ImportError as error:
        raise UsageError(
            f"--cluster {name}: {error.name} is not installed.\n"
            "In avfuse's folder, run: pip install '.[cluster]'\nThe profile slurm-array needs no Dask."
        ) from None
    return DaskWorkers(
        profile.model_copy(update={"workers": jobs or profile.workers}), store, terminal.note, stack
    )
