"""Finding the labels of a data file (-I, -L, -X), and writing labels (-i, -l)."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from ...base.errors import AvfuseError, did_you_mean
from ...hmm.model.triphones import split_contexts
from ..formats.labels import (
    Label,
    Labels,
    Transcription,
    alternatives,
    format_labels,
    format_mlf,
    is_mlf,
    read_labels,
    read_mlf,
)
from ..formats.scripts import renamed
from ..formats.strings import place_of
from .command import Call
from .output import check_folder, write_texts

TIMIT_PERIOD = 625


def level_of(labels: Sequence[Label], level: int) -> list[Label]:
    """Pick one level of labels. Level 1 is the labels themselves; a higher label lasts until the next."""
    if level <= 1:
        return [label._replace(auxiliary=()) for label in labels]
    found: list[Label] = []
    for label in labels:
        if len(label.auxiliary) >= level - 1:
            name, score = label.auxiliary[level - 2]
            found.append(Label(name, label.start, label.end, score))
        elif found:
            found[-1] = found[-1]._replace(end=label.end)
    return found


class LabelReader:
    """Reads labels as the configuration asks: one level or alternative, without contexts, or from TIMIT."""

    def __init__(self, call: Call, label_format: str | None = None) -> None:
        get = call.settings.get
        self._in_samples = (label_format or get("SOURCELABEL")) == "TIMIT"
        self._strips, self._alternative, self._level = get("STRIPTRIPHONES"), get("TRANSALT"), get("TRANSLEV")

    def seen(self, found: Transcription) -> Transcription:
        """Apply the configuration's choices to labels that have been read."""
        if not (self._in_samples or self._strips or self._alternative or self._level):
            return found
        lists = alternatives(found.labels)
        lists = lists[self._alternative - 1 :][:1] or [[]] if self._alternative else lists
        return found._replace(labels=Labels.of([self._changed(labels) for labels in lists]))

    def _changed(self, labels: list[Label]) -> list[Label]:
        labels = level_of(labels, self._level) if self._level else labels
        if self._strips:
            labels = [label._replace(name=split_contexts(label.name)[1]) for label in labels]
        if self._in_samples:
            labels = [
                label._replace(
                    start=label.start and label.start * TIMIT_PERIOD,
                    end=label.end and label.end * TIMIT_PERIOD,
                )
                for label in labels
            ]
        return labels

    def each(self, names: Iterable[str]) -> Iterator[tuple[str, Transcription]]:
        """Yield each utterance's name and labels, from label files and MLFs."""
        for name in names:
            if is_mlf(path := Path(name)):
                for pattern, labels in read_mlf(path).entries:
                    yield pattern.removeprefix("*/"), self.seen(Transcription(labels, path))
            else:
                yield name, self.seen(Transcription(read_labels(path), path))


class LabelFinder(LabelReader):
    """Finds the labels of a data file, in the MLFs of -I or in a label file (-L, -X)."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.mlfs = [read_mlf(path) for path in call.paths("-I")]
        self._folder, self._extension = call.text("-L"), call.text("-X") or "lab"

    def name_for(self, data_name: str) -> str:
        """Give the name of a data file's label file."""
        return renamed(data_name, self._folder, self._extension)

    def find(self, data_name: str) -> Transcription:
        """Find a data file's labels, or raise an error."""
        return self.named(self.name_for(data_name), data_name)

    def operands(self, names: Iterable[str]) -> Iterator[tuple[str, Transcription]]:
        """Yield the names and labels of operands. One that is no file is looked for in the MLFs."""
        for name in names:
            yield from (
                self.each([name])
                if Path(name).exists() or not self.mlfs
                else [(name, self.named(name, name))]
            )

    def named(self, name: str, data_name: str) -> Transcription:
        """Find labels by their file's name. data_name: whose they are, for messages."""
        for mlf in self.mlfs:
            if found := mlf.locate(name):
                return self.seen(found)
        if Path(name).is_file():
            return self.seen(Transcription(read_labels(Path(name)), Path(name)))
        searched = "".join(f"no pattern in {mlf.path} matches it, and " for mlf in self.mlfs)
        raise AvfuseError(
            f"{data_name}: its labels, {name}, are missing: {searched}there is no such file.\n"
            "Give the labels with -I or -L, and their extension with -X."
        )


def check_labels(transcriptions: Iterable[Transcription], known: Collection[str], listing: str) -> None:
    """Raise an error at the first label that is not known. listing: as in "the dictionary words.dic"."""
    for labels, path, line in transcriptions:
        for label in labels:
            if label.name not in known:
                raise AvfuseError(
                    f'{place_of(label.name, path, line)}: "{label.name}" is missing from {listing}.\n'
                    f"{did_you_mean(label.name, known)}Correct the label, or add it there."
                )


class LabelWriter:
    """Writes labels: as one MLF at the end (-i), or else as one label file for each utterance."""

    def __init__(self, call: Call, extension: str, *, quote_numbers: bool) -> None:
        self._mlf, self._folder, self._extension = call.text("-i"), call.text("-l"), extension
        self._raw_bytes, self._quote_numbers = call.settings.get("NONUMESCAPES"), quote_numbers
        call.settings.check(["TARGETLABEL"])
        self._entries: list[tuple[str, Sequence[Label]]] = []
        check_folder(Path(self._mlf).parent if self._mlf else Path(self._folder or "."))

    def add(self, data_name: str, labels: Sequence[Label]) -> None:
        """Write a data file's labels, or keep them for the MLF."""
        name = renamed(data_name, self._folder, self._extension)
        if self._mlf:
            self._entries.append((name, labels))
        else:
            self._write(name, format_labels(labels, quote_numbers=self._quote_numbers))

    def finish(self) -> None:
        """Write the MLF, if there is one."""
        if self._mlf:
            self._write(self._mlf, format_mlf(self._entries, quote_numbers=self._quote_numbers))

    def _write(self, name: str, text: str) -> None:
        write_texts({name: text}, self._raw_bytes)
