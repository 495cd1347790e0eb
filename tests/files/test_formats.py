"""Formats other than plain CSV, and the types that only they have."""

import gzip
import io
import json
import sys
from datetime import UTC, datetime, time, timedelta

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from adaptive_transfer._cli.cluster import ParquetFolder
from adaptive_transfer._files import read_header, read_tables, stream_table, write_table

TABLE = {
    "size": np.array([1.5, np.nan, -2]),
    "city": np.array(["Łódź", "a,\n'b\"", None], object),
    "day": np.array(["2024-01-31", "2024-02-01T09:30", "NaT"], "datetime64[us]"),
    "embedding": np.array([[1, 2.5], [np.nan, np.nan], [0.1, np.nan]]),
}
KINDS = {"size": "number", "city": "category", "day": "date", "embedding": "vector"}
SUFFIXES = ["csv", "csv.gz", "TSV.GZ", "json", "jsonl", "ndjson.gz", "parquet"]
STAYS = [timedelta(seconds=90), None, timedelta(days=1, hours=12)]
SECONDS = [90, np.nan, 129600]


def assert_same(table):
    assert list(table) == list(TABLE)
    for name, values in TABLE.items():
        assert_array_equal(table[name], values, strict=True)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_is_written_read_and_piped(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"out.{suffix}"
    write_table([TABLE], path)
    assert path.read_bytes().startswith(b"\x1f\x8b") == suffix.lower().endswith("gz")
    assert_same(read_tables([path])[0])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert read_header("-") == list(TABLE)
    [(features, kept)] = stream_table("-", KINDS, keep=["embedding"])
    assert_same(features)
    assert_array_equal(kept["embedding"], TABLE["embedding"])


def test_vectors_are_written_as_lists(tmp_path):
    for name in ("o.csv", "o.json", "o.parquet"):
        write_table([{"n": np.arange(2), "v": TABLE["embedding"][:2]}], tmp_path / name)
    rows = [{"n": 0, "v": [1, 2.5]}, {"n": 1, "v": None}]
    assert (tmp_path / "o.csv").read_text() == 'n,v\n0,"[1.0, 2.5]"\n1,\n'
    assert json.loads((tmp_path / "o.json").read_text()) == rows
    assert pq.read_table(tmp_path / "o.parquet").to_pylist() == rows


def test_vectors_have_one_width(tmp_path):
    lists = {
        "fixed": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
        "blank": pa.array([None], pa.list_(pa.float64())),
        "wide": [[1, 2, 3]],
        "ragged": [[1, 2], [3]],
    }
    fixed, blank, wide, ragged = paths = [tmp_path / f"{name}.parquet" for name in lists]
    for path, values in zip(paths, lists.values(), strict=True):
        pq.write_table(pa.table({"v": values}), path)
    first, second = read_tables([fixed, blank])
    assert_array_equal(first["v"], np.array([[1.0, 2], [3, 4]]), strict=True)
    assert_array_equal(second["v"], np.full((1, 2), np.nan), strict=True)
    with pytest.raises(ValueError, match="2 numbers in one file and of 3"):
        read_tables([fixed, wide])
    with pytest.raises(ValueError, match="row 2, column 'v': a list of 1 numbers"):
        next(stream_table(ragged, {"v": "vector"}))
    assert next(stream_table(ragged, {}, keep=["v"]))[1]["v"].tolist() == ["[1, 2]", "[3]"]


def test_kept_lists_of_long_ids_are_not_rounded(save_column):
    [(_, kept)] = stream_table(save_column([f"[{2**53 + 1}]"]), {}, keep=["a"])
    assert kept["a"].tolist() == [f"[{2**53 + 1}]"]


def test_vectors_that_start_late(save_column):
    [table] = read_tables([save_column([""] * 200 + ["[1,2]"])])
    assert_array_equal(table["a"][-2:], [[np.nan, np.nan], [1, 2]])


def test_durations_are_seconds(tmp_path, save_book):
    paths = [tmp_path / f"{unit}.parquet" for unit in ("s", "ms", "us", "ns", "pl", "db")]
    for path in paths[:4]:
        stays = pa.array(STAYS, pa.duration(path.stem))
        pq.write_table(pa.table({"n": [{"x": 1}] * 3, "stay": stays}), path)
    pl.DataFrame({"stay": STAYS}).write_parquet(paths[4])
    stays = "unnest([INTERVAL 90 SECOND, NULL, INTERVAL 36 HOUR]) AS stay"
    duckdb.execute(f"COPY (SELECT {stays}) TO '{paths[5]}'")
    paths.append(save_book(data=[["n", "stay"], *(["x", stay] for stay in STAYS)]))
    for path, table in zip(paths, read_tables(paths, spare=["n"]), strict=True):
        assert_array_equal(table["stay"], SECONDS)
        assert_array_equal(next(stream_table(path, {"stay": "number"}))[0]["stay"], SECONDS)


def test_typed_times(tmp_path):
    zoned = pa.array([datetime(2024, 1, 31, 9, tzinfo=UTC)], pa.timestamp("us", "Asia/Tokyo"))
    pq.write_table(pa.table({"at": [time(14, 30)], "when": zoned}), tmp_path / "a.parquet")
    kinds = {"at": "number", "when": "date"}
    [(features, kept)] = stream_table(tmp_path / "a.parquet", kinds, keep=["when"])
    assert (features["at"][0], features["when"][0]) == (52200, np.datetime64("2024-01-31T09"))
    assert kept["when"].tolist() == ["2024-01-31 09:00:00+00"]


def test_json_keys_may_come_late_and_keep_their_types(save):
    path = save(
        '{"b": 1, "a": "x"}\n' * 300 + '{"c": true, "b": 9007199254740993}\n', "a.jsonl"
    )
    [(_, kept)] = stream_table(path, {}, keep=read_header(path))
    assert {k: v.tolist()[-1] for k, v in kept.items()} == {
        "b": 2**53 + 1,
        "a": None,
        "c": True,
    }


def test_a_folder_of_parts(tmp_path):
    folder = tmp_path / "site=outer" / "a.parquet"
    parts = ["ward=n%2Fe/year=2020/part-2", "ward=n%2Fe/year=2020/part-10"]
    parts += ["ward=south/year=__HIVE_DEFAULT_PARTITION__/part-0", "_temporary/part-0"]
    for n, part in enumerate(parts):
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        stay = pa.array([timedelta(seconds=n)], pa.duration("ms"))
        pq.write_table(pa.table({"y": [n], "stay": stay}), folder / f"{part}.parquet")
    (folder / "_SUCCESS").touch()
    [table] = read_tables([folder])
    assert table["stay"].tolist() == [0, 1, 2]
    for found in (table, ParquetFolder(folder, "y").frame.compute()):
        assert list(found) == ["y", "stay", "ward", "year"]
        assert found["y"].tolist() == [0, 1, 2]
        assert found["ward"].tolist() == ["n/e", "n/e", "south"]
        assert_array_equal(found["year"], [2020, 2020, np.nan])


@pytest.mark.parametrize("name", ["a.sav", "a.csv.zip", "a.feather", "a.csv.bz2"])
def test_other_formats_are_named(save, name):
    path = save("a\n1\n", name)
    with pytest.raises(ValueError, match=rf"\{path.suffix} files are not supported"):
        read_tables([path])
    with pytest.raises(ValueError, match=rf"\{path.suffix} files are not written"):
        write_table([TABLE], path)


@pytest.mark.parametrize("n_rows", [20, 50_000])
def test_a_compressed_file_that_was_cut_short(tmp_path, n_rows):
    whole = gzip.compress(("a,b\n" + "".join(f"{n},1\n" for n in range(n_rows))).encode())
    (tmp_path / "a.csv.gz").write_bytes(whole[: len(whole) // 2])
    with pytest.raises((OSError, ValueError), match=r"a\.csv\.gz"):
        read_tables([tmp_path / "a.csv.gz"])
