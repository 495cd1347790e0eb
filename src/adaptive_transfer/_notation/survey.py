"""From the shapes in a column to its kind and notation, or to the reason for a refusal."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from .cells import GAPS, MISSING, as_trimmed, read_cell
from .numerals import PLAIN_NUMBER
from .shapes import SHAPES_OF

_MOST_EXAMPLES = 1000
_MOST_DOSES = 12  # So few amounts, such as 10 mg and 20 mg, serve well as categories.
_MOST_UNITS = 3  # With more, the letters are part of a code, as in the postcode 1012 AB.
_MOST_CODES = 10  # So few whole numbers, such as 10% and 20%, may be the names of classes.
_RARE = 0.1

_NEAR_MISSES = {"number": {"bound", "measure"}, "date": {"century", "zone"}, "vector": set()}
_DOUBTS = {
    "1,234": "is ambiguous: its mark may set off decimals or thousands. Save the file "
    "comma-separated, with decimal points and no thousands marks.",
    "1/2/2024": "is ambiguous: either the day or the month may come first. "
    "Write dates as YYYY-MM-DD.",
    "century": "is ambiguous: its year may be in this century or the last. "
    "Write years with four digits.",
    "zone": "has a time zone that is ambiguous or unknown. Write an offset such as +01:00.",
}


@dataclass
class Found:
    """The cells of one shape or unit: the first, how many, and some distinct ones."""

    cell: str
    n_cells: int = 0
    examples: set[str] = field(default_factory=set)

    def add(self, cell: str, count: int) -> None:
        self.n_cells += count
        if len(self.examples) < _MOST_EXAMPLES:
            self.examples.add(cell.strip()[:100])

    def width(self) -> int:
        return round(sum(map(len, self.examples)) / len(self.examples))


class Refusal(ValueError):
    """A cell that cannot be read safely. The sheet adds where it is."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(f"{cell.strip()[:60]!r} {problem}")
        self.cell = cell


