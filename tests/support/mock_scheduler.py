"""Slurm, PBS, SGE and LSF as scripts that run each job on this machine.

As a program: FOLDER SCHEDULER COMMAND ARGUMENTS. FOLDER holds each job's script, and its process id.
With a file `drop` there, jobs are accepted and never run; with `refuse`, none is accepted.
"""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

# To submit, list and cancel; what is said of a new job; and its line in the list.
SCHEDULERS = {
    "slurm": ("sbatch", "squeue", "scancel", "Submitted batch job {}", "{} RUNNING None"),
    "pbs": ("qsub", "qstat", "qdel", "{}.head1", "{}.head1  avfuse  me  00:00:01 R workq"),
    "sge": ("qsub", "qstat", "qdel", 'Your job {} ("avfuse") has been submitted', "  {} 0.5 avfuse me r 1"),
    "lsf": ("bsub", "bjobs", "bkill", "Job <{}> is submitted to queue <q1>.", "{}  me  RUN  q1  a  b"),
}


def install(folder, scheduler):
    folder.mkdir()
    for command in SCHEDULERS[scheduler][:3]:
        line = shlex.join([sys.executable, "-S", __file__, str(folder), scheduler, command])
        (folder / command).write_text(f'#!/bin/sh\nexec {line} "$@"\n')
        (folder / command).chmod(0o755)


def running(folder):
    """The jobs that have not been ended, nor ended themselves."""
    return sorted(path.stem for path in folder.glob("*.pid") if not path.with_suffix(".over").exists())


def kill(folder, job):
    """Outright, as a node that fails."""
    if job in running(folder):
        (folder / f"{job}.over").touch()
        with suppress(ProcessLookupError):
            os.killpg(int((folder / f"{job}.pid").read_text()), signal.SIGKILL)


def main(folder, scheduler, command, *arguments):
    folder = Path(folder)
    submit, listing, _, accepted, line = SCHEDULERS[scheduler]
    if command == submit:
        if (folder / "refuse").exists():
            sys.exit("no such queue")
        job = 101 + len(list(folder.glob("*.sh")))
        script = folder / f"{job}.sh"
        script.write_text(Path(arguments[-1]).read_text() if arguments else sys.stdin.read())
        if not (folder / "drop").exists():
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            run = ["sh", "-c", 'bash "$0"; touch "$1"', script, script.with_suffix(".over")]
            script.with_suffix(".pid").write_text(
                str(subprocess.Popen(run, start_new_session=True, **quiet).pid)
            )
        print(accepted.format(job))
    elif command == listing:
        print("\n".join(map(line.format, running(folder))))
    else:
        kill(folder, arguments[-1])


if __name__ == "__main__":
    main(*sys.argv[1:])
