"""What a cluster profile may say. docs/batches.md explains each key."""

import math
import re
from typing import Annotated, Literal

from pydantic import Field, model_validator

from ....base.settings import AnyCase, ExistingFile, Listed, Section

# These go into job scripts, where quotes do not protect them.
Name = Annotated[str, Field(pattern=r"^[\w.:@,+/\[\]-]+$")]
Lines = Annotated[tuple[Annotated[str, Field(pattern=r"^[^\n\r]+$")], ...], Listed]
_CLOCK = re.compile(r"(?:(\d+)-)?(\d+):(\d+):(\d+)")
# The other forms of walltime that these take: LSF's [hours:]minutes, PBS's [minutes:]seconds, SGE's seconds.
_OWN_TIMES = {"lsf": r"(\d+:)?\d+(/.+)?", "pbs": r"(\d+:)?\d+", "sge": r"\d+"}


class Keys(Section):
    """The TLS files for connecting to a running Dask scheduler: the authority, certificate and key."""

    ca: ExistingFile
    cert: ExistingFile
    key: ExistingFile


class Profile(Section):
    """A cluster's settings: its scheduler, the number of worker jobs, and what each job asks for."""

    scheduler: Annotated[Literal["slurm", "pbs", "sge", "lsf", "dask", "slurm-array"], AnyCase]
    workers: int = Field(default=12, ge=1, le=10_000)
    cores: int = Field(default=1, ge=1, le=1024)
    memory: str = Field(default="4GB", pattern=r"^\d+ ?[MGT]B?$")
    walltime: Name = "04:00:00"
    queue: Name | None = None
    account: Name | None = None
    directives: Lines = ()
    setup: Lines = ()
    host: Name | None = None
    interface: Name | None = None
    dashboard: Name | None = None
    address: Name | None = None
    tls: Keys | None = None

    @model_validator(mode="after")
    def _complete(self) -> "Profile":
        if (self.scheduler == "dask") != (self.address is not None):
            raise ValueError(
                "the scheduler dask, and no other, needs an address.\n"
                "`avfuse init dask` prints a profile to fill in."
            )
        if self.address and not self.tls and not self.address.startswith("tcp://"):
            raise ValueError(
                "the connection uses TLS, and has no keys.\n"
                "Give tls: {ca: ..., cert: ..., key: ...}, or begin the address with tcp:// to do without."
            )
        if self.host and self.interface:
            raise ValueError("host and interface both say where to listen.\nKeep one.")
        if self.scheduler in _OWN_TIMES and not (_CLOCK.fullmatch(self.walltime) or self._has_own_time):
            raise ValueError(
                f'{self.scheduler} does not take the walltime "{self.walltime}".\n'
                'Write it as hours, minutes and seconds: "04:00:00".'
            )
        return self

    @property
    def _has_own_time(self) -> bool:
        return bool(re.fullmatch(_OWN_TIMES[self.scheduler], self.walltime))

    @property
    def time_limit(self) -> str:
        """The walltime as the scheduler spells it."""
        clock = _CLOCK.fullmatch(self.walltime)
        if not clock or self.scheduler not in _OWN_TIMES:
            return self.walltime
        days, hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        if self.scheduler == "lsf":
            hours, minutes = divmod(60 * hours + minutes + math.ceil(seconds / 60), 60)
            return f"{24 * days + hours:02}:{minutes:02}"
        return f"{24 * days + hours:02}:{minutes:02}:{seconds:02}"

    @property
    def megabytes(self) -> int:
        """The memory of one job, in MiB."""
        return int(self.memory_amount[:-1]) * 1024 ** "MGT".index(self.memory_amount[-1])

    @property
    def memory_amount(self) -> str:
        """The memory of one job as Slurm spells it, such as 4G."""
        return self.memory.replace(" ", "").removesuffix("B")
