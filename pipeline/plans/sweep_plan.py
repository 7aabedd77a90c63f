"""What the variants of a batch are compared on, and what each has cost."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ..engine.runner import behind
from ..engine.store import Store
from ..engine.tasks import Task
from ..steps.sweep import Swept
from .hmm_plan import HmmSplit
from .plan import Plan, SplitPlan

Done = Mapping[Plan, Sequence[SplitPlan]]
# Decoding the files belongs to no variant.
_NOT_TIMED = ("synthesise", "prepare")


def swept(done: Done, store: Store) -> list[Swept]:
    """Gather each variant's keys, results, model and times. A batch of one variant gives nothing."""
    if len(done) < 2:
        return []
    several = len({plan.recipe.name for plan in done}) > 1
    variants = []
    for plan, splits in _comparable(done).items():
        keys = ({"recipe": plan.recipe.name} if several else {}) | _swept_keys(plan)
        training = behind(task for split in splits for task in split.models)
        trained = {task.fingerprint for task in training}
        whole = behind(task for split in splits for task in split.hypotheses)
        decoding = [task for task in whole if task.fingerprint not in trained]
        model = splits[0].model if isinstance(splits[0], HmmSplit) else None
        seconds = _seconds(training, store), _seconds(decoding, store)
        variants += [Swept(keys, outcome, model, *seconds) for outcome in plan.outcomes(splits)]
    return variants


def _swept_keys(plan: Plan) -> dict[str, str]:
    _, *parts = re.split(r";([^;=]+)=", plan.experiment.name.removeprefix(plan.recipe.name))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _comparable(done: Done) -> Done:
    """Variants that are divided alike keep to the splits that all of them have finished, if there are any."""
    division = {plan: tuple(split.name for split in plan.splits) for plan in done}
    common = {names: set(names) for names in division.values()}
    for plan, splits in done.items():
        common[division[plan]] &= {split.name for split in splits}
    return {
        plan: [split for split in splits if split.name in common[division[plan]]] or splits
        for plan, splits in done.items()
    }


def _seconds(tasks: Iterable[Task], store: Store) -> float | None:
    """A task that variants share counts for each."""
    times = [store.seconds(task) for task in tasks if task.stage not in _NOT_TIMED]
    return None if None in times else round(sum(filter(None, times)), 1)
