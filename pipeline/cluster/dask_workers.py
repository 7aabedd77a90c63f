"""Tasks through joblib's Dask backend, on a running scheduler or on workers that are started as jobs."""

import logging
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
import dask_jobqueue
from distributed import Client, KilledWorker, Security
from distributed.deploy import ProcessInterface
from joblib import Parallel
from joblib._dask import DaskDistributedBackend

from ...base.errors import AvfuseError
from ..backends import WorkerLost
from ..store import Store
from .profile import Profile

# Dask serves HTTP even without a dashboard, and on all interfaces unless it is told otherwise.
LOOPBACK = "127.0.0.1:0"
SETTINGS = {"distributed.scheduler.allowed-failures": 1, "distributed.deploy.lost-worker-timeout": "5s"}


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        """Workers may be hours away. With none joblib gives up, and with one it runs the tasks itself."""
        return 2

    def submit(self, func: Any, callback: Any = None) -> Any:
        """joblib's own waits for ever for a task that Dask has given up on."""
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future


class DaskWorkers:
    """Nothing is started until there is a task to run."""

    def __init__(self, profile: Profile, store: Store, note: Callable[[str], None], stack: ExitStack) -> None:
        self.profile, self.store, self.note, self.stack = profile, store, note, stack
        self._client: Client | None = None
        self._refusals: list[str] = []

    def run(self, calls: Sequence[Any]) -> Iterator[Any]:
        if self._client is None:
            logging.getLogger("distributed").setLevel(logging.CRITICAL)
            self._client = self.stack.enter_context(
                self._connect() if self.profile.address else self._start()
            )
        options = {"return_as": "generator_unordered", "batch_size": 1, "pre_dispatch": "all"}
        try:
            yield from Parallel(2, _Backend(client=self._client), **options)(calls)
        except KilledWorker:
            raise WorkerLost from None
        except ImportError as error:
            raise AvfuseError(f"--cluster: on a worker: {error}.\nInstall this avfuse there too.") from None

    def _connect(self) -> Client:
        keys, address = self.profile.tls, self.profile.address
        security = keys and Security(
            require_encryption=True,
            tls_ca_file=str(keys.ca),
            tls_client_cert=str(keys.cert),
            tls_client_key=str(keys.key),
        )
        try:
            return Client(address, security=security, set_as_default=False)
        except (OSError, RuntimeError, ValueError) as error:
            raise AvfuseError(
                f"{address}: {error}\nCheck the address and keys, and that it is running."
            ) from None

    @contextmanager
    def _start(self) -> Iterator[Client]:
        profile, logs = self.profile, self.store.folder("logs")
        # The folder is its owner's alone, and on the file system that the workers share.
        with TemporaryDirectory(prefix="keys-", dir=self.store.home) as keys, dask.config.set(SETTINGS):
            security, key_flags = _new_keys(Path(keys))
            with self._cluster(security, key_flags, logs) as cluster:

                async def submitted() -> None:
                    await cluster

                cluster.scale(jobs=profile.workers)
                cluster.sync(submitted)
                if len(self._refusals) >= profile.workers:
                    raise AvfuseError(
                        f"--cluster: no job was accepted: {self._refusals[0]}\nCheck the profile."
                    )
                # Unlike `scale`, this replaces a worker that is lost.
                cluster.adapt(minimum_jobs=profile.workers, maximum_jobs=profile.workers)
                self.note(f"{profile.workers - len(self._refusals)} worker jobs are queued; logs: {logs}.")
                with Client(cluster, set_as_default=False) as client:
                    yield client

    def _cluster(self, security: Security, key_flags: list[str], logs: Path) -> Any:
        profile, refusals = self.profile, self._refusals
        kind = getattr(dask_jobqueue, f"{profile.scheduler.upper()}Cluster")

        class Job(kind.job_cls):  # type: ignore[name-defined]
            def __init__(self, *arguments: Any, **options: Any) -> None:
                # It would write the keys' paths into the script without quotes.
                super().__init__(*arguments, **options | {"security": None})

            async def start(self) -> None:
                # A cluster with a job that failed to start can never be closed.
                try:
                    await super().start()
                except (OSError, RuntimeError, ValueError) as error:
                    refusals.append(str(error).rpartition("stderr:")[2].strip())
                    await ProcessInterface.start(self)

        listening = {"dashboard": bool(profile.dashboard), "dashboard_address": profile.dashboard or LOOPBACK}
        # The scheduler enforces the memory. Dask would pause a worker for good.
        flags = [*key_flags, "--no-dashboard", "--dashboard-address", LOOPBACK, "--memory-limit", "0"]
        # Workers that reach the scheduler on loopback are on its machine, and need no other interface.
        flags += ["--host", "127.0.0.1"] * (profile.host in ("127.0.0.1", "localhost"))
        account = {"account" if profile.scheduler in ("slurm", "pbs") else "project": profile.account}
        return kind(
            job_cls=Job,
            job_name="avfuse",
            cores=profile.cores,
            processes=profile.cores,
            memory=f"{profile.memory_amount}iB",
            walltime=profile.walltime,
            queue=profile.queue,
            interface=profile.interface,
            security=security,
            scheduler_options=listening | ({"host": profile.host} if profile.host else {}),
            python=shlex.quote(sys.executable),
            worker_extra_args=list(map(shlex.quote, flags)),
            job_extra_directives=["-o /dev/null", "-e /dev/null", *profile.directives],
            job_script_prologue=[
                f'exec >>{shlex.quote(str(logs))}/"worker-$(hostname)-$$.log" 2>&1',
                *profile.setup,
            ],
            silence_logs=logging.CRITICAL,
            **account,
        )


def _new_keys(folder: Path) -> tuple[Security, list[str]]:
    """For this run alone, and the flags that give them to a worker."""
    made = Security.temporary()
    cert, key = str(folder / "cert.pem"), str(folder / "key.pem")
    Path(cert).write_text(made.tls_ca_file)
    Path(key).touch(0o600)
    Path(key).write_text(made.tls_worker_key)
    roles = {
        f"tls_{role}_{name}": path
        for role in ("scheduler", "worker", "client")
        for name, path in (("cert", cert), ("key", key))
    }
    flags = ["--tls-ca-file", cert, "--tls-cert", cert, "--tls-key", key]
    return Security(require_encryption=True, tls_ca_file=cert, **roles), flags
