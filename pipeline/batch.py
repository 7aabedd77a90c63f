"""Taking recipes through the stages, into one OUT. A variant that fails does not stop the others."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..base.errors import AvfuseError, UsageError, raise_faults
from ..base.files import read_json
from ..recipe.variants import Variant
from ..recogniser.folder import AUTO_FILE, MANIFEST_FILE, MODELS_FILE
from ..report.auto_settings import auto_line
from ..scoring.classes import CLASSES_FILE
from ..scoring.results import read_accuracies
from .engine.runner import Runner
from .engine.tasks import Task, digest
from .out.names import RESULT_FILES, TOP_FILES, variant_folder
from .out.outputs import Outputs, files_in
from .out.printed import format_tables
from .out.provenance import paths_in, plan_key, provenance
from .plans.checks import list_faults, recording_faults
from .plans.experiment import Experiment
from .plans.hmm_plan import HmmPlan, HmmSplit
from .plans.plan import STAGES, Plan, SplitPlan, demo_tasks
from .plans.report_plan import report_task, results_tasks
from .plans.study_plan import StudyPlan
from .plans.sweep_plan import Done
from .steps.media import COPIES_FILE, read_survey


class Batch:
    """The variants that one command runs into one OUT.

    plans: those of the variants that have not failed. errors: the others' errors, by variant.
    pending: the notes that keep `check` from trusting OUT until it holds this experiment.
    """

    def __init__(
        self,
        variants: Sequence[Variant],
        runner: Runner,
        only_split: str | None = None,
        pending: Sequence[Path] = (),
    ) -> None:
        self.variants, self.runner, self.only_split, self.pending = variants, runner, only_split, pending
        self.store, self.outputs = runner.store, Outputs(runner.store)
        self.plans: list[Plan] = []
        self.errors: dict[str, AvfuseError] = {}
        # The variants whose corpus could be read, even if they fail later, and their keys.
        self._keys: dict[Plan, str] = {}
        self._list_faults: dict[Plan, list[str]] = {}
        self._published: set[str] = set()

    @property
    def key(self) -> str:
        """A digest of all variants' inputs, settings and code, which tells this experiment from any other."""
        keys = {plan.experiment.name: key for plan, key in self._keys.items()}
        return digest(sorted((variant.name, keys.get(variant.name)) for variant in self.variants))

    def corpus_tasks(self) -> list[Task]:
        """List the tasks that make a synthetic corpus, which must run before its utterances can be listed."""
        return [
            task for v in self.variants if v.recipe.corpus.format == "demo" for task in demo_tasks(v.recipe)
        ]

    def make_plans(self) -> None:
        """Read each variant's corpus, and plan its tasks. A variant with a fault goes into `errors`."""
        for variant in self.variants:
            with self._for(variant.name):
                corpus = variant.recipe.corpus
                made = demo_tasks(variant.recipe) if corpus.format == "demo" else []
                raise_faults(self.runner.errors(made))
                paths = [self.store.path(task) for task in made] or [corpus.path or Path()]
                plan = (StudyPlan if variant.recipe.neural else HmmPlan)(Experiment(variant, paths))
                self._list_faults[plan] = list_faults(plan.experiment)
                plan.experiment.corpus.faults = [*self._list_faults[plan]]
                plan.cut_takes(self.store)
                self.plans.append(plan)
        names = list(dict.fromkeys(split.name for plan in self.plans for split in plan.splits))
        if names and self.only_split not in (None, *names):
            raise UsageError(f"--split {self.only_split}: the splits are {', '.join(names)}.\nName one.")

    def identify(self) -> None:
        """Compute the key of each plan whose corpus has no faults. That reads every recording's bytes."""
        for plan in list(self.plans):
            if not plan.experiment.corpus.faults:
                try:
                    self._keys[plan] = plan_key(plan)
                except AvfuseError as error:
                    # To be listed with the faults that reading the recordings finds.
                    plan.experiment.corpus.faults.append(str(error))

    def chosen(self, plan: Plan) -> list[SplitPlan]:
        """List the splits of a plan that this command works on: all, or that of --split."""
        return [split for split in plan.splits if self.only_split in (None, split.name)]

    def goals(self, plan: Plan, stage: str) -> list[Task]:
        """List the tasks that bring a plan's chosen splits up to a stage."""
        of_splits = [task for split in self.chosen(plan) for task in split.goals(stage)]
        return [*plan.media, plan.copies, *plan.cuts, *of_splits]

    def plan(self) -> None:
        """Check that OUT can be written, plan all variants, and tell the user what was decided for them."""
        self.outputs.check(TOP_FILES)
        self.store.require_locks()
        self.runner.run(self.corpus_tasks())
        self.make_plans()
        self.identify()
        for note in dict.fromkeys(note for plan in self.plans for note in plan.experiment.notes):
            self.runner.messages.note(note)

    def run(self, stage: str) -> None:
        """Bring the chosen splits up to a stage, running whatever earlier work is missing."""
        self.plan()
        for plan in list(self.plans):
            # Decoding a corpus may take hours, so what is wrong with its lists is said first.
            with self._for(plan.experiment.name):
                raise_faults(self._list_faults[plan])
        self._reach("prepare")
        self.check_corpora()
        self._cut_takes()
        if not self.plans:
            return
        trains = STAGES.index(stage) >= STAGES.index("train")
        if trains:
            self.outputs.check(self._model_files())
        self._claim()
        self._reach(stage)
        if trains:
            self._publish_splits({plan: self.chosen(plan) for plan in self.plans}, stage != "train")
            self._tell_automatic_settings()

    def _cut_takes(self) -> None:
        """Cut the training sides' long takes, if there are any, and plan the splits anew with the pieces."""
        told = {note for plan in self.plans for note in plan.experiment.notes}
        for plan in self.plans:
            plan.cut_takes(self.store)
        if any(plan.cuts for plan in self.plans):
            self._reach("prepare")
            for plan in self.plans:
                plan.cut_takes(self.store)
            for note in dict.fromkeys(
                n for plan in self.plans for n in plan.experiment.notes if n not in told
            ):
                self.runner.messages.note(note)

    def _tell_automatic_settings(self) -> None:
        for plan in self.plans:
            models = {s.name: self.store.path(s.model) for s in self.chosen(plan) if isinstance(s, HmmSplit)}
            files = {name: folder / AUTO_FILE for name, folder in models.items()}
            if line := auto_line({name: read_json(file) for name, file in files.items() if file.is_file()}):
                self.runner.messages.note(f"{plan.experiment.name}: auto became: {line}.")

    def check_corpora(self) -> None:
        """Fail each variant whose corpus has faults. Its recordings must have been decoded."""
        for plan in list(self.plans):
            with self._for(plan.experiment.name):
                survey = read_survey(map(self.store.path, plan.media))
                copies = read_json(self.store.path(plan.copies) / COPIES_FILE)
                raise_faults(recording_faults(plan.experiment, survey, copies))

    def gather(self, with_report: bool, show: Callable[[str], None] | None = None) -> bool:
        """Score the splits that are decoded, by any process. Returns whether there were any.

        show: is given the table as soon as it is known, before any figure is drawn.
        """
        noted: set[str] = set()
        with self.store.lock("gather"):
            done = {
                plan: [s for s in plan.splits if s.hypotheses and all(map(self.store.has, s.hypotheses))]
                for plan in self.plans
            }
            for plan, splits in done.items():
                with self._for(plan.experiment.name):
                    raise_faults(list(dict.fromkeys(plan.experiment.corpus.faults)))
                    self._report_missing(plan, splits, noted)
            done = {plan: splits for plan, splits in done.items() if splits and plan in self.plans}
            if not done:
                return False
            if self.outputs.key is None:
                self._claim()
            files = self._made(results_tasks(done, self.store))
            if is_less := self._is_less_than_published(files["results.csv"]):
                self.runner.messages.note(f"The results in {self.store.out} cover more splits, and stay.")
            else:
                self.outputs.publish({name: path for name, path in files.items() if name in RESULT_FILES})
            if show:
                caveats = {plan.experiment.name: plan.experiment.caveats for plan in self.plans}
                show(format_tables(files, caveats))
            self._publish_splits(done, True)
            if with_report and not is_less:
                report = report_task(done, sorted(self.errors), self.store)
                self.outputs.publish(self._made([report]), ["figures", "tables"])
            return True

    def _made(self, tasks: list[Task]) -> dict[str, Path]:
        """Runs them. Returns their files by name."""
        self.runner.run(tasks)
        raise_faults(self.runner.errors(tasks))
        return {name: path for task in tasks for name, path in files_in(self.store.path(task)).items()}

    def raise_errors(self) -> None:
        """Raise one error for all the variants that have failed, if there are any."""
        if len(self.variants) == 1 and self.errors:
            raise next(iter(self.errors.values()))
        raise_faults([f"the variant {name} failed.\n{error}" for name, error in self.errors.items()])

    def _is_less_than_published(self, new: Path) -> bool:
        """As when one split is run again after the cache was freed."""
        old = self.store.out / "results.csv"
        if not old.is_file() or old.stat().st_size <= new.stat().st_size:
            return False
        return read_accuracies(new).keys() < read_accuracies(old).keys()

    def _report_missing(self, plan: Plan, done: list[SplitPlan], noted: set[str]) -> None:
        """noted: what has been said for other variants."""
        missing = [split.name for split in plan.splits if split.split.test and split not in done]
        if not missing:
            return
        which = f"split {missing[0]} is" if len(missing) == 1 else f"splits {', '.join(missing)} are"
        text = f"{which} not decoded with these settings, so there is no mean."
        if self.only_split is None or self.only_split in missing:
            self.errors[plan.experiment.name] = AvfuseError(
                f"{plan.experiment.name}: {text}\n`avfuse run` decodes what is missing."
            )
        elif (note := f"{plan.recipe.name}: {text}") not in noted:
            self.runner.messages.note(note)
            noted.add(note)

    def _reach(self, stage: str) -> None:
        goals = {plan: self.goals(plan, stage) for plan in self.plans}
        self.runner.run(task for tasks in goals.values() for task in tasks)
        for plan, tasks in goals.items():
            with self._for(plan.experiment.name):
                # Splits and conditions tend to fail alike.
                by_cause = {error.partition("\n")[0]: error for error in reversed(self.runner.errors(tasks))}
                raise_faults(list(by_cause.values()))

    def _claim(self) -> None:
        """Only once there is something to show, so that a slip of the hand moves no results."""
        models = {
            folder: model for plan in self._keys for folder, model in self._models(plan, plan.splits).items()
        }
        inputs = paths_in([variant.recipe.model_dump(mode="json") for variant in self.variants])
        described = provenance([plan.experiment for plan in self._keys])
        self.outputs.claim(self.key, described, models, inputs, self.runner.messages.note)
        for note in self.pending:
            note.unlink(missing_ok=True)

    def _publish_splits(self, splits: Done, decoded: bool) -> None:
        files: dict[str, Path] = {}
        for plan, split in [(each, split) for each in splits for split in splits[each]]:
            for folder, model in self._models(plan, [split]).items():
                files |= files_in(model, f"{folder}/")
            if decoded and split.split.test:
                folder = self._folder("hypotheses", plan, split)
                for condition, task in zip(plan.experiment.conditions, split.hypotheses, strict=True):
                    files |= files_in(self.store.path(task), f"{folder}/{condition.folder}/")
                for name in ("references.mlf", CLASSES_FILE):
                    if (path := self.store.path(split.scores[0]) / name).is_file():
                        files[f"{folder}/{name}"] = path
        self.outputs.publish({name: path for name, path in files.items() if name not in self._published})
        self._published |= files.keys()

    def _folder(self, kind: str, plan: Plan, split: SplitPlan) -> str:
        variant = [variant_folder(plan.experiment.name)] if len(self.variants) > 1 else []
        return "/".join([kind, *variant, split.name])

    def _model_files(self) -> Iterator[str]:
        """Names that a later stage will write, so that a clash shows before the work and not after."""
        for plan in self.plans:
            for folder in self._models(plan, self.chosen(plan)):
                yield from (f"{folder}/{name}" for name in (MANIFEST_FILE, MODELS_FILE))

    def _models(self, plan: Plan, splits: Sequence[SplitPlan]) -> dict[str, Path]:
        """Give the folders in OUT that the splits' models go to, each with its place in the cache.

        A `trained` model that lies in that very folder is left as it is.
        """
        source = plan.recipe.trained and plan.recipe.trained.resolve()
        folders = {self._folder("models", plan, s): s.model for s in splits if isinstance(s, HmmSplit)}
        return {
            folder: self.store.path(model)
            for folder, model in folders.items()
            if (self.store.out / folder).resolve() != source
        }

    @contextmanager
    def _for(self, variant: str) -> Iterator[None]:
        try:
            yield
        except AvfuseError as error:
            self.errors[variant] = error
            self.plans = [plan for plan in self.plans if plan.experiment.name != variant]
