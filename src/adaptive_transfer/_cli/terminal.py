"""Messages and progress, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from types import SimpleNamespace
from typing import Any

from .._strings import printable


def say(message: str) -> None:
    """One line, in place of any progress bar."""
    clear = "\r\033[K" if sys.stderr.isatty() else ""
    print(f"{clear}atl: {printable(message, ' ')}", file=sys.stderr)


@contextmanager
def progress(step: str) -> Iterator[Any]:
    """Show a step and its running time on a terminal. Yields a bar to count rows on."""
    if not sys.stderr.isatty():  # Scripts need not wait for tqdm's import.
        yield SimpleNamespace(set_postfix_str=lambda text: None)
        return
    from tqdm import tqdm

    done = Event()
    with tqdm(desc=step, bar_format="{desc}{postfix} [{elapsed}]", leave=False) as bar:

        def tick() -> None:
            while not done.wait(0.5):
                bar.refresh()

        Thread(target=tick, daemon=True).start()
        try:
            yield bar
        finally:
            done.set()
