"""Plain Slurm scripts for a run: a job that prepares, an array over the splits, and a job that gathers."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from .batch import Batch
from .engine.cluster.profile import Profile

_SUBMIT = """#!/bin/sh
set -e
cd -- "$(dirname -- "$0")"
prepare=$(sbatch --parsable prepare.sh)
splits=$(sbatch --parsable --dependency=afterok:"${prepare%%;*}" --kill-on-invalid-dep=yes splits.sh)
# Also after a failure, so that its log says which splits are missing.
sbatch --dependency=afterany:"${splits%%;*}" "$@" gather.sh
"""


def write_array(batch: Batch, profile: Profile, arguments: Sequence[str]) -> Path:
    """Write a batch's job scripts into OUT/slurm, and return the script that submits them.

    arguments: the recipes and options of the command line.
    """
    splits = list(dict.fromkeys(split.name for plan in batch.plans for split in batch.chosen(plan)))

    def script(stage: str, log: str, *array: str) -> str:
        settings = {"partition": profile.queue, "account": profile.account, "time": profile.walltime}
        directives = [
            f"--job-name=avfuse-{stage}",
            f"--output={log}.log",
            f"--cpus-per-task={profile.cores}",
            f"--mem={profile.memory_amount}",
            *(f"--{name}={value}" for name, value in settings.items() if value),
            *array,
            *profile.directives,
        ]
        command = shlex.join([sys.executable, "-m", "avfuse.cli", stage]) + ' --split "$1"' * bool(array)
        lines = [
            "#!/bin/bash",
            *(f"#SBATCH {directive}" for directive in directives),
            *profile.setup,
            f"cd {shlex.quote(str(Path.cwd()))} || exit",
            *([f"set -- {shlex.join(splits)}", 'shift "$((SLURM_ARRAY_TASK_ID - 1))"'] if array else []),
            f"exec {command} {shlex.join(arguments)}",
        ]
        return "\n".join(lines) + "\n"

    batch.outputs.publish_texts(
        {
            "slurm/prepare.sh": script("prepare", "prepare-%j"),
            "slurm/splits.sh": script("decode", "split-%A-%a", f"--array=1-{len(splits)}"),
            "slurm/gather.sh": script("report", "gather-%j"),
            "slurm/submit.sh": _SUBMIT,
        }
    )
    return batch.store.out / "slurm" / "submit.sh"
