"""Notes and progress, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import click

from ..base.progress import listening

SECONDS_BETWEEN_LOG_LINES = 30
SECONDS_BETWEEN_REDRAWS = 0.25
MOST_TASKS_NAMED = 3

Running = Callable[[], list[str]]


class Terminal:
    """Shows a run's messages on standard error, which leaves standard output to the results."""

    def note(self, text: str) -> None:
        """Print one message."""
        click.echo(text, err=True)

    @contextmanager
    def progress(self, title: str, total: int, running: Running) -> Iterator[Callable[[], None]]:
        """Show the progress of `total` tasks: as a bar on a terminal, or else as a line now and then.

        running: describes the tasks that are being worked on. Gives a function to call after each task.
        """
        started = time.monotonic()
        with (_bar if sys.stderr.isatty() else _log_lines)(title, total, running) as advance:
            yield advance
        self.note(f"{title}: {total} task{'s' * (total > 1)} in {time.monotonic() - started:.1f} s")

    @contextmanager
    def working(self, title: str) -> Iterator[None]:
        """Show what one long piece of work tells of its progress."""
        told = [""]
        shown = (_bar if sys.stderr.isatty() else _log_lines)(title, 1, lambda: told)
        with listening(partial(told.__setitem__, 0)), shown:
            yield


@contextmanager
def _bar(title: str, total: int, running: Running) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        SpinnerColumn,
        TextColumn,
        TimeElapsedColumn,
    )
    from rich.table import Column

    # A recipe's name is the user's text, so it is no markup. It wraps, as its end is what changes.
    doing = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
    columns = (SpinnerColumn("line"), title, BarColumn(12), MofNCompleteColumn(), TimeElapsedColumn(), doing)
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task("", total=total)
        with _every(
            SECONDS_BETWEEN_REDRAWS, lambda: progress.update(bar, description="\n".join(_few(running())))
        ):
            yield lambda: progress.advance(bar)


@contextmanager
def _log_lines(title: str, total: int, running: Running) -> Iterator[Callable[[], None]]:
    done, started = 0, time.monotonic()

    def advance() -> None:
        nonlocal done
        done += 1

    def write() -> None:
        so_far = f"{title}: {done} of {total} after {time.monotonic() - started:.0f} s"
        click.echo("; ".join([so_far, *_few(running())]), err=True)

    with _every(SECONDS_BETWEEN_LOG_LINES, write):
        yield advance


def _few(tasks: list[str]) -> list[str]:
    others = len(tasks) - MOST_TASKS_NAMED
    return tasks[:MOST_TASKS_NAMED] + [f"and {others} more"] * (others > 0)


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """Repeat an action during the `with` statement, in a thread, since the main one waits for a long task."""
    finished = threading.Event()

    def repeat() -> None:
        while not finished.wait(seconds):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
