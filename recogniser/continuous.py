"""Recognising a recording block by block, with a bounded look-ahead and memory.

Each block is scored within a window of recent speech, just as an utterance would be.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..frontend.blocks import joined
from ..frontend.recording import Recording, Sound
from ..fusion.method import Fused
from ..hmm.model.scores import StreamScores
from ..hmm.model.state_table import StateTable
from ..hmm.search.paths import WordSpan
from .confidence import LONGEST_PAUSE, misfits, phrases, word_cues
from .decoder import Decoder, RecognisedWord
from .online import OnlineGraph, OnlineTree, repeating, start_online

# In seconds: no word lasts longer.
TRACED = 6.0
WORDS_OF_A_PHRASE = 8


class BlockSizes(NamedTuple):
    """How a long or live recording is cut into blocks.

    block: a block's seconds. ahead: how many blocks are waited for. window: how many are scored together.
    """

    block: float
    ahead: int
    window: int

    def at(self, frame_rate: float) -> "BlockSizes":
        """Round the block's length to a whole number of frames."""
        return self._replace(block=max(1, round(self.block * frame_rate)) / frame_rate)


LIVE, STORED = BlockSizes(0.2, 3, 18), BlockSizes(0.75, 2, 7)


class Scored(NamedTuple):
    """A recording's scores by stream, and what the method of that name has fused them into."""

    method: str
    scores: StreamScores
    fused: Fused


class Continuous:
    """Recognises a recording that arrives in blocks. The model's sentences may repeat, with pauses
    between.

    score: scores a window of the recording, or gives None if it holds no speech.
    weights: each stream's exponents in the last block that was decided, from the frame `weights_from` on.
    left_out: the words that were taken for noise.
    """

    def __init__(
        self,
        decoder: Decoder,
        score: Callable[[Recording], Scored | None],
        sizes: BlockSizes,
        rejects_noise: bool,
    ) -> None:
        self.left_out, self.weights_from, self._rejects_noise = list[RecognisedWord](), 0, rejects_noise
        self.decoder, self.sizes, self._score = decoder, sizes.at(decoder.frame_rate), score
        self._size, self._search = round(self.sizes.block * decoder.frame_rate), repeating(decoder.search)
        self._online: OnlineGraph | OnlineTree | None = None
        self._table: StateTable | None = None
        self._kept = round(TRACED * decoder.frame_rate)
        self._settled, self._waiting = list[tuple[Recording, bool]](), list[Recording]()
        self._recent = deque[tuple[Array, Array]]()
        self._phrase, self._last_end, self._skipped = deque[Array](maxlen=WORDS_OF_A_PHRASE), 0, 0
        self.weights: dict[str, Array] = {}

    def hear(self, block: Recording) -> list[RecognisedWord]:
        """Take the next block, and give the words that have ended before the look-ahead."""
        self._waiting.append(block)
        return self._advance(has_ended=False) if len(self._waiting) > self.sizes.ahead else []

    def finish(self) -> list[RecognisedWord]:
        """Give the words that remain when the recording has ended."""
        return self._advance(has_ended=True) if self._waiting else []

    def _advance(self, has_ended: bool) -> list[RecognisedWord]:
        window = joined([*(block for block, _ in self._settled), *self._waiting])
        first, scored = len(self._settled) * self._size, self._score(window)
        taken = self._waiting.pop(0)
        if scored is None or scored.scores.frames < first + (1 if has_ended else self._size + 1):
            return self._pass_over(taken)
        table, scores = self.decoder.speller.scored(scored.fused)
        # The streams of `coupled` have other states than one of them alone.
        if self._online is None or self._table is not table:
            self._restart()
            self._online, self._table = (
                start_online(self._search, table, self._kept, self.decoder.frame_rate),
                table,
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
        if (words := online.words(scores[size:], has_ended)) is None:
            return []
        self._keep(taken, is_silent=online.is_silent(online.frames - size, online.frames))
        spans = [
            span._replace(start=max(span.start, self._last_end))
            for span in words
            if span.output
            and span.start + span.end > 2 * self._last_end
            and span.end > online.frames - self._kept // 2
        ]
        ended = sum(has_ended or span.end <= online.frames for span in spans)
        cues = self._cues(spans, scores[size:], misfit[size:]) if ended else None
        origin = online.frames - size - first
        return [] if cues is None else self._judged(scored.method, spans, cues, ended, window.sound, origin)

    def _pass_over(self, block: Recording) -> list[RecognisedWord]:
        self._restart()
        self._skipped += self._size
        self._keep(block, is_silent=True)
        return []

    def _restart(self) -> None:
        self._skipped += self._online.frames if self._online else 0
        self._online, self._last_end, self.weights = None, 0, {}
        self._recent.clear()
        self._phrase.clear()

    def _keep(self, block: Recording, is_silent: bool) -> None:
        """Long pauses leave the window first. Levels and means are taken over it, and need speech."""
        self._settled.append((block, is_silent))
        if len(self._settled) + self.sizes.ahead >= self.sizes.window:
            silent = [at for at, (_, each) in enumerate(self._settled) if each]
            del self._settled[silent[0] if 3 * len(silent) > len(self._settled) else 0]

    def _cues(self, spans: list[WordSpan], ahead: Array, misfit: Array) -> Array:
        assert self._online and self._table
        scores, misfit = map(np.concatenate, zip(*self._recent, (ahead, misfit), strict=True))
        begin, silence = (
            self._online.frames + len(ahead) - len(scores),
            self.decoder.speller.silence(self._table),
        )
        return word_cues(
            self._online.heard(spans, scores), scores, misfit, silence, begin, self.decoder.frame_rate
        )

    def _judged(
        self, method: str, spans: list[WordSpan], cues: Array, ended: int, sound: Sound | None, origin: int
    ) -> list[RecognisedWord]:
        """Give the words that have ended, unless their phrase is noise. Its later words count in that too.

        ended: how many of the spans have. sound: of the window, which starts at the search's frame `origin`.
        """
        rate, weights = self.decoder.frame_rate, self.decoder.confidence(method)
        words, time = list[RecognisedWord](), self.decoder.manifest.front_end.clock.edge_time
        confidences = weights.confidences(cues).tolist()
        for phrase in phrases(spans, rate):
            if phrase.start < ended and spans[phrase.start].start - self._last_end > LONGEST_PAUSE * rate:
                self._phrase.clear()
            since = 0 if self._phrase else (spans[phrase.start].start - origin) / rate
            until, so_far = (spans[phrase][-1].end - origin) / rate, np.array([*self._phrase, *cues[phrase]])
            is_noise = self._rejects_noise and weights.is_noise(so_far, sound, since, until)
            for at in range(phrase.start, min(phrase.stop, ended)):
                _, word, start, self._last_end, score = spans[at]
                self._phrase.append(cues[at])
                times = time(start + self._skipped), time(self._last_end + self._skipped)
                heard = RecognisedWord(word, *times, score, confidences[at])
                (self.left_out if is_noise else words).append(heard)
        return words
