"""The tasks that gather the splits of all variants: results.csv, and the report in parts."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from ...base.conditions import CLEAN
from ...base.parts import FUSION_METHODS
from ...frontend.conditions import Condition
from ..data.transcripts import Transcript
from ..engine.tasks import Bundle, Step, Task
from ..out.names import variant_folder
from ..out.provenance import portable, versions
from ..steps.examples import ReportExample, ReportMouths
from ..steps.page import Piece, PlannedChapter, WritePage
from ..steps.report import (
    ReportAccuracies,
    ReportConfusions,
    ReportStudy,
    ReportTraining,
    ReportVariants,
    ReportWeights,
)
from ..steps.results import GatherResults, Studied
from .caveats import SYNTHETIC_MARK
from .experiment import Experiment
from .hmm_plan import HmmPlan
from .plan import Plan, SplitPlan

Done = Mapping[Plan, Sequence[SplitPlan]]

EXAMPLES = 3
EXAMPLE_METHODS = ("plane", "agreement")
MOST_EXCLUSIONS_NAMED = 50
SYNTHETIC = (
    "The demo corpus is synthetic. This report shows the tool at work, and says nothing about real speech."
)


def results_task(done: Done) -> Task:
    outcomes = [outcome for plan, splits in done.items() for outcome in plan.outcomes(splits)]
    studies = [_study(plan) for plan, splits in done.items() if plan.recipe.neural and splits == plan.splits]
    return Task(GatherResults(outcomes, studies), "score", "score all splits")


def _study(plan: Plan) -> Studied:
    labels = [condition.label for condition in plan.experiment.conditions]
    return Studied(plan.experiment.name, labels, [[*split.hypotheses] for split in plan.splits])


def report_task(done: Done, failed: Sequence[str]) -> Task:
    names = [plan.experiment.name for plan in done]
    synthetic = any(plan.experiment.synthetic for plan in done)
    opening: list[Piece] = [_block("warning", SYNTHETIC)] * synthetic
    opening += [_block("warning", f"{name} failed, or is not complete.") for name in failed]
    complete = [o for plan, splits in done.items() if splits == plan.splits for o in plan.outcomes(splits)]
    if len(names) > 1 and complete:
        each = [plan.experiment.caveats for plan in done]
        marks = tuple(
            {
                m: m if all(m in c for c in each) else f"{m}, in some variants" for c in each for m in c
            }.values()
        )
        opening.append(Task(ReportVariants(complete, marks), "report", "report on all variants"))

    chapters = [PlannedChapter("", "", opening)]
    for plan, splits in done.items():
        findings = _findings(plan, splits) if isinstance(plan, HmmPlan) else _study_findings(plan, splits)
        parts: list[Piece] = [
            *_introduction(plan, splits),
            *findings,
            *_mouths(plan),
            *_provenance(plan.experiment),
        ]
        name = plan.experiment.name if len(names) > 1 else ""
        chapters.append(PlannedChapter(name, variant_folder(name), parts))
    title = " and ".join(dict.fromkeys(plan.recipe.name for plan in done))
    return Task(WritePage(title, chapters), "report", "report page")


def _block(kind: str, text: str, **more: Any) -> dict[str, Any]:
    return {"kind": kind, "text": text, **more}


def _introduction(plan: Plan, splits: Sequence[SplitPlan]) -> list[Piece]:
    experiment = plan.experiment
    description = experiment.recipe.description.strip().rstrip(".")
    blocks = [_block("text", f"{description}. {experiment.summary}" if description else experiment.summary)]
    blocks += [_block("warning", text) for mark, text in experiment.caveats.items() if mark != SYNTHETIC_MARK]
    blocks += [_block("text", note) for note in experiment.decisions]
    if excluded := sorted(experiment.corpus.excluded):
        more = " and more" * (len(excluded) > MOST_EXCLUSIONS_NAMED)
        blocks.append(_block("text", f"Excluded: {', '.join(excluded[:MOST_EXCLUSIONS_NAMED])}{more}."))
    if missing := [split.name for split in plan.splits if split not in splits]:
        blocks.append(_block("warning", f"There is no mean while splits are missing: {', '.join(missing)}."))
    return [*blocks]


def _sections(plan: Plan, steps: Mapping[str, Step]) -> list[Task]:
    return [plan.task(step, "report", label) for label, step in steps.items()]


def _study_findings(plan: Plan, splits: Sequence[SplitPlan]) -> list[Task]:
    outcome, marks = plan.outcomes(splits)[0], tuple(plan.experiment.caveats)
    steps: dict[str, Step] = {"networks": ReportStudy(_study(plan), marks)} if splits == plan.splits else {}
    steps["accuracies"] = ReportAccuracies(outcome, marks)
    steps["confusions"] = ReportConfusions(outcome, marks)
    return _sections(plan, steps)


def _findings(plan: HmmPlan, done: Sequence[SplitPlan]) -> list[Task]:
    experiment, marks = plan.experiment, tuple(plan.experiment.caveats)
    splits, (outcome,) = [split for split in plan.splits if split in done], plan.outcomes(done)
    steps: dict[str, Step] = {"accuracies": ReportAccuracies(outcome, marks)}
    if len(experiment.streams) > 1:
        steps["weights"] = ReportWeights(outcome, [split.model for split in splits], marks)
    steps["confusions"] = ReportConfusions(outcome, marks)

    split = splits[0]
    spoken = [utterance for utterance in split.split.test if utterance.words]
    fused = [method for method in experiment.methods if method not in experiment.streams]
    shown = [name for name in fused if name in EXAMPLE_METHODS or not FUSION_METHODS[name].is_built_in]
    methods, conditions = (
        experiment.choices([*experiment.streams, *(shown or fused[-1:])]),
        _telling(experiment.conditions),
    )
    for index, utterance in enumerate(spoken[:: max(1, len(spoken) // EXAMPLES)][:EXAMPLES]):
        condition = conditions[index % len(conditions)]
        title = f"{utterance.id}, from the test side of split {split.name}: {condition.label}."
        steps[f"example {index + 1}"] = ReportExample(
            split.evaluation(condition), index + 1, title, Transcript.of(utterance), methods, marks
        )
    if not experiment.recipe.trained:
        steps["training"] = ReportTraining({split.name: split.trained for split in splits}, marks)
    return _sections(plan, steps)


def _mouths(plan: Plan) -> list[Task]:
    if not plan.experiment.front_end.lips:
        return []
    speakers = Bundle((utterance.id, utterance.speaker) for utterance in plan.experiment.corpus.utterances)
    return _sections(plan, {"mouths": ReportMouths([*plan.media], speakers, plan.experiment.synthetic)})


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
