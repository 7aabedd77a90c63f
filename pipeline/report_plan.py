"""The tasks that gather the splits of all variants: results.csv, and the report in parts."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import yaml

from ..scoring.results import CLEAN
from .conditions import Condition
from .experiment import Experiment
from .hmm_plan import HmmPlan
from .inputs import Bundle, Transcript
from .plan import Plan, SplitPlan
from .provenance import portable, versions
from .recipe import variant_folder
from .tasks import Task

Done = Mapping[Plan, Sequence[SplitPlan]]
# A task that makes a part of the report, or one block of text.
Piece = Task | dict[str, Any]

EXAMPLES = 3
EXAMPLE_METHODS = ("plane", "agreement")
MOST_EXCLUSIONS_NAMED = 50
SYNTHETIC = (
    "The demo corpus is synthetic. This report shows the tool at work, and says nothing about real speech."
)


def results_task(done: Done) -> Task:
    outcomes = [outcome for plan, splits in done.items() for outcome in plan.outcomes(splits)]
    studies = [_study(plan) for plan, splits in done.items() if plan.recipe.neural and splits == plan.splits]
    return Task(
        "results.gather_results", "score", "score all splits", {"outcomes": outcomes, "studies": studies}
    )


def _study(plan: Plan) -> dict[str, Any]:
    return {
        "variant": plan.experiment.name,
        "conditions": [condition.label for condition in plan.experiment.conditions],
        "folds": [split.hypotheses for split in plan.splits],
    }


def report_task(done: Done, failed: Sequence[str]) -> Task:
    names = [plan.experiment.name for plan in done]
    synthetic = any(plan.experiment.synthetic for plan in done)
    opening: list[Piece] = [_block("warning", SYNTHETIC)] * synthetic
    opening += [_block("warning", f"{name} failed, or is not complete.") for name in failed]
    complete = [o for plan, splits in done.items() if splits == plan.splits for o in plan.outcomes(splits)]
    if len(names) > 1 and complete:
        arguments = {"outcomes": complete, "synthetic": synthetic}
        opening.append(Task("report.variants", "report", "report on all variants", arguments))

    chapters = [{"title": "", "subfolder": "", "parts": opening}]
    for plan, splits in done.items():
        findings = _findings(plan, splits) if isinstance(plan, HmmPlan) else _study_findings(plan, splits)
        parts = [*_introduction(plan, splits), *findings, *_mouths(plan), *_provenance(plan.experiment)]
        name = plan.experiment.name if len(names) > 1 else ""
        chapters.append({"title": name, "subfolder": variant_folder(name), "parts": parts})
    title = " and ".join(dict.fromkeys(plan.recipe.name for plan in done))
    return Task("page.page", "report", "report page", {"title": title, "chapters": chapters})


def _block(kind: str, text: str, **more: Any) -> dict[str, Any]:
    return {"kind": kind, "text": text, **more}


def _introduction(plan: Plan, splits: Sequence[SplitPlan]) -> list[Piece]:
    experiment = plan.experiment
    description = experiment.recipe.description.strip().rstrip(".")
    blocks = [_block("text", f"{description}. {experiment.summary}" if description else experiment.summary)]
    blocks += [_block("text", note) for note in experiment.decisions]
    if excluded := sorted(experiment.corpus.excluded):
        more = " and more" * (len(excluded) > MOST_EXCLUSIONS_NAMED)
        blocks.append(_block("text", f"Excluded: {', '.join(excluded[:MOST_EXCLUSIONS_NAMED])}{more}."))
    if missing := [split.name for split in plan.splits if split not in splits]:
        blocks.append(_block("warning", f"There is no mean while splits are missing: {', '.join(missing)}."))
    return [*blocks]


def _part(plan: Plan, step: str, label: str, **arguments: Any) -> Task:
    return plan.task(step, "report", label, synthetic=plan.experiment.synthetic, **arguments)


def _study_findings(plan: Plan, splits: Sequence[SplitPlan]) -> list[Task]:
    parts = [_part(plan, "report.networks", "networks", study=_study(plan))] if splits == plan.splits else []
    outcome = plan.outcomes(splits)[0]
    return [
        *parts,
        *(_part(plan, f"report.{name}", name, outcome=outcome) for name in ("accuracies", "confusions")),
    ]


def _findings(plan: HmmPlan, done: Sequence[SplitPlan]) -> list[Task]:
    experiment, part = plan.experiment, partial(_part, plan)
    splits, (outcome,) = [split for split in plan.splits if split in done], plan.outcomes(done)
    parts = [part("report.accuracies", "accuracies", outcome=outcome)]
    if len(experiment.streams) > 1:
        parts.append(part("report.weights", "weights", outcome=outcome, models=[s.model for s in splits]))
    parts.append(part("report.confusions", "confusions", outcome=outcome))

    split = splits[0]
    spoken = [utterance for utterance in split.split.test if utterance.words]
    fused = [method for method in experiment.methods if method not in experiment.streams]
    methods = (
        *experiment.streams,
        *([method for method in EXAMPLE_METHODS if method in fused] or fused[-1:]),
    )
    conditions = _telling(experiment.conditions)
    for index, utterance in enumerate(spoken[:: max(1, len(spoken) // EXAMPLES)][:EXAMPLES]):
        condition = conditions[index % len(conditions)]
        parts.append(
            part(
                "examples.example",
                f"example {index + 1}",
                number=index + 1,
                title=f"{utterance.id}, from the test side of split {split.name}: {condition.label}.",
                reference=Transcript.of(utterance),
                methods=methods,
                **split.trial(condition),
            )
        )
    parts.append(part("report.training", "training", trained={s.name: s.trained for s in splits}))
    return parts


def _mouths(plan: Plan) -> list[Task]:
    if not plan.experiment.front_end.lips:
        return []
    speakers = Bundle((utterance.id, utterance.speaker) for utterance in plan.experiment.corpus.utterances)
    return [_part(plan, "examples.mouth_sheets", "mouths", media=plan.media, speakers=speakers)]


def _telling(conditions: Sequence[Condition]) -> list[Condition]:
    """The first, one that strikes the sound and one the picture; those that vary in time if there are any."""
    noisy = sorted(
        (c for c in conditions if c.snr is not None), key=lambda c: (c.noise != "burst", abs(c.snr or 0))
    )
    damaged = sorted((c for c in conditions if c.video != CLEAN), key=lambda c: not c.part)
    return list(dict.fromkeys([conditions[0], *noisy[:1], *damaged[:1]]))


def _provenance(experiment: Experiment) -> list[Piece]:
    # The report is sent to others, so it names no folder.
    text = yaml.safe_dump(portable(experiment), sort_keys=False, allow_unicode=True, default_flow_style=None)
    packages = ", ".join(f"{name} {version}" for name, version in versions().items())
    return [
        _block("heading", "How it was made"),
        _block("text", f"Seed {experiment.recipe.seed}; {packages}."),
        _block("fold", "The recipe, with every key", blocks=[_block("code", text)]),
    ]
