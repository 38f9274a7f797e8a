"""Checks that Spark reads what minispark writes, and the reverse.

    python benchmarks/round_trip.py [FORMAT ...]

Both engines write the same tables and read all of them. The right answer is what Spark reads from
its own files. It needs the `bench` group, and the `avro` and `orc` extras.
"""

import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

ENGINES = ("pyspark", "minispark")
FORMATS = {
    "parquet": "parquet",
    "orc": "orc",
    "csv": "csv",
    "json": "json",
    # Spark knows the short name only with a module that PySpark lacks.
    "avro": "org.apache.spark.sql.avro.AvroFileFormat",
}
# These hold no types, so they are read with the schema. Spark writes only their milliseconds.
TEXT_FORMATS = ("csv", "json")
FLAT = {
    "flag": ("true", "false"),
    "tiny": ("-128Y", "127Y"),
    "small": ("-32768S", "32767S"),
    "whole": ("-2147483648", "2147483647"),
    "long": ("-9223372036854775807L", "9223372036854775807L"),
    "single": ("float(0.1)", "float('NaN')"),
    "double": ("1.7976931348623157e308", "double('-Infinity')"),
    "money": ("-1234567.89BD", "0.01BD"),
    "wide": ("1234567890123456789012345678.0123456789BD", "-0.0000000001BD"),
    "text": ("'naïve, \"quoted\" 🙂'", "''"),
    "day": ("date'2024-02-29'", "date'1969-12-31'"),
    "end_day": ("date'9999-12-31'", "date'1500-03-01'"),
    "first_day": ("date'0001-01-01'", "date'1582-10-04'"),
    "moment": ("timestamp'2024-07-01 12:34:56{fraction}'", "timestamp'1969-07-20 20:17:40.5'"),
    "end_moment": ("timestamp'9999-12-31 23:59:59{fraction}'", "timestamp'1900-01-02 00:00:00'"),
    "wall": ("timestamp_ntz'2024-03-31 02:30:00{fraction}'", "timestamp_ntz'1960-01-01 00:00:01'"),
    "span": ("interval '1 02:03:04.5' day to second", "interval '-1 00:00:00' day to second"),
    "months": ("interval '1-2' year to month", "interval '-0-1' year to month"),
}
# See docs/files.md for the timestamps that ORC is limited to.
IN_ORC = {
    "moment": (FLAT["moment"][0], "timestamp'1969-07-20 20:17:40'"),
    "end_moment": ("timestamp'2261-07-31 23:59:59{fraction}'", FLAT["end_moment"][1]),
}
NESTED = {
    "bytes": ("x'00ff'", "x''"),
    "list": ("array(1, null, 3)", "array()"),
    "lists": ("array(array('a'), array(), null)", "array(null)"),
    "pairs": ("map('a', 1.50BD, 'b', null)", "map()"),
    "record": (
        "named_struct('at', timestamp'2024-01-01 00:00:00{fraction}', 'tags', array('x'))",
        "named_struct('at', null, 'tags', null)",
    ),
    "records": ("array(named_struct('m', map('k', date'2024-01-01')), null)", "array()"),
}
KEYS = {
    "word": ("'a/b=c: 50% #1?'", "''", "'é [x]*'", "' a+b '", "null"),
    "day": ("date'2024-02-29'", "null", "date'1969-12-31'", "date'2024-02-29'", "null"),
    "n": ("-1", "0", "null", "7", "7"),
    "at": ("timestamp'2024-07-01 12:34:56'",) * 4 + ("null",),
    "price": ("1.50BD", "2.25BD", "null", "1.50BD", "1.50BD"),
}


def query(columns, fraction):
    """A row for each value of the columns, and one of nulls."""
    rows = [*zip(*columns.values(), strict=True), ("null",) * len(columns)]
    listed = ", ".join(f"({n}, {', '.join(row)})" for n, row in enumerate(rows))
    names = ", ".join(f"`{name}`" for name in columns)
    return f"SELECT * FROM VALUES {listed} t(id, {names})".replace("{fraction}", fraction)


def tables(name):
    """The query and the partition columns of each."""
    fraction = ".123" if name in TEXT_FORMATS else ".123456"
    flat = FLAT | IN_ORC if name == "orc" else FLAT
    found = {"flat": (query(flat, fraction), []), "partitioned": (query(KEYS, ""), list(KEYS))}
    found["empty"] = (found["flat"][0] + " WHERE id < 0", [])
    if name != "csv":
        found["nested"] = (query(NESTED, fraction), [])
    return found


def described(frame):
    """The types, and each value as text."""
    texts = [
        f"hex(`{name}`)" if kind == "binary" else f"string(`{name}`)" for name, kind in frame.dtypes
    ]
    rows = frame.orderBy("id").selectExpr(*texts).collect()
    return {name: [kind, *[row[n] for row in rows]] for n, (name, kind) in enumerate(frame.dtypes)}


def work(engine, steps, folder, names):
    """Write this engine's tables, or read both engines', or do both."""
    builder = importlib.import_module(f"{engine}.sql").SparkSession.builder.master("local[1]")
    builder = builder.config("spark.ui.enabled", "false").config("spark.log.level", "OFF")
    spark, results = builder.getOrCreate(), {}
    for name in names:
        source = FORMATS[name] if engine == "pyspark" else name
        options = {"header": "true"} if name == "csv" else {}
        for table, (text, keys) in tables(name).items():
            frame = spark.sql(text)
            if "write" in steps:
                frame.write.save(f"{folder}/{engine}/{name}/{table}", source, None, keys, **options)
            schema = frame.drop(*keys).schema if name in TEXT_FORMATS else None
            for writer in ENGINES if "read" in steps else ():
                path = f"{folder}/{writer}/{name}/{table}"
                try:
                    found = described(spark.read.load(path, source, schema, **options))
                except Exception as error:
                    found = {"error": str(error)[:500]}
                results[f"{name} {table} {writer}"] = found
    spark.stop()
    Path(folder, f"{engine}.json").write_text(json.dumps(results))


def compare(folder, names):
    """Print a line for each way, and what differs. Gives the number of ways that fail."""
    read = {engine: json.loads(Path(folder, f"{engine}.json").read_text()) for engine in ENGINES}
    failures = 0
    for case in [f"{name} {table}" for name in names for table in tables(name)]:
        right = read["pyspark"][f"{case} pyspark"]
        for writer, reader in (ENGINES, ENGINES[::-1], ("minispark", "minispark")):
            found = read[reader][f"{case} {writer}"]
            is_same = list(found.items()) == list(right.items()) and "error" not in found
            failures += not is_same
            print(f"{case:22}{writer:>10} -> {reader:10}{'same' if is_same else 'DIFFERENT'}")
            for column in ["error"] if "error" in found else right | found:
                if found.get(column) != right.get(column):
                    print(f"    {column}: {found.get(column)}, not {right.get(column)}")
    return failures


def main(names):
    """Each engine runs in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        for step in (("minispark", "write"), ("pyspark", "write,read"), ("minispark", "read")):
            subprocess.run([sys.executable, __file__, "--work", *step, folder, *names], check=True)
        return compare(folder, names)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(*sys.argv[2:5], sys.argv[5:])
    else:
        sys.exit(min(main(sys.argv[1:] or list(FORMATS)), 1))
