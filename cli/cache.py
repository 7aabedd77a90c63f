"""`avfuse status` and `avfuse clean`."""

from typing import Any

import click

from .batches import batch_of, recipe_options

MOST_REASONS = 3


@click.command()
@recipe_options
def status(**options: Any) -> None:
    """Say what is done, what would run, and why."""
    from ..pipeline.status import status as stages_of

    with batch_of(**options, read_only=True) as batch:
        stages = stages_of(batch)
        for stage, tasks, reasons in stages:
            why = [f"{reason} ({count})" for reason, count in reasons.most_common(MOST_REASONS)]
            why += ["and more"] * (len(reasons) > MOST_REASONS)
            state = f"{reasons.total()} of {tasks} tasks would run: {'; '.join(why)}" if why else "up to date"
            click.echo(f"{stage:10}{state}")
        if not batch.plans:
            click.echo("The synthetic corpus is not made yet, so all later stages would run too.")


@click.command()
@recipe_options
def clean(**options: Any) -> None:
    """Free the cached results that these recipes no longer need.

    Give the options of the run whose results are to stay. Only OUT/.avfuse is touched.
    """
    from ..pipeline.status import clean as free

    options["split"] = None
    with batch_of(**options, read_only=True) as batch:
        count, size = free(batch)
        click.echo(f"Removed {count} cached results, {size / 1e6:,.1f} MB.")
