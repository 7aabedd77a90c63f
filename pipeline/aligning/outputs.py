"""The files that `avfuse align` writes, and the summary that it prints."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from ...base.errors import UsageError
from ...base.files import file_name, write_whole
from ...base.tables import format_table
from ...corpus.label_times import header_of
from ...corpus.timed_labels import HTK_UNITS_PER_SECOND
from ...corpus.utterances import Utterance
from ...htk.formats.labels import Label, format_mlf
from ...recogniser.aligning.alignment import OTHER_SPEECH, REASONS, UNKNOWN_WORD, Alignment
from ...report.ctm import format_ctm
from ...report.textgrid import Span, format_textgrid
from ..data.hypotheses import pattern

TABLES = "utterances.csv", "words.csv", "doubts.csv"
TIMED_FILES = "words.ctm", "words.mlf", "phones.ctm", "phones.mlf"
MOST_LISTED = 10

Aligned = Mapping[str, Alignment]


class Outputs:
    """The files of a corpus's alignments. Making it checks that none of them is there already.

    grids: each TextGrid's path, with its utterances. segments: the path of the list of utterances, if wanted.
    """

    def __init__(
        self, utterances: Sequence[Utterance], corpus: Path, to: Path, segments: Path | None, overwrite: bool
    ) -> None:
        self.to, self.segments, self.utterances = to, segments, {each.id: each for each in utterances}
        self.grids = {to / f"{name}.TextGrid": own for name, own in _by_grid(utterances, corpus).items()}
        if segments and segments.exists() and segments.samefile(corpus):
            raise UsageError(f"--segments {segments}: this is the corpus's own list.\nName a new file.")
        paths = [
            *self.grids,
            *(to / name for name in TABLES + TIMED_FILES),
            *([segments] if segments else []),
        ]
        for path in (path for path in paths if path.exists() and not overwrite):
            raise UsageError(f"{path}: it is there already.\nGive --overwrite, or another place.")

    def write(self, aligned: Aligned) -> None:
        """Write all files. An utterance whose text does not belong to it is only in the tables."""
        timed = {name: each for name, each in aligned.items() if not each.is_foreign}
        files = {self.to / name: text for name, text in zip(TABLES, self._tables(aligned), strict=True)}
        for tier in ("words", "phones") if any(each.phones for each in timed.values()) else ("words",):
            spans = {name: _tiers(each)[tier] for name, each in timed.items()}
            files[self.to / f"{tier}.ctm"] = "".join(map(format_ctm, spans, spans.values()))
            files[self.to / f"{tier}.mlf"] = format_mlf(
                (pattern(name, "lab"), list(map(_label, own))) for name, own in spans.items()
            )
        if self.segments:
            files[self.segments] = format_table(self._segment_rows(timed, self.segments.parent))
        for path, utterances in self.grids.items():
            if own := [(each, timed[each.id]) for each in utterances if each.id in timed]:
                files[path] = _textgrid(own, self.to / "phones.ctm" in files)
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, text)

    def summary(self, aligned: Aligned) -> str:
        """Say what was aligned, and list the most doubtful utterances with their gravest reasons."""
        doubtful = [(name, aligned[name]) for name in doubtful_first(aligned) if aligned[name].doubts]
        words, done = (
            sum(len(each.words) for each in aligned.values()),
            sum(not a.is_foreign for a in aligned.values()),
        )
        lines = [f"{self.to}: aligned {words} words in {done} of {len(self.utterances)} utterances."]
        if doubtful:
            lines.append(f"{len(doubtful)} to check; {self.to / TABLES[2]} has every place:")
        for name, each in doubtful[:MOST_LISTED]:
            more = f" (and {len(each.doubts) - 1} more)" * (len(each.doubts) > 1)
            gravest = min(each.doubts, key=lambda doubt: REASONS.index(doubt.reason))
            lines.append(f"  {name}\tfit {each.fit:.2f}\t{gravest}{more}")
        return "\n".join(lines)

    def _tables(self, aligned: Aligned) -> Iterator[str]:
        utterances: list[Sequence[object]] = [("id", "speaker", "file", "fit", "words", "aligned", "reasons")]
        words: list[Sequence[object]] = [("id", "word", "start", "end", "fit")]
        doubts: list[Sequence[object]] = [("id", "reason", "start", "end", "text")]
        for name in doubtful_first(aligned):
            said, each = self.utterances[name], aligned[name]
            reasons = "; ".join(sorted({doubt.reason for doubt in each.doubts}, key=REASONS.index))
            file, counts = next(iter(said.sources.values())), (len(said.words), len(each.words))
            utterances.append((name, said.speaker, file, f"{each.fit:.2f}", *counts, reasons))
            words += [
                (name, word, f"{start:.3f}", f"{end:.3f}", "" if fit is None else f"{fit:.2f}")
                for word, start, end, fit in each.words
            ]
            doubts += [
                (name, why, f"{start:.3f}", f"{end:.3f}", text) for why, start, end, text in each.doubts
            ]
        return map(format_table, (utterances, words, doubts))

    def _segment_rows(self, aligned: Aligned, folder: Path) -> Iterator[Sequence[object]]:
        tracks = list(next(iter(self.utterances.values())).sources)
        yield "id", "speaker", *tracks, "start", "end", "text"
        for name, each in aligned.items():
            whole, segments = self.utterances[name], each.utterances()
            files = [
                Path(os.path.relpath(whole.sources[t].resolve(), folder.resolve())).as_posix() for t in tracks
            ]
            for number, (words, start, end) in enumerate(segments, 1):
                times = f"{whole.start + start:.3f}", f"{whole.start + end:.3f}"
                text = " ".join(word.word for word in each.words[words])
                yield (
                    f"{name}_{number:04d}" if len(segments) > 1 else name,
                    whole.speaker,
                    *files,
                    *times,
                    text,
                )


def doubtful_first(aligned: Aligned) -> list[str]:
    """Order the utterances' ids by their gravest doubt, and then from the worst fit up."""

    def rank(name: str) -> tuple[int, float]:
        reasons = (REASONS.index(doubt.reason) for doubt in aligned[name].doubts)
        return min(reasons, default=len(REASONS)), aligned[name].fit

    return sorted(aligned, key=rank)


