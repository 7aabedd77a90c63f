"""One utterance on its way through the recogniser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from ..base.arrays import Array
from .section import ReportSection
from .style import look
from .tables import Table

MOST_SECONDS_SHOWN = 12.0
MOUTHS_SHOWN = 16
DECIBELS_SHOWN = 70

# A word, and its start and end in seconds if they are known.
Words = Sequence[tuple[str, float | None, float | None]]


@dataclass(frozen=True)
class Illustration:
    """sound: samples and their rate. mouths: times and crops. words: the reference, then each method's.

    entropy: (frames,) by stream. weights: (frames,) of the first stream, by method; both at `times`.
    """

    title: str
    duration: float
    sound: tuple[Array, int] | None
    mouths: tuple[Array, Array] | None
    times: Array
    entropy: Mapping[str, Array]
    weights: Mapping[str, Array]
    words: Mapping[str, Words]


def add_example(section: ReportSection, name: str, example: Illustration) -> None:
    end = min(example.duration, MOST_SECONDS_SHOWN)
    timed = {who: words for who, words in example.words.items() if all(w[1] is not None for w in words)}
    panels = [
        *([(_draw_sound, 1.1)] if example.sound else []),
        *([(_draw_mouths, 0.42)] if example.mouths else []),
        (_draw_entropy, 0.8),
        *([(_draw_weights, 0.8)] if example.weights else []),
    ]
    heights = [*(height for _, height in panels), 0.22 * len(timed)]
    with section.figure(name, example.title, sum(heights) + 1) as figure:
        grid = figure.subplots(len(heights), sharex=True, height_ratios=heights)
        for axes, (draw, _) in zip(grid, panels, strict=False):
            draw(axes, example, end)
        _draw_words(grid[-1], timed, end)
        grid[-1].set(xlim=(0, end), xlabel="seconds")
    rows = [[who, " ".join(word[0] for word in words)] for who, words in example.words.items()]
    section.table(Table("", ["", "words"], rows, 2))


def _draw_sound(axes: Axes, example: Illustration, end: float) -> None:
    assert example.sound
    samples, rate = example.sound
    size = round(0.02 * rate)
    padded = np.pad(samples[: round(end * rate)], size // 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, size)[:: size // 4]
    level = 20 * np.log10(np.abs(np.fft.rfft(windows * np.hanning(size))).T + 1e-9)
    box = (0, end, 0, rate / 2000)
    axes.imshow(level, "Greys", vmin=level.max() - DECIBELS_SHOWN, origin="lower", extent=box, aspect="auto")
    axes.set_ylabel("kHz")


def _draw_mouths(axes: Axes, example: Illustration, end: float) -> None:
    assert example.mouths
    times, images = example.mouths
    wanted = (np.arange(MOUTHS_SHOWN) + 0.5) * end / MOUTHS_SHOWN
    strip = np.hstack(list(images[np.abs(times[:, None] - wanted).argmin(axis=0)]))
    axes.imshow(strip, "gray", extent=(0, end, 0, 1), aspect="auto")
    axes.set_axis_off()


def _draw_entropy(axes: Axes, example: Illustration, _: float) -> None:
    _draw_lines(axes, example.times, example.entropy)
    axes.set_ylabel("entropy\n(bits)")


def _draw_weights(axes: Axes, example: Illustration, _: float) -> None:
    _draw_lines(axes, example.times, example.weights)
    axes.set(ylabel=f"{next(iter(example.entropy))}\nweight", ylim=(-0.05, 1.05))


def _draw_lines(axes: Axes, times: Array, lines: Mapping[str, Array]) -> None:
    for position, (name, values) in enumerate(lines.items()):
        axes.plot(times, values, color=look(name, position)["color"], linewidth=1, label=name)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8, labelspacing=0.2)


def _draw_words(axes: Axes, timed: Mapping[str, Words], end: float) -> None:
    for row, words in enumerate(timed.values()):
        spans = [(word, start or 0, stop or 0) for word, start, stop in words if (start or 0) < end]
        boxes = [(start, stop - start) for _, start, stop in spans]
        axes.broken_barh(boxes, (row - 0.42, 0.84), facecolor="#e3ebf2", edgecolor="white")
        for word, start, stop in spans:
            axes.text((start + stop) / 2, row, word, ha="center", va="center", fontsize=7.5, clip_on=True)
    axes.set_yticks(range(len(timed)), list(timed))
    axes.set_ylim(len(timed) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
