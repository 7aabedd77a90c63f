"""The tasks that gather the splits of all variants."""

from collections.abc import Mapping, Sequence

from .plan import Plan, SplitPlan
from .tasks import Task

Done = Mapping[Plan, Sequence[SplitPlan]]


def results_task(done: Done) -> Task:
    outcomes = [plan.outcome(splits) for plan, splits in done.items()]
    return Task("results.gather_results", "score", "score all splits", {"outcomes": outcomes})


def report_task(done: Done, failed: Sequence[str]) -> Task:
    return results_task(done)