def _by_grid(utterances: Sequence[Utterance], corpus: Path) -> dict[str, list[Utterance]]:
    """Name a TextGrid for each speaker's part of each file: as the file is named in a folder of recordings.

    Where two would get one name, or utterances overlap, each utterance has its own, named by its id.
    """
    groups: dict[tuple[str, Path], list[Utterance]] = defaultdict(list)
    for utterance in sorted(utterances, key=lambda each: each.start):
        groups[utterance.speaker, next(iter(utterance.sources.values()))].append(utterance)

    def name_of(speaker: str, file: Path, own: Sequence[Utterance]) -> str:
        stem = file if file.is_dir() else file.with_suffix("")
        if stem.is_relative_to(corpus) and own[0].id.startswith("_".join(stem.relative_to(corpus).parts)):
            return stem.relative_to(corpus).as_posix()
        return f"{file_name(speaker)}/{stem.name}"

    names = {key: name_of(*key, own) for key, own in groups.items()}
    uses, grids = Counter(name.casefold() for name in names.values()), dict[str, list[Utterance]]()
    for key, own in groups.items():
        overlaps = any(
            first.end is None or first.end > second.start + 1e-6 for first, second in pairwise(own)
        )
        if uses[names[key].casefold()] > 1 or overlaps:
            grids |= {f"{file_name(each.speaker)}/{file_name(each.id)}": [each] for each in own}
        else:
            grids[names[key]] = own
    return grids


def _tiers(alignment: Alignment) -> dict[str, list[Span]]:
    marked = (doubt for doubt in alignment.doubts if doubt.reason in (OTHER_SPEECH, UNKNOWN_WORD))
    return {
        "words": [word[:3] for word in alignment.words],
        "phones": [*alignment.phones],
        "doubts": [doubt[:3] for doubt in marked],
    }


def _textgrid(parts: Sequence[tuple[Utterance, Alignment]], has_phones: bool) -> str:
    """Put a file's utterances into one TextGrid, whose times count from the start of the file."""
    tiers: dict[str, list[Span]] = defaultdict(list)
    for utterance, alignment in parts:
        for name, spans in _tiers(alignment).items():
            tiers[name] += [
                (text, utterance.start + start, utterance.start + end) for text, start, end in spans
            ]
    duration = utterance.start + alignment.duration
    if utterance.end is not None:
        duration = max(duration, header_of(next(iter(utterance.sources.values()))).duration)
    is_wanted = {"words": True, "phones": has_phones, "doubts": bool(tiers["doubts"])}
    return format_textgrid({name: spans for name, spans in tiers.items() if is_wanted[name]}, duration)


def _label(span: Span) -> Label:
    text, start, end = span
    return Label(text, round(start * HTK_UNITS_PER_SECOND), round(end * HTK_UNITS_PER_SECOND))
