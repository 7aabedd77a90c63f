"""`avfuse compare`."""

from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("out_a", type=_PATH)
@click.argument("out_b", type=_PATH)
@click.option("--method", metavar="NAME", help="Only this method.  [default: all that both have]")
@click.option("--method-b", metavar="NAME", help="B's method, where it is another than A's.")
@click.option("--variant", metavar="NAME", help="As in results.csv, where OUT_A holds several.")
@click.option("--variant-b", metavar="NAME", help="B's variant, where it is another than A's.")
@click.option("--condition", metavar="NAME", help="Only this one, as white_10 or 'white 10 dB'.")
@click.option("--to", type=_PATH, metavar="DIR", help="Also write the table there, as CSV and LaTeX.")
def compare(out_a: Path, out_b: Path, to: Path | None, **choices: str | None) -> None:
    """Give the paired difference of two runs, with its interval and p.

    OUT_A and OUT_B are the folders of runs, and may be the same. Only utterances that both have tested count.
    """
    from ..pipeline.comparing import compare_runs, format_comparison, save_comparison

    found = compare_runs(out_a, out_b, **choices)
    click.echo(format_comparison(found))
    if to:
        save_comparison(found, to)
