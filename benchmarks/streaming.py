"""Streaming speed on local[2], beside PySpark. Needs what rdd.py needs.

Both engines get two state partitions. The first batches of each query are not timed, so that the
JVM is warm. The last two tables are of minispark alone.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rdd import ENGINES, ENVIRONMENT, HERE

EVENT_FILES, EVENT_KEYS = 8, 1000
STATE_KEYS, TOUCHED_KEYS, TOUCHING_FILES = (10_000, 1_000_000, 5_000_000), 1000, 30


def write(folder: Path, number: int, micros: Any, keys: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    table = pa.table({"time": pa.array(micros, pa.timestamp("us", "UTC")), "key": keys})
    pq.write_table(table, path := folder / f"{number}.parquet", row_group_size=250_000)
    os.utime(path, (1_700_000_000 + number, 1_700_000_000 + number))


def prepare(folder: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    for number in range(EVENT_FILES):  # A minute each.
        micros = np.sort(random.integers(1, 60_000_000, rows)) + number * 60_000_000
        write(folder / "events", number, micros, random.integers(0, EVENT_KEYS, rows))
    for count in STATE_KEYS:
        for number in range(1 + TOUCHING_FILES):
            keys = random.integers(0, count, TOUCHED_KEYS) if number else np.arange(count)
            write(folder / "keys" / str(count), number, keys, keys)


def turn(engine: str, folder: str, batches: int, *workloads: str) -> Any:
    memory = ["--driver-memory", "8g"] if engine == "PySpark" else []
    command = [*ENGINES[engine], *memory, HERE / "streaming_turn.py", folder, str(batches)]
    run = subprocess.run([*command, *workloads], env=ENVIRONMENT, capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{engine} failed:\n{(run.stdout + run.stderr)[-3000:]}")
    return json.loads(run.stdout.rpartition("RESULT ")[2].splitlines()[0])


def table(*rows: tuple[object, ...]) -> None:
    for row in (rows[0], ("---",) * len(rows[0]), *rows[1:]):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def compare(folder: str, rows: int) -> None:
    ours, theirs = (turn(engine, folder, 0, "small", "throughput") for engine in ENGINES)
    (our_ms, our_answer), (their_ms, their_answer) = ours["throughput"], theirs["throughput"]
    if our_answer != their_answer:
        sys.exit(f"minispark answers {our_answer}, and PySpark {their_answer}")
    small = [f"{each['small']:.0f} ms" for each in (ours, theirs)]
    rates = [f"{rows / ms / 1000:.1f} million rows/s" for ms in (our_ms, their_ms)]
    table(
        ("Workload", "minispark", "PySpark", "Times faster"),
        ("A stateful batch of 100 rows", *small, f"{theirs['small'] / ours['small']:.1f}"),
        (f"Windowed count, {rows:,} rows a batch", *rates, f"{their_ms / our_ms:.1f}"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=10_000, help="of the long run; 0 for none")
    parser.add_argument("--rows", type=int, default=5_000_000, help="in a batch of the count")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder), options.rows)
        compare(folder, options.rows)
        sizes = turn("minispark", folder, 0, "state_size")["state_size"]
        table(
            ("Keys in the state", f"Median batch of {TOUCHED_KEYS:,} keys", "Mean"),
            *[(f"{keys:,}", f"{median:.0f} ms", f"{mean:.0f} ms") for keys, median, mean in sizes],
        )
        if options.batches:
            samples = turn("minispark", folder, options.batches, "endurance")["endurance"]
            table(
                ("After batch", "Median batch", "Memory", "Checkpoint"),
                *[
                    (f"{batch:,}", f"{ms:.0f} ms", f"{memory / 1e6:.0f} MB", f"{size / 1e3:.0f} kB")
                    for batch, ms, memory, size in samples
                ],
            )


if __name__ == "__main__":
    main()
