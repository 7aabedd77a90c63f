"""Kaldi's data folders: wav.scp and text, with utt2spk and segments where there are any."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.errors import AvfuseError, place
from ...base.files import read_text
from ...base.tables import LARGEST_TABLE
from ...base.words import Word, words_in
from ..commands import Source, source_of
from ..other_toolkits import Gathering, channels_of, highest_rate, located
from ..reader import corpus_reader
from ..utterances import ONE_SPEAKER, Corpus, Utterance, spoken

# In seconds: extract-segments cuts an end that lies up to so far beyond its recording's.
OVERSHOOT = 0.5


class _Line(NamedTuple):
    value: str
    origin: str


def data_folders(path: Path) -> list[Path]:
    """Find the Kaldi data folders at a path: the folder itself, or else those in it, such as train."""
    folder = path.parent if path.name == "wav.scp" else path
    return (
        [folder] if (folder / "wav.scp").is_file() else sorted(p.parent for p in folder.glob("[!.]*/wav.scp"))
    )


@corpus_reader("kaldi")
def read_kaldi(path: Path, corpus: Corpus, streams: Sequence[str], transcribed_elsewhere: bool) -> None:
    """Read one or more Kaldi data folders as one corpus.

    The sound is in wav.scp. Any other stream may have a table of its own name, such as video.scp.
    """
    if not (folders := data_folders(path)):
        raise AvfuseError(f"{path}: it holds no wav.scp.\nGive a Kaldi data folder, such as data/train.")
    gathering = Gathering(corpus, streams)
    for folder in folders:
        data = _Folder(folder, streams, transcribed_elsewhere)
        for name, line in data.listed.items():
            if not corpus.leaves_out(name):
                with corpus.noting_faults():
                    gathering.add(data.utterance(name, line))
        corpus.faults += [
            f'{line.origin}: "{name[:80]}" is not in {data.listing}.\nAdd it there, or remove this line.'
            for name, line in (data.text or {}).items()
            if name not in data.listed and not corpus.leaves_out(name)
        ]
    gathering.finish([folder.name for folder in folders])


class _Folder:
    """The tables of one data folder. listed: its utterances, from the file `listing`: segments or wav.scp."""

    def __init__(self, folder: Path, streams: Sequence[str], transcribed_elsewhere: bool) -> None:
        self.folder = folder
        if not (transcribed_elsewhere or (folder / "text").is_file()):
            raise AvfuseError(
                f"{folder}: it holds no file `text`.\nAdd one, with an id and its words on each line."
            )
        self.text = None if transcribed_elsewhere else _table(folder / "text")
        self.speakers = _speakers(folder)
        names = {"audio": "wav.scp"} | {name: f"{name}.scp" for name in streams if name != "audio"}
        self.files = {key: _table(folder / name) for key, name in names.items() if (folder / name).is_file()}
        self.listing = "segments" if (folder / "segments").is_file() else "wav.scp"
        self.listed = _table(folder / "segments") if self.listing == "segments" else self.files["audio"]

    def utterance(self, name: str, line: _Line) -> Utterance:
        recording, start, end, channel = (
            _segment(line) if self.listing == "segments" else (name, 0.0, None, 0)
        )
        sources: dict[str, Source] = {}
        paths = {}
        for stream, table in self.files.items():
            entry = _entry(table, recording, "wav.scp" if stream == "audio" else f"{stream}.scp", line)
            sources[stream] = source_of(entry.value, entry.origin)
            paths[stream] = located(sources[stream], self.folder / "wav.scp", entry.origin)
        sound = sources.pop("audio")
        if any((other.start, other.end) != (sound.start, sound.end) for other in sources.values()):
            raise AvfuseError(
                f"{line.origin}: its streams are cut differently.\nGive the times in `segments`."
            )
        speaker = ONE_SPEAKER if self.speakers is None else _entry(self.speakers, name, "utt2spk", line).value
        text = _Line("", line.origin) if self.text is None else _entry(self.text, name, "text", line, True)
        words = spoken(map(Word, words_in(text.value)))
        part = sound.part(start, end)
        if sound.end is not None and (
            part.start >= sound.end or sound.start + (end or 0) > sound.end + OVERSHOOT
        ):
            raise AvfuseError(
                f"{line.origin}: it lies outside the {sound.end - sound.start:g} s that its command cuts.\n"
                "Correct the times."
            )
        return Utterance(
            name,
            speaker,
            words,
            paths,
            text.origin,
            start=part.start,
            end=part.end,
            # The programs stop at a file's end, whatever length they are asked for.
            overshoot=math.inf if end is None else OVERSHOOT,
            channels=channels_of(sound, (channel,), line.origin),
            highest_rate=highest_rate(sound, paths["audio"]),
        )


def _table(path: Path) -> dict[str, _Line]:
    """Read a Kaldi table, in which each line has an id and then that id's value."""
    table: dict[str, _Line] = {}
    for number, line in enumerate(read_text(path, most=LARGEST_TABLE).split("\n"), 1):
        if fields := line.split(maxsplit=1):
            found = _Line("".join(fields[1:]).strip(), place(path, number))
            if (first := table.setdefault(fields[0], found)) is not found:
                raise AvfuseError(
                    f'{found.origin}: "{fields[0][:80]}" is there twice ({first.origin}).\nKeep one.'
                )
    return table


def _speakers(folder: Path) -> dict[str, _Line] | None:
    """Give each utterance's speaker, from utt2spk or else from spk2utt."""
    if (folder / "utt2spk").is_file():
        return _table(folder / "utt2spk")
    listed = _table(folder / "spk2utt") if (folder / "spk2utt").is_file() else {}
    return {
        u: _Line(speaker, line.origin) for speaker, line in listed.items() for u in line.value.split()
    } or None


def _entry(table: dict[str, _Line], key: str, file: str, asking: _Line, may_be_empty: bool = False) -> _Line:
    if key not in table or not (table[key].value or may_be_empty):
        raise AvfuseError(
            f'{asking.origin}: {file} has nothing for "{key[:80]}".\n'
            "Add a line that starts with it and a space, or list the utterance in corpus.exclude."
        )
    return table[key]


def _segment(line: _Line) -> tuple[str, float, float | None, int]:
    """Give a segment's recording, start, end and channel. An end of -1 is the recording's."""
    try:
        recording, first, last, *more = line.value.split()
        start, end = (float(time.replace(",", ".")) for time in (first, last))
        (channel,) = (int(field) for field in more or ["0"])
    except ValueError:
        raise AvfuseError(
            f'{line.origin}: "{line.value[:60]}" is not a recording, a start and an end.\n'
            "Write it as: utterance recording 1.25 3.5, perhaps with a channel's number, from 0."
        ) from None
    if not (math.isfinite(start + end) and start >= 0 and (end > start or end == -1)):
        raise AvfuseError(f"{line.origin}: it runs from {start:g} s to {end:g} s.\nCorrect the times.")
    if channel < 0:
        raise AvfuseError(f"{line.origin}: it names channel {channel}.\nCount the channels from 0.")
    return recording, start, None if end == -1 else end, channel
