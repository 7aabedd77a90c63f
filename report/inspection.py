"""The page of `avfuse inspect`: one utterance's tracks on one time axis, with a player."""

import base64
import hashlib
import io
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image

from ..base.arrays import Array
from ..base.words import SILENCE_LABELS
from ..scoring.alignment import align, count_errors
from .illustration import Illustration, Inspection, Words
from .looks import look
from .media_files import wav_bytes
from .page import own_text, rendered
from .tables import number
from .word_errors import marked_errors

# The least scale of the time axis, the least width of the tracks, and the height of the mouths, in pixels.
PIXELS_PER_SECOND, TRACK_WIDTH, MOUTH_HEIGHT = 250, 950, 48
CROPS_IN_A_ROW = 50
TICKS_PER_SECOND = 4
_DASHES = {"-": "", "--": "6 3", ":": "2 2", "-.": "7 2 2 2"}


def format_page(inspection: Inspection) -> str:
    shown, script = inspection.shown, own_text("inspection.js")
    said = [word for word, *_ in shown.said]
    width = max(TRACK_WIDTH, round(PIXELS_PER_SECOND * shown.duration))
    states = {
        stream: [inspection.state_names[state] for state in best]
        for stream, best in inspection.best_states.items()
    }
    streams = list(shown.entropy)
    # With two streams, the first weight says it all, as most methods' weights sum to one.
    weighted = streams[:1] if len(streams) == 2 else streams
    charts = [
        _chart(f"{stream} weight", shown, {name: each[:, s] for name, each in shown.weights.items()})
        for s, stream in enumerate(weighted if shown.weights else ())
    ]
    return rendered(
        own_text("inspection.html.jinja"),
        inspection=inspection,
        shown=shown,
        width=width,
        ticks=(np.arange(int(shown.duration * TICKS_PER_SECOND + 0.5)) / TICKS_PER_SECOND).tolist(),
        sound=shown.sound and _encoded(wav_bytes(*shown.sound)),
        spectrogram=shown.sound and _png(255 * (1 - shown.spectrogram(0, shown.duration))),
        mouths=shown.mouths and _mouths(shown, width),
        words={
            name: _boxes(words, shown.said)
            for name, words in {"reference": shown.said, **shown.heard}.items()
        },
        charts=[*charts, _chart("entropy (bits)", shown, shown.entropy)],
        states={stream: _runs(names, inspection) for stream, names in states.items()},
        verdicts=_verdicts(inspection, said, streams),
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


def _boxes(words: Words, said: Words) -> list[tuple[str, float, float, str]]:
    """Each word with its times and its kind; and last, to lie on top, the reference's that are deleted."""
    pairs = align([word for word, *_ in said], [word for word, *_ in words])
    kinds = ["right" if a == b else "wrong" for a, b in pairs if b is not None]
    found = [b for a, b in pairs if a is not None]
    deleted = [(*word, "deleted") for word, heard in zip(said, found, strict=True) if heard is None]
    return [*((*word, kind) for word, kind in zip(words, kinds, strict=True)), *deleted]


def _runs(states: Sequence[tuple[str, int]], inspection: Inspection) -> list[tuple[str, float, float, str]]:
    """Frames in a row whose best states are of one model. A run is right where a word with it is said."""
    shown, spellings = inspection.shown, inspection.spellings
    edges = np.concatenate([[0], (shown.times[1:] + shown.times[:-1]) / 2, [shown.duration]])
    runs, first = [], 0
    for model, frames in groupby(name for name, _ in states):
        after = first + len(list(frames))
        start, end = float(edges[first]), float(edges[after])
        is_right = any(
            model in spellings.get(word, ()) and a < end and start < b for word, a, b in shown.said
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


def _verdicts(inspection: Inspection, said: Sequence[str], streams: Sequence[str]) -> list[dict[str, Any]]:
    """A row for each text that was recognised, with the methods that agree on it."""
    methods: dict[tuple[str, ...], list[str]] = {}
    for method, words in inspection.shown.heard.items():
        methods.setdefault(tuple(word for word, *_ in words), []).append(method)
    rows = []
    for text, names in methods.items():
        leads = inspection.preferences.get(text, {})
        rows.append(
            {
                "methods": ", ".join(names),
                "text": marked_errors(said, text),
                "errors": count_errors(tuple(said), text).errors,
                "votes": [_vote(leads[stream]) if stream in leads else "" for stream in streams],
            }
        )
    return rows


def _vote(lead: float) -> str:
    return f"{'these words' if lead > 0 else 'the reference'} by {number(abs(lead))}"
