"""TPC-H or TPC-DS beside DuckDB, Sail and PySpark on the same cores, with the answers compared.

TOOLS is a virtual environment of its own with `pysail`, `pyspark-client==4.1.*` and `tpcgen-cli`.
It gives the query texts, the data generator and Sail. Times are of the second pass, planning and
`collect` included. PySpark is slow, so it runs once; the others take turns.
"""

import argparse
import contextlib
import json
import math
import socket
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rdd import ENGINES, HERE, last_line

QUERIES = HERE / "tpc_queries.py"
Results = dict[str, dict[str, Any]]


@contextlib.contextmanager
def sail_server(tools: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [tools / "bin/sail", "spark", "server", "--ip", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with (
                    contextlib.suppress(ConnectionError),
                    socket.create_connection(("127.0.0.1", port)),
                ):
                    break
                time.sleep(0.1)
            yield f"sc://127.0.0.1:{port}"
        finally:
            server.kill()


def same_rows(ours: list[list[Any]], theirs: list[list[Any]]) -> bool:
    """In any order, since ties may fall either way; floats to nine digits."""

    def key(row: list[Any]) -> str:
        return repr([f"{value:.6g}" if isinstance(value, float) else value for value in row])

    def same(a: Any, b: Any) -> bool:
        return a == b or (
            isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, rel_tol=1e-9)
        )

    pairs = zip(sorted(ours, key=key), sorted(theirs, key=key), strict=False)
    return len(ours) == len(theirs) and all(all(map(same, *pair)) for pair in pairs)


def verdict(results: Results, spark: Results | None) -> str:
    failed = [query for query, result in results.items() if "error" in result]
    if failed or spark is None:
        return f"failed: {', '.join(failed)}" if failed else "all ran"
    wrong = [
        query
        for query in results
        if not same_rows(results[query]["rows"], spark[query].get("rows", []))
    ]
    return f"differ: {', '.join(wrong)}" if wrong else "as Spark's"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["tpch", "tpcds"])
    parser.add_argument("tools", type=Path, metavar="TOOLS")
    parser.add_argument("data", type=Path, metavar="DATA", help="made if it does not exist")
    parser.add_argument("--scale", default="1")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--memory", help="spark.executor.memory on local[2]")
    parser.add_argument("--cluster", default="local-cluster[2,1,2048]")
    parser.add_argument("--skip", nargs="*", default=[], choices=["PySpark", "Sail", "cluster"])
    options = parser.parse_args()
    tools = options.tools.resolve()
    if not options.data.exists():
        generate = [tools / "bin/tpcgen-cli", options.suite, "parquet", "-s", options.scale]
        subprocess.run([*generate, f"--output-dir={options.data}"], check=True)
    texts = next(tools.glob(f"lib/*/site-packages/pysail/data/{options.suite}/queries"))

    def run(*command: object) -> Results:
        return json.loads(last_line([*command, options.data, texts]))

    spark = None
    if "PySpark" not in options.skip:
        spark = run(*ENGINES["PySpark"], "--driver-memory", "8g", QUERIES, "local[2]")
    memory = ["--executor-memory", options.memory] if options.memory else []
    runs: dict[str, list[Results]] = defaultdict(list)
    for _ in range(options.repeats):
        runs["DuckDB, 2 threads"].append(run(sys.executable, QUERIES, "duckdb"))
        runs["minispark `local[2]`"].append(
            run(*ENGINES["minispark"], *memory, QUERIES, "local[2]")
        )
        if "cluster" not in options.skip:
            master = options.cluster
            runs[f"minispark `{master}`"].append(run(*ENGINES["minispark"], QUERIES, master))
        if "Sail" not in options.skip:
            with sail_server(tools) as address:
                runs["Sail"].append(run(tools / "bin/python", QUERIES, address))
    if spark:
        runs["PySpark `local[2]`"].append(spark)
    totals = {
        engine: statistics.median(
            sum(sum(query["seconds"][-1:]) for query in each.values()) for each in results
        )
        for engine, results in runs.items()
    }
    print("| Engine | Seconds | Times DuckDB | Answers |\n|---|---|---|---|")
    for engine, results in runs.items():
        verdicts = {
            verdict(each, spark if engine.startswith("minispark") else None) for each in results
        }
        ratio = totals[engine] / totals["DuckDB, 2 threads"]
        print(f"| {engine} | {totals[engine]:.2f} | {ratio:.2f} | {'; '.join(sorted(verdicts))} |")
    if spark:
        ours = runs["minispark `local[2]`"][-1]
        ran = [query for query in spark if spark[query]["seconds"] and ours[query]["seconds"]]
        ratio, query = min((spark[q]["seconds"][-1] / ours[q]["seconds"][-1], q) for q in ran)
        print(f"\nOn `local[2]`, the least lead over PySpark is {ratio:.1f} times, in {query}.")


if __name__ == "__main__":
    main()
