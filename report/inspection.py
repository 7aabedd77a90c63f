"""The page of `avfuse inspect`: one utterance's tracks on one time axis, with a player."""

import base64
import hashlib
import io
import shlex
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image

from ..base.arrays import Array
from ..base.files import file_name
from ..base.words import SILENCE_LABELS
from ..scoring.alignment import Pair, count_errors
from .illustration import Illustration
from .looks import look
from .media_files import wav_bytes
from .page import rendered, template_text
from .tables import number
from .word_errors import marked_errors

# The least scale of the time axis, the least width of the tracks, and the height of the mouths, in pixels.
PIXELS_PER_SECOND, TRACK_WIDTH, MOUTH_HEIGHT = 250, 950, 48
LONGEST_NAME = 100
CROPS_IN_A_ROW = 50
TICKS_PER_SECOND = 4
_DASHES = {"-": "", "--": "6 3", ":": "2 2", "-.": "7 2 2 2"}


def page_name(utterance: str, condition: str) -> str:
    """Name an utterance's page, without the suffix. condition: the name of its folder of hypotheses."""
    return f"{file_name(utterance)[-LONGEST_NAME:]}-{condition[:LONGEST_NAME]}".lstrip(".-")


def inspect_command(utterance: str, options: Sequence[str]) -> str:
    """Give the shell command that writes an utterance's page, when it is run in OUT."""
    words = [*options, "--", utterance] if utterance.startswith("-") else [utterance, *options]
    return shlex.join(["avfuse", "inspect", ".", *words])


def format_page(shown: Illustration, about: str, warnings: Sequence[str]) -> str:
    """Give an utterance's page as HTML that needs no other file. about: the line under its title."""
    evidence, script = shown.evidence, template_text("inspection.js")
    width = max(TRACK_WIDTH, round(PIXELS_PER_SECOND * shown.duration))
    states = {
        stream: [evidence.state_names[state] for state in best]
        for stream, best in evidence.best_states.items()
    }
    streams = list(shown.entropy)
    # With two streams, the first weight says it all, as most methods' weights sum to one.
    weighted = streams[:1] if len(streams) == 2 else streams
    charts = [
        _chart(f"{stream} weight", shown, {name: each[:, s] for name, each in shown.weights.items()})
        for s, stream in enumerate(weighted if shown.weights else ())
    ]
    if streams:
        charts.append(_chart("entropy (bits)", shown, shown.entropy))
    return rendered(
        template_text("inspection.html.jinja"),
        about=about,
        warnings=warnings,
        shown=shown,
        width=width,
        ticks=(np.arange(int(shown.duration * TICKS_PER_SECOND + 0.5)) / TICKS_PER_SECOND).tolist(),
        sound=shown.sound and _encoded(wav_bytes(*shown.sound)),
        spectrogram=shown.sound and _png(255 * (1 - shown.spectrogram(0, shown.duration))),
        mouths=shown.mouths and _mouths(shown, width),
        words={row: _boxes(shown, row) for row in shown.rows},
        charts=charts,
        states={stream: _runs(shown, stream, names) for stream, names in states.items()},
        verdicts=_verdicts(shown, streams),
        streams=streams,
        frames={
            "duration": shown.duration,
            "times": shown.times.round(4).tolist(),
            "states": {stream: [f"{m}[{n}]" for m, n in names] for stream, names in states.items()},
            "mouthTimes": shown.mouths[0].round(4).tolist() if shown.mouths else [],
            "cropsInARow": CROPS_IN_A_ROW,
        },
        script=script,
        script_hash=_encoded(hashlib.sha256(script.encode()).digest()),
    )


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _png(grey: Array) -> str:
    file = io.BytesIO()
    Image.fromarray(grey.astype(np.uint8)).save(file, "png")
    return _encoded(file.getvalue())


