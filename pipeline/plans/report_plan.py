"""The tasks that gather the splits of all variants: results.csv, and the report in parts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from ...base.conditions import CLEAN
from ...base.parts import FUSION_METHODS
from ...corpus.utterances import Utterance
from ...frontend.conditions import Condition
from ...frontend.degrading import competing_talker
from ...fusion.methods.joint import JOINT
from ...report.vocabulary import fewest_examples
from ...scoring.classes import folded
from ...scoring.utterance_results import UTTERANCE_RESULTS_FILE
from ..engine.store import Store
from ..engine.tasks import Bundle, Step, Task
from ..out.names import RECIPE_FILE, UTTERANCES_FILE, variant_folder
from ..out.provenance import portable, versions
from ..steps.examples import ReportExample, ReportMouths
from ..steps.page import Piece, PlannedChapter, WritePage
from ..steps.report import (
    ReportAccuracies,
    ReportDiagnosis,
    ReportErrors,
    ReportNoises,
    ReportStudy,
    ReportTraining,
    ReportWeights,
    VocabularyFiles,
)
from ..steps.results import GatherResults, StudyFiles
from ..steps.sweep import GatherSweep, ReportSweep
from .caveats import SYNTHETIC_MARK
from .experiment import Experiment
from .hmm_plan import HmmPlan, HmmSplit
from .joint_plan import unseen_conditions
from .plan import Plan, SplitPlan
from .sweep_plan import Done, swept

EXAMPLES = 3
EXAMPLE_METHODS = ("plane", "agreement")
MOST_EXCLUSIONS_NAMED = 50
SYNTHETIC = (
    "The demo corpus is synthetic. This report shows the tool at work, and says nothing about real speech."
)


def results_tasks(done: Done, store: Store) -> list[Task]:
    """Plan the task that writes results.csv and, where there are several variants, that of sweep.csv."""
    outcomes = [outcome for plan, splits in done.items() for outcome in plan.outcomes(splits)]
    tasks = [Task(GatherResults(outcomes, _studies(done)), "score", "score all splits")]
    if variants := swept(done, store):
        tasks.append(Task(GatherSweep(variants), "score", "score all variants"))
    return tasks


def _studies(done: Done) -> list[StudyFiles]:
    return [_study(plan) for plan, splits in done.items() if plan.recipe.neural and splits == plan.splits]


def _study(plan: Plan) -> StudyFiles:
    labels = [condition.label for condition in plan.experiment.conditions]
    return StudyFiles(plan.experiment.name, labels, [[*split.hypotheses] for split in plan.splits])


def report_task(done: Done, failed: Sequence[str], store: Store) -> Task:
    """Plan the task that writes report.html. It needs a task for each section, so they are drawn in
    parallel.

    done: each plan's finished splits. failed: the names of the variants that the page must warn of.
    """
    names = [plan.experiment.name for plan in done]
    synthetic = any(plan.experiment.synthetic for plan in done)
    overview: list[Piece] = [_block("warning", SYNTHETIC)] * synthetic
    overview += [_block("warning", f"{name} failed, or is not complete.") for name in failed]
    tables = ["results.csv", UTTERANCE_RESULTS_FILE, *["sweep.csv"] * (len(done) > 1)]
    tables += ["networks.csv"] * bool(_studies(done))
    overview.append({"kind": "files", "folder": "", "names": [*tables, UTTERANCES_FILE, RECIPE_FILE]})
    if variants := swept(done, store):
        overview.append(Task(ReportSweep(variants), "report", "report on all variants"))

    chapters = [PlannedChapter("", "", overview)]
    for plan, splits in done.items():
        variant = [f"--variant={plan.experiment.name}"] * (len(names) + len(failed) > 1)
        if isinstance(plan, HmmPlan):
            findings = _findings(plan, splits, variant)
        else:
            findings = _study_findings(plan, splits)
        parts: list[Piece] = [
            *_introduction(plan, splits),
            *findings,
            *_mouths(plan, variant),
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
    # Of a synthetic corpus, the top of the page has warned.
    warned = [SYNTHETIC_MARK] * experiment.synthetic
    blocks += [_block("warning", text) for mark, text in experiment.caveats.items() if mark not in warned]
    blocks += [_block("text", note) for note in experiment.decisions]
    if excluded := sorted(experiment.corpus.excluded):
        more = " and more" * (len(excluded) > MOST_EXCLUSIONS_NAMED)
        blocks.append(_block("text", f"Excluded: {', '.join(excluded[:MOST_EXCLUSIONS_NAMED])}{more}."))
    if missing := [split.name for split in plan.splits if split not in splits]:
        blocks.append(_block("warning", f"There is no mean while splits are missing: {', '.join(missing)}."))
    return [*blocks]


def _sections(plan: Plan, steps: Mapping[str, Step]) -> list[Piece]:
    return [plan.task(step, "report", label) for label, step in steps.items()]


def _study_findings(plan: Plan, splits: Sequence[SplitPlan]) -> list[Piece]:
    outcome = plan.outcomes(splits)[0]
    steps: dict[str, Step] = {}
    if splits == plan.splits:
        steps["networks"] = ReportStudy(_study(plan), outcome.marks)
    steps["accuracies"] = ReportAccuracies(outcome)
    steps["errors"] = ReportErrors(outcome, _vocabulary(plan, splits, None), [])
    return _sections(plan, steps)


def _findings(plan: HmmPlan, done: Sequence[SplitPlan], variant: list[str]) -> list[Piece]:
    """variant: the option that names it to `avfuse inspect`, where OUT holds several."""
    experiment, (outcome,) = plan.experiment, plan.outcomes(done)
    splits, is_trained_here = [split for split in plan.splits if split in done], not plan.recipe.trained
    words = _vocabulary(plan, splits, splits[0].word_times if is_trained_here else None)
    options = [[f"--condition={c.folder}"] * (at > 0) + variant for at, c in enumerate(experiment.conditions)]
    steps: dict[str, Step] = {
        "diagnosis": ReportDiagnosis(outcome, words),
        "accuracies": ReportAccuracies(outcome),
        "errors": ReportErrors(outcome, words, options),
    }
    talkers = Bundle(each for split in splits for each in _competing_talkers(split))
    is_noisy = any(condition.degraded_tracks for condition in experiment.conditions)
    unseen = unseen_conditions(experiment) if is_noisy and JOINT in experiment.methods else []
    if len(talkers) or unseen:
        steps["noises"] = ReportNoises(outcome, talkers, unseen)
    if len(experiment.streams) > 1:
        steps["weights"] = ReportWeights(outcome, [split.model for split in splits])
    pieces = _sections(plan, steps)
    if examples := _examples(splits[0]):
        pieces += [_block("heading", "Examples"), *_sections(plan, examples)]
    if is_trained_here:
        training = ReportTraining(
            {s.name: s.trained for s in splits}, {s.name: s.model for s in splits}, outcome.marks
        )
        pieces += _sections(plan, {"training": training})
    return pieces


def _competing_talkers(split: HmmSplit) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Give each condition with one competing talker, each test utterance, and what its talker says."""
    experiment, talkers = split.experiment, split.talkers
    for c, condition in enumerate(experiment.conditions):
        for utterance in split.split.test:
            if (at := competing_talker(condition, split.recipe.seed, utterance.id, len(talkers))) is not None:
                yield (
                    c,
                    utterance.id,
                    folded(experiment.units.reference(talkers[at]).text, experiment.classes),
                )


