"""A stored model at work. The decode stage and `avfuse recognize` both go through here."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base.arrays import Array, read_arrays
from ..base.errors import AvfuseError
from ..corpus.spelling import SILENCE
from ..hmm.calibration import Calibration
from ..hmm.evidence import Evidence
from ..hmm.fusion import CALIBRATED, METHODS, Fused, Options, single
from ..hmm.graph import transcript
from ..hmm.lanes import best_words
from ..hmm.network import Network, compile_network
from ..hmm.pool import Pool
from ..hmm.viterbi import best_path
from ..htk.formats.dictionary import read_dictionary
from ..htk.formats.models import read_mmf
from ..htk.formats.slf import read_slf
from ..neural.hybrid import Hybrid
from .front_end import FrontEnd, wrong_width
from .model_folder import DICTIONARY_FILE, HYBRID_FILE, MODELS_FILE, NETWORK_FILE, Manifest
from .signals import Recording
from .stream_weights import exponents_of


class Heard(NamedTuple):
    """Times are in seconds."""

    word: str
    start: float
    end: float
    score: float


class Recogniser:
    def __init__(self, folder: Path) -> None:
        self.manifest = manifest = Manifest.load(folder)
        self.front_end = FrontEnd.load(manifest.front_end, [folder])
        if manifest.front_end.lips and "video" not in self.front_end.learned:
            raise AvfuseError(f"{folder}: lips.npz is missing.\nCopy the model again.")
        self.streams = list(manifest.front_end.all_streams())
        self.frame_rate = manifest.front_end.frame_rate
        self.pool = Pool(read_mmf(folder / MODELS_FILE))
        self.lexicon = read_dictionary(folder / DICTIONARY_FILE)
        graph = read_slf(folder / NETWORK_FILE).simplified()
        used = {name for ways in self.lexicon.values() for way in ways for name in way.models}
        lacking = sorted({*graph.words()} - self.lexicon.keys()) or sorted(
            used - self.pool.models.models.keys()
        )
        if lacking or len(self.streams) != len(self.pool.streams):
            what = f'"{lacking[0]}" has no model' if lacking else "the number of streams differs"
            raise AvfuseError(f"{folder}: its files do not belong together: {what}.\nCopy the model again.")
        self.network = compile_network(graph, self.lexicon, self.pool)
        self.hybrids = {
            stream: Hybrid.from_arrays(read_arrays(folder / HYBRID_FILE.format(stream)))
            for stream in manifest.hybrid
        }
        self.options = Options(
            exponents_of(manifest.decoding.weights, self.streams),
            round(manifest.decoding.window * self.frame_rate),
            Calibration.from_plain(manifest.calibration) if manifest.calibration else None,
        )

    def evidence(self, recording: Recording, streams: Sequence[str] | None = None) -> Evidence:
        """Of all the model's streams, or of these."""
        streams = streams or self.streams
        indices = list(map(self.streams.index, streams))
        features = self.front_end.features(recording, streams)
        for stream, index, frames in zip(streams, indices, features, strict=True):
            if frames.shape[1] != (width := self.pool.models.widths[index]):
                raise wrong_width(stream, frames.shape[1], width)
        scores = self.pool.scores(features, indices)
        for stream, frames, own in zip(streams, features, scores, strict=True):
            if stream in self.hybrids:
                network = self.manifest.hybrid[stream] * self.hybrids[stream].scores(frames)
                # A network is sure of itself even on garbage. The Gaussians' level keeps a fault visible.
                own[:] = network + (own.max(axis=1) - network.max(axis=1))[:, None]
        return Evidence(scores, self.pool.peaks[indices])

    def fuse(self, evidence: Evidence, method: str, streams: Sequence[str] | None = None) -> Fused:
        """method: a fusion method, or the name of one stream. streams: those of the evidence, if not all."""
        streams, options = streams or self.streams, self.options
        if method in streams:
            return single(evidence, streams.index(method))
        if len(streams) < len(self.streams):
            assert options.exponents is not None
            options = replace(
                options,
                exponents=exponents_of(dict(zip(self.streams, options.exponents, strict=True)), streams),
                calibration=options.calibration
                and options.calibration.of(list(map(self.streams.index, streams))),
            )
        if method in CALIBRATED and not self.options.calibration:
            raise AvfuseError(
                f"{method}: the model is not calibrated, as it had too few utterances to hold any out.\n"
                "Train on more utterances, or choose another method."
            )
        return METHODS[method](evidence, options)

    def words(self, fused: Fused, network: Network | None = None) -> list[Heard] | None:
        """Without pauses. None where the frames are too few for any path."""
        path = best_path(
            network or self.network, self.pool, fused.scores, self.manifest.decoding.beam or math.inf
        )
        if path is None:
            return None
        return [
            Heard(span.output, span.start / self.frame_rate, span.end / self.frame_rate, span.score)
            for span in path.words()
            if span.output
        ]

    def words_under(
        self, evidence: Evidence, exponents: Array, network: Network | None = None
    ) -> list[tuple[str, ...]]:
        """For each row of static exponents (settings, streams)."""
        if self.manifest.decoding.beam is None:
            return best_words(network or self.network, self.pool, evidence, exponents)
        # Each row prunes in its own way, so they cannot share one search.
        heard = (self.words(Fused(evidence.weighted(row)), network) or [] for row in exponents)
        return [tuple(word.word for word in words) for words in heard]

    def hears_speech(self, fused: Fused) -> bool:
        """Whether any words that it can recognise fit better than silence alone."""
        speech, silence = (best_path(n, self.pool, fused.scores) for n in (self.network, self._silence))
        if speech is None or silence is None:
            return True
        return any(span.output for span in speech.words()) and speech.score > silence.score

    @cached_property
    def _silence(self) -> Network:
        return self.network_of([])

    def network_of(self, words: Sequence[str]) -> Network:
        return compile_network(transcript(words).with_optional(SILENCE), self.lexicon, self.pool)
