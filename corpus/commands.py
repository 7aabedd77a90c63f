"""The file behind a line of a wav.scp. A command is only read, and never run."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ..base.errors import AvfuseError

_WAY_OUT = "avfuse runs no command. Run it yourself into a file, and name that."
# By program, the options that take a value and change only the coding of the sound.
_CODING = {
    "sox": "-t --type -r --rate -b --bits -e --encoding -c --channels -v --vol --volume --endian -C",
    "sph2pipe": "-f",
    "ffmpeg": "-f -ar -ac -acodec -c:a -codec:a -ab -b:a -v -loglevel -threads -sample_fmt",
    "flac": "",
    "cat": "",
}
# And those that take none.
_SWITCHES = {
    "sox": r"-[RDGqVsu12348LBx]\d?|--(no-dither|guard|norm.*|ignore-length|no-show-progress)",
    "sph2pipe": r"-[pua]",
    "ffmpeg": r"-(y|vn|sn|nostdin|nostats|hide_banner|bitexact)",
    "flac": r"-[cds]+|--(stdout|decode|silent|totally-silent)",
    "cat": r"-u",
}
# An option with its value attached, as in -b16 and --rate=8k.
_ATTACHED = re.compile(r"(-[rbcetf]|--\w+(?==))=?(\w.*)")
_PIPES = ("-", "-p", "pipe:", "pipe:0", "pipe:1", "/dev/stdin", "/dev/stdout")
_HARMLESS_EFFECTS = ("rate", "channels", "dither", "gain", "norm", "vol")
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*\.?\d+)")


class Source(NamedTuple):
    """start, end: the part of the file that is taken, in seconds. channel: from 0, where one is named."""

    file: str
    start: float = 0.0
    end: float | None = None
    channel: int | None = None


def source_of(entry: str, origin: str) -> Source:
    """entry: a path, or commands that end with a bar."""
    if entry.endswith("|"):
        return source_of_command(entry[:-1], origin)
    if re.search(r"\.ark:\d+$", entry):
        raise AvfuseError(f"{origin}: {entry} lies in a Kaldi archive.\nWrite it to a file with wav-copy.")
    return Source(entry[1:-1] if entry[:1] == entry[-1:] == '"' else entry)


def source_of_command(command: str, origin: str) -> Source:
    """Anything that would make other speech or other times of the file is refused."""
    lexer = shlex.shlex(command.replace("2>/dev/null", "").replace("2> /dev/null", ""), None, True, "|")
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
            source = _after(source, stage)
        if not source.file:
            raise ValueError("it names no file")
    except ValueError as error:
        raise AvfuseError(f"{origin}: its command is not understood: {error}.\n{_WAY_OUT}") from None
    return source


def _after(source: Source, words: Sequence[str]) -> Source:
    """What one command of a pipe leaves of the source."""
    program = PurePosixPath(words[0]).name if words else ""
    if program not in _CODING:
        raise ValueError(f'"{program[:40]}" is none of {", ".join(_CODING)}')
    rest = (part for word in words[1:] for part in _parted(word, program))
    files: list[str] = []
    times: dict[str, float] = {}
    for word in rest:
        if program == "sox" and len(files) == 2:
            source = _after_effects(source, [word, *rest])
        elif word in _CODING[program].split():
            if _value(word, rest) in ("raw", "s16le") and not (files or source.file or program == "sph2pipe"):
                raise ValueError("raw samples have no header")
        elif re.fullmatch(_SWITCHES[program], word) or (program, word) == ("ffmpeg", "-i"):
            continue
        elif (program, word) in (("sph2pipe", "-c"), ("ffmpeg", "-map_channel")):
            # ffmpeg names it as file.stream.channel, from 0.
            number = _value(word, rest).removeprefix("0.0.").removeprefix("0.1.")
            source = _on_channel(source, number, first=int(program != "ffmpeg"))
        elif (program, word) == ("sph2pipe", "-t"):
            first, _, last = _value(word, rest).partition(":")
            times |= {key: _seconds(text) for key, text in (("-ss", first), ("-to", last)) if text}
        elif program == "ffmpeg" and word in ("-ss", "-t", "-to") and word not in times:
            # After a seek in the input, the output's clock starts at 0, so its end is a length.
            is_length = word == "-to" and files and "-ss" in words[: words.index(files[0])]
            times["-t" if is_length else word] = _seconds(_value(word, rest))
        elif word.startswith("-") and word not in _PIPES:
            raise ValueError(f'"{word[:40]}" of {program} may change the sound')
        else:
            files.append(word)
    named = [file for file in files if file not in _PIPES]
    if len(named) > (not source.file):
        raise ValueError(f'it has a second file, "{named[-1][:80]}"')
    start = times.get("-ss", 0.0)
    source = _part(source, start, start + times["-t"] if "-t" in times else times.get("-to"))
    return source._replace(file=named[0]) if named else source


def _parted(word: str, program: str) -> tuple[str, ...]:
    attached = _ATTACHED.fullmatch(word) if program in ("sox", "sph2pipe") else None
    return attached.groups() if attached and not re.fullmatch(_SWITCHES[program], word) else (word,)


def _after_effects(source: Source, words: Sequence[str]) -> Source:
    """Of sox. Each is a name, followed by numbers and options."""
    effects: list[list[str]] = []
    for word in words:
        if word[:1].isalpha() or not effects:
            effects.append([])
        effects[-1].append(word)
    for name, *values in effects:
        if name == "remix":
            source = (
                source if values in (["-"], ["1,2"], ["1-2"]) else _on_channel(source, " ".join(values), 1)
            )
        elif name == "trim" and len(values) in (1, 2):
            start, length = _seconds(values[0].removeprefix("=")), values[-1]
            end = _seconds(length[1:]) if length.startswith("=") else start + _seconds(length)
            source = _part(source, start, end if len(values) == 2 else None)
        elif name not in _HARMLESS_EFFECTS:
            raise ValueError(f'"{name[:40]}" changes the sound, or is a second file')
    return source


def _on_channel(source: Source, number: str, first: int) -> Source:
    """first: the number that the program gives to the first channel."""
    if not number.isdecimal() or int(number) < first:
        raise ValueError(f'"{number[:40]}" is not one channel')
    return source._replace(channel=int(number) - first) if source.channel is None else source


def _part(source: Source, start: float, end: float | None) -> Source:
    ends = [time for time in (source.end, None if end is None else source.start + end) if time is not None]
    return source._replace(start=source.start + start, end=min(ends, default=None))


def _value(option: str, rest: Iterator[str]) -> str:
    if (value := next(rest, None)) is None:
        raise ValueError(f"{option} has no value")
    return value


def _seconds(text: str) -> float:
    if not (match := _TIME.fullmatch(text)):
        raise ValueError(f'"{text[:40]}" is not a time in seconds')
    return 3600 * int(match[1] or 0) + 60 * int(match[2] or 0) + float(match[3])
