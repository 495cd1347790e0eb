"""What `audit` returns."""

from typing import Any

import numpy as np

from .._report.document import Document
from .columns import LABEL
from .plots import Axis
from .text import Wording, audit_lines


class Audit(Document):
    """The true rates in a table, how good its cheap labels are, and which to fix.

    Print it, leave it at the end of a notebook cell, or call a method.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
        The true label of each row where it is known, and else the best guess.
    columns : dict of str to ndarray
        What `atl audit --out` adds to the table, such as the chance that each cheap label
        is wrong.
    """

    def __init__(self, data: dict[str, Any], columns: dict[str, np.ndarray]) -> None:
        super().__init__(data)
        self.labels = columns[LABEL]
        self.columns = columns

    def to_html(self) -> str:
        from .._report.page import render_page  # Only a page needs Jinja.

        return render_page(
            "audit.html", **self._data, words=Wording(self._data), axis_of=Axis.of
        )

    def _lines(self) -> list[str]:
        return audit_lines(self._data)
