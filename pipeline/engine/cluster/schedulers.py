"""What each batch scheduler needs to be told, and how it is asked about its jobs."""

import math
import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import dask_jobqueue
from dask_jobqueue.lsf import lsf_detect_units, lsf_format_bytes_ceil

from .profile import Profile

SHELL = "/bin/bash"
SECONDS_TO_ANSWER = 300
# A line of each one's listing for a job that will never run again, though it is still listed.
_ENDED = {
    "slurm": r"\s(FAILED|COMPLETED|CANCELLED)\b|requeued held",
    "pbs": r"\s[CF]\s+\S+\s*$",
    "sge": r"\sE[hR]*qw\s",
    "lsf": r"\s(DONE|EXIT|ZOMBI)\s",
}


class SchedulerFault(Exception):
    """A command of the batch scheduler failed. The text is what the command said."""


class Scheduler:
    """Writes, submits, lists and cancels jobs for the profile's batch scheduler: Slurm, PBS, SGE or LSF."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._job = getattr(dask_jobqueue, f"{profile.scheduler.upper()}Cluster").job_cls

    def script(self, address: str, name: str, first: Sequence[str], **worker: Any) -> str:
        """Write a job's script: the lines `first`, the profile's setup, and a worker on each core."""
        profile = self.profile
        account = "account" if profile.scheduler in ("slurm", "pbs") else "project"
        directives, skipped = self._resources()
        job = self._job(
            address,
            name=name,
            job_name="avfuse",
            shebang=f"#!{SHELL}",
            cores=profile.cores,
            processes=profile.cores,
            memory=f"{profile.megabytes}MiB",
            walltime=profile.time_limit,
            queue=profile.queue,
            interface=profile.interface,
            job_extra_directives=["-o /dev/null", "-e /dev/null", *directives, *profile.directives],
            job_directives_skip=skipped,
            job_script_prologue=[*first, *profile.setup],
            **{account: profile.account},
            **worker,
        )
        return job.job_script()

    def _resources(self) -> tuple[list[str], list[str]]:
        """Give the directives to add to dask-jobqueue's, and the patterns of those of its own to drop.

        Sites name resources as they like, so a request in the profile's directives takes the place of
        ours.
        """
        profile, given = self.profile, " ".join(self.profile.directives)
        if profile.scheduler == "sge":
            # Memory is counted for each slot.
            memory = [f"-l h_vmem={math.ceil(profile.megabytes / profile.cores)}M"]
            slots = [f"-pe smp {profile.cores}"] * (profile.cores > 1 and "-pe " not in given)
            return [f"-S {SHELL}", *slots, *memory * (not re.search(r"(mem|rss|free)\w*=", given))], []
        if profile.scheduler == "pbs":
            memory = [f"-l mem={profile.megabytes}mb"] * ("nodes=" in given and "mem=" not in given)
            return [f"-S {SHELL}", *memory], ["select="] * bool(re.search("select=|nodes=", given))
        if profile.scheduler == "lsf":
            # -M only limits it; this reserves it. Where no unit is set, -M counts KB and this MB.
            amount = lsf_format_bytes_ceil(profile.megabytes << 20, lsf_detect_units().replace("kb", "mb"))
            return [f'-R "rusage[mem={amount}]"'] * ("rusage" not in given), []
        return [], []

    def submit(self, script: Path) -> str:
        """Put a job's script in the queue, and give the job's id."""
        # bsub reads the header only from its input.
        if self.profile.scheduler == "lsf":
            said = _call([self._job.submit_command], script.read_text(encoding="utf-8"))
        else:
            said = _call([self._job.submit_command, str(script)])
        if not (found := re.search(r"(?:^|\bjob <?)(\d+)", said, re.IGNORECASE | re.MULTILINE)):
            raise SchedulerFault(f"{self._job.submit_command} gave no job's id: {said.strip()}")
        return found[1]

    def cancel(self, job: str) -> None:
        """Cancel the job of this id, if it is still there."""
        # It may have ended.
        with suppress(SchedulerFault):
            _call([self._job.cancel_command, *self._elsewhere(), job])

    def alive(self) -> set[str]:
        """Ask the scheduler for the ids of the jobs that wait or run."""
        scheduler, (_, at, server) = self.profile.scheduler, (self.profile.queue or "").partition("@")
        mine = ["--noheader", "--all", f"--user={os.getuid()}", "--format=%i %T %r"]
        command = {
            "slurm": ["squeue", *mine, *self._elsewhere()],
            "pbs": ["qstat", *[at + server] * bool(at)],
            "sge": ["qstat"],
            "lsf": ["bjobs"],
        }[scheduler]
        try:
            lines = _call(command).splitlines()
        except SchedulerFault as fault:
            if "No unfinished job found" not in str(fault):
                raise
            return set()
        listed = (re.match(r"\s*(\d+)", line) for line in lines if not re.search(_ENDED[scheduler], line))
        return {found[1] for found in listed if found}

    def _elsewhere(self) -> list[str]:
        """Give the option that names another Slurm cluster, as a job sent there is known only there."""
        found = re.search(r"(?:^| )(?:-M ?|--clusters?[= ])(\S+)", " ".join(self.profile.directives))
        return [f"--clusters={found[1]}"] if found and self.profile.scheduler == "slurm" else []


def _call(command: Sequence[str], given: str = "") -> str:
    try:
        # In a session of its own: Ctrl-C must not come between a job's acceptance and its id.
        done = subprocess.run(
            command,
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS_TO_ANSWER,
            start_new_session=True,
            # A user's own filters would hide jobs.
            env={name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")},
        )
    except OSError as error:
        raise SchedulerFault(f"{command[0]}: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise SchedulerFault(f"{command[0]} does not answer.") from None
    if done.returncode:
        raise SchedulerFault(done.stderr.strip() or done.stdout.strip() or f"{command[0]} failed.")
    return done.stdout
