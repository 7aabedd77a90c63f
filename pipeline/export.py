"""One split's models and test set, as the files that HTK needs to decode and score it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..base.arrays import Array
from ..base.errors import AvfuseError, UsageError
from ..base.files import file_name, write_whole
from ..base.words import SILENCE
from ..corpus.timed_labels import HTK_UNITS_PER_SECOND
from ..frontend.conditions import Condition
from ..frontend.settings import COMPENSATED, GAUSSIANS
from ..fusion.weights import exponents_of, named_weights
from ..hmm.model.parameters import Parameter
from ..hmm.search.graph import Lexicon, Pronunciation, WordGraph
from ..htk.formats.dictionary import format_dictionary
from ..htk.formats.labels import Label, format_mlf
from ..htk.formats.models import write_mmf
from ..htk.formats.parameters import Kind, Parameters, write_parameters
from ..htk.formats.slf import format_slf
from ..htk.formats.strings import quote
from ..recipe.variants import Variant
from ..recogniser.folder import DICTIONARY_FILE, LIST_FILE, MODELS_FILE, NETWORK_FILE, write_model_list
from ..recogniser.language import LanguageModel
from ..recogniser.system import System
from .batch import Batch
from .data.evaluation_set import EvaluationSet
from .engine.runner import Runner
from .engine.tasks import Finished, Task, finished
from .plans.hmm_plan import HmmSplit
from .stored_models import trained_model
from .stored_run import chosen, stored_variant

COMMANDS = (
    f"HVite -H {MODELS_FILE} -S test.scp -w {NETWORK_FILE} -l '*' -i recognised.mlf "
    f"{DICTIONARY_FILE} {LIST_FILE}",
    "HResults -I references.mlf words recognised.mlf",
)


def export_split(runner: Runner, split: str, to: Path, variant: str | None, condition: str | None) -> None:
    """Write a split's models, test features and references for HTK, into the new or empty folder `to`.

    Nothing is trained: the split must be up to date in OUT.
    """
    if to.exists() and (not to.is_dir() or any(to.iterdir())):
        raise UsageError(f"--to {to}: something is there already.\nName a new or empty folder.")
    plan, model = _split_plan(runner, stored_variant(runner.store.out, variant), split)
    by_name = {known.folder: known for known in (Condition(), *plan.experiment.conditions)}
    side = plan.evaluation(by_name[chosen("--condition", condition or Condition().folder, list(by_name))])
    media = [task for task in side.media if isinstance(task, Task)]
    runner.run(media)
    if errors := runner.errors(media):
        raise AvfuseError(errors[0])

    to.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=to) as name:
        data = EvaluationSet(finished(replace(side, model=Finished(model), extracted={}), runner.store.path))
        _write(Path(name), plan, data)
        for path in sorted(Path(name).iterdir()):
            path.rename(to / path.name)


def htk_name(utterance: str) -> str:
    """Turn an id into a file name for HTK's script files, in which an equals sign would start a physical
    name.
    """
    return file_name(utterance).replace("=", "~")


def write_streams(path: Path, streams: Sequence[Array], frame_rate: float) -> None:
    """Write the streams' features, each (frames, columns), side by side into one HTK parameter file."""
    write_parameters(
        path, Parameters(np.hstack(streams), round(HTK_UNITS_PER_SECOND / frame_rate), Kind("USER"))
    )


def _split_plan(runner: Runner, variant: Variant, name: str) -> tuple[HmmSplit, Path]:
    if variant.recipe.adapt.by != "none":
        raise UsageError(f"{variant.name}: it has models for each speaker.\nExport a recipe without `adapt`.")
    scorers = {stream.scoring.name for stream in variant.recipe.all_streams().values()}
    if variant.recipe.neural or variant.recipe.hybrid or scorers - {GAUSSIANS, COMPENSATED}:
        raise UsageError(
            f"{variant.name}: HTK cannot run its networks.\nExport a recipe without `neural` and scorers."
        )
    if (triphones := variant.recipe.model.triphones) and triphones.across_words:
        raise UsageError(
            f"{variant.name}: its trees ask where a word ends, which HTK's triphones cannot say.\n"
            "Export a recipe with model.triphones.across_words: false."
        )
    batch = Batch([variant], runner, name)
    runner.run(batch.corpus_tasks())
    batch.make_plans()
    batch.raise_errors()
    plan = next(iter(batch.chosen(batch.plans[0])), None)
    if not isinstance(plan, HmmSplit) or not (model := trained_model(runner, plan)):
        raise AvfuseError(
            f"{runner.store.out}: split {name} is not trained, or its corpus or recipe has changed.\n"
            "Run the recipe, or `avfuse train`, first."
        )
    if not plan.split.test:
        raise UsageError(
            f"--split {name}: it has no test side.\nIts folder under models/ holds HTK's files as they are."
        )
    return plan, model


def _for_hvite(system: System) -> tuple[Lexicon, WordGraph]:
    """Give a system's words as HVite takes them: spelled in models, and with all weights in one network."""
    lexicon, graph, scale = system.lexicon, system.graph, 1.0
    if graph is None:
        ngram, (penalty, scale), pauses = LanguageModel.of(system.learned)
        if pauses or len(ngram.orders) > 2:
            raise UsageError(
                "HVite takes no trigrams or probabilities of pauses.\nExport a recipe without them."
            )
        graph = (
            ngram.bigram().graph().weighted(scale=scale, penalty=penalty).simplified().with_optional(SILENCE)
        )
    tying = system.tying

    def spelled(way: Pronunciation) -> Pronunciation:
        around = ["", *way.models, ""]
        names = tuple(map(tying.name, around, way.models, around[2:])) if tying else way.models
        return Pronunciation(names, way.output, scale * way.weight)

    return {word: list(map(spelled, ways)) for word, ways in lexicon.items()}, graph


def _write(into: Path, plan: HmmSplit, data: EvaluationSet) -> None:
    decoder = data.decoder
    lexicon, graph = _for_hvite(decoder.system)
    write_whole(into / DICTIONARY_FILE, format_dictionary(lexicon))
    write_whole(into / NETWORK_FILE, format_slf(graph))
    write_model_list(into, decoder.table.models.models)
    # The stored exponents are those of training; HVite is to use those of the method `fixed`.
    weights = named_weights(decoder.manifest.fusion["fixed"]["weight"], decoder.streams)
    for state in decoder.table.states if len(decoder.streams) > 1 else ():
        state.exponents = Parameter(exponents_of(weights, decoder.streams))
    write_mmf(into / MODELS_FILE, decoder.table.models)

    (into / "features").mkdir()
    names = {reference: htk_name(reference.id) for reference in plan.references}
    for reference, name in names.items():
        recording = data.recording(reference.id)
        streams = [extractor.features(recording) for extractor in decoder.extractors.values()]
        write_streams(into / "features" / f"{name}.htk", streams, decoder.frame_rate)
    write_whole(into / "test.scp", "".join(f"features/{name}.htk\n" for name in names.values()))
    entries = (
        (f"*/{name}.lab", [Label(word) for word in reference.text]) for reference, name in names.items()
    )
    write_whole(into / "references.mlf", format_mlf(entries))
    words = {*decoder.lexicon, *(word for reference in names for word in reference.text)}
    write_whole(into / "words", "".join(f"{quote(word)}\n" for word in sorted(words)))
    write_whole(
        into / "decode.sh", "\n".join(["#!/bin/sh", "set -e", 'cd -- "$(dirname -- "$0")"', *COMMANDS, ""])
    )
