"""Classes and numbers, learnt from many cheap or borrowed labels and a few true ones."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._audit.api import audit
    from ._estimators.neighbors import AdaptiveNeighborsClassifier
    from ._estimators.paper import ATLClassifier
    from ._estimators.persistence import load, save
    from ._estimators.transfer import TransferClassifier, TransferRegressor

__version__ = "0.3.0"
__all__ = [
    "ATLClassifier",
    "AdaptiveNeighborsClassifier",
    "TransferClassifier",
    "TransferRegressor",
    "audit",
    "load",
    "save",
]

# Imported on first use, so that `atl --help` does not wait for scikit-learn and numba.
_HOMES = {
    "ATLClassifier": "._estimators.paper",
    "AdaptiveNeighborsClassifier": "._estimators.neighbors",
    "TransferClassifier": "._estimators.transfer",
    "TransferRegressor": "._estimators.transfer",
    "audit": "._audit.api",
    "load": "._estimators.persistence",
    "save": "._estimators.persistence",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
