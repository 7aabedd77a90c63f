"""One test utterance of a finished run, recognised again for a page of its own."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..base.errors import AvfuseError, UsageError, did_you_mean, raise_faults
from ..base.files import file_name
from ..base.plugins import load_plugins
from ..corpus.utterances import Utterance
from ..frontend.conditions import Condition
from ..recogniser.folder import MANIFEST_FILE
from ..recogniser.training.transcripts import Transcript
from ..report.illustration import Inspection
from ..report.inspection import format_page
from ..report.media_files import files_of
from .batch import Batch
from .data.evaluation_set import EvaluationSet
from .data.evidence import best_states, preferences, spellings, state_names
from .data.heard import read_hypotheses
from .data.illustrating import illustrate
from .engine.backends import Local
from .engine.runner import Messages, Runner
from .engine.store import Store
from .engine.tasks import Task, finished
from .out.elsewhere import write_new
from .out.names import variant_folder
from .out.outputs import Outputs
from .out.provenance import earlier_recipes
from .plans.hmm_plan import HmmPlan, HmmSplit
from .steps.kernels import compile_kernels
from .steps.media import read_survey
from .steps.trained import CopyModel
from .stored_run import chosen_condition, stored_utterances, stored_variant

LONGEST_NAME = 100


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
    """Returns the page's path: in OUT/inspect, or with its sound, crops and arrays in `to`."""
    load_plugins(plugins)
    runner = Runner(Store(out), Local(), messages, compile_kernels)
    plan = _plan(runner, variant, corpus)
    experiment = plan.experiment
    labels, folders = zip(*((each.label, each.folder) for each in experiment.conditions), strict=True)
    condition = experiment.conditions[
        chosen_condition(condition_name, labels, folders) if condition_name else 0
    ]
    split, utterance = _tested(plan, out, name)
    subfolder = variant_folder(experiment.name) if len(earlier_recipes(out)) > 1 else ""
    data = _evaluation(runner, split, out / "models" / subfolder / split.name, condition, utterance)

    scores, title = data.scores(utterance.id), f"{utterance.id}: {condition.label}"
    shown = illustrate(data, scores, Transcript.of(utterance), experiment.methods, title)
    heard = {method: tuple(word for word, *_ in words) for method, words in shown.heard.items()}
    changed = _changes(heard, out / "hypotheses" / subfolder / split.name / condition.folder, utterance.id)
    for note in changed:
        messages.note(note)
    inspection = Inspection(
        shown=shown,
        about=f"{experiment.name}; speaker {utterance.speaker}; tested in split {split.name}.",
        warnings=[*experiment.caveats.values(), *changed],
        state_names=state_names(data.decoder),
        spellings=spellings(data.decoder),
        best_states=best_states(scores),
        preferences=preferences(data.decoder, scores, utterance.text, heard.values()),
    )
    page = format_page(inspection)
    stem = f"{file_name(utterance.id)[-LONGEST_NAME:]}-{condition.folder[:LONGEST_NAME]}".lstrip(".-")
    if to:
        files = {"html": page.encode()} | files_of(inspection, scores, experiment.caveats.values())
        write_new(to, {f"{stem}.{suffix}": content for suffix, content in files.items()})
        return to / f"{stem}.html"
    path = Path("inspect", subfolder, f"{stem}.html")
    Outputs(runner.store).publish_texts({path.as_posix(): page})
    return out / path


def _plan(runner: Runner, variant: str | None, corpus: Path | None) -> HmmPlan:
    batch = Batch([stored_variant(runner.store.out, variant, corpus)], runner)
    runner.run(batch.corpus_tasks())
    batch.make_plans()
    batch.raise_errors()
    (plan,) = batch.plans
    raise_faults(list(dict.fromkeys(plan.experiment.corpus.faults)))
    if not isinstance(plan, HmmPlan):
        raise UsageError(
            f"{plan.experiment.name}: a neural study classifies segments, and keeps no recogniser.\n"
            "Its report has the errors. Inspect a run without `neural`."
        )
    return plan


def _tested(plan: HmmPlan, out: Path, name: str) -> tuple[HmmSplit, Utterance]:
    listed = stored_utterances(out, plan.experiment.name)
    if name not in listed:
        # A file's stem will do, where the corpus has put its speaker in front.
        endings = [other for other in listed if other.endswith((f"_{name}", f"/{name}", f"-{name}"))]
        if len(endings) != 1:
            hint = did_you_mean(name, endings or listed)
            raise UsageError(f'{out}: no utterance has the id "{name}".\n{hint}utterances.csv lists the ids.')
        name = endings[0]
    if not listed[name]["tested_in"]:
        raise UsageError(
            f"{out}: {name} is on no test side.\nName one that has a tested_in in utterances.csv."
        )
    for split in (split for split in plan.splits if split.name == listed[name]["tested_in"]):
        for utterance in split.split.test:
            if utterance.id == name and " ".join(utterance.text) == listed[name]["text"]:
                return split, utterance
    raise AvfuseError(f"{out}: the corpus has changed since the run, as at {name}.\nRun the recipe again.")


def _evaluation(
    runner: Runner, split: HmmSplit, stored: Path, condition: Condition, utterance: Utterance
) -> EvaluationSet:
    """Nothing is trained. Where the cache lacks the model, as after an upgrade, that in OUT is used."""
    model = split.model
    if not runner.store.has(model):
        if not (stored / MANIFEST_FILE).is_file():
            raise AvfuseError(
                f"{runner.store.out}: split {split.name}, which tests {utterance.id}, is not trained.\n"
                f"Run the recipe with --split {split.name}."
            )
        model = split.plan.task(CopyModel(stored.absolute()), "package", f"stored model, {split.label}")
    side = replace(split.evaluation(condition, model), extracted={})
    if not len(side.talkers):
        side = replace(side, media=split.plan.shards(split.plan.media, [utterance]))
    needed = [task for task in (model, side.adapted, *side.media) if isinstance(task, Task)]
    runner.run(needed)
    raise_faults(runner.errors(needed)[:1])
    for track, cause in read_survey(map(runner.store.path, needed[-len(side.media) :]))[utterance.id].faults:
        raise AvfuseError(f"{utterance.sources[track]}: {cause}")
    return EvaluationSet(finished(side, runner.store.path))


def _changes(heard: dict[str, tuple[str, ...]], hypotheses: Path, utterance: str) -> list[str]:
    """Where the words that are found now are not those that the run was scored on."""
    paths = {method: hypotheses / f"{method}.mlf" for method in heard}
    then = {method: read_hypotheses(path, [utterance])[0] for method, path in paths.items() if path.is_file()}
    return [
        f'In the run, {method} recognised "{" ".join(words)}". The recording or avfuse has changed since.'
        for method, words in then.items()
        if words != heard[method]
    ]
