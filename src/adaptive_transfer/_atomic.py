"""Writing a file so that a failure leaves the old one whole."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_MOST_LINKS = 40  # As many as Linux follows.


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft that takes the place of `path` if the block succeeds.

    A pipe, a device or an open stream such as /dev/stdout is written to, not replaced.
    """
    final = Path(path)
    if (descriptor := _descriptor(final)) is not None:
        yield from _draft_for_stream(descriptor)
    elif final.exists() and not final.is_file() and not final.is_dir():
        yield final
    else:
        yield from _draft_beside(path)


def _descriptor(path: Path) -> int | None:
    """The number of the open file that a path such as /dev/stdout stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _draft_for_stream(descriptor: int) -> Iterator[Path]:
    # Opening the stream again by its name would erase a file that `>>` appends to.
    with TemporaryDirectory(prefix="atl-") as folder:
        draft = Path(folder, "draft")
        yield draft
        sys.stdout.flush()
        with draft.open("rb") as written, open(descriptor, "wb", closefd=False) as stream:
            shutil.copyfileobj(written, stream)


def _draft_beside(path: str | os.PathLike[str]) -> Iterator[Path]:
    final = Path(path).resolve()
    draft = final.with_name(f".atl-{secrets.token_hex(6)}.tmp")
    try:
        draft.touch(exist_ok=False)
        if final.is_file():
            shutil.copymode(final, draft)  # A private file stays private.
        yield draft
        with draft.open("ab") as written:
            os.fsync(written.fileno())
        draft.replace(final)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft), draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)
