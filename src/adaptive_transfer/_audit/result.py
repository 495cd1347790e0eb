"""What `audit` returns."""

from typing import Any

from .._data.own_columns import LABEL
from .._report.document import Document
from .fitted import Fitted
from .text import Wording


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

    def __init__(self, data: dict[str, Any], fitted: Fitted) -> None:
        super().__init__(data, fitted.data.outcome)
        self.columns = fitted.describe_each_row()
        self.labels = self.columns[LABEL]
        self._wording = Wording(data, fitted.data.outcome, fitted.data.auditor)

    def to_html(self) -> str:
        return self._page("audit.html", words=self._wording)

    def _lines(self) -> list[str]:
        return self._wording.lines()
