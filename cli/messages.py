"""Notes and progress, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

SECONDS_BETWEEN_LOG_LINES = 30


class Terminal:
    """Shows a run's messages on standard error, which leaves standard output to the results."""

    def note(self, text: str) -> None:
        """Print one message."""
        click.echo(text, err=True)

    @contextmanager
    def progress(self, title: str, total: int) -> Iterator[Callable[[], None]]:
        """Show the progress of `total` tasks, as a bar or as lines of a log. Gives a function to call
        after each.
        """
        started = time.monotonic()
        with (_bar if sys.stderr.isatty() else _log_lines)(title, total) as advance:
            yield advance
        self.note(f"{title}: {total} task{'s' * (total > 1)} in {time.monotonic() - started:.1f} s")


@contextmanager
def _bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (title, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task(title, total=total)
        yield lambda: progress.advance(bar)


@contextmanager
def _log_lines(title: str, total: int) -> Iterator[Callable[[], None]]:
    done, last = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, last
        done += 1
        if done < total and time.monotonic() - last > SECONDS_BETWEEN_LOG_LINES:
            click.echo(f"{title}: {done} of {total}", err=True)
            last = time.monotonic()

    yield advance
