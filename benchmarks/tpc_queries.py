"""Time TPC-H or TPC-DS queries on DuckDB, or on whichever engine provides `pyspark`.

Usage: tpc_queries.py ENGINE DATA QUERIES [PASSES]
ENGINE is `duckdb`, a master URL, or a Spark Connect address (sc://...). DATA holds
TABLE.parquet files and QUERIES holds qN.sql files. Prints one JSON line that maps each
query to its seconds in each pass and its rows, or to its error.
"""

import json
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Execute = Callable[[str], Sequence[Sequence[Any]]]


def in_duckdb_words(sql: str) -> str:
    """TPC-DS uses two of DuckDB's keywords as names."""
    return re.sub(r"\b(at|returns)\b", r'"\1"', sql.replace("`", '"'))


def connect(engine: str, tables: list[Path]) -> Execute:
    if engine == "duckdb":
        import duckdb

        db = duckdb.connect(
            config={"threads": 2, "default_null_order": "nulls_first_on_asc_last_on_desc"}
        )
        for table in tables:
            db.read_parquet(str(table)).create_view(table.stem)
        return lambda sql: db.execute(in_duckdb_words(sql)).fetchall()

    from pyspark.sql import SparkSession

    builder = SparkSession.builder
    spark = (
        builder.remote(engine) if engine.startswith("sc://") else builder.master(engine)
    ).getOrCreate()
    for table in tables:
        spark.read.parquet(str(table)).createOrReplaceTempView(table.stem)
    return lambda sql: spark.sql(sql).collect()


def statements(query: Path) -> list[str]:
    code = "\n".join(
        line for line in query.read_text().splitlines() if not line.lstrip().startswith("--")
    )
    return [s.replace("create view", "create temporary view") for s in code.split(";") if s.strip()]


def main(engine: str, data: str, queries: str, passes: str = "2") -> None:
    execute = connect(engine, sorted(Path(data).resolve().glob("*.parquet")))
    files = sorted(Path(queries).glob("q*.sql"), key=lambda path: int(path.stem[1:]))
    results: dict[str, dict[str, Any]] = {query.stem: {"seconds": []} for query in files}
    for _ in range(int(passes)):
        for query in files:
            result = results[query.stem]
            started = time.perf_counter()
            try:
                answers = [(sql, execute(sql)) for sql in statements(query)]
            except Exception as error:  # One failing query must not hide the others.
                result["error"] = str(error)[:300]
                continue
            result["seconds"].append(round(time.perf_counter() - started, 4))
            is_ddl = ("create", "drop")
            result["rows"] = [
                list(row) for sql, rows in answers if sql.split()[0] not in is_ddl for row in rows
            ]
    print(json.dumps(results, default=str))


if __name__ == "__main__":
    main(*sys.argv[1:])
