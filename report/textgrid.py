"""Words and phones with their times as a Praat TextGrid."""

from collections.abc import Iterable, Iterator, Mapping

Span = tuple[str, float, float]


def format_textgrid(tiers: Mapping[str, Iterable[Span]], duration: float) -> str:
    """Give a TextGrid in Praat's long format. tiers: by name, each text with its start and end in seconds."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]
    lines += ["xmin = 0", f"xmax = {duration:.6f}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, spans) in enumerate(tiers.items(), 1):
        lines += [f"    item [{number}]:", *(f"        {line}" for line in _tier(name, spans, duration))]
    return "\n".join(lines) + "\n"


def _tier(name: str, spans: Iterable[Span], duration: float) -> Iterator[str]:
    """Praat wants it without gaps, so pauses are intervals without text."""
    intervals, clock = [], 0.0
    for text, start, end in [*spans, ("", duration, duration)]:
        intervals += [span for span in (("", clock, start), (text, start, end)) if span[2] - span[1] > 1e-6]
        clock = end
    yield from ('class = "IntervalTier"', f'name = "{name}"', "xmin = 0", f"xmax = {duration:.6f}")
    yield f"intervals: size = {len(intervals)}"
    for number, (text, start, end) in enumerate(intervals, 1):
        quoted = text.replace('"', '""')
        yield f"intervals [{number}]:"
        yield from (f"    xmin = {start:.6f}", f"    xmax = {end:.6f}", f'    text = "{quoted}"')
