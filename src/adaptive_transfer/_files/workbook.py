"""One sheet of an Excel or OpenDocument workbook."""

import re
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from . import layout
from .database import Database
from .grid import Grid
from .layout import Row
from .names import find_column

_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*</[^>]*>)"
    rb"\s*(?:<(?:\w+:)?v\b[^>]*>([^<]*))?"
)


class Workbook(Grid):
    def __init__(self, title: str, file: Path, db: Database, sheet: str | None) -> None:
        try:
            with file.open("rb") as data, closing(CalamineWorkbook.from_filelike(data)) as book:
                sheets = {
                    name: _read_rows(book, name) for name in _candidates(book, sheet, title)
                }
        except CalamineError as error:
            raise ValueError(f"{title} cannot be read as a workbook: {error}.") from None
        filled = [name for name, rows in sheets.items() if any(layout.filled(rows))]
        tables = [name for name in filled if _is_table(sheets[name])] or filled or [*sheets][:1]
        if len(tables) > 1:
            raise ValueError(
                f"{title} has data on the sheets {', '.join(map(repr, tables))}. "
                f"Name one, as in {f'{title}#{tables[0]}'!r}."
            )
        if tables and (cell := _uncalculated_cell(file, tables[0])):
            raise ValueError(
                f"{title}, cell {cell}: the formula has no stored value. Open the workbook "
                "in a spreadsheet program, calculate it and save it."
            )
        self._rows = sheets[tables[0]] if tables else []
        super().__init__(title, db, layout.first_rows(self._rows))

    def rows(self) -> list[Row]:
        return self._rows[self._header_line :]


def _candidates(book: CalamineWorkbook, wanted: str | None, title: str) -> list[str]:
    if wanted is None:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if name := find_column(wanted, book.sheet_names):
        return [name]
    raise ValueError(f"{title}: there is no such sheet. The sheets are {book.sheet_names}.")


def _read_rows(book: CalamineWorkbook, name: str) -> list[Row]:
    # A row of errors is still a row, which it would not be if they were blank.
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    cells: list = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [(number, list(map(_spell, row))) for number, row in enumerate(cells, 1)]


def _spell(cell: object) -> str:
    """A workbook's cell as a CSV file would have it."""
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    if isinstance(cell, CellError):
        return "#N/A"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def _is_table(rows: list[Row]) -> bool:
    """Whether a sheet holds more than a title or some lines of notes."""
    return sum(sum(map(bool, cells)) > 1 for _, cells in layout.first_rows(rows)) > 1


def _uncalculated_cell(file: Path, sheet: str) -> str | None:
    """A formula that a script wrote and no spreadsheet ran. Calamine shows it as blank or 0."""
    if not is_zipfile(file):
        return None
    with ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return None
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(e for e in book.iterfind(".//{*}sheet") if e.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(e.attrib["Target"] for e in links if e.get("Id") == link)
        formulas = _FORMULA_CELL.findall(
            archive.read(target[1:] if target[0] == "/" else f"xl/{target}")
        )
    # XlsxWriter stores 0 for every formula, and asks for them to be run on opening.
    is_pending = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    all_zero = is_pending and all(value == b"0" for _, value in formulas)
    for attributes, value in formulas:
        if all_zero or not (value or b't="str"' in attributes):
            reference = re.search(rb'\br="(\w+)"', attributes)
            return reference[1].decode() if reference else "?"
    return None
