"""Faults that a user can mend, each with its place, its cause and the way out."""

from collections.abc import Iterable, Sequence

MOST_FAULTS_SHOWN = 20


class AvfuseError(Exception):
    """Shown without a traceback. The text reads "place: cause.", then the way out on a new line."""

    exit_status = 1


class UsageError(AvfuseError):
    """A wrong command line or recipe."""

    exit_status = 2


def place(path: object, line: int | None = None) -> str:
    return str(path) if line is None else f"{path}, line {line}"


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that a mistyped one most likely meant."""
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to put before the way out, or nothing where no name is near."""
    match = nearest(name, known)
    return f'Did you mean "{match}"? ' if match else ""


def raise_faults(faults: Sequence[str], kind: type[AvfuseError] = AvfuseError) -> None:
    """Raise all the faults as one error, so that a user can mend them in one go."""
    if len(faults) == 1:
        raise kind(faults[0])
    if faults:
        shown = list(faults[:MOST_FAULTS_SHOWN])
        if len(faults) > len(shown):
            shown.append(f"... and {len(faults) - len(shown)} more.")
        raise kind("\n\n".join([f"{len(faults)} faults.", *shown]))
