"""`avfuse inspect`: one utterance of a finished run, recognised again for a page of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..base.errors import AvfuseError, UsageError, did_you_mean, raise_faults
from ..base.plugins import load_plugins
from ..corpus.utterances import Utterance
from ..frontend.conditions import Condition
from ..frontend.degrading import Degrader
from ..recogniser.folder import MANIFEST_FILE
from ..recogniser.training.transcripts import Transcript
from ..report.illustration import Illustration
from ..report.inspection import format_page, page_name
from ..report.media_files import files_of
from .batch import Batch
from .data.archives import Archive
from .data.evaluation_set import EvaluationSet
from .data.heard import read_hypotheses
from .data.illustrating import illustrate, illustrate_recording
from .engine.backends import Local
from .engine.runner import Messages, Runner
from .engine.store import Store
from .engine.tasks import Bundle, Result, Task, finished
from .out.elsewhere import write_new
from .out.names import variant_folder
from .out.outputs import Outputs
from .out.provenance import earlier_recipes
from .plans.hmm_plan import HmmPlan, HmmSplit
from .plans.plan import Plan
from .plans.report_plan import describe_utterance
from .steps.kernels import compile_kernels
from .steps.media import read_survey
from .steps.trained import CopyModel
from .stored_run import chosen_condition, stored_utterances, stored_variant


def inspect_utterance(
    messages: Messages,
    out: Path,
    name: str,
    condition_name: str | None,
    variant: str | None,
    to: Path | None,
    corpus: Path | None,
    plugins: Iterable[str | Path],
) -> Path:
    """Write the page of one utterance of the run in `out`, and return its path. Nothing is trained.

    The page goes into OUT/inspect, or with its sound, crops and arrays into the folder `to`.
    """
    load_plugins(plugins)
    runner = Runner(Store(out), Local(), messages, compile_kernels)
    plan = _plan(runner, variant, corpus)
    experiment = plan.experiment
    labels, folders = zip(*((each.label, each.folder) for each in experiment.conditions), strict=True)
    condition = experiment.conditions[
        chosen_condition(condition_name, labels, folders) if condition_name else 0
    ]
    utterance = _utterance(plan, out, name)
    subfolder = variant_folder(experiment.name) if len(earlier_recipes(out)) > 1 else ""
    if isinstance(plan, HmmPlan):
        split, model = _model(runner, plan, out / "models" / subfolder, utterance)
        data = _evaluation(runner, split, model, condition, utterance)
        shown = illustrate(data, experiment.units.reference(utterance), condition, experiment.methods)
        about, hypotheses = describe_utterance(split, utterance), out / "hypotheses" / subfolder / split.name
        if utterance in split.split.test:
            notes = _changes(shown, hypotheses / condition.folder, utterance.id)
        else:
            notes = _untested(split, utterance)
        shown = shown.in_classes(experiment.classes)
    else:
        shown, notes = _recording(runner, plan, condition, utterance), []
        about = f"{experiment.name}; speaker {utterance.speaker}. A neural study keeps no recogniser."
    for note in notes:
        messages.note(note)

    page = format_page(shown, about, [*experiment.caveats.values(), *notes])
    stem = page_name(utterance.id, condition.folder)
    if to:
        files = {"html": page.encode()} | files_of(shown, experiment.caveats.values())
        write_new(to, {f"{stem}.{suffix}": content for suffix, content in files.items()})
        return to / f"{stem}.html"
    path = Path("inspect", subfolder, f"{stem}.html")
    Outputs(runner.store).publish_texts({path.as_posix(): page})
    return out / path


def _plan(runner: Runner, variant: str | None, corpus: Path | None) -> Plan:
    batch = Batch([stored_variant(runner.store.out, variant, corpus)], runner)
    runner.run(batch.corpus_tasks())
    batch.make_plans()
    batch.raise_errors()
    (plan,) = batch.plans
    raise_faults(list(dict.fromkeys(plan.experiment.corpus.faults)))
    return plan


def _utterance(plan: Plan, out: Path, name: str) -> Utterance:
    """Find the utterance in today's corpus. Its text and its split must be those of the run."""
    listed = stored_utterances(out, plan.experiment.name)
    if name not in listed:
        # A file's stem will do, where the corpus has put its speaker in front.
        endings = [other for other in listed if other.endswith((f"_{name}", f"/{name}", f"-{name}"))]
        if len(endings) != 1:
            hint = did_you_mean(name, endings or listed)
            raise UsageError(f'{out}: no utterance has the id "{name}".\n{hint}utterances.csv lists the ids.')
        name = endings[0]
    for utterance in (each for each in plan.experiment.corpus.utterances if each.id == name):
        tested_in = next((split.name for split in plan.splits if utterance in split.split.test), "")
        if (" ".join(utterance.text), tested_in) == (listed[name]["text"], listed[name]["tested_in"]):
            return utterance
    raise AvfuseError(f"{out}: the corpus has changed since the run, as at {name}.\nRun the recipe again.")


