"""Words with their times as a Praat TextGrid."""

from collections.abc import Iterable


def format_textgrid(words: Iterable[tuple[str, float, float]], duration: float) -> str:
    """One tier. Praat wants it without gaps, so pauses are intervals without text."""
    intervals, clock = [], 0.0
    for word, start, end in [*words, ("", duration, duration)]:
        intervals += [span for span in (("", clock, start), (word, start, end)) if span[2] - span[1] > 1e-6]
        clock = end
    lines = [
        *('File type = "ooTextFile"', 'Object class = "TextGrid"', ""),
        *("xmin = 0", f"xmax = {duration:.6f}", "tiers? <exists>", "size = 1", "item []:", "    item [1]:"),
        *('        class = "IntervalTier"', '        name = "words"'),
        *(
            "        xmin = 0",
            f"        xmax = {duration:.6f}",
            f"        intervals: size = {len(intervals)}",
        ),
    ]
    for number, (word, start, end) in enumerate(intervals, 1):
        text = word.replace('"', '""')
        lines.append(f"        intervals [{number}]:")
        lines += [
            f"            {line}" for line in (f"xmin = {start:.6f}", f"xmax = {end:.6f}", f'text = "{text}"')
        ]
    return "\n".join(lines) + "\n"
