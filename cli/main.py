"""The group of all commands. Commands import what they need when they run, so that --help answers at once."""

from typing import Any

import click

from .adapt import adapt
from .align import align
from .cache import clean, status
from .check import check
from .compare import compare
from .export import export
from .htk import htk
from .importing import import_
from .init import init
from .inspect import inspect
from .process import errors_reported, set_up
from .recognize import recognize
from .stages import STAGES, run


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        with errors_reported():
            return super().invoke(ctx)


@click.group(
    cls=_Program,
    commands=[
        run,
        *STAGES,
        inspect,
        compare,
        status,
        clean,
        init,
        recognize,
        align,
        adapt,
        check,
        export,
        import_,
        htk,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="avfuse")
def main() -> None:
    """Audio-visual speech recognition experiments with multi-stream HMMs."""
    set_up()
