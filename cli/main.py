"""The entry point. Commands import what they need when they run, so that --help answers at once."""

from typing import Any

import click

from ..base.errors import AvfuseError


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AvfuseError as error:
            message, status = str(error), error.exit_status
        except BrokenPipeError:
            raise
        except OSError as error:
            message, status = f"{error.filename}: {error.strerror}." if error.filename else str(error), 1
        click.echo(f"error: {message}", err=True)
        ctx.exit(status)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="avfuse")
def main() -> None:
    """Audio-visual speech recognition experiments with multi-stream HMMs."""
