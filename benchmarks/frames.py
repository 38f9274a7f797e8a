"""DataFrame latency beside PySpark; wide plans, the cache and skew. Needs what rdd.py needs."""

import argparse
import json
import statistics
import time
from typing import Any

from rdd import ENGINES, HERE, last_line


def run(engine: str, *arguments: str) -> Any:
    return json.loads(last_line([*ENGINES[engine], HERE / "frame_workloads.py", *arguments]))


def whole_script_seconds(engine: str) -> float:
    started = time.perf_counter()
    run(engine, "start")
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lineitem", help="TPC-H's lineitem.parquet, as tpc.py makes it")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    turns = [[whole_script_seconds(engine) for engine in ENGINES] for _ in range(options.repeats)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    print(
        f"A whole script with one aggregate: {ours:.2f} s; PySpark {theirs:.1f} s "
        f"({theirs / ours:.1f} times)."
    )
    ours, theirs = (run(engine, "small") * 1000 for engine in ENGINES)
    print(
        f"A small query, warm: {ours:.1f} ms; PySpark {theirs:.0f} ms ({theirs / ours:.1f} times)."
    )
    few, many = run("minispark", "wide").values()
    print(f"250 independent withColumn calls, built and run: {few:.2f} s; 1,000: {many:.2f} s.")
    parquet, kept = run("minispark", "cached", options.lineitem)
    print(f"Three queries on Parquet: {parquet:.2f} s; on the same table cached: {kept:.2f} s.")
    shares = " and ".join(f"{share:.0%}" for share in run("minispark", "skew"))
    print(
        f"In a join with 90% of its rows on one key, the executors are busy {shares} of the time."
    )


if __name__ == "__main__":
    main()
