"""The `atl` command. Nothing heavy is imported until the arguments have been parsed."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from .arguments import build_parser
from .terminal import say


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A failure is one line on stderr and a non-zero status."""
    options = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _signals_as_interrupts(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            status = import_module(f".{options.command}", __name__).run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        with suppress(OSError):  # After a hang-up there is no terminal to tell.
            say("interrupted")
        return 130
    except BrokenPipeError:
        _drop_output()
        return 141
    except Exception as error:
        if os.environ.get("ATL_TRACEBACK"):
            raise
        say(f"error: {_explain(error)}")
        return 1
    return status or 0


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """Unwinding, as for Ctrl-C, removes drafts and temporary files."""
    with ExitStack() as restore:
        for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
            number = getattr(signal, name, None)  # Windows has only the first.
            if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                previous = signal.signal(number, signal.default_int_handler)
                restore.callback(signal.signal, number, previous)
        yield


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        _drop_output()
        return error.strerror
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    expected = isinstance(error, OSError | RuntimeError | TypeError | ValueError)
    return str(error) if expected else f"{error!r} (set ATL_TRACEBACK=1 to see where)"


def _drop_output() -> None:
    """Stop Python from failing again when it flushes a broken stdout at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
