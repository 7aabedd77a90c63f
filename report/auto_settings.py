"""What each `auto` of a recipe became, for the terminal and for the report."""

from collections.abc import Mapping

from .tables import Table

# By split, the value of each dotted key.
Became = Mapping[str, Mapping[str, float | str]]


def auto_line(became: Became) -> str:
    """Give each key with its value, or with its range over the splits. It is empty if nothing was auto."""

    def over_the_splits(key: str) -> str:
        values = sorted({own[key] for own in became.values() if key in own}, key=_order)
        if len(values) > 1 and not any(isinstance(value, str) for value in values):
            return f"{_shown(values[0])} to {_shown(values[-1])}"
        return " or ".join(map(_shown, values))

    return "; ".join(f"{key} {over_the_splits(key)}" for key in _keys(became))


def auto_table(became: Became) -> Table:
    """Give a row for each key, and a column for each split."""
    rows = [[key, *(_shown(own.get(key, "")) for own in became.values())] for key in _keys(became)]
    caption = "What each auto of the recipe became. No test recording had a part in that."
    return Table(caption, ["key", *(f"split {name}" for name in became)], rows)


def _keys(became: Became) -> list[str]:
    return sorted({key for own in became.values() for key in own})


def _order(value: float | str) -> tuple[bool, float | str]:
    return isinstance(value, str), value


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.3g}"
