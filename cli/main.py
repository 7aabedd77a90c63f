"""The entry point. Commands import what they need when they run, so that --help answers at once."""

import atexit
import gc
import signal
import threading
from typing import Any

import click

from ..base.errors import AvfuseError
from ..base.threads import use_one_thread
from .adapt import adapt
from .cache import clean, status
from .check import check
from .compare import compare
from .export import export
from .htk import htk
from .init import init
from .inspect import inspect
from .recognize import recognize
from .stages import STAGES, run


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AvfuseError as error:
            message, code = str(error), error.exit_status
        except BrokenPipeError:
            raise
        except OSError as error:
            message, code = f"{error.filename}: {error.strerror}." if error.filename else str(error), 1
        except MemoryError:
            message, code = "there is not enough memory.\nUse a larger machine, or shorter recordings.", 1
        except KeyboardInterrupt:
            message, code = "interrupted.\nThe same command goes on from here.", 130
        click.echo(f"error: {message}", err=True)
        ctx.exit(code)


@click.group(
    cls=_Program,
    commands=[run, *STAGES, inspect, compare, status, clean, init, recognize, adapt, check, export, htk],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="avfuse")
def main() -> None:
    """Audio-visual speech recognition experiments with multi-stream HMMs."""
    use_one_thread()
    # Importing numba makes many objects that all stay; looking for garbage among them is slow, also at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if threading.current_thread() is threading.main_thread():
        # A scheduler's SIGTERM then tidies up as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