class Survey:
    """What one column of one file holds."""

    def __init__(self) -> None:
        self.shapes: dict[str, Found] = {}
        self.units: dict[str, Found] = {}  # of the numbers

    def add(self, cells: Iterable[str], counts: Iterable[int], has_points: bool) -> None:
        """Count some cells. `has_points` says that 1.234 is sure to be a decimal."""
        for cell, count in zip(cells, counts, strict=True):
            shape, _, _, unit = read_cell(cell)
            if count and shape != "missing":
                _tally(
                    self.shapes,
                    "point" if has_points and shape == "1.234" else shape,
                    cell,
                    count,
                )
                if shape in SHAPES_OF["number"]:
                    _tally(self.units, unit, cell, count)

    def suggested_kind(self) -> str | None:
        """What the cells are meant as, or None if all are missing.

        A "verbatim" column is a category even where another file has only numbers in it.
        """
        if not self.shapes:
            return None
        n_cells = self._n_cells(self.shapes)
        has_prose = (
            self._n_distinct({"prose"}) > 2 and self._n_cells({"prose"}) > _RARE * n_cells
        )
        if has_prose or self._holds_codes():
            return "verbatim"
        for kind, shapes in SHAPES_OF.items():
            alike = shapes | _NEAR_MISSES[kind]
            sure = alike if kind == "date" else shapes
            # However often a stray such as "not done" recurs, it is one distinct value.
            varies_most = 2 * self._n_distinct(alike) > self._n_distinct(self.shapes)
            fills_most = kind != "vector" and 2 * self._n_cells(sure) >= n_cells
            if self._n_cells(sure) and (varies_most or fills_most):
                return kind
        return "number" if self._holds_measures() else "category"

    def check(self, kind: str, advice: str) -> None:
        """Refuse a cell that is not of this kind, or whose unit differs from the rest."""
        for shape, found in self.shapes.items():
            if kind == "date" and shape in _NEAR_MISSES[kind]:
                raise Refusal(found.cell, _DOUBTS[shape])
            if kind == "number" and shape == "measure":
                problem = f"is not a number: it has the unit {read_cell(found.cell).unit!r}."
                raise Refusal(found.cell, f"{problem} {advice}")
            if shape not in SHAPES_OF[kind]:
                raise Refusal(found.cell, f"is not a {kind}. {advice}")
        if len(self.units) > 1:
            raise _conflict(self.units.values(), f"unit. {advice}")

    def has_other_notation(self, kind: str, file: Collection["Survey"], separator: str) -> bool:
        """Whether numbers have a decimal comma, or dates the month first."""
        usual, other = ("point", "comma") if kind == "number" else ("day", "month")
        shown = self.shapes.keys() & {usual, other}
        if len(shown) > 1:
            rival = "decimal mark." if kind == "number" else "order of day and month."
            raise _conflict([self.shapes[usual], self.shapes[other]], rival)
        if not shown and self.units.keys() & {*"$£¥₹", *"€" * (separator == ",")}:
            # Money in these is not written to three decimals, with a comma.
            shown = {usual} if "1,234" in self.shapes else set()
        shown = shown or {s for s in (usual, other) if any(s in c.shapes for c in file)}
        if len(shown) == 1:
            return other in shown
        for shape in ("1,234", "1/2/2024", *["1.234"] * (separator == ";")):
            if shape in self.shapes:
                raise Refusal(self.shapes[shape].cell, _DOUBTS[shape.replace(".", ",")])
        return False

    def label_reader(
        self, file: Collection["Survey"], separator: str
    ) -> Callable[[str], str | None]:
        """Labels stay text, but amounts lose any notation that only their file explains."""
        n_numerals = self._n_distinct(SHAPES_OF["number"])
        is_fine = bool(self.shapes.keys() & {"point", "comma"})
        is_ambiguous = bool(self.shapes.keys() & {"1.234", "1,234"})
        are_many = n_numerals > (2 if is_fine else _MOST_CODES)
        are_amounts = (are_many or is_ambiguous) and self.suggested_kind() == "number"
        if are_amounts and len(self.units) > 1:
            raise _conflict(self.units.values(), "unit.")
        is_other = (
            are_amounts and is_ambiguous and self.has_other_notation("number", file, separator)
        )

        def read(cell: str) -> str | None:
            text = as_trimmed(cell)
            if text is None or text.lower() in (GAPS if are_amounts else MISSING):
                return None
            if not are_amounts or (parsed := read_cell(text)).shape not in SHAPES_OF["number"]:
                return text
            value = parsed.other if is_other or parsed.usual is None else parsed.usual
            return (
                text if PLAIN_NUMBER.fullmatch(text) and float(text) == value else repr(value)
            )

        return read

    def _holds_codes(self) -> bool:
        """Whether leading zeros are the column's habit, rather than a slip of the hand."""
        if self.shapes.keys() & {"point", "comma"}:
            return False
        if codes := self.shapes.get("007"):
            whole = self.shapes.get("whole", codes)
            is_common = len(codes.examples) >= _RARE * len(whole.examples)
            return is_common or whole.width() >= codes.width()
        return self._n_distinct({"07"}) > max(1, self._n_distinct({"whole"}))

    def _holds_measures(self) -> bool:
        if 2 * self._n_cells({"measure"}) <= self._n_cells(self.shapes):
            return False
        found = self.shapes["measure"]
        n_amounts = len(found.examples)
        units = {read_cell(c).unit for c in found.examples}
        varies = n_amounts > _MOST_DOSES or (n_amounts == found.n_cells and len(units) == 1)
        return varies and n_amounts > 1 and len(units) <= _MOST_UNITS

    def _n_cells(self, shapes: Collection[str]) -> int:
        return sum(found.n_cells for s, found in self.shapes.items() if s in shapes)

    def _n_distinct(self, shapes: Collection[str]) -> int:
        return sum(len(found.examples) for s, found in self.shapes.items() if s in shapes)


def _tally(tallies: dict[str, Found], key: str, cell: str, count: int) -> None:
    if key not in tallies:
        tallies[key] = Found(cell)
    tallies[key].add(cell, count)


def _conflict(rivals: Iterable[Found], difference: str) -> Refusal:
    odd, *_, usual = sorted(rivals, key=lambda found: found.n_cells)
    return Refusal(odd.cell, f"and {usual.cell.strip()!r} differ in their {difference}")
