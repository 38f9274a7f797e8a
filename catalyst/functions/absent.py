"""The functions of `pyspark.sql.functions` that minispark lacks, by what they need."""

_TUPLES = (
    "difference", "difference_theta", "intersection", "intersection_agg", "intersection_theta",
    "sketch_agg", "sketch_estimate", "sketch_summary", "sketch_theta",
    "union", "union_agg", "union_theta",
)  # fmt: skip

ABSENT: dict[str, tuple[str, ...]] = {
    "a JVM": ("java_method", "reflect", "try_reflect"),
    "table formats with hidden partitions": ("bucket", "days", "hours", "months", "years"),
    "the XML format": ("from_xml", "schema_of_xml", "to_xml"),
    "geospatial types": (
        "st_asbinary",
        "st_geogfromwkb",
        "st_geomfromwkb",
        "st_setsrid",
        "st_srid",
    ),
    "timestamps in nanoseconds": ("timestamp_nanos", "unix_nanos"),
    "Java's report on a sketch": tuple(
        f"kll_sketch_to_string_{kind}" for kind in ("bigint", "double", "float")
    ),
    "tuple sketches": tuple(
        f"tuple_{name}_{kind}" for name in _TUPLES for kind in ("double", "integer")
    ),
}


def why_absent(name: str) -> str:
    """A sentence on what one of Spark's functions needs, or nothing for another name."""
    return "".join(f" It needs {need}." for need, names in ABSENT.items() if name in names)
