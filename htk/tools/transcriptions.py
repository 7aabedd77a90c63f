"""Finding the labels of a data file (-I, -L, -X), and writing labels (-i, -l)."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...base.errors import AvfuseError, did_you_mean
from ..formats.labels import Label, Transcription, format_labels, format_mlf, read_labels, read_mlf
from ..formats.scripts import renamed
from ..formats.strings import place_of
from .command import Call
from .output import check_folder, write_files

_HIGH_OCTAL = re.compile(rb"\\\\|\\([23][0-7]{2})")


class LabelFinder:
    def __init__(self, call: Call) -> None:
        self.mlfs = [read_mlf(path) for path in call.paths("-I")]
        self._folder, self._extension = call.text("-L"), call.text("-X") or "lab"

    def name_for(self, data_name: str) -> str:
        return renamed(data_name, self._folder, self._extension)

    def find(self, data_name: str) -> Transcription:
        name = self.name_for(data_name)
        for mlf in self.mlfs:
            if found := mlf.locate(name):
                return found
        if Path(name).is_file():
            return Transcription(read_labels(Path(name)), Path(name))
        searched = "".join(f"no pattern in {mlf.path} matches it, and " for mlf in self.mlfs)
        raise AvfuseError(
            f"{data_name}: its labels, {name}, are missing: {searched}there is no such file.\n"
            "Give the labels with -I or -L, and their extension with -X."
        )


def check_labels(transcriptions: Iterable[Transcription], known: Iterable[str], listing: str) -> None:
    """listing: what holds the known names, as in "the dictionary words.dic"."""
    known = set(known)
    for labels, path, line in transcriptions:
        for label in labels:
            if label.name not in known:
                raise AvfuseError(
                    f'{place_of(label.name, path, line)}: "{label.name}" is missing from {listing}.\n'
                    f"{did_you_mean(label.name, known)}Correct the label, or add it there."
                )


class LabelWriter:
    """One MLF at the end (-i), or else one label file for each utterance."""

    def __init__(self, call: Call, extension: str, *, quote_numbers: bool) -> None:
        self._mlf, self._folder, self._extension = call.text("-i"), call.text("-l"), extension
        self._raw_bytes, self._quote_numbers = call.settings.get("NONUMESCAPES"), quote_numbers
        self._entries: list[tuple[str, Sequence[Label]]] = []
        check_folder(Path(self._mlf).parent if self._mlf else Path(self._folder or "."))

    def add(self, data_name: str, labels: Sequence[Label]) -> None:
        name = renamed(data_name, self._folder, self._extension)
        if self._mlf:
            self._entries.append((name, labels))
        else:
            self._write(name, format_labels(labels, quote_numbers=self._quote_numbers))

    def finish(self) -> None:
        if self._mlf:
            self._write(self._mlf, format_mlf(self._entries, quote_numbers=self._quote_numbers))

    def _write(self, name: str, text: str) -> None:
        content = text.encode()
        if self._raw_bytes:
            content = _HIGH_OCTAL.sub(
                lambda match: bytes([int(match[1], 8)]) if match[1] else match[0], content
            )
        write_files({Path(name): content})
