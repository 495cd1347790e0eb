"""What a report, an evaluation and an audit have in common."""

import copy
import html
import json
import os
from abc import ABC, abstractmethod
from typing import Any

from .._atomic import replacing
from .._outcomes import Outcome
from .._strings import printable


class Document(ABC):
    """Plain data that can be printed, shown in a notebook or written as a page."""

    def __init__(self, data: dict[str, Any], outcome: Outcome) -> None:
        self._data = data
        self._outcome = outcome

    def to_dict(self) -> dict[str, Any]:
        """As plain data."""
        return copy.deepcopy(self._data)

    def to_json(self) -> str:
        """The same data as JSON."""
        return json.dumps(self._data, indent=2, allow_nan=False)

    @abstractmethod
    def to_html(self) -> str:
        """One page that needs no network."""

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        page = self.to_html()
        with replacing(path) as draft:
            draft.write_text(page, "utf-8")

    def _page(self, template: str, **values: Any) -> str:
        from .page import render_page  # Only a page needs its libraries.

        data = self._data
        return render_page(template, **data | {"data": data, "outcome": self._outcome} | values)

    @abstractmethod
    def _lines(self) -> list[str]:
        """For a terminal."""

    def __repr__(self) -> str:
        return "\n".join(printable(line, "?").rstrip() for line in self._lines())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        page = html.escape(self.to_html())
        style = "width:100%;height:52rem;border:0"
        return f'<iframe sandbox srcdoc="{page}" style="{style}"></iframe>'
