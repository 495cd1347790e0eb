"""What `report()` returns."""

from .assessment import Assessment
from .document import Document
from .summary import orient, summarize
from .text import metric_table, report_lines, sample_line


class Report(Document):
    """Whether the source helped, how good the model is and where the samples differ.

    Print it, leave it at the end of a notebook cell, or call a method.

    Attributes
    ----------
    held_out : dict of str to ndarray
        For "model" and each baseline, the probability of the positive class for each
        target row, in the order given to `fit`, from a fit that did not see the row.
    """

    def __init__(
        self, assessment: Assessment, positive: int | None, threshold: float, by: str | None
    ) -> None:
        positive = 1 if positive is None else positive
        self.held_out = {
            k: orient(p[:, 0], positive).copy() for k, p in assessment.held_out.items()
        }
        super().__init__(summarize(assessment, positive, threshold))

    def to_html(self) -> str:
        from . import plots  # Only a page needs these libraries.
        from .page import render_page

        data = self._data
        return render_page(
            "report.html",
            **data,
            table=metric_table(data),
            sample_line=sample_line(data),
            calibration_plot=plots.calibration_plot,
            transfer_plot=plots.transfer_plot,
        )

    def _lines(self) -> list[str]:
        return report_lines(self._data)
