"""`avfuse check`."""

import math
from collections.abc import Sequence
from pathlib import Path

import click

from ..base.errors import AvfuseError, UsageError
from .batches import readable_options

_FILE = click.Path(dir_okay=False, path_type=Path)


class _Check(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A wrong command line must not leave the summary of an earlier check either."""
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError as error:
            from ..report.gate import is_summary

            read = readable_options(self, args)
            # The baselines may not be known, so nothing but a summary is replaced.
            junit, markdown = (
                path if path and path.is_file() and is_summary(path.read_text("utf-8", "replace")) else None
                for path in (read.get("junit"), read.get("markdown"))
            )
            _write_error(junit, markdown, error.format_message())
            raise


@click.command(cls=_Check, short_help="Compare a run with a baseline, as a regression gate.")
@click.argument("out", type=click.Path(path_type=Path))
@click.option(
    "--against",
    type=click.Path(path_type=Path),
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
    """Fail if a mean accuracy fell, a row of the baseline is missing, or the test set is another.

    A networks.csv beside a baseline named results.csv is compared too.
    """
    from ..pipeline.out.names import require_finished
    from ..report import gate
    from ..scoring.gate import compare

    beside = [path.with_name("networks.csv") for path in against if path.name == "results.csv"]
    clashes = {path: _clash(path, out, [*against, *beside]) for path in (junit, markdown) if path}
    refusals = [f"{path}: {clash}.\nName another file." for path, clash in clashes.items() if clash]
    junit, markdown = (None if path and clashes[path] else path for path in (junit, markdown))
    if junit and markdown and _same(junit, markdown):
        refusals.append(f"{junit}: --junit and --markdown both name it.\nGive each a file of its own.")
    try:
        # Stands if this is killed.
        _write_error(junit, markdown, "the check did not finish.")
        if refusals:
            raise UsageError(refusals[0])
        _require_inputs(out, against, tolerance)
        require_finished(out)
        baselines = dict.fromkeys([*against, *(path for path in beside if path.is_file())])
        verdicts = [verdict for baseline in baselines for verdict in compare(out, baseline, tolerance)]
    except AvfuseError as error:
        _write_error(junit, markdown, str(error))
        raise
    _write([(junit, gate.junit(verdicts)), (markdown, gate.markdown(verdicts, tolerance))])
    failed = [f"{verdict.name}: {verdict}" for verdict in verdicts if verdict.failed]
    click.echo("\n".join([*failed, gate.summary(verdicts, tolerance)]))
    if failed:
        raise click.exceptions.Exit(1)


def _require_inputs(out: Path, baselines: Sequence[Path], tolerance: float) -> None:
    if math.isnan(tolerance):
        raise UsageError("--tolerance: it is not a number.\nGive it in points.")
    if not out.is_dir():
        raise UsageError(f"{out}: there is no such folder.\nGive the --out folder of a run.")
    for path in baselines:
        if not path.is_file():
            raise UsageError(f"--against {path}: there is no such file.\nGive a results.csv that you trust.")


def _clash(path: Path, out: Path, baselines: Sequence[Path]) -> str | None:
    from ..pipeline.out.names import is_result

    if any(_same(path, baseline) for baseline in baselines):
        return "the summary would overwrite a baseline"
    return "the summary would go among a run's results" if is_result(path, out) else None


def _same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _write_error(junit: Path | None, markdown: Path | None, message: str) -> None:
    from ..report import gate

    _write([(junit, gate.junit_error(message)), (markdown, gate.markdown_error(message))])


def _write(texts: Sequence[tuple[Path | None, str]]) -> None:
    """One that cannot be written does not leave the other as it was."""
    from ..base.files import write_whole

    failures = []
    for path, text in texts:
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, text)
        except OSError as error:
            failures.append(error)
    if failures:
        raise failures[0]
