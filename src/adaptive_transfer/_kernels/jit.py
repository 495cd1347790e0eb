"""The one way in which kernels are compiled."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL or fast-math, and cache if possible.

    Kernels cannot allocate. That spares them atomic reference counts on every array,
    which would cost as much as a whole query in two dimensions.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
    compiled: Any = numba.njit(**options)(function)
    if compiled is not function:  # It is, under NUMBA_DISABLE_JIT.
        with suppress(RuntimeError):  # Raised where no cache folder can be written.
            compiled._cache = _KernelCache(function)
    return compiled


def inlined(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    compiled: Any = numba.njit(inline="always")(function)
    return compiled


class _KernelCache(FunctionCache):
    """Numba's cache, but stale when a helper's file changes, and never a cause of failure."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        folders = (Path(__file__).parent, Path(inspect.getfile(function)).parent)
        index: Any = self._cache_file
        index._source_stamp = (index._source_stamp, *map(_digest_of_sources, folders))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # The disk is full, or a damaged index is read-only.
            super().save_overload(sig, data)


@cache
def _digest_of_sources(folder: Path) -> bytes:
    sources = (file.read_bytes() for file in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).digest()
