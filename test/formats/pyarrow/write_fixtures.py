"""Writes the files in test/formats/fixtures: python test/formats/pyarrow/write_fixtures.py"""

import datetime
import pathlib
import sys

sys.dont_write_bytecode = True

import pyarrow as pa
from tables import WAYS, every_type, write_arrow, write_parquet

FOLDER = pathlib.Path(__file__).parent.parent / "fixtures"
FOLDER.mkdir(exist_ok=True)

MIXED = (
    "null bool int32 uint64 float16 float64 decimal128 string string_view fixed_binary duration_ms timestamp_ns "
    "category fixed_list structs map"
)
mixed = every_type(24).select(MIXED.split())
for way, (write, options) in WAYS.items():
    write(mixed, FOLDER / f"mixed-{way}", **options)


def coded(codes, entries):
    return pa.record_batch({"kind": pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), entries)})


changing = [coded([0, 1], ["b", "a"]), coded([2, None, 0], ["b", "a", "c"]), coded([1, 0, 2], ["z", "y", None])]
write_arrow(pa.Table.from_batches(changing), FOLDER / "dictionaries.arrows", stream=True, emit_dictionary_deltas=True)

REFUSED = {
    "union": pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
    "interval": pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
    "run-end": pa.RunEndEncodedArray.from_arrays([1], [7]),
    "list-view": pa.array([[1]], pa.list_view(pa.int8())),
}
for name, array in REFUSED.items():
    write_arrow(pa.table({"odd": array}), FOLDER / f"{name}.arrows", stream=True)

twice = pa.table([[1], [2]], names=["total", "total"])
write_arrow(twice, FOLDER / "duplicate.arrows", stream=True)
write_parquet(twice, FOLDER / "duplicate.parquet")

INT96 = {"use_deprecated_int96_timestamps": True, "store_schema": False}
write_parquet(pa.table({"at": pa.array([-1, None, 1_700_000_000_123_456_789], "timestamp[ns]")}), FOLDER / "int96.parquet", **INT96)
last_day = pa.table({"at": [datetime.datetime(9999, 12, 31)]})
write_parquet(last_day, FOLDER / "int96-far.parquet", **INT96)

zeros = pa.table({"zeros": pa.array([bytes(200 << 20)])})
write_arrow(zeros, FOLDER / "bomb.arrows", stream=True, compression="zstd")
write_parquet(zeros, FOLDER / "bomb.parquet", compression="brotli", write_statistics=False)
