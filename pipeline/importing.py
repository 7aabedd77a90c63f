"""`avfuse import`: a model folder of models that were trained with HTK."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from ..base.errors import AvfuseError, Hints, UsageError, raise_faults
from ..base.parts import Learned
from ..frontend.settings import Streams
from ..hmm.search.graph import WordGraph
from ..htk.common.output import held_back, warn
from ..htk.importing.features import Features, features_of, read_settings
from ..htk.importing.models import read_models
from ..htk.importing.phones import Spelling, spelling_of
from ..recogniser.folder import TYING_FILE, Manifest
from ..recogniser.language import USUAL_WEIGHTS, Language, LanguageModel, WordWeights
from ..recogniser.system import System
from .data.dictionary import pronunciations, undecoded_lines
from .new_model import check_is_free, save_whole

LARGEST_WEIGHT = 1000


class Sentences(NamedTuple):
    """What an imported model recognises: at most one of these files, or else a loop of all its words.

    scale: the factor of the words' log probabilities. penalty: what is added for each word.
    """

    grammar: Path | None = None
    network: Path | None = None
    language_model: Path | None = None
    scale: float | None = None
    penalty: float | None = None


def import_model(
    files: Sequence[Path],
    configs: Sequence[Path],
    dictionary: Path,
    to: Path,
    sentences: Sentences,
    rate: int | None = None,
    silence: str | None = None,
) -> tuple[str, list[str]]:
    """Make the model folder `to` of HTK's model files, their configuration and a dictionary.

    rate: of the sound that they were trained on. silence: the name of its model.
    Returns a sentence that says what was made, and warnings.
    """
    check_is_free(to)
    for path in filter(None, (*files, *configs, dictionary, *sentences[:3])):
        if not path.is_file():
            raise UsageError(f"{path}: there is no such file.\nCheck its name.")
    # A pattern such as model/* names the configuration too.
    files = [path for path in files if not any(map(path.samefile, (*configs, dictionary)))] or files
    weights = _weights(sentences)
    with held_back() as printed:
        settings, listed = read_settings(configs), read_models(files, silence)
        (width,) = listed.models.widths
        features = features_of(listed.kind, width, settings, rate, ", ".join(map(str, configs)))
        if lines := undecoded_lines(dictionary):
            warn(f"{dictionary}: {len(lines):,} lines, from line {lines[0]}, are not UTF-8 and are left out.")
        across_words = settings.get("ALLOWXWRDEXP") and settings.get("FORCECXTEXP")
        spelling = spelling_of(pronunciations(dictionary), dictionary, listed, bool(across_words))
        graph, learned = _searched(sentences, weights, spelling)
    learned |= {TYING_FILE: spelling.tying.to_arrays()} if spelling.tying else {}
    manifest = Manifest(synthetic=False, front_end=_streams(features), beam=None, fusion={})
    save_whole(System(manifest, spelling.models, spelling.lexicon, graph, learned), to)
    words = sum(bool(ways[0].output) for ways in spelling.lexicon.values())
    done = f"{to}: {spelling.description}, of {features.kind} at {features.rate} Hz, and {words:,} words."
    return done, [text.rstrip() for _, text in printed]


def _streams(features: Features) -> Streams:
    """Put the frames where HCopy's are, whose step is whole samples: at 11,025 Hz it is not quite 10 ms."""
    kind, coding, rate = features
    window, shift = coding.in_samples(rate)
    audio = {"front_end": "hcopy", "rate": rate, "window": window / rate}
    audio |= {"coding": asdict(coding), "static_energy": not kind.has("N")}
    return Streams.model_validate({"frame_rate": rate / shift, "audio": audio})


def _weights(sentences: Sentences) -> WordWeights:
    if sum(map(bool, sentences[:3])) > 1:
        raise UsageError("--grammar, --network and --language-model exclude each other.\nGive one.")
    penalty = USUAL_WEIGHTS.penalty if sentences.penalty is None else sentences.penalty
    scale = USUAL_WEIGHTS.scale if sentences.scale is None else sentences.scale
    if not (abs(penalty) <= LARGEST_WEIGHT and 0 < scale <= LARGEST_WEIGHT):
        raise UsageError(
            f"--scale is {scale:g} and --penalty {penalty:g}.\n"
            f"Give a scale above 0, and keep both within {LARGEST_WEIGHT}."
        )
    return WordWeights(penalty, scale)


def _searched(
    sentences: Sentences, weights: WordWeights, spelling: Spelling
) -> tuple[WordGraph | None, dict[str, Learned]]:
    """Give the word graph to search, or else the arrays of a language model."""
    grammar, network, language_model, *_ = sentences
    language = Language(grammar=grammar, network=network or "loop", language_model=language_model)
    lexicon, hint = spelling.lexicon, Hints(spelling.lexicon)
    words = [(word,) for word, ways in lexicon.items() if ways[0].output]
    if given := language.given_graph():
        raise_faults(
            [
                f'{grammar or network}: the word "{word}" cannot be spelled.\n'
                f"{hint(word)}Correct it, or add it to the dictionary in the models' phones."
                for word in given.words()
                if word not in lexicon
            ]
        )
        return language.graph(lexicon, [], weights.penalty, weights.scale), {}
    if not language_model:
        # All words are equally likely.
        weights = weights._replace(penalty=weights.penalty - weights.scale * math.log(len(words)))
    graph, learned = language.sentences(lexicon, words, weights, spelling.tying is not None)
    if language_model and not LanguageModel.of(learned).ngram.words():
        raise AvfuseError(f"{language_model}: the dictionary has none of its words.\nGive two that agree.")
    return graph, learned
