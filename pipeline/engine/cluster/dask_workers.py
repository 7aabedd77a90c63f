"""Tasks through joblib's Dask backend, on a running scheduler or on workers that are started as jobs."""

import logging
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
from distributed import Client, KilledWorker, Security, SpecCluster
from distributed import Scheduler as DaskScheduler
from joblib import Parallel
from joblib._dask import DaskDistributedBackend

from ....base.errors import AvfuseError
from ..backends import WorkerLost
from ..store import Store
from .profile import Profile
from .schedulers import Scheduler
from .worker_jobs import WorkerJobs

# Dask serves HTTP even without a dashboard, and on all interfaces unless it is told otherwise.
LOOPBACK = "127.0.0.1:0"
SETTINGS = {"distributed.scheduler.allowed-failures": 1}


class _Backend(DaskDistributedBackend):
    """joblib's Dask backend, made to wait for queued workers. failure: gets the error if none will come."""

    def __init__(self, client: Client, failure: Future[Exception]) -> None:
        super().__init__(client=client)
        self._failure = failure

    def effective_n_jobs(self, n_jobs: int) -> int:
        """Always claim two workers, though they may be hours away.

        With none joblib gives up, and with one it runs the tasks itself.
        """
        return 2

    def submit(self, func: Any, callback: Any = None) -> Any:
        """Submit a task, and pass on its failure. joblib would wait for ever for one that Dask gave up on."""
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        self._failure.add_done_callback(lambda failed: future.done() or callback(failed.result()))
        return future


class DaskWorkers:
    """Runs tasks on a cluster's Dask workers. Nothing is started until there is a task to run."""

    def __init__(self, profile: Profile, store: Store, note: Callable[[str], None], stack: ExitStack) -> None:
        self.profile, self.store, self.note, self.stack = profile, store, note, stack
        self.workers = profile.workers * profile.cores
        self._client: Client | None = None
        self._jobs: WorkerJobs | None = None

    def run(self, calls: Sequence[Any]) -> Iterator[Any]:
        """Run joblib's delayed calls on the workers, and give their results as they come."""
        if self._client is None:
            logging.getLogger("distributed").setLevel(logging.CRITICAL)
            self._client = self.stack.enter_context(
                self._connect() if self.profile.address else self._start()
            )
        options = {"return_as": "generator_unordered", "batch_size": 1, "pre_dispatch": "all"}
        backend = _Backend(self._client, self._jobs.failure if self._jobs else Future())
        try:
            for result in Parallel(2, backend, **options)(calls):
                self._progressed()
                yield result
        except KilledWorker:
            self._progressed()
            raise WorkerLost from None
        except ImportError as error:
            raise AvfuseError(f"--cluster: on a worker: {error}.\nInstall this avfuse there too.") from None

    def _progressed(self) -> None:
        if self._jobs:
            self._jobs.progressed()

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
        profile, scheduler = self.profile, Scheduler(self.profile)
        # The folder is its owner's alone, and on the file system that the workers share.
        with TemporaryDirectory(prefix="keys-", dir=self.store.home) as name, dask.config.set(SETTINGS):
            security, flags = _new_keys(Path(name))
            # The scheduler enforces the memory. Dask would pause a worker for good.
            flags += ["--no-dashboard", "--dashboard-address", LOOPBACK, "--memory-limit", "0"]
            # Workers that reach the scheduler on loopback are on its machine, and need no other interface.
            flags += ["--host", "127.0.0.1"] * (profile.host in ("127.0.0.1", "localhost"))
            with self._listening(security) as cluster, Client(cluster, set_as_default=False) as client:
                script = partial(
                    scheduler.script,
                    cluster.scheduler_address,
                    protocol="tls",
                    python=shlex.quote(sys.executable),
                    worker_extra_args=list(map(shlex.quote, flags)),
                )
                self._jobs = WorkerJobs(scheduler, script, Path(name), self.store.folder("logs"), self.note)
                cluster.scheduler.add_plugin(self._jobs.connections)
                with self._jobs.running():
                    yield client

    def _listening(self, security: Security) -> SpecCluster:
        """Start Dask's scheduler without any workers, for the jobs to connect to."""
        profile = self.profile
        options = {
            "protocol": "tls",
            "security": security,
            "host": profile.host,
            "interface": profile.interface,
            "dashboard": bool(profile.dashboard),
            "dashboard_address": profile.dashboard or LOOPBACK,
        }
        try:
            return SpecCluster(
                scheduler={"cls": DaskScheduler, "options": options},
                security=security,
                silence_logs=logging.CRITICAL,
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise AvfuseError(f"--cluster: {error}\nCheck the profile's host or interface.") from None


def _new_keys(folder: Path) -> tuple[Security, list[str]]:
    """Make TLS keys for this run alone in a folder, and give them with the flags that a worker needs."""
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
