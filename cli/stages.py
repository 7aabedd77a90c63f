"""`avfuse run`, and a command for each of its stages."""

import shlex
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import click

from ..base.errors import UsageError
from .batches import batch_of, readable_options, recipe_options

if TYPE_CHECKING:
    from ..pipeline.batch import Batch

STAGE_HELP = {
    "prepare": "Read and check the whole corpus, and cut out the mouths.",
    "features": "Compute the features, and learn each split's front ends and LDA.",
    "train": "Train each split's models into OUT/models.",
    "decode": "Recognise each test side under every condition, with every method.",
    "score": "Gather the decoded splits into results.csv, and print the table.",
    "report": "Gather the decoded splits into report.html, with its figures and tables.",
}


class _Stage(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """After a wrong command line, too, `check` must not take the results in OUT for this command's."""
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError:
            from ..pipeline.out.names import mark_pending
            from ..pipeline.request import intended_out

            read = readable_options(self, args)
            recipes = list(takewhile(lambda word: not word.startswith("-"), read.get("recipes") or ()))
            if read.get("out") or recipes:
                mark_pending(read.get("out") or intended_out(recipes, read.get("settings") or ()))
            raise


@click.command(cls=_Stage)
@recipe_options
def run(**options: Any) -> None:
    """Run every stage that is out of date, and print the table.

    RECIPE is a file, or a built-in name: `avfuse init` lists them.
    """
    if options["cluster"] and _wrote_array(options):
        return
    with batch_of(**options) as batch:
        batch.run("score")
        _gather(batch, with_report=True)


def _wrote_array(options: dict[str, Any]) -> bool:
    from ..pipeline.profiles import load_profile
    from ..pipeline.slurm_array import write_array

    # Started first, so that `check` knows of this command even if the profile is wrong.
    local: dict[str, Any] = options | {"cluster": None}
    with batch_of(**local) as batch:
        profile = load_profile(options["cluster"])
        if profile.scheduler != "slurm-array":
            return False
        if options["split"]:
            raise UsageError(
                "--split: a job array covers all splits.\nRemove it; splits that are done cost nothing."
            )
        batch.plan()
        batch.raise_errors()
        given = [*(f"--set={setting}" for setting in options["settings"]), f"--out={batch.store.out}"]
        given += [f"--corpus={options['corpus']}"] * bool(options["corpus"])
        given += [f"--plugin={path}" for path in options["plugins"]]
        script = write_array(batch, profile, [*given, "--", *options["recipes"]])
    click.echo("The job scripts are written. Submit them with:", err=True)
    click.echo(f"sh {shlex.quote(str(script))}")
    return True


def _stage(name: str) -> click.Command:
    @click.command(name, _Stage, help=STAGE_HELP[name], short_help=STAGE_HELP[name])
    @recipe_options
    def command(**options: Any) -> None:
        with batch_of(**options) as batch:
            if name in ("score", "report"):
                batch.plan()
                _gather(batch, with_report=name == "report")
            else:
                batch.run(name)
                _describe(batch, name)

    return command


def _gather(batch: "Batch", with_report: bool) -> None:
    tested = batch.gather(with_report, click.echo)
    if not batch.runner.tasks_run and not batch.errors:
        batch.runner.messages.note("Everything is up to date.")
    if not tested:
        _describe(batch, "train")
    elif with_report:
        click.echo(f"Report: {batch.store.out / 'report.html'}")
    else:
        click.echo(f"Results: {batch.store.out / 'results.csv'}")


def _describe(batch: "Batch", stage: str) -> None:
    for experiment in (plan.experiment for plan in batch.plans if plan.experiment.name not in batch.errors):
        if stage == "prepare":
            click.echo(f"{experiment.name}: {experiment.summary}")
        elif stage == "features":
            click.echo(f"{experiment.name}: the features are ready.")
        elif stage == "train" and experiment.recipe.neural:
            click.echo(f"{experiment.name}: the networks are trained.")
        else:
            folder = "models" if stage == "train" else "hypotheses"
            click.echo(f"{experiment.name}: the {folder} are in {batch.store.out / folder}")


STAGES = [_stage(name) for name in STAGE_HELP]