def _mouths(shown: Illustration, width: int) -> dict[str, Any]:
    """sheet: all crops, for the player. strip: as many as fit along the time axis in their true shape."""
    assert shown.mouths
    _, rows, columns = shown.mouths[1].shape
    padded = np.pad(shown.mouths[1], ((0, -len(shown.mouths[1]) % CROPS_IN_A_ROW), (0, 0), (0, 0)))
    sheet = np.vstack([np.hstack(list(row)) for row in padded.reshape(-1, CROPS_IN_A_ROW, rows, columns)])
    count = max(1, round(width * rows / (MOUTH_HEIGHT * columns)))
    strip = np.hstack(list(shown.mouths_between(0, shown.duration, count)))
    return {"sheet": _png(sheet), "strip": _png(strip), "rows": rows, "columns": columns}


def _boxes(shown: Illustration, row: str) -> list[tuple[str, float, float, str]]:
    """Each word with its times and its kind; and last, to lie on top, the reference's that are deleted."""
    pairs = shown.pairs(row)
    kinds = ["right" if a == b else "wrong" for a, b in pairs if b is not None]
    found = [b for a, b in pairs if a is not None]
    deleted = [(*word, "deleted") for word, heard in zip(shown.said, found, strict=True) if heard is None]
    boxes = [*((*word, kind) for word, kind in zip(shown.rows[row], kinds, strict=True)), *deleted]
    # An offset can push a word out of the recording.
    return [
        (word, max(a, 0), min(b, shown.duration), kind)
        for word, a, b, kind in boxes
        if b > 0 and a < shown.duration
    ]


def _runs(
    shown: Illustration, stream: str, states: Sequence[tuple[str, int]]
) -> list[tuple[str, float, float, str]]:
    """Frames in a row whose best states are of one model. A run is right where a word with it is said."""
    spellings, (shift,) = shown.evidence.spellings, shown.shifts(stream)
    edges = np.concatenate([[0], (shown.times[1:] + shown.times[:-1]) / 2, [shown.duration]])
    runs, first = [], 0
    for model, frames in groupby(name for name, _ in states):
        after = first + len(list(frames))
        start, end = float(edges[first]), float(edges[after])
        is_right = any(
            model in spellings.get(word, ()) and a + shift < end and start < b + shift
            for word, a, b in shown.said
        )
        runs.append(
            (model, start, end, "pause" if model in SILENCE_LABELS else "right" if is_right else "other")
        )
        first = after
    return runs


def _chart(title: str, shown: Illustration, lines: Mapping[str, Array]) -> dict[str, Any]:
    """The points are in seconds, and in hundredths of the height from the top."""
    top = max(1, int(np.ceil(max(values.max() for values in lines.values()) - 1e-6)))
    drawn = []
    for position, (name, values) in enumerate(lines.items()):
        colour, _, line, _ = look(name, position)
        heights = 97 - 94 * np.broadcast_to(values, shown.times.shape) / top
        points = " ".join(f"{x:.3f},{y:.1f}" for x, y in zip(shown.times, heights, strict=True))
        drawn.append({"name": name, "colour": colour, "dashes": _DASHES[line], "points": points})
    return {"title": title, "top": top, "lines": drawn}


def _verdicts(shown: Illustration, streams: Sequence[str]) -> list[dict[str, Any]]:
    """A row for each text that was recognised, with the methods that agree on it."""
    methods: dict[tuple[Pair, ...], list[str]] = {}
    for method in shown.heard:
        methods.setdefault(tuple(shown.pairs(method)), []).append(method)
    rows, said = [], tuple(word for word, *_ in shown.said)
    for pairs, names in methods.items():
        text = tuple(word for _, word in pairs if word is not None)
        leads = shown.evidence.preferences.get(text, {})
        rows.append(
            {
                "methods": ", ".join(names),
                "text": marked_errors(pairs),
                "errors": count_errors(said, text).errors,
                "votes": [_vote(leads[stream], shown.unit) if stream in leads else "" for stream in streams],
            }
        )
    return rows


def _vote(lead: float, unit: str) -> str:
    return f"{f'these {unit}s' if lead > 0 else 'the reference'} by {number(abs(lead))}"
