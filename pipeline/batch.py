"""Taking recipes through the stages, into one OUT. A variant that fails does not stop the others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..base.errors import AvfuseError, UsageError, raise_faults
from ..base.files import read_json
from .checks import corpus_faults
from .experiment import Experiment
from .hmm_plan import HmmPlan, HmmSplit
from .outputs import TOP_FILES, Outputs, files_in
from .plan import STAGES, Plan, SplitPlan, demo_tasks
from .provenance import write_provenance
from .recipe import Variant, variant_folder
from .report_plan import report_task, results_task
from .runner import Runner
from .study_plan import StudyPlan
from .tasks import Task


class Batch:
    """plans: the variants that have not failed. errors: those that have, by name."""

    def __init__(self, variants: Sequence[Variant], runner: Runner, only_split: str | None = None) -> None:
        self.variants, self.runner, self.only_split = variants, runner, only_split
        self.store, self.outputs = runner.store, Outputs(runner.store)
        self.plans: list[Plan] = []
        self.errors: dict[str, AvfuseError] = {}

    def corpus_tasks(self) -> list[Task]:
        """What must run before the utterances can be listed."""
        return [
            task for v in self.variants if v.recipe.corpus.format == "demo" for task in demo_tasks(v.recipe)
        ]

    def make_plans(self) -> None:
        for variant in self.variants:
            with self._for(variant.name):
                corpus = variant.recipe.corpus
                made = demo_tasks(variant.recipe) if corpus.format == "demo" else []
                raise_faults(self.runner.errors(made))
                paths = [self.store.path(task) for task in made] or [corpus.path or Path()]
                self.plans.append(
                    (StudyPlan if variant.recipe.neural else HmmPlan)(Experiment(variant, paths))
                )
        names = list(dict.fromkeys(split.name for plan in self.plans for split in plan.splits))
        if names and self.only_split not in (None, *names):
            raise UsageError(f"--split {self.only_split}: the splits are {', '.join(names)}.\nName one.")

    def chosen(self, plan: Plan) -> list[SplitPlan]:
        return [split for split in plan.splits if self.only_split in (None, split.name)]

    def goals(self, plan: Plan, stage: str) -> list[Task]:
        return [*plan.media, *(task for split in self.chosen(plan) for task in split.goals(stage))]

    def open(self) -> None:
        self.outputs.check(TOP_FILES)
        self.runner.run(self.corpus_tasks())
        self.make_plans()
        for note in dict.fromkeys(note for plan in self.plans for note in plan.experiment.notes):
            self.runner.messages.note(note)

    def run(self, stage: str) -> None:
        """Bring the chosen splits up to a stage, running whatever earlier work is missing."""
        self.open()
        self._reach("prepare")
        for plan in list(self.plans):
            with self._for(plan.experiment.name):
                surveys = (read_json(self.store.path(task) / "survey.json") for task in plan.media)
                raise_faults(
                    corpus_faults(plan.experiment, {k: v for part in surveys for k, v in part.items()})
                )
        if self.plans:
            write_provenance(self.outputs, self.plans)
        if STAGES.index(stage) >= STAGES.index("train"):
            self.outputs.check(self._model_files())
        self._reach(stage)
        self._publish_splits(stage)

    def gather(self, with_report: bool) -> Path | None:
        """Score the splits that are decoded, by any process. Returns the results' folder, if any."""
        with self.store.lock("gather"):
            done = {
                plan: [
                    s
                    for s in plan.splits
                    if s.hypotheses and all(map(self.store.has, [*s.hypotheses, *s.static]))
                ]
                for plan in self.plans
            }
            for plan, splits in done.items():
                with self._for(plan.experiment.name):
                    raise_faults(list(dict.fromkeys(plan.experiment.corpus.faults)))
                    self._report_missing(plan, splits)
            done = {plan: splits for plan, splits in done.items() if splits and plan in self.plans}
            if not done:
                return None
            results = results_task(done)
            tasks = [results, report_task(done, sorted(self.errors))] if with_report else [results]
            for task in tasks:
                self.runner.run([task])
                raise_faults(self.runner.errors([task]))
                self.outputs.publish(
                    files_in(self.store.path(task)), ["figures", "tables"] * (task is not results)
                )
            self.outputs.publish(
                {
                    f"{self._folder('hypotheses', plan, split)}/references.mlf": path
                    for plan, splits in done.items()
                    for split in splits
                    if (path := self.store.path(split.scores[0]) / "references.mlf").is_file()
                }
            )
            return self.store.path(results)

    def raise_errors(self) -> None:
        if len(self.variants) == 1 and self.errors:
            raise next(iter(self.errors.values()))
        raise_faults([f"the variant {name} failed.\n{error}" for name, error in self.errors.items()])

    def _report_missing(self, plan: Plan, done: list[SplitPlan]) -> None:
        missing = [split.name for split in plan.splits if split.split.test and split not in done]
        if not missing:
            return
        which = f"split {missing[0]} is" if len(missing) == 1 else f"splits {', '.join(missing)} are"
        text = f"{plan.experiment.name}: {which} not decoded with these settings, so there is no mean."
        if self.only_split is None or self.only_split in missing:
            self.errors[plan.experiment.name] = AvfuseError(f"{text}\n`avfuse run` decodes what is missing.")
        else:
            self.runner.messages.note(text)

    def _reach(self, stage: str) -> None:
        goals = {plan: self.goals(plan, stage) for plan in self.plans}
        self.runner.run(task for tasks in goals.values() for task in tasks)
        for plan, tasks in goals.items():
            with self._for(plan.experiment.name):
                # Splits and conditions tend to fail alike.
                by_cause = {error.partition("\n")[0]: error for error in reversed(self.runner.errors(tasks))}
                raise_faults(list(by_cause.values()))

    def _publish_splits(self, stage: str) -> None:
        files: dict[str, Path] = {}
        folders = []
        for plan in self.plans if STAGES.index(stage) >= STAGES.index("train") else ():
            for split in self.chosen(plan):
                if isinstance(split, HmmSplit):
                    folders.append(self._folder("models", plan, split))
                    files |= files_in(self.store.path(split.model), f"{folders[-1]}/")
                if stage != "train" and split.split.test:
                    folders.append(self._folder("hypotheses", plan, split))
                    for condition, task in zip(plan.experiment.conditions, split.hypotheses, strict=True):
                        files |= files_in(self.store.path(task), f"{folders[-1]}/{condition.folder}/")
                    if self.store.has(split.scores[0]):
                        files[f"{folders[-1]}/references.mlf"] = (
                            self.store.path(split.scores[0]) / "references.mlf"
                        )
        if self.only_split is None and not self.errors:
            folders = sorted({folder.partition("/")[0] for folder in folders})
        self.outputs.publish(files, folders)

    def _folder(self, kind: str, plan: Plan, split: SplitPlan) -> str:
        variant = [variant_folder(plan.experiment.name)] if len(self.variants) > 1 else []
        return "/".join([kind, *variant, split.name])

    def _model_files(self) -> Iterator[str]:
        """Names that a later stage will write, so that a clash shows before the work and not after."""
        for plan in self.plans:
            for split in self.chosen(plan):
                yield from (
                    f"{self._folder('models', plan, split)}/{name}" for name in ("model.json", "hmms.mmf")
                )

    @contextmanager
    def _for(self, variant: str) -> Iterator[None]:
        try:
            yield
        except AvfuseError as error:
            self.errors[variant] = error
            self.plans = [plan for plan in self.plans if plan.experiment.name != variant]
