"""From what a user asks for to a batch that is ready to run. The command line and `avfuse.api` share this."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.errors import UsageError
from ..base.plugins import load_plugins
from .out.names import mark_pending
from .steps.kernels import compile_kernels

if TYPE_CHECKING:
    from .batch import Batch
    from .engine.backends import Backend
    from .engine.runner import Messages
    from .engine.store import Store


@contextmanager
def start_batch(
    messages: "Messages",
    recipes: Sequence[str],
    corpus: Path | None,
    out: Path | None,
    settings: Sequence[str],
    split: str | None,
    jobs: int | None,
    cluster: str | None,
    plugins: Sequence[Path],
    read_only: bool = False,
) -> Iterator["Batch"]:
    """Load the plug-ins and recipes, start the workers, and give the batch to run.

    At the end of the `with` statement, the workers stop and the variants' errors are raised.
    read_only: the command asks for no results, so `check` may still trust those in OUT.
    """
    # Before the slow imports, so that an early kill is noted too.
    pending = mark_pending(out) if out and not read_only else []

    from .batch import Batch
    from .engine.backends import Local
    from .engine.runner import Runner
    from .engine.store import Store
    from .request import intended_out, read_request

    if not (out or read_only):
        pending = mark_pending(intended_out(recipes, settings))
    load_plugins(plugins)
    request = read_request(recipes, settings, corpus, out)
    if not (pending or read_only):
        # An included file may have given the name.
        pending = mark_pending(request.out)
    for note in request.notes:
        messages.note(note)
    with ExitStack() as stack:
        store = Store(request.out)
        backend = _on_cluster(cluster, jobs, store, messages, stack) if cluster else Local(jobs)
        batch = Batch(request.variants, Runner(store, backend, messages, compile_kernels), split, pending)
        yield batch
    batch.raise_errors()


def _on_cluster(
    name: str, jobs: int | None, store: "Store", messages: "Messages", stack: ExitStack
) -> "Backend":
    from .profiles import load_profile

    profile = load_profile(name)
    if profile.scheduler == "slurm-array":
        raise UsageError(f"--cluster {name}: a job array covers all stages.\nUse it with `avfuse run`.")
    try:
        import cryptography  # noqa: F401
        import dask_jobqueue  # noqa: F401

        from .engine.cluster.dask_workers import DaskWorkers
    except ImportError as error:
        raise UsageError(
            f"--cluster {name}: {error.name} is not installed.\n"
            "In avfuse's folder, run: pip install '.[cluster]'\nThe profile slurm-array needs no Dask."
        ) from None
    return DaskWorkers(
        profile.model_copy(update={"workers": jobs or profile.workers}), store, messages.note, stack
    )
