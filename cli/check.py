"""`avfuse check`."""

import math
from pathlib import Path

import click

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(short_help="Compare a run with a baseline, as a regression gate.")
@click.argument("out", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--against",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="RESULTS.csv",
    multiple=True,
    required=True,
    help="The baseline: a results.csv or a networks.csv. May be repeated.",
)
@click.option("--tolerance", type=click.FloatRange(0, 100), default=0.5, show_default=True, metavar="POINTS")
@click.option("--junit", type=_FILE, help="Write JUnit XML here.")
@click.option("--markdown", type=_FILE, help="Write a Markdown summary here.")
def check(
    out: Path, against: tuple[Path, ...], tolerance: float, junit: Path | None, markdown: Path | None
) -> None:
    """Fail if a mean accuracy fell, or a row of the baseline is missing.

    A networks.csv beside a baseline named results.csv is compared too.
    """
    from ..base.files import write_whole
    from ..report import gate
    from ..scoring.gate import compare

    if math.isnan(tolerance):
        raise click.BadParameter("it is not a number.", param_hint="--tolerance")
    beside = (path.with_name("networks.csv") for path in against if path.name == "results.csv")
    baselines = dict.fromkeys([*against, *(path for path in beside if path.is_file())])
    verdicts = [verdict for baseline in baselines for verdict in compare(out, baseline, tolerance)]
    for path, text in ((junit, gate.junit(verdicts)), (markdown, gate.markdown(verdicts, tolerance))):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, text)
    failed = [f"{verdict.name}: {verdict}" for verdict in verdicts if verdict.failed]
    click.echo("\n".join([*failed, gate.summary(verdicts, tolerance)]))
    if failed:
        raise click.exceptions.Exit(1)
