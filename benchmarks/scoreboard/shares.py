"""Where the time of a finished run went, from the times that its cache keeps for each task."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from avfuse.cli.messages import Terminal
from avfuse.pipeline.engine.runner import behind
from avfuse.pipeline.starting import start_batch

CALIBRATION, HELD_OUT_MODELS = "calibration", "held-out models"


def task_seconds(
    recipe: Path, out: Path, settings: Sequence[str], plugin: Path, splits: Sequence[int] | None
) -> Counter[tuple[str, str]]:
    """By purpose, which is CALIBRATION, HELD_OUT_MODELS or none, and by the kind of task.

    Tasks that an earlier run has left in the cache count too, so the sum is that of a cold run.
    """
    with start_batch(Terminal(), [str(recipe)], None, out, settings, None, 1, None, [plugin], True) as batch:
        batch.make_plans()
        (plan,), seconds = batch.plans, Counter()
        chosen = [each for each in plan.splits if not splits or int(each.name) in splits]
        calibrations = behind(
            task for each in chosen for task in each.model.needs if task.stage == "calibrate"
        )
        # The split's own network goes on from the held-out one, and would else have to do its epochs itself.
        own = behind(task for each in chosen for task in each.model.needs if task.stage != "calibrate")
        only = {task.fingerprint for task in calibrations} - {task.fingerprint for task in own}
        for task in behind(task for each in chosen for task in each.goals("decode")):
            purpose = (
                CALIBRATION if task.stage == "calibrate" else HELD_OUT_MODELS * (task.fingerprint in only)
            )
            seconds[purpose, type(task.step).__name__] += batch.store.seconds(task) or 0
    return seconds
