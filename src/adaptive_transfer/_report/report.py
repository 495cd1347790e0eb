"""What `report()` returns."""

import copy
import html
import json
import os
from typing import Any

from .._atomic import replacing
from .assessment import Assessment
from .summary import orient, summarize
from .text import render_text


class Report:
    """Whether the source helped, how good the model is and where the samples differ.

    Print it, leave it at the end of a notebook cell, or call a method.

    Attributes
    ----------
    held_out : dict of str to ndarray
        For "model" and each baseline, the probability of the positive class for each
        target row, in the order given to `fit`, from a fit that did not see the row.
    """

    def __init__(self, assessment: Assessment, positive: int, threshold: float) -> None:
        self.held_out = {
            k: orient(p[:, 0], positive).copy() for k, p in assessment.held_out.items()
        }
        self._data = summarize(assessment, positive, threshold)

    def to_dict(self) -> dict[str, Any]:
        """The report as plain data."""
        return copy.deepcopy(self._data)

    def to_json(self) -> str:
        """The same data as JSON."""
        return json.dumps(self._data, indent=2, allow_nan=False)

    def to_html(self) -> str:
        """One page that needs no network."""
        from .page import render_page  # Only a page needs its libraries.

        return render_page(self._data)

    def write_html(self, path: str | os.PathLike[str]) -> None:
        """Write the page to a file."""
        page = self.to_html()
        with replacing(path) as draft:
            draft.write_text(page, "utf-8")

    def __repr__(self) -> str:
        return render_text(self._data)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        page = html.escape(self.to_html())
        style = "width:100%;height:52rem;border:0"
        return f'<iframe sandbox srcdoc="{page}" style="{style}"></iframe>'
