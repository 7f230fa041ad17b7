"""Tables of every type that Bodkin carries, and the ways in which pyarrow writes them."""

import decimal
import random

import pyarrow as pa
import pyarrow.parquet as pq

decimal.getcontext().prec = 100

TEXTS = ["", "a", "twelve bytes", "thirteen bytes", "\ufeffmark", "größer als zwölf Bytes 🙂", 'q"\n\\', "nul\0"]


def every_type(rows, seed=1):
    rng = random.Random(seed)

    def maybe(make):
        return None if rng.random() < 0.2 else make()

    def column(arrow_type, make):
        return pa.array([maybe(make) for _ in range(rows)], arrow_type)

    def between(low, high):
        return lambda: rng.choice([low, high, rng.randint(low, high), rng.randint(max(low, -9), 9)])

    def digits(precision, scale):
        whole = between(1 - 10**precision, 10**precision - 1)
        return lambda: decimal.Decimal(whole()).scaleb(-scale)

    def several(make, count=None):
        return lambda: [maybe(make) for _ in range(rng.randint(0, 4) if count is None else count)]

    def text():
        return rng.choice(TEXTS) if rng.random() < 0.6 else f"text number {rng.randint(0, 10**6)}"

    def real():
        return rng.choice([0.0, -0.0, float("inf"), float("nan"), 0.25, rng.uniform(-1000, 1000)])

    small = between(-100, 100)
    point = pa.struct([("x", pa.float64()), ("tags", pa.list_(pa.string()))])
    make_point = lambda: {"x": maybe(real), "tags": maybe(several(text))}
    columns = {"null": pa.nulls(rows), "bool": column(pa.bool_(), lambda: rng.random() < 0.5)}
    for bits in (8, 16, 32, 64):
        columns[f"int{bits}"] = column(f"int{bits}", between(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1))
        columns[f"uint{bits}"] = column(f"uint{bits}", between(0, 2**bits - 1))
    for unit, ticks in (("s", 1), ("ms", 10**3), ("us", 10**6), ("ns", 10**9)):
        clock = pa.time32(unit) if ticks <= 10**3 else pa.time64(unit)
        columns[f"time_{unit}"] = column(clock, between(0, 86_400 * ticks - 1))
        columns[f"duration_{unit}"] = column(pa.duration(unit), between(-(10**9) * ticks, 10**9 * ticks))
        zone = {"s": "UTC", "ms": "+05:30", "us": None, "ns": "Europe/Berlin"}[unit]
        columns[f"timestamp_{unit}"] = column(pa.timestamp(unit, zone), between(-(10**9) * ticks, 4 * 10**9 * ticks))
    columns |= {
        "position": pa.array(range(rows), pa.int64()),
        "float16": column(pa.float32(), lambda: rng.choice([real(), 6e-8, 65504.0])).cast(pa.float16()),
        "float32": column(pa.float32(), real),
        "float64": column(pa.float64(), real),
        "price": column(pa.float64(), lambda: rng.randint(-9999, 9999) / 100),
        "decimal32": column(pa.decimal32(9, 2), digits(9, 2)),
        "decimal64": column(pa.decimal64(18, 18), digits(18, 18)),
        "small_decimal": column(pa.decimal128(30, 2), digits(5, 2)),
        "decimal128": column(pa.decimal128(38, 10), digits(38, 10)),
        "decimal256": column(pa.decimal256(76, 5), digits(76, 5)),
        "string": column(pa.string(), text),
        "large_string": column(pa.large_string(), text),
        "string_view": column(pa.string_view(), text),
        "binary": column(pa.binary(), lambda: rng.randbytes(rng.randint(0, 20))),
        "binary_view": column(pa.binary_view(), lambda: rng.randbytes(rng.randint(0, 20))),
        "fixed_binary": column(pa.binary(3), lambda: rng.randbytes(3)),
        "date32": column(pa.date32(), between(-700_000, 2_000_000)),
        "date64": column(pa.date64(), lambda: small() * 86_400_000),
        "category": column(pa.string(), text).dictionary_encode(),
        "coded_number": column(pa.int64(), small).dictionary_encode(),
        "list": column(pa.list_(pa.int32()), several(small)),
        "large_list": column(pa.large_list(pa.string()), several(text)),
        "fixed_list": pa.array([several(real, 3)() for _ in range(rows)], pa.list_(pa.float32(), 3)),
        "lists": column(pa.list_(pa.list_(pa.decimal128(38, 0))), several(several(digits(38, 0)))),
        "times": column(pa.list_(pa.timestamp("ns", "Asia/Kolkata")), several(between(0, 2**62))),
        "struct": column(point, make_point),
        "structs": column(pa.list_(point), several(make_point)),
        "map": column(pa.map_(pa.string(), pa.bool_()), lambda: [(key, maybe(lambda: True)) for key in rng.sample(TEXTS, 2)]),
        "__proto__": column(pa.list_(pa.null()), several(lambda: None)),
    }
    return pa.table(columns)


def write_arrow(table, path, stream=False, batch_rows=None, **options):
    new = pa.ipc.new_stream if stream else pa.ipc.new_file
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=batch_rows)


def write_parquet(table, path, **options):
    pq.write_table(table, path, **options)


def encodings(**chosen):
    return {"use_dictionary": False, "column_encoding": chosen}


DELTAS = encodings(
    int32="DELTA_BINARY_PACKED",
    int64="DELTA_BINARY_PACKED",
    uint32="DELTA_BINARY_PACKED",
    position="DELTA_BINARY_PACKED",
    string="DELTA_BYTE_ARRAY",
    binary="DELTA_LENGTH_BYTE_ARRAY",
    fixed_binary="DELTA_BYTE_ARRAY",
    float64="BYTE_STREAM_SPLIT",
    float16="BYTE_STREAM_SPLIT",
    decimal128="BYTE_STREAM_SPLIT",
    bool="RLE",
)

SMALL_PAGES = {"data_page_size": 500, "write_batch_size": 50}

WAYS = {
    "plain.arrow": (write_arrow, {}),
    "lz4.arrow": (write_arrow, {"compression": "lz4", "batch_rows": 700}),
    "zstd.arrows": (write_arrow, {"stream": True, "compression": "zstd"}),
    "batches.arrows": (write_arrow, {"stream": True, "batch_rows": 37}),
    "legacy.arrow": (write_arrow, {"use_legacy_format": True, "metadata_version": pa.ipc.MetadataVersion.V4}),
    "snappy.parquet": (write_parquet, {}),
    "gzip.parquet": (write_parquet, {"compression": "gzip", "row_group_size": 333}),
    "brotli.parquet": (write_parquet, {"compression": "brotli", "store_decimal_as_integer": True}),
    "pages.parquet": (write_parquet, {"compression": "none", "dictionary_pagesize_limit": 300, **SMALL_PAGES}),
    "lz4.parquet": (write_parquet, {"compression": "lz4", "use_dictionary": False, "use_compliant_nested_type": False}),
    "deltas.parquet": (write_parquet, {"compression": "zstd", "data_page_version": "2.0", **DELTAS, **SMALL_PAGES}),
}
