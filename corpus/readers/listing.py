"""A user's own corpus: a CSV list with one utterance, or one long labelled recording, in each row."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ...base.errors import AvfuseError, Hints, nearest, place
from ...base.tables import Row, read_table
from ...base.words import Word, words_in
from ...features.media.suffixes import SOUND_SUFFIXES, VIDEO_SUFFIXES
from ..manifests import manifests_in
from ..reader import corpus_reader
from ..transcripts import Labeller
from ..utterances import ONE_SPEAKER, Corpus, Utterance, spoken
from .folder import read_folder
from .kaldi import data_folders, read_kaldi
from .lhotse import read_lhotse

COLUMNS = ("id", "speaker", "repetition", "audio", "video", "text", "labels", "start", "end")
# To pass over one of these would put a speaker on both sides of a split, or take whole files for their parts.
_OTHER_NAMES = {
    "speaker": r"(spk|spkr|speaker|talker|subject|participant|client|person)[ _-]?(id|name)?",
    "start": r"(start|begin)[ _-]?(time|s|sec|ms)?|offset|onset",
    "end": r"(end|stop)[ _-]?(time|s|sec|ms)?",
}
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:[eE][-+]?\d{1,2})?|\d+[.,])")
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)


@corpus_reader("list")
def read_list(
    path: Path,
    corpus: Corpus,
    streams: Sequence[str],
    transcribed_elsewhere: bool,
    label_rate: float | None = None,
    tier: str | None = None,
) -> None:
    """Read a user's own corpus from a CSV list, or from a folder, whose layout is known by what it holds.

    streams: those whose files the list may name, each in the column of its name. transcribed_elsewhere: an
    MLF gives the words. label_rate, tier: as in `Labeller`.
    """
    if data_folders(path):
        return read_kaldi(path, corpus, streams, transcribed_elsewhere)
    if manifests_in(path):
        return read_lhotse(path, corpus, streams, transcribed_elsewhere)
    if path.is_dir():
        return read_folder(path, corpus, streams, transcribed_elsewhere, label_rate, tier)
    if path.suffix.lower() in SOUND_SUFFIXES + VIDEO_SUFFIXES:
        raise AvfuseError(
            f"{path}: this is a recording, and not a list of recordings.\n"
            "Give a CSV list that names it, or its folder, with a .lab or .txt beside each recording."
        )
    known = {*COLUMNS, *streams}
    columns, rows = read_table(
        path,
        lambda cells: len(known.intersection(cells)) > 1 or cells in (["id"], ["audio"], ["video"]),
        "id, speaker, audio or video or both, and text or labels",
    )
    unknown = [column for column in columns if column and column not in known]
    for column in unknown:
        if meant := _meant_by(column, known, columns):
            raise AvfuseError(
                f'{path}: the column "{column}" is not known.\n'
                f'Did you mean "{meant}"? Rename it, or remove it.'
            )
    if not (transcribed_elsewhere or corpus.text_is_optional) and not {"text", "labels"}.intersection(
        columns
    ):
        raise AvfuseError(
            f'{path}: it has no transcripts.\nAdd a column "text", or "labels" for label files.'
        )
    if unknown and corpus.text_is_optional and not {"text", "labels"}.intersection(columns):
        raise AvfuseError(
            f'{path}: it has no column "text", but has "{unknown[0]}", which is not known.\n'
            'Name the column of the words "text". If there are none, remove the unknown columns.'
        )
    if unknown:
        corpus.notes.append(f"{path}: columns not used: {', '.join(unknown)}.")

    filled = [name for name in (*streams, "speaker") if any(row.cells.get(name) for row in rows)]
    reader = _Rows(path, filled, Labeller(label_rate, tier))
    for row in rows:
        files = [reader.path(row.cells[name]) for name in streams if row.cells.get(name)]
        name = row.cells.get("id") or (_stem(files[0]) if files and "id" not in columns else "")
        if not corpus.leaves_out(name, *files):
            with corpus.noting_faults():
                _check_length(row, columns, place(path, row.line))
                pieces = reader.utterances(name, row)
                corpus.utterances.extend(piece for piece in pieces if not corpus.leaves_out(piece.id))


def _meant_by(typed: str, known: Collection[str], columns: Collection[str]) -> str | None:
    """Give the missing column that an unknown one stands for: by a slip, or under another toolkit's name."""
    if (near := nearest(typed, known)) and typed.startswith(near[:3]) and abs(len(typed) - len(near)) <= 1:
        return None if near in columns else near
    if typed in ("duration", "length") and "start" in columns and "end" not in columns:
        return "end"
    fitting = (name for name, pattern in _OTHER_NAMES.items() if re.fullmatch(pattern, typed))
    return next((name for name in fitting if name in known and name not in columns), None)


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def _check_length(row: Row, columns: list[str], origin: str) -> None:
    if row.surplus or ("text" in columns and "text" not in row.cells and not row.cells.get("labels")):
        raise AvfuseError(
            f"{origin}: the row has {'more' if row.surplus else 'fewer'} cells than the header.\n"
            "Give every column a cell, and put quotes round a cell that holds the separator."
        )