def _model(runner: Runner, plan: HmmPlan, models: Path, utterance: Utterance) -> tuple[HmmSplit, Task]:
    """Choose the split that tests the utterance, or else any that is trained, and give its model.

    Where the cache lacks a model, as after an upgrade, that in OUT's folder `models` is used.
    """
    splits = sorted(plan.splits, key=lambda split: utterance not in split.split.test)
    for split in splits:
        if runner.store.has(split.model):
            return split, split.model
        if (models / split.name / MANIFEST_FILE).is_file():
            stored = CopyModel((models / split.name).absolute())
            return split, plan.task(stored, "package", f"stored model, {split.label}")
    name = splits[0].name
    raise AvfuseError(
        f"{runner.store.out}: split {name} is not trained.\nRun the recipe with --split {name}."
    )


def _evaluation(
    runner: Runner, split: HmmSplit, model: Task, condition: Condition, utterance: Utterance
) -> EvaluationSet:
    side = replace(split.evaluation(condition, model), extracted={})
    if utterance not in split.split.test:
        side = replace(side, speakers=Bundle(()), adapted=None)
    talkers = split.split.train if len(side.talkers) else ()
    side = replace(side, media=split.plan.shards(split.plan.recordings, [utterance, *talkers]))
    _run(runner, [model, side.adapted, *side.media])
    _check_decoded(runner, split.plan, utterance)
    return EvaluationSet(finished(side, runner.store.path))


def _recording(runner: Runner, plan: Plan, condition: Condition, utterance: Utterance) -> Illustration:
    media = plan.shards(plan.media, [utterance])
    _run(runner, media)
    _check_decoded(runner, plan, utterance)
    clean = Archive(finished(media, runner.store.path)).recording(utterance.id)
    degraded = Degrader(condition, plan.recipe.seed)(utterance.id, clean)
    return illustrate_recording(degraded, Transcript.of(utterance), condition)


def _run(runner: Runner, needed: Sequence[Result | None]) -> None:
    tasks = [task for task in needed if isinstance(task, Task)]
    runner.run(tasks)
    raise_faults(runner.errors(tasks)[:1])


def _check_decoded(runner: Runner, plan: Plan, utterance: Utterance) -> None:
    (media,) = finished(plan.shards(plan.media, [utterance]), runner.store.path)
    for track, cause in read_survey([media.folder])[utterance.id].faults:
        raise AvfuseError(f"{utterance.sources[track]}: {cause}")


def _changes(shown: Illustration, hypotheses: Path, utterance: str) -> list[str]:
    """Say where the words that are found now are not those that the run was scored on."""
    paths = {method: hypotheses / f"{method}.mlf" for method in shown.heard}
    then = {method: read_hypotheses(path, [utterance])[0] for method, path in paths.items() if path.is_file()}
    return [
        f'In the run, {method} recognised "{" ".join(words)}". The recording or avfuse has changed since.'
        for method, words in then.items()
        if words != tuple(word for word, *_ in shown.heard[method])
    ]


def _untested(split: HmmSplit, utterance: Utterance) -> list[str]:
    """Warn that a page is no test, where the split does not test its utterance."""
    unit = split.experiment.units.name
    if any(utterance in whole.train for whole in split.experiment.splits if whole.name == split.name):
        note = f"The model of split {split.name} was trained on {utterance.id}, so these {unit}s are no test."
    else:
        note = f"Split {split.name} does not test {utterance.id}, so these {unit}s are in no score."
    return [note + " The model is not adapted to its speaker." * (split.recipe.adapt.by == "speaker")]
