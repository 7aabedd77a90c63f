"""What every command needs of its process: the set-up, and errors reported without a traceback."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..base.errors import AvfuseError, system_fault
from ..base.threads import collect_garbage_seldom, use_one_thread


def set_up() -> None:
    """Keep the numerical libraries to one thread, collect garbage seldom, and treat SIGTERM as Ctrl-C."""
    use_one_thread()
    collect_garbage_seldom()
    # A scheduler's SIGTERM then tidies up as Ctrl-C does. Only the main thread may ask for that.
    with suppress(ValueError):
        signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextmanager
def errors_reported() -> Iterator[None]:
    """Turn a fault of the input or the machine into a message on standard error and a non-zero exit."""
    try:
        yield
        return
    except AvfuseError as error:
        message, code = str(error), error.exit_status
    except BrokenPipeError:
        raise
    except OSError as error:
        message, code = system_fault(error), 1
    except MemoryError:
        message, code = "there is not enough memory.\nUse a larger machine, or shorter recordings.", 1
    except KeyboardInterrupt:
        message, code = "interrupted.\nThe same command goes on from here.", 130
    print(f"error: {message}", file=sys.stderr)
    sys.exit(code)
