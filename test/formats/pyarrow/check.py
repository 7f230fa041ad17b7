"""Checks Bodkin's readers and writers against pyarrow: python test/formats/pyarrow/check.py

pyarrow writes tables in many ways, and Bodkin reads each and writes it back as Arrow and as Parquet. pyarrow must then
fully validate the result, and find in it the values and logical types that it reads from its own file.
"""

import pathlib
import subprocess
import sys
import tempfile

sys.dont_write_bytecode = True

import pyarrow as pa
import pyarrow.parquet as pq
from tables import WAYS, every_type

HERE = pathlib.Path(__file__).parent


def load(path):
    if path.suffix == ".parquet":
        return pq.read_table(path)
    data = path.read_bytes()
    return (pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream)(data).read_all()


def logical(type_, in_parquet):
    """A type without what only concerns its layout. Parquet has neither seconds nor dates in milliseconds."""
    types = pa.types
    if types.is_dictionary(type_):
        return logical(type_.value_type, in_parquet)
    if types.is_large_string(type_) or types.is_string_view(type_):
        return pa.string()
    if types.is_binary_view(type_):
        return pa.binary()
    if types.is_decimal(type_) and type_.precision <= 38:
        return pa.decimal128(type_.precision, type_.scale)
    if types.is_list(type_) or types.is_large_list(type_):
        return pa.list_(logical(type_.value_type, in_parquet))
    if in_parquet and types.is_date(type_):
        return pa.date32()
    if in_parquet and types.is_time(type_) and type_.unit == "s":
        return pa.time32("ms")
    if in_parquet and types.is_timestamp(type_) and type_.unit == "s":
        return pa.timestamp("ms", type_.tz)
    return type_


def differences(given, back, in_parquet):
    back.validate(full=True)
    if back.column_names != given.column_names:
        yield f"has the columns {back.column_names}"
        return
    for name in given.column_names:
        wanted = given[name].cast(logical(given[name].type, in_parquet))
        if back[name].type != wanted.type:
            yield f"{name} is {back[name].type}, not {wanted.type}"
        # Text tells NaN from null and -0.0 from 0.0, which `equals` does not.
        elif "float" in str(wanted.type) or "double" in str(wanted.type):
            if repr(back[name].to_pylist()) != repr(wanted.to_pylist()):
                yield f"{name} has other values"
        elif not back[name].equals(wanted):
            yield f"{name} has other values"


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        tables = {"full": every_type(2000), "empty": every_type(0), "one": every_type(1)}
        tables["sliced"] = tables["full"].slice(1003, 60)
        tables["long"] = every_type(30_000).select(["position", "bool", "price", "string_view", "category", "list"])
        for label, table in tables.items():
            for way, (write, options) in WAYS.items():
                write(table, folder / f"{label}-{way}", **options)
        # Parquet results get dictionaries where many rows repeat few values.
        flat = [field.name for field in tables["full"].schema if not pa.types.is_nested(field.type)]
        for start in range(0, len(flat), 6):
            repeats = pa.concat_tables([tables["full"].select(flat[start : start + 6]).slice(0, 400)] * 100)
            WAYS["plain.arrow"][0](repeats, folder / f"repeats-{start}.arrow")
        sources = sorted(folder.iterdir())
        subprocess.run(["npx", "tsx", HERE / "convert.ts", folder], check=True, cwd=HERE)
        faults = [
            f"{source.name} as {result}: {fault}"
            for source in sources
            for result in ("arrow", "feather", "parquet")
            for fault in differences(load(source), load(folder / f"{source.name}.out.{result}"), result == "parquet")
        ]
    print(*faults, f"pyarrow {pa.__version__}: {len(sources) * 3} results, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


sys.exit(main())
