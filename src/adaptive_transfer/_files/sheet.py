"""The wanted columns of one file: loaded in bulk, surveyed, then read in batches."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._notation.cells import GAPS, as_category, as_trimmed, read_cell
from .._notation.survey import Found, Refusal, Survey
from .casts import Cast, choose_cast, text_sql, unchanged_sql
from .database import literal
from .table_file import TableFile

_CELLS_PER_BATCH = 2_000_000
_FEWEST_ROWS_PER_BATCH = 8192  # Each query is planned anew, which is slow for wide tables.
_MOST_LEVELS = 4096  # of a column that is fetched as codes
_LARGEST_EXACT = 2**53  # A float would round a larger id.
_DTYPES = {"number": "float64", "date": "datetime64[us]"}

Columns = dict[int, np.ndarray]  # by position in the file


class Sheet:
    """A table in which column `v3` is the file's fourth, cast or as text, and `k3` its copy.

    `kinds` maps a position to "number", "date", "vector", "category", "text" or "label", or
    to None while that is unknown. `kept` columns are loaded besides, as they are.
    """

    def __init__(
        self, file: TableFile, kinds: Mapping[int, str | None], kept: Sequence[int] = ()
    ) -> None:
        self.file = file
        self._kept = kept
        self._table = f"sheet{id(self)}"
        self._run = file.db.run
        self._has_points = file.separator == ","
        self._misfits: set[tuple[int, str]] = set()  # columns, and the kinds they are not
        self._n_loads = 0
        self._load(kinds)

    def batches(
        self, kinds: Mapping[int, str], advice: str
    ) -> Iterator[tuple[Columns, Columns]]:
        """Columns as their kinds, and kept columns. `advice` follows a stray value."""
        if any(self._needs_loading_as(i, kind) for i, kind in kinds.items()):
            self._load(kinds)
        readers = {i: self._reader(i, kind, advice) for i, kind in kinds.items()}
        flat = [i for i in kinds if i not in self._widths]
        copies = [i for i in self._kept if i not in self._widths]
        for rows in self._ranges():
            batch = self._fetch([*map(self._fetched, flat), *(f"k{i}" for i in copies)], rows)
            vectors = {i: self._vectors(i, rows) for i in self._widths}
            features = {}
            for i in flat:
                if i in self._casts:
                    features[i] = _with_gaps(batch[f"v{i}"])
                else:
                    cells, codes = self._distinct(i, batch[f"v{i}"])
                    features[i] = np.array(
                        [*map(readers[i], cells)], _DTYPES.get(kinds[i], "O")
                    )[codes]
            kept = {i: _as_kept(batch[f"k{i}"], self.file.types[i]) for i in copies}
            yield vectors | features, vectors | kept

    def _needs_loading_as(self, column: int, kind: str) -> bool:
        if column not in self._casts:
            return kind == "vector"
        return kind not in (self._casts[column].kind, "label")

    def _load(self, kinds: Mapping[int, str | None]) -> None:
        self._casts = {i: cast for i in kinds if (cast := self._cast(i, kinds[i]))}
        for i in set(self._kept) - set(kinds):
            if (cast := self._cast(i, None)) and cast.kind == "vector":
                self._casts[i] = cast
        self._create_table(kinds)
        counts = self._count_cast()
        misfits = [i for i, (_, n_misfits) in counts.items() if n_misfits]
        self._widths = {
            i: self._width(i, is_feature=i in kinds)
            for i, cast in self._casts.items()
            if cast.kind == "vector" and i not in misfits
        }
        misfits += [i for i, width in self._widths.items() if not width]
        if misfits:  # The first rows were not typical.
            self._misfits |= {(i, self._casts[i].kind) for i in misfits}
            return self._load(kinds)
        texts = [i for i in kinds if i not in self._casts]
        self._levels = {i: levels for i in texts if (levels := self._enumerate(i))}
        self.surveys = {i: Survey() for i in kinds}
        for i in kinds.keys() & counts:
            if n_cells := counts[i][0]:
                self.surveys[i].shapes[self._casts[i].shape] = Found("", n_cells, {""})
        return self._survey([i for i in texts if kinds[i] not in ("category", "text")])

    def _cast(self, column: int, kind: str | None) -> Cast | None:
        sample = [row[column] for row in self.file.sample]
        cast = choose_cast(self.file.types[column], sample, kind, self._has_points)
        return cast if cast and (column, cast.kind) not in self._misfits else None

    def _create_table(self, features: Collection[int]) -> None:
        file = self.file
        values = [f"{c.value.replace('{}', f'c{i}')} AS v{i}" for i, c in self._casts.items()]
        plain = {
            i
            for i, cast in self._casts.items()
            if cast.is_plain
            and i not in self._kept
            and not any(row[i].strip().lower() in GAPS for row in file.sample)
        }
        if not file.load_parsed(self._table, values, self._columns(features, plain), plain):
            file.load(self._table, values, self._columns(features, ()))
        self._n_loads += 1
        [(self.n_rows, self._end)] = self._run(
            f"SELECT count(*), coalesce(max(rowid), 0) + 1 FROM {self._table}"
        ).fetchall()

    def _columns(self, features: Collection[int], parsed: Collection[int]) -> list[str]:
        """The table's SQL. Beside each cast column, `x3` marks the cells that do not fit."""
        types = self.file.types
        texts = [i for i in features if i not in self._casts]
        columns = [f"{text_sql(f'c{i}', types[i])} AS v{i}" for i in texts]
        columns += [f"{unchanged_sql(f'c{i}', types[i])} AS k{i}" for i in self._kept]
        for i, cast in self._casts.items():
            doubt = cast.doubt.replace("{}", f"c{i}")
            misfit = f"v{i} IS NULL AND NOT is_gap(c{i}) OR v{i} IS NOT NULL AND ({doubt})"
            is_text = types[i] == "VARCHAR" and i not in parsed
            columns.append(f"v{i}, if({misfit if is_text else 'false'}, true, NULL) AS x{i}")
        return columns

    def _count_cast(self) -> dict[int, list[int]]:
        """For each cast column, how many cells hold a value, and how many do not fit."""
        counts = []
        for i, cast in self._casts.items():
            present = f"nullif(isnan(v{i}), true)" if cast.kind == "number" else f"v{i}"
            counts.append(f"[count({present}), count(x{i})]")
        [(_, *row)] = self._run(
            f"SELECT count(*), {', '.join(counts)} FROM {self._table}"
        ).fetchall()
        return dict(zip(self._casts, row, strict=True))

    def _width(self, column: int, is_feature: bool) -> int:
        """The length of a column's lists: 1 if it has none, and 0 if they are kept as text."""
        (width, _), *others = self._run(
            f"SELECT len(v{column}), min(rowid) FROM {self._table} "
            f"WHERE v{column} IS NOT NULL GROUP BY ALL ORDER BY count(*) DESC, 2"
        ).fetchall() or [(1, 0)]
        if others and is_feature:
            odd, row = others[0]
            raise ValueError(
                f"{self.file.place(row, column)}: a list of {odd} numbers, where others "
                f"have {width}. Give all one length, or name the column in --ignore."
            )
        too_large = f"FROM {self._table} WHERE list_max(v{column}) >= {_LARGEST_EXACT} LIMIT 1"
        return 0 if others or (not is_feature and self._run(too_large).fetchall()) else width

    def _enumerate(self, column: int) -> list[str]:
        """A long column's distinct cells, if they are few. It is then fetched as codes."""
        if self.n_rows <= _MOST_LEVELS:
            return []
        distinct = f"SELECT DISTINCT v{column} FROM {self._table}"
        early = self._run(f"SELECT count(*) FROM ({distinct} WHERE rowid < {_MOST_LEVELS})")
        if early.fetchall()[0][0] > _MOST_LEVELS / 2:
            return []
        enum = self._enum(column)
        levels = self._run(
            f"CREATE TYPE {enum} AS ENUM ({distinct} ORDER BY 1 LIMIT {_MOST_LEVELS});"
            f"SELECT enum_range(NULL::{enum})"
        ).fetchall()[0][0]
        return levels if len(levels) < _MOST_LEVELS else []

    def _enum(self, column: int) -> str:
        return f"{self._table}_load{self._n_loads}_levels{column}"

    def _survey(self, columns: list[int]) -> None:
        for rows in self._ranges() if columns else ():
            batch = self._fetch([*map(self._fetched, columns)], rows)
            for i in columns:
                cells, codes = self._distinct(i, batch[f"v{i}"])
                counts = np.bincount(codes, minlength=len(cells)).tolist()
                self.surveys[i].add(cells, counts, self._has_points)

    def _reader(self, column: int, kind: str, advice: str) -> Callable[[str], Any]:
        """What turns a column's cells into values, once it is sure that each has one."""
        if column in self._casts or kind in ("category", "text"):
            return as_category if kind == "category" else as_trimmed
        survey = self.surveys[column]
        try:
            if kind == "label":
                return survey.label_reader(self.surveys.values(), self.file.separator)
            survey.check(kind, advice)
            if kind == "vector":  # Else it would have been cast.
                raise Refusal("[]", f"is not a {kind}. {advice}")
            other = survey.has_other_notation(kind, self.surveys.values(), self.file.separator)
        except Refusal as refusal:
            [(row,)] = self._run(
                f"SELECT coalesce(min(rowid), 0) FROM {self._table} "
                f"WHERE hex(v{column}) = {literal(refusal.cell.encode().hex().upper())}"
            ).fetchall()
            raise ValueError(f"{self.file.place(row, column)}: {refusal}") from None
        return lambda cell: read_cell(cell).other if other else read_cell(cell).usual

    def _ranges(self) -> Iterator[str]:
        n_columns = len(self.surveys) + len(self._kept) + 8
        step = max(_CELLS_PER_BATCH // n_columns, _FEWEST_ROWS_PER_BATCH)
        step = min(step, _CELLS_PER_BATCH // max(sum(self._widths.values()), 1) + 1)
        for start in range(0, self._end, step):
            yield f"{self._table} WHERE rowid >= {start} AND rowid < {start + step}"

    def _fetched(self, column: int) -> str:
        if column in self._levels:
            return f"enum_code(v{column}::{self._enum(column)}) AS v{column}"
        return f"v{column}"

    def _fetch(self, columns: list[str], rows: str) -> dict[str, Any]:
        return (
            self._run(f"SELECT {', '.join(columns)} FROM {rows}").fetchnumpy()
            if columns
            else {}
        )

    def _distinct(self, column: int, fetched: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The distinct cells of a batch, so that each is read once, and every row's code."""
        if column in self._levels:
            return self._levels[column], fetched
        cells = fetched.tolist()
        codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        return list(codes), np.fromiter(map(codes.get, cells), np.intp, len(cells))

    def _vectors(self, column: int, rows: str) -> np.ndarray:
        width = self._widths[column]
        numbers = f"unnest(list_resize(coalesce(v{column}, []), {width})) AS number"
        return _with_gaps(self._fetch([numbers], rows)["number"]).reshape(-1, width)


def _with_gaps(values: np.ndarray) -> np.ndarray:
    """With NaN, NaT or None where DuckDB has masked a null."""
    if not hasattr(values, "mask"):
        return values
    filled = np.asarray(values)
    filled[values.mask] = None
    return filled


def _as_kept(values: np.ndarray, sql_type: str) -> np.ndarray:
    if values.dtype.kind in "biu":  # These have no value for a gap, so stay masked.
        return values
    values = _with_gaps(values)
    return values.astype("datetime64[D]") if sql_type == "DATE" else values