class _Rows:
    def __init__(self, path: Path, filled: list[str], labeller: Labeller) -> None:
        self.list = path
        self.filled = filled
        self._hints = cache(lambda folder: Hints([file.name for file in folder.glob("*")]))
        self.labeller = labeller

    def path(self, cell: str) -> Path:
        return self.list.parent / Path(cell.replace("\\", "/"))

    def utterances(self, name: str, row: Row) -> list[Utterance]:
        origin, cells = place(self.list, row.line), row.cells
        for column in ("id", *self.filled):
            if not (name if column == "id" else cells.get(column)):
                raise AvfuseError(
                    f'{origin}: the cell "{column}" is empty.\nFill it in, as in the other rows.'
                )
        sources = {c: self._file(cells[c], origin, c == "video") for c in self.filled if c != "speaker"}
        speaker = cells.get("speaker") or ONE_SPEAKER
        start, end = (_seconds(cells.get(column, ""), column, origin) for column in ("start", "end"))
        if end is not None and end <= (start or 0):
            raise AvfuseError(f"{origin}: the end, {end:g} s, is not after the start.\nCorrect the times.")
        texts = words_in(text := cells.get("text", ""))
        if text and not texts:
            raise AvfuseError(
                f'{origin}: the text "{text}" has no word.\nGive the words, or nothing where nothing is said.'
            )
        words = spoken(map(Word, texts))
        whole = Utterance(name, speaker, words, sources, origin, cells.get("repetition"), start or 0.0, end)
        if not cells.get("labels"):
            return [whole]

        path = self._file(cells["labels"], origin)
        pieces = self.labeller.label(replace(whole, origin=f"{origin} ({path})"), path)
        if words and whole.text != tuple(text for piece in pieces for text in piece.text):
            raise AvfuseError(f"{origin}: the text and {path} give different words.\nKeep one of them.")
        return pieces

    def _file(self, cell: str, origin: str, may_be_folder: bool = False) -> Path:
        if _URL.match(cell):
            raise AvfuseError(f"{origin}: {cell} is a URL.\nDownload the file, and give its path.")
        # macOS and other systems code accents in file names differently.
        for form in (cell, *(unicodedata.normalize(name, cell) for name in ("NFC", "NFD"))):
            if self.path(form).is_file() or (may_be_folder and self.path(form).is_dir()):
                return self.path(form)
        path = self.path(cell)
        raise AvfuseError(
            f"{origin}: there is no file {path}.\n"
            f"{self._hints(path.parent)(path.name)}Paths are relative to the list."
        )


def _seconds(cell: str, column: str, origin: str) -> float | None:
    if not cell:
        return None
    if not (match := _TIME.fullmatch(cell)):
        raise AvfuseError(f'{origin}: the {column} "{cell}" is not a time.\nGive seconds, as 75.5 or 1:15.5.')
    return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + float(match[3].replace(",", "."))
