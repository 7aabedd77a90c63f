"""`avfuse run`, and a command for each of its stages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .messages import Terminal

if TYPE_CHECKING:
    from ..pipeline.batch import Batch

STAGE_HELP = {
    "prepare": "Read and check the whole corpus, and cut out the mouths.",
    "features": "Compute the features, and learn each split's DCT coefficients and LDA.",
    "train": "Train each split's models into OUT/models.",
    "decode": "Recognise each test side under every condition, with every method.",
    "score": "Gather the decoded splits into results.csv, and print the table.",
    "report": "Gather the decoded splits into report.html, with its figures and tables.",
}


def recipe_options(command: Callable[..., None]) -> Callable[..., None]:
    path = click.Path(path_type=Path)
    for option in reversed(
        [
            click.argument("recipes", metavar="RECIPE...", nargs=-1, required=True),
            click.option("--corpus", type=path, help="The corpus's folder, or its CSV list."),
            click.option("--out", type=path, metavar="DIR", help="Where results go.  [default: out/RECIPE]"),
            click.option(
                "--set", "settings", multiple=True, metavar="KEY=YAML", help="Change a key of the recipe."
            ),
            click.option("--split", metavar="N", help="Work on this split only."),
            click.option(
                "-j",
                "--jobs",
                type=click.IntRange(1, 4096),
                metavar="N",
                help="Workers.  [default: usable cores]",
            ),
        ]
    ):
        command = option(command)
    return command


@contextmanager
def opened_batch(
    recipes: tuple[str, ...],
    corpus: Path | None,
    out: Path | None,
    settings: tuple[str, ...],
    split: str | None,
    jobs: int | None,
) -> Iterator["Batch"]:
    from ..pipeline.backends import Local
    from ..pipeline.batch import Batch
    from ..pipeline.request import read_request
    from ..pipeline.runner import Runner
    from ..pipeline.store import Store

    request, terminal = read_request(recipes, settings, corpus, out), Terminal()
    for note in request.notes:
        terminal.note(note)
    batch = Batch(request.variants, Runner(Store(request.out), Local(jobs), terminal), split)
    yield batch
    batch.raise_errors()


@click.command()
@recipe_options
def run(**options: Any) -> None:
    """Run every stage that is out of date, and print the table.

    RECIPE is a file, or a built-in name: `avfuse init` lists them.
    """
    with opened_batch(**options) as batch:
        batch.run("score")
        _gather(batch, with_report=True)


def _stage(name: str) -> click.Command:
    @click.command(name, help=STAGE_HELP[name])
    @recipe_options
    def command(**options: Any) -> None:
        with opened_batch(**options) as batch:
            if name in ("score", "report"):
                batch.open()
                _gather(batch, with_report=name == "report")
            else:
                batch.run(name)
                _describe(batch, name)

    return command


def _gather(batch: "Batch", with_report: bool) -> None:
    from ..report.terminal import NETWORK_RATES, format_accuracies, format_rates
    from ..scoring.networks import read_networks
    from ..scoring.results import read_accuracies

    results = batch.gather(with_report)
    if not batch.runner.tasks_run and not batch.errors:
        batch.runner.messages.note("Everything is up to date.")
    if results is None:
        _describe(batch, "train")
        return
    synthetic = [plan.experiment.name for plan in batch.plans if plan.experiment.synthetic]
    rates = (
        read_networks(results / "networks.csv", NETWORK_RATES) if (results / "networks.csv").exists() else {}
    )
    studies = {variant for variant, *_ in rates}
    accuracies = read_accuracies(results / "results.csv")
    if others := {key: value for key, value in accuracies.items() if key.variant not in studies}:
        click.echo(format_accuracies(others, synthetic))
    if rates:
        click.echo(format_rates(rates, synthetic))
    click.echo(
        f"Report: {batch.store.out / 'report.html'}"
        if with_report
        else f"Results: {batch.store.out / 'results.csv'}"
    )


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