def _vocabulary(plan: Plan, splits: Sequence[SplitPlan], found: Task | None) -> VocabularyFiles:
    experiment = plan.experiment
    sides = ((word for u in split.split.train for word in u.text) for split in splits)
    examples = fewest_examples(folded(side, experiment.classes) for side in sides)
    transcripts = Bundle(map(experiment.units.reference, experiment.corpus.utterances))
    has_phones = plan.recipe.model.dictionary is not None
    return VocabularyFiles(examples, transcripts, found, has_phones, Bundle(experiment.classes.items()))


def _examples(split: HmmSplit) -> dict[str, Step]:
    """With the streams, the methods whose weights are worth a look, and the last method."""
    experiment, conditions = split.experiment, _example_conditions(split.experiment.conditions)
    drawn = tuple(
        name
        for name in experiment.methods
        if name in (*experiment.streams, *EXAMPLE_METHODS, experiment.methods[-1])
        or not FUSION_METHODS[name].is_built_in
    )
    spoken = [utterance for utterance in split.split.test if utterance.words]
    steps: dict[str, Step] = {}
    for index, utterance in enumerate(spoken[:: max(1, len(spoken) // EXAMPLES)][:EXAMPLES]):
        condition = conditions[index % len(conditions)]
        steps[f"example {index + 1}"] = ReportExample(
            side=split.evaluation(condition),
            split=split.name,
            condition=condition,
            reference=experiment.units.reference(utterance),
            methods=experiment.choices(experiment.methods),
            drawn=drawn,
            about=describe_utterance(split, utterance),
            caveats=experiment.caveats,
            classes=split.plan.classes,
        )
    return steps


def describe_utterance(split: SplitPlan, utterance: Utterance) -> str:
    """Give the line of an utterance's page that names its variant, its speaker and the model's split."""
    side = "tested in" if utterance in split.split.test else "with the model of"
    return f"{split.experiment.name}; speaker {utterance.speaker}; {side} split {split.name}."


def _mouths(plan: Plan, variant: list[str]) -> list[Piece]:
    if not plan.experiment.front_end.lips:
        return []
    speakers = Bundle((utterance.id, utterance.speaker) for utterance in plan.experiment.corpus.utterances)
    marks = (SYNTHETIC_MARK,) * plan.experiment.synthetic
    return _sections(plan, {"mouths": ReportMouths([*plan.media], speakers, marks, variant)})


def _example_conditions(conditions: Sequence[Condition]) -> list[Condition]:
    """Choose the first condition, one that degrades the sound and one that degrades the picture.

    Those that vary in time are preferred, as the weights then have something to show.
    """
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
