"""Recognising a recording block by block, with a bounded look-ahead and memory.

Each block is scored within a window of recent speech, just as an utterance would be.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.words import SILENCE
from ..frontend.blocks import joined
from ..frontend.recording import Recording
from ..fusion.method import Fused
from ..hmm.model.scores import StreamScores
from ..hmm.search.graph import Link
from ..hmm.search.online import OnlineSearch
from ..hmm.search.viterbi import BestPath, WordSpan
from .confidence import LONGEST_PAUSE, SCALE, frame_cues, misfits, word_cues
from .decoder import Decoder, RecognisedWord

# In seconds: no word lasts longer.
TRACED = 6.0
WORDS_OF_A_PHRASE = 8


class Pace(NamedTuple):
    """block: in seconds. ahead, window: the blocks that are waited for, and that are scored together."""

    block: float
    ahead: int
    window: int

    def at(self, frame_rate: float) -> "Pace":
        """With a whole number of frames in a block."""
        return self._replace(block=max(1, round(self.block * frame_rate)) / frame_rate)


LIVE, STORED = Pace(0.2, 3, 18), Pace(0.75, 2, 7)


class Scored(NamedTuple):
    """method: that which fused them. None stands for a window without speech."""

    method: str
    scores: StreamScores
    fused: Fused


class Continuous:
    """Whatever the model can recognise may come again and again, with pauses between.

    weights: by stream, of the last block that was settled, from the frame `weights_from` on.
    rejected: how many words were left out as noise.
    """

    def __init__(
        self, decoder: Decoder, score: Callable[[Recording], Scored | None], pace: Pace, rejects_noise: bool
    ) -> None:
        self.rejected, self.weights_from, self._rejects_noise = 0, 0, rejects_noise
        self.decoder, self.pace, self._score = decoder, pace.at(decoder.frame_rate), score
        self._size, graph = round(self.pace.block * decoder.frame_rate), decoder.search.graph
        self._search = decoder.search.through(
            replace(graph, links=(*graph.links, Link(graph.end, graph.start, SILENCE)))
        )
        self._online: OnlineSearch | None = None
        self._kept = round(TRACED * decoder.frame_rate)
        self._settled, self._waiting = list[tuple[Recording, bool]](), list[Recording]()
        self._recent = deque[tuple[Array, Array]]()
        self._phrase, self._last_end, self._skipped = deque[Array](maxlen=WORDS_OF_A_PHRASE), 0, 0
        self.weights: dict[str, Array] = {}

    def hear(self, block: Recording) -> list[RecognisedWord]:
        """The words that have ended before the blocks that are still waited for."""
        self._waiting.append(block)
        return self._advance(has_ended=False) if len(self._waiting) > self.pace.ahead else []

    def finish(self) -> list[RecognisedWord]:
        return self._advance(has_ended=True) if self._waiting else []

    def _advance(self, has_ended: bool) -> list[RecognisedWord]:
        window = joined([*(block for block, _ in self._settled), *self._waiting])
        first, scored = len(self._settled) * self._size, self._score(window)
        taken = self._waiting.pop(0)
        if scored is None or scored.scores.frames < first + (1 if has_ended else self._size + 1):
            return self._pass_over(taken)
        network, table, scores = self._search.space(scored.fused)
        if self._online is None:
            self._online, self._silence = (
                OnlineSearch(network, table, self._kept),
                self._search.silence(table),
            )
        online = self._online
        scores, misfit = scores[first:], misfits(scored.scores, scored.fused)[first:]
        self.weights_from = self._skipped + online.frames
        size = 0 if has_ended else self._size
        if size:
            online.settle(scores[:size])
            self._recent.append((scores[:size].copy(), misfit[:size]))
            while (len(self._recent) - 2) * size >= self._kept:
                self._recent.popleft()
        exponents = scored.fused.exponents
        settled = slice(first, first + size if size else None)
        self.weights = (
            {} if exponents is None else dict(zip(scored.scores, exponents[settled].T, strict=True))
        )
        if not (path := online.best_path(scores[size:], has_ended)):
            return []
        self._keep(taken, is_silent=self._is_silent(path, online.frames - size, online.frames))
        spans = [
            span._replace(start=max(span.start, self._last_end))
            for span in path.words()
            if span.output
            and span.start + span.end > 2 * self._last_end
            and (has_ended or span.end <= online.frames)
        ]
        spans = [span for span in spans if span.end > online.frames - self._kept // 2]
        return self._judged(scored.method, path, spans, scores[size:], misfit[size:]) if spans else []

    def _pass_over(self, block: Recording) -> list[RecognisedWord]:
        """The search starts anew after it."""
        self._skipped += self._size + (self._online.frames if self._online else 0)
        self._online, self._last_end, self.weights = None, 0, {}
        self._recent.clear()
        self._phrase.clear()
        self._keep(block, is_silent=True)
        return []

    def _keep(self, block: Recording, is_silent: bool) -> None:
        """Long pauses leave the window first. Levels and means are taken over it, and need speech."""
        self._settled.append((block, is_silent))
        if len(self._settled) + self.pace.ahead >= self.pace.window:
            silent = [at for at, (_, each) in enumerate(self._settled) if each]
            del self._settled[silent[0] if 3 * len(silent) > len(self._settled) else 0]

    @staticmethod
    def _is_silent(path: BestPath, start: int, end: int) -> bool:
        within = path.network.arc_instance[path.arcs[(path.frames > start) & (path.frames <= end)]]
        return not any(path.network.instances[at].pronunciation.output for at in set(within.tolist()) - {-1})

    def _judged(
        self, method: str, path: BestPath, spans: list[WordSpan], ahead: Array, misfit: Array
    ) -> list[RecognisedWord]:
        """With their confidences, and without those of a phrase that is no speech so far."""
        assert self._online
        rate, weights, states = self.decoder.frame_rate, self.decoder.confidence(method), path.states()
        scores, misfit = (
            np.concatenate(each)[-len(states) :] for each in zip(*self._recent, (ahead, misfit), strict=True)
        )
        begin, visits = (
            self._online.frames + len(ahead) - len(scores),
            self._online.visits(ahead, spans[0].start - 1, SCALE),
        )
        cues = word_cues(
            path.network,
            visits,
            spans,
            frame_cues(scores, states[-len(scores) :], misfit, self._silence),
            begin,
            rate,
        )
        words = []
        for span, own, confidence in zip(spans, cues, weights.confidences(cues).tolist(), strict=True):
            if span.start - self._last_end > LONGEST_PAUSE * rate:
                self._phrase.clear()
            self._phrase.append(own)
            self._last_end = span.end
            if self._rejects_noise and not weights.is_speech(np.array(self._phrase)):
                self.rejected += 1
                continue
            start, end = (span.start + self._skipped) / rate, (span.end + self._skipped) / rate
            words.append(RecognisedWord(span.output, start, end, span.score, confidence))
        return words
