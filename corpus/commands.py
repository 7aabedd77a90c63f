"""The sound behind a line of a wav.scp. A command is only read, and never run.

Each form that is accepted here is tested against the real program. Any other is refused.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ..base.errors import AvfuseError

_WAY_OUT = "avfuse runs no command. Run it yourself into a file, and name that."
_PIPES = ("-", "-p", "pipe:", "pipe:0", "pipe:1", "/dev/stdin", "/dev/stdout")
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*\.?\d+)")
_RATE = re.compile(r"(\d+(?:\.\d+)?)(k?)")
# An option with its value attached, as in -b16 and --rate=8k.
_ATTACHED = re.compile(r"(-[rbcetf]|--(?!norm)\w+(?==))=?(\w.*)")
# Sound of these types has a header, so the program and avfuse read it alike.
_WITH_HEADER = re.compile(r"wav|flac|sph|nist|mp[234]|ogg|opus|aiff?|au|sox|mov|m4a|matroska|webm|avi|mpeg")

# The channels of the file, counted from 0, that are mixed into one. None of them stands for all.
Mix = tuple[int, ...]


class Source(NamedTuple):
    """What a command makes of a file.

    start, end: the part that it takes, in seconds. outputs: its channels, unless they are the file's.
    track: among the file's sound tracks, where it names one. rate: the lowest that it converts to, in Hz.
    downsampling: the factor by which it lowers the file's own rate.
    """

    file: str
    start: float = 0.0
    end: float | None = None
    outputs: tuple[Mix, ...] | None = None
    track: int | None = None
    rate: int | None = None
    downsampling: int = 1

    def mix_of(self, wanted: Mix) -> Mix:
        """Give the file's channels that lie behind these of the command's, or behind all of them."""
        if self.outputs is None:
            return wanted
        if wanted and max(wanted) >= len(self.outputs):
            raise ValueError(f"channel {max(wanted) + 1} is named, and only {len(self.outputs)} is made")
        mixes = [self.outputs[at] for at in wanted] or self.outputs
        return tuple(sorted(set[int]().union(*mixes))) if all(mixes) else ()

    def remixed(self, mixes: Sequence[Mix]) -> "Source":
        """Give the source with one channel for each mix of its present ones."""
        return self._replace(outputs=tuple(map(self.mix_of, mixes)))

    def part(self, start: float, end: float | None) -> "Source":
        """Give a part of the source, by times on its own clock."""
        ends = [time for time in (self.end, None if end is None else self.start + end) if time is not None]
        return self._replace(start=self.start + start, end=min(ends, default=None))

    def resampled(self, rate: int) -> "Source":
        """Give the source at another rate. What a lower one has removed does not come back."""
        return self._replace(rate=min(rate, self.rate or rate))

    def reading(self, name: str) -> "Source":
        """Give the source that a command reads by this name: a file, or the pipe before it."""
        if (name in _PIPES) != bool(self.file):
            raise ValueError(f'it has a second file, "{name[:80]}"' if self.file else "it names no file")
        return self if self.file else _file(name)


def source_of(entry: str, origin: str) -> Source:
    """Read an entry of a wav.scp: a path, or commands that end with a bar."""
    if entry.endswith("|"):
        return source_of_command(entry[:-1], origin)
    try:
        return _file(entry[1:-1] if entry[:1] == entry[-1:] == '"' else entry)
    except ValueError as error:
        raise AvfuseError(f"{origin}: {error}.\nWrite it to a file with wav-copy.") from None


def source_of_command(command: str, origin: str) -> Source:
    """Read a pipe of commands. What would make other speech or other times of the file is refused."""
    lexer = shlex.shlex(re.sub(r"(?<!\S)2> ?/dev/null", "", command), None, True, "|")
    lexer.whitespace_split, lexer.commenters = True, ""
    stages: list[list[str]] = [[]]
    source = Source("")
    try:
        for word in lexer:
            if word == "|":
                stages.append([])
            else:
                stages[-1].append(word)
        for stage in stages:
            if (program := PurePosixPath("".join(stage[:1])).name) not in _PROGRAMS:
                raise ValueError(f'"{program[:40]}" is none of {", ".join(_PROGRAMS)}')
            source = _PROGRAMS[program](source, iter(stage[1:]))
    except ValueError as error:
        raise AvfuseError(f"{origin}: its command is not understood: {error}.\n{_WAY_OUT}") from None
    return source


def _file(name: str) -> Source:
    if re.search(r"\.ark:\d+$|^(ark|scp)[a-z,]*:", name):
        raise ValueError(f"{name[:80]} lies in a Kaldi archive")
    return Source(name)


def _until_file(words: Iterator[str], valued: str, switches: str) -> tuple[dict[str, str], str | None]:
    """Read a command's options up to the next file's name, and give them with that name.

    valued, switches: patterns for the options that are allowed there, with a value and without one.
    """
    options: dict[str, str] = {}
    for word in words:
        if re.fullmatch(switches, word):
            continue
        if word in _PIPES or not word.startswith("-"):
            return options, word
        name, value = (word, None) if re.fullmatch(valued, word) else _attached(word)
        if not re.fullmatch(valued, name) or name in options:
            raise ValueError(f'"{word[:40]}" may change the sound where it stands')
        if (value := value or next(words, None)) is None:
            raise ValueError(f"{name} has no value")
        if name == "-i":
            return options, value
        options[name] = value
    return options, None


def _attached(word: str) -> tuple[str, str | None]:
    return (found[1], found[2]) if (found := _ATTACHED.fullmatch(word)) else (word, None)


def _input(source: Source, name: str | None, kind: str | None = None) -> Source:
    if kind and not _WITH_HEADER.fullmatch(kind):
        raise ValueError(f'"{kind[:40]}" is no type of sound with a header')
    return source.reading(name or "-")


def _output(source: Source, name: str | None, rate: str | None = None, channels: str | None = None) -> Source:
    if name not in _PIPES:
        raise ValueError(f'it has a second file, "{name[:80]}"' if name else "it names no output")
    if channels not in (None, "1"):
        raise ValueError(f"how it makes {channels!s:.40} channels depends on the file")
    source = source.remixed([()]) if channels else source
    return source.resampled(_hertz(rate)) if rate else source


def _require_end(words: Iterator[str]) -> None:
    for word in words:
        raise ValueError(f'"{word[:40]}" follows its output')


def _sox(source: Source, words: Iterator[str]) -> Source:
    """Follow a sox command. A rate or channels before its input overrule the header, and are refused."""
    anywhere = r"-[RDGq]|-V\d?|--(no-dither|guard|norm(=.*)?|ignore-length|no-show-progress)"
    given, name = _until_file(words, "-t|--type|-v|--vol(ume)?", anywhere)
    source = _input(source, name, given.get("-t") or given.get("--type"))
    given, name = _until_file(
        words, "-[trbecC]|--(type|rate|bits|encoding|channels|endian)", f"{anywhere}|-[su12348LBx]"
    )
    effects: list[list[str]] = []
    for word in words:
        if word[:1].isalpha() or not effects:
            effects.append([])
        effects[-1].append(word)
    for effect, *values in effects:
        source = _sox_effect(source, effect, values)
    rate, channels = given.get("-r") or given.get("--rate"), given.get("-c") or given.get("--channels")
    return _output(source, name, rate, channels)


def _sox_effect(source: Source, name: str, values: list[str]) -> Source:
    if name == "remix" and values:
        return source.remixed([() if value == "-" else _sox_mix(value) for value in values])
    if name == "channels" and values == ["1"]:
        return source.remixed([()])
    if name == "trim" and len(values) in (1, 2):
        start, length = _seconds(values[0].removeprefix("=")), values[-1]
        end = _seconds(length[1:]) if length.startswith("=") else start + _seconds(length)
        return source.part(start, end if len(values) == 2 else None)
    if name == "rate" and all(re.fullmatch("-[qlmhvs]", value) for value in values[:-1]):
        return source.resampled(_hertz(values[-1])) if values and values[-1][0] != "-" else source
    if name == "downsample" and re.fullmatch(r"[1-9]?", factor := " ".join(values)) and not source.rate:
        return source._replace(downsampling=source.downsampling * int(factor or 2))
    if name in ("dither", "gain", "norm", "vol"):
        return source
    raise ValueError(f'"{" ".join([name, *values])[:40]}" changes the sound, or is a second file')


def _sox_mix(text: str) -> Mix:
    channels: list[int] = []
    for piece in text.split(","):
        if not (span := re.fullmatch(r"([1-9]\d?)(?:-([1-9]\d?))?", piece)):
            raise ValueError(f'"{text[:40]}" is no plain list of channels')
        first, last = sorted((int(span[1]), int(span[2] or span[1])))
        channels += range(first - 1, last)
    return tuple(channels)


def _ffmpeg(source: Source, words: Iterator[str]) -> Source:
    """Follow an ffmpeg command. The times before -i cut the input, and those after it cut what is left."""
    valued = "-(f|v|loglevel|threads|ss|t|to)"
    switches = "-(y|vn|sn|nostdin|nostats|hide_banner|bitexact)"
    given, name = _until_file(words, f"{valued}|-i", switches)
    source = _ffmpeg_part(_input(source, name, given.get("-f")), given)
    coding = "-(ar|ac|acodec|c:a|codec:a|ab|b:a|sample_fmt|map|map_channel)"
    given, name = _until_file(words, f"{valued}|{coding}", switches)
    _require_end(words)
    if "-map" in given:
        if not (track := re.fullmatch(r"0:a(?::(\d+))?", given["-map"])):
            raise ValueError(f'"-map {given["-map"][:40]}" does not name a sound track, as 0:a:0 does')
        source = source._replace(track=int(track[1] or 0)) if source.track is None else source
    if "-map_channel" in given:
        if not (channel := re.fullmatch(r"0\.[01]\.(\d+)", given["-map_channel"])):
            raise ValueError(f'"{given["-map_channel"][:40]}" is not one channel')
        source = source.remixed([(int(channel[1]),)])
    return _output(_ffmpeg_part(source, given), name, given.get("-ar"), given.get("-ac"))


def _ffmpeg_part(source: Source, given: dict[str, str]) -> Source:
    times = {key: _seconds(given[key]) for key in ("-ss", "-t", "-to") if key in given}
    start = times.get("-ss", 0.0)
    return source.part(start, start + times["-t"] if "-t" in times else times.get("-to"))


def _sph2pipe(source: Source, words: Iterator[str]) -> Source:
    given, name = _until_file(words, "-[fct]", "-[pua]")
    later, output = _until_file(words, "-[fct]", "-[pua]")
    given, source = given | later, _output(_input(source, name), output or "-")
    if "-c" in given:
        source = source.remixed([_sox_mix(given["-c"])])
    first, _, last = given.get("-t", "").partition(":")
    return source.part(_seconds(first or "0"), _seconds(last) if last else None)


def _one_file(switches: str) -> Callable[[Source, Iterator[str]], Source]:
    """Give the reader of a program that passes the sound of one file on unchanged."""

    def read(source: Source, words: Iterator[str]) -> Source:
        source = _input(source, _until_file(words, "", switches)[1])
        if second := _until_file(words, "", switches)[1]:
            raise ValueError(f'it has a second file, "{second[:80]}"')
        return source

    return read


def _wav_copy(source: Source, words: Iterator[str]) -> Source:
    source = _output(_input(source, _until_file(words, "", r"--print-args=\w+")[1]), next(words, None))
    _require_end(words)
    return source


def _hertz(text: str) -> int:
    if not (match := _RATE.fullmatch(text)):
        raise ValueError(f'"{text[:40]}" is not a sampling rate')
    return round(float(match[1]) * (1000 if match[2] else 1))


def _seconds(text: str) -> float:
    if not (match := _TIME.fullmatch(text)):
        raise ValueError(f'"{text[:40]}" is not a time in seconds')
    return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + float(match[3])


_PROGRAMS = {
    "sox": _sox,
    "ffmpeg": _ffmpeg,
    "sph2pipe": _sph2pipe,
    "flac": _one_file(r"-[cds]+|--(stdout|decode|silent|totally-silent)"),
    "wav-copy": _wav_copy,
    "cat": _one_file("-u"),
}
