"""What a batch has done, what it would run and why, and which cached results it no longer needs."""

from collections import Counter
from typing import NamedTuple

from ..base.errors import AvfuseError, raise_faults
from .batch import Batch
from .engine.runner import behind
from .engine.tasks import Task
from .plans.plan import STAGES
from .plans.report_plan import report_task, results_tasks

_SHOWN_AS = {"synthesise": "prepare", "calibrate": "train", "package": "train", "adapt": "decode"}


class StageStatus(NamedTuple):
    """One line of `avfuse status`. tasks: how many the stage has. reasons: how many would run for each
    reason.
    """

    stage: str
    tasks: int
    reasons: Counter[str]


def final_tasks(batch: Batch) -> list[Task]:
    """List the tasks that a whole run leads to. Until the demo corpus is made, only its own tasks are
    known.
    """
    making = batch.corpus_tasks()
    if batch.runner.missing(making):
        return making
    batch.make_plans()
    batch.raise_errors()
    raise_faults(list(dict.fromkeys(f for plan in batch.plans for f in plan.experiment.corpus.faults)))
    goals = [task for plan in batch.plans for task in batch.goals(plan, "score")]
    tested = {plan: plan.splits for plan in batch.plans if any(split.split.test for split in plan.splits)}
    if tested and not batch.only_split:
        goals += [*results_tasks(tested, batch.store), report_task(tested, [], batch.store)]
    return [*making, *goals]


def status(batch: Batch) -> list[StageStatus]:
    """Say for each stage how many of a batch's tasks would run, and why."""
    goals = final_tasks(batch)
    totals = Counter(_stage(task) for task in behind(goals))
    missing = batch.runner.missing(goals)
    return [
        StageStatus(stage, totals[stage], Counter(batch.store.why(t) for t in missing if _stage(t) == stage))
        for stage in STAGES
        if totals[stage]
    ]


def clean(batch: Batch) -> tuple[int, int]:
    """Remove the cached results that a batch does not need. Returns their number and their bytes."""
    if not batch.store.home.is_dir():
        return 0, 0
    needed = behind(final_tasks(batch))
    batch.identify()
    # A recording that is away or damaged for a moment gives a plan that needs none of the cached models.
    read = [task for plan in batch.plans for task in (*plan.media, plan.copies)]
    models = [task for plan in batch.plans for split in plan.splits for task in split.models]
    has_run = batch.key == batch.outputs.standing or all(map(batch.store.has, models))
    if not (read and has_run and all(map(batch.store.has, read))):
        raise AvfuseError(
            f"{batch.store.out}: this recipe has not been run there with these settings and recordings, "
            "so nothing is freed.\nGive the options of the run whose results are to stay, or run it first."
        )
    batch.check_corpora()
    batch.raise_errors()
    return batch.store.free(needed)


def _stage(task: Task) -> str:
    return _SHOWN_AS.get(task.stage, task.stage)
