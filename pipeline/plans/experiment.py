"""One variant of a recipe, settled against its corpus: what is split, heard and compared."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from ...base.conditions import CLEAN
from ...base.errors import UsageError, place, raise_faults
from ...base.parts import FUSION_METHODS, Choice
from ...base.words import SILENCE_LABELS
from ...corpus.copies import Copies
from ...corpus.splits import Split, effective_speakers
from ...frontend.conditions import Condition
from ...frontend.extractor import StreamSetup
from ...frontend.media_settings import MediaSettings
from ...frontend.settings import AUTO, TrainingSize
from ...fusion.method import family
from ...fusion.methods.joint import JOINT, require_pytorch
from ...fusion.weights import weight_grid
from ...recipe.schema import PHONES, Decode, is_grammar_text
from ...recipe.variants import Variant
from ...recogniser.language import Language
from ...recogniser.training.settings import ORDERS
from ...scoring.results import ORACLE
from ..data.dictionary import undecoded_lines
from ..engine.tasks import content_digest
from .caveats import caveats, scoring_caveats
from .corpus_loading import front_end_for, read_corpus
from .splitting import Splitter
from .trained_model import TrainedModel
from .units import Units

DIAGONAL_STEPS = 20
# A training side with so many speakers has enough real voices, and gains nothing by made-up ones.
MANY_VOICES = 30


class Experiment:
    """One variant of a recipe with its corpus: the streams, splits, conditions and methods that it runs.

    decisions: what was decided for the user, to be told on standard error and in the report.
    """

    def __init__(self, variant: Variant, corpus_paths: Sequence[Path]) -> None:
        self.name, self.recipe = variant.name, variant.recipe
        self.trained = TrainedModel.at(self.recipe.trained) if self.recipe.trained else None
        if self.trained:
            self.recipe = self.trained.streams_in(self.recipe)
        self.language = _language(self.recipe.decode, self.recipe.vocabulary)
        self.corpus = read_corpus(self.recipe, corpus_paths)
        if not self.corpus.utterances:
            raise_faults(list(dict.fromkeys(self.corpus.faults)))
        self.decisions: list[str] = []
        self.arpa = self.language.given_ngram() if isinstance(self.language.language_model, Path) else None
        if isinstance(dictionary := self.recipe.model.dictionary, Path) and (
            lines := undecoded_lines(dictionary)
        ):
            self.corpus.notes.append(
                f"{place(dictionary, lines[0])} is not UTF-8 text, and is left out ({len(lines)} in all). "
                "Save the dictionary as UTF-8 if you need such words."
            )
        word_counts = {utterance.id: len(utterance.words) for utterance in self.corpus.utterances}
        self._settle_units()
        self.synthetic = self.recipe.corpus.format == "demo"
        self.front_end = front_end_for(self.recipe, self.corpus)
        self.streams = list(self.front_end.all_streams())
        if self.trained:
            self.trained.check(self.streams, self.recipe.conditions)
        self.conditions = self._possible(self.recipe.conditions, "conditions")
        self.training_conditions = self._possible(self.recipe.train.conditions, "train.conditions")
        copies = self._copies(self.recipe.train.copies + self.recipe.train.copies_for_new_speakers)
        if any(condition.needs_talkers for condition in (*self.training_conditions, *copies)):
            raise UsageError("train: babble in training needs a source.\nName a recording of it.")
        self.methods = self._methods()
        if JOINT in self.methods:
            require_pytorch("remove it from the recipe")
        for name in self.recipe.hybrid.keys() - {*self.streams}:
            raise UsageError(
                f'hybrid: there is no stream "{name}".\nThe streams are {", ".join(self.streams)}.'
            )
        for name in (name for name in self.recipe.hybrid if self.recipe.all_streams()[name].scorer):
            raise UsageError(f"hybrid.{name}: that stream names a scorer already.\nRemove one of the two.")
        if self.recipe.adapt.by != "none":
            self.front_end.check_adaptable()
        if self.recipe.neural:
            self._check_study()
        self.wants_oracle = ORACLE in self.recipe.methods and len(self.streams) > 1
        self._check_weights()
        self.copies = Copies(self.corpus.utterances, content_digest)
        self.caveats = caveats(self.recipe, self.front_end, self.synthetic, self.trained)
        self.caveats |= scoring_caveats(self.recipe, self.units.are_phones, self.classes)
        self.splits: list[Split] = []
        self._splitter = Splitter(self.recipe, self.corpus, self.copies, self.decisions)
        with self.corpus.noting_faults():
            self.splits = self._splitter.splits()
        sizes = ((sum(word_counts[u.id] for u in split.train), len(split.train)) for split in self.splits)
        new_speakers = all(split.tests_new_speakers for split in self.splits)
        many_voices = all(effective_speakers(split.train) >= MANY_VOICES for split in self.splits)
        side = TrainingSize(*min(sizes, default=(0, 0)), new_speakers, many_voices)
        self.front_end = self.front_end.settled(side)
        if silent := [utterance.id for utterance in self.corpus.utterances if not utterance.words]:
            self.decisions.append(
                f"Nothing is said in {len(silent)} of the recordings, such as {silent[0]}; "
                "words recognised in them count as insertions."
            )
        if self.corpus.excluded:
            self.decisions.append(
                f"The recipe excludes {len(self.corpus.excluded)} of the corpus's recordings."
            )

    def _settle_units(self) -> None:
        """Decide whether words or phones are counted, rewrite the transcripts, and read the classes."""
        given: set[str] = {*(self.language.vocabulary or ())}
        with self.corpus.noting_faults():
            graph = self.language.given_graph()
            given.update(graph.words() if graph else self.arpa.words() if self.arpa else ())
        self.units = Units(self.recipe, self.trained, given - SILENCE_LABELS - {"<unk>"})
        self.units.rewrite(self.corpus)
        if self.units.are_phones and not self.recipe.model.dictionary:
            self.decisions.append(
                "There is no model.dictionary, so the labels are taken to be phones. They are read as words "
                "are: in lower case, and without punctuation around them."
            )
        self.classes: dict[str, str] = {}
        with self.corpus.noting_faults():
            self.classes = self.units.classes(self.corpus)

    @cached_property
    def media(self) -> MediaSettings:
        """Give the settings by which the corpus's files are decoded."""
        return self.front_end.media.model_copy(update={"picture_rate": self.recipe.corpus.picture_rate})

    @property
    def notes(self) -> list[str]:
        """All that the user should be told of the corpus and of the decisions."""
        return [*self.corpus.notes, *self.decisions]

    @property
    def summary(self) -> str:
        """A sentence that gives the corpus's size, the streams and the splits."""
        utterances = self.corpus.utterances
        words = [word for utterance in utterances for word in utterance.text]
        counts = {
            "utterance": len(utterances),
            "speaker": len({u.speaker for u in utterances}),
            self.units.name: len(words),
        }
        sizes = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
        kind = "synthetic " * self.synthetic
        streams = kind + " and ".join(self.streams)
        return f"{sizes} ({len(set(words))} different); {streams}; {self._splitter.summary}."

    @property
    def settled(self) -> dict[str, float | str]:
        """Give, by dotted key, what each `auto` became that the corpus alone decides."""
        settled: dict[str, float | str] = {}
        if self.recipe.splits.by == AUTO and self._splitter.unit:
            settled["splits.by"] = self._splitter.unit
        for name, stream in self.front_end.all_streams().items():
            asked, section = self.recipe.all_streams()[name], StreamSetup.of(self.front_end, name).section
            if asked.choice.settings.get("coefficients") == AUTO:
                settled[f"{section}.coefficients"] = stream.choice.settings["coefficients"]
            if asked.remove_mean == AUTO:
                settled[f"{section}.remove_mean"] = str(stream.remove_mean).lower()
            if asked.splice == AUTO:
                settled[f"{section}.splice"] = str(stream.splice or "none")
        return settled

    @cached_property
    def surface(self) -> tuple[tuple[float, ...], ...]:
        """The grid of two streams' static exponents, which need not sum to one."""
        grid = self.recipe.static_weights
        if grid is None or len(self.streams) != 2:
            return ()
        steps = [round(index * grid.step, 6) for index in range(int(grid.largest / grid.step + 1e-6) + 1)]
        return tuple(product(steps, steps))

    @cached_property
    def diagonal(self) -> tuple[tuple[float, ...], ...]:
        """The rows of static exponents that sum to one, among which the oracle chooses."""
        if not (self.wants_oracle or self.surface):
            return ()
        return tuple(map(tuple, weight_grid(len(self.streams), DIAGONAL_STEPS).tolist()))

    def copies_of(self, split: Split) -> tuple[Condition, ...]:
        """Give the conditions of the copies that each training utterance of a split gets."""
        train = self.recipe.train
        further = train.copies_for_new_speakers if split.tests_new_speakers else ()
        if effective_speakers(split.train) >= MANY_VOICES:
            further = tuple(condition.model_copy(update={"voice": None}) for condition in further)
        return self._copies(train.copies + further)

    def _copies(self, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
        """Leave out the copies that would change none of this corpus's tracks."""
        return tuple(condition for condition in conditions if condition.degraded_tracks & self._raw_tracks)

    @cached_property
    def calibration_conditions(self) -> tuple[Condition, ...]:
        """The conditions under which methods are calibrated, as far as this corpus can be degraded by
        them.
        """
        given = self.recipe.decode.calibrate_under
        return tuple(
            each for each in given if each.degraded_tracks and each.degraded_tracks <= self._raw_tracks
        )

    @property
    def _raw_tracks(self) -> set[str]:
        """Name the tracks that can be degraded, which ready features cannot."""
        return {
            name for name, raw in (("audio", self.front_end.sound), ("video", self.front_end.lips)) if raw
        }

    def choices(self, methods: Iterable[str]) -> tuple[str | Choice, ...]:
        """Give each fusion method with its settings. A stream's name stays a name."""
        return tuple(name if name in self.streams else self.recipe.method(name) for name in methods)

    @cached_property
    def calibrated(self) -> list[Choice]:
        """The methods that learn. `joint` builds on `agreement`, and so does a model of all the data."""
        needs_agreement = self.recipe.splits.by == "all" or JOINT in self.methods
        final = ["agreement"] if needs_agreement and len(self.streams) > 1 else []
        methods = (FUSION_METHODS[name] for name in (*self.methods, *final) if name not in self.streams)
        return [self.recipe.method(name) for name in dict.fromkeys(family(m) for m in methods if m.learns)]

    @cached_property
    def fusion_settings(self) -> dict[str, dict[str, Any]]:
        """The settings that the model stores: of the recipe's methods, and of all built-in ones."""
        named = {*self.methods, *self.recipe.fusion}
        methods = (FUSION_METHODS[name] for name in sorted(FUSION_METHODS.names()))
        families = dict.fromkeys(family(m) for m in methods if m.is_built_in or m.name in named)
        return {name: dict(self.recipe.method(name).settings) for name in families}

    @property
    def usual_fusion(self) -> dict[str, dict[str, Any]]:
        """The settings of the methods that `recognize` takes unless it is told another."""
        names = ("fixed", "agreement", *[JOINT] * (JOINT in self.methods))
        return {name: self.fusion_settings[name] for name in names}

    def _possible(self, conditions: Sequence[Condition], key: str) -> tuple[Condition, ...]:
        for stream, settings in self.front_end.all_streams().items():
            if settings.is_ready and any(stream in condition.degraded_tracks for condition in conditions):
                raise UsageError(
                    f"{key}: the {stream} is ready features, to which no noise or fault can be added.\n"
                    f"Remove those conditions, as with --set {key}=clean."
                )
        kept = tuple(condition for condition in conditions if condition.degraded_tracks <= set(self.streams))
        if len(kept) < len(conditions):
            lacking = " or ".join(sorted({"audio", "video"} - set(self.streams)))
            self.decisions.append(f"There is no {lacking}, so the conditions that degrade it are left out.")
        return kept or (Condition(),)

    def _check_study(self) -> None:
        if self.trained or self.recipe.adapt.by != "none":
            raise UsageError(
                "neural: a study has no model to adapt or to take in.\nRemove adapt and trained."
            )
        if not (self.front_end.sound and self.front_end.lips):
            raise UsageError("neural: the study needs sound and pictures.\nGive a corpus that has both.")
        if any(c.video != CLEAN or c.needs_talkers for c in self.conditions):
            raise UsageError(
                "conditions: a neural study takes no video faults, and babble only with a source.\n"
                "Remove those conditions."
            )

    def _methods(self) -> tuple[str, ...]:
        """Those that decode; the oracle is chosen afterwards. Each further stream is also heard alone."""
        possible = [*self.streams, *([*FUSION_METHODS.names(), ORACLE] if len(self.streams) > 1 else [JOINT])]
        asked = list(dict.fromkeys(self.recipe.methods))
        if dropped := [method for method in asked if method not in possible]:
            self.decisions.append(
                f"With only {' and '.join(self.streams)}, these drop out: {', '.join(dropped)}."
            )
        alone = [stream for stream in self.streams if stream in asked or stream in self.recipe.streams]
        fused = [method for method in asked if method in FUSION_METHODS.parts and method in possible]
        return (*alone, *fused) or tuple(self.streams)

    def _check_weights(self) -> None:
        known = ["audio", "video", *self.recipe.streams]
        for key, weight in (("train", self.recipe.train.weight), ("decode", self.recipe.decode.weight)):
            for name in weight.keys() - known if isinstance(weight, dict) else ():
                raise UsageError(
                    f'{key}.weight: there is no stream "{name}".\nThe streams are {", ".join(self.streams)}.'
                )


def _language(decode: Decode, vocabulary: tuple[str, ...] | None) -> Language:
    """Give a recipe's language, with its files as paths, so that tasks are keyed by their contents."""
    network, grammar, model = decode.network, decode.grammar, decode.language_model_in_use
    of_phones = network == PHONES
    if of_phones:
        network, vocabulary = "loop", None
    return Language.model_construct(
        network=network if network in ("loop", "isolated") else Path(network),
        grammar=grammar if grammar is None or is_grammar_text(grammar) else Path(grammar),
        vocabulary=vocabulary,
        of_phones=of_phones,
        first_word_is_free=decode.penalty == AUTO,
        language_model=model if model in (None, *ORDERS) else Path(str(model)),
    )
