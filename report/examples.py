"""A figure of one utterance on its way through the recogniser."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from ..base.arrays import Array
from .illustration import Illustration
from .looks import look
from .section import ReportSection

MOST_WORDS_SHOWN = 7
SECONDS_AROUND = 0.15
MOUTHS_SHOWN = 8
# About what the labels leave of the figure's width, in inches.
PLOT_WIDTH = 2.7

Span = tuple[float, float]


def add_example(section: ReportSection, name: str, title: str, example: Illustration, page: str) -> None:
    """Draw an utterance's sound, mouths, entropies, weights and words. page: its own, to link to."""
    words = [word for each in (example.said, *example.heard.values()) for word in each]
    is_long = len(example.said) > MOST_WORDS_SHOWN
    end = example.said[MOST_WORDS_SHOWN - 1][2] if is_long else max(end for *_, end in words)
    span = (
        max(0, min(start for _, start, _ in words) - SECONDS_AROUND),
        min(example.duration, end + SECONDS_AROUND),
    )
    if span[1] - span[0] < SECONDS_AROUND:
        # An offset has pushed the words out of the recording.
        span = 0, example.duration
    panels = [(_draw_sound, 0.6)] * bool(example.sound)
    if example.mouths:
        rows, columns = example.mouths[1].shape[1:]
        # With room to spare, or its true shape would keep it narrower than the time axis.
        panels.append((_draw_mouths, 1.25 * PLOT_WIDTH * rows / (columns * MOUTHS_SHOWN)))
    panels += [(_draw_entropy, 0.65), *[(_draw_weights, 0.65)] * bool(example.weights)]
    panels.append((_draw_words, 0.17 * (1 + len(example.heard))))
    heights = [height for _, height in panels]
    caption = f"{title} Wrong {section.unit}s are shaded darker. The reference's times are {example.timing}."
    caption += f" These are its first {MOST_WORDS_SHOWN} {section.unit}s." * is_long
    with section.figure(name, caption, sum(heights) + 0.6, page) as figure:
        grid = figure.subplots(len(heights), height_ratios=heights)
        for axes, (draw, _) in zip(grid, panels, strict=True):
            if axes is not grid[-1]:
                axes.set_xticks([])
            axes.set_xlim(span)
            draw(axes, example, span)
        grid[-1].set_xlabel("seconds")


def _draw_sound(axes: Axes, example: Illustration, span: Span) -> None:
    assert example.sound
    box = (*span, 0, example.sound[1] / 2000)
    axes.imshow(example.spectrogram(*span), "Greys", extent=box, aspect="auto", interpolation="none")
    axes.set(ylabel="kHz", yticks=[0, int(box[3])])


def _draw_mouths(axes: Axes, example: Illustration, span: Span) -> None:
    strip = np.hstack(list(example.mouths_between(*span, MOUTHS_SHOWN)))
    # The height in seconds that keeps the pixels square.
    height = (span[1] - span[0]) * strip.shape[0] / strip.shape[1]
    axes.imshow(strip, "gray", vmin=0, vmax=255, extent=(*span, 0, height), interpolation="none")
    axes.set_axis_off()


def _draw_entropy(axes: Axes, example: Illustration, span: Span) -> None:
    top = max(1, int(np.ceil(max(values.max() for values in example.entropy.values()))))
    _draw_lines(axes, example.times, example.entropy, top)
    axes.set_ylabel("entropy\n(bits)")


def _draw_weights(axes: Axes, example: Illustration, span: Span) -> None:
    first = {method: weights[:, 0] for method, weights in example.weights.items()}
    _draw_lines(axes, example.times, first, max(1, round(max(values.max() for values in first.values()))))
    axes.set_ylabel(f"{next(iter(example.entropy))}\nweight")


def _draw_lines(axes: Axes, times: Array, lines: Mapping[str, Array], top: int) -> None:
    """The legend has a band of its own above `top`."""
    for position, (name, values) in enumerate(lines.items()):
        colour, _, line, _ = look(name, position)
        axes.plot(times, values, color=colour, linestyle=line, label=name)
    axes.set(ylim=(-0.05 * top, 1.4 * top), yticks=[0, top])
    axes.legend(loc="upper left", ncols=len(lines), fontsize=6, borderpad=0, borderaxespad=0.3)


def _draw_words(axes: Axes, example: Illustration, span: Span) -> None:
    rows = example.rows
    for row, (name, words) in enumerate(rows.items()):
        is_right = [a == b for a, b in example.pairs(name) if b is not None]
        boxes, colours = [], []
        for (word, start, end), right in zip(words, is_right, strict=True):
            if (start := max(start, span[0])) < (end := min(end, span[1])):
                boxes.append((start, end - start))
                colours.append("#e3ebf2" if right else "#e8a172")
                room = 72 * PLOT_WIDTH * (end - start) / (span[1] - span[0])
                size = np.clip(1.8 * room / len(word), 4.5, 6.5)
                axes.text((start + end) / 2, row, word, ha="center", va="center", size=size, clip_on=True)
        axes.broken_barh(boxes, (row - 0.44, 0.88), facecolors=colours, edgecolor="white", linewidth=0.5)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
