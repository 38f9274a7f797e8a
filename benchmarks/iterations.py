"""The time of an iteration and the disk in use, early and late in a long run of ALS or of boosting.

It runs with a checkpoint folder, without one, and with checkpoints turned off, which is how a
cluster of several machines runs without a folder.
"""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

from minispark.api.iteration import Iterations
from minispark.ml.functions import array_to_vector
from minispark.ml.recommendation import ALS
from minispark.ml.regression import GBTRegressor
from minispark.sql import SparkSession
from minispark.sql import functions as F

WINDOW = 50


def als(numbers):
    columns = "pmod(hash(id), 5000) AS user", "pmod(hash(-id), 1000) AS item", "id % 5 AS rating"
    return ALS(), numbers.selectExpr(*columns)


def gbt(numbers):
    features = array_to_vector(F.array(*map(F.rand, range(10))))
    label = F.rand(0) * F.rand(1) + F.rand(99)
    return GBTRegressor(), numbers.select(features.alias("features"), label.alias("label"))


WORKLOADS = {"als": als, "gbt": gbt}


def megabytes(folder: str) -> float:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total / 1e6


def measure(options: argparse.Namespace, has_folder: bool, interval: int) -> list[str]:
    """The median time and the peak disk use of the first iterations and of the last."""
    seconds, sizes, keep = [], [], Iterations.keep

    def watched(loop, state):
        keep(loop, state)
        seconds.append(time.perf_counter() - watched.since)
        sizes.append(megabytes(folder))
        watched.since = time.perf_counter()
        return state

    watched.since = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        SparkSession.builder.master(options.master)
        .config("spark.local.dir", folder)
        .getOrCreate() as spark,
        mock.patch.object(Iterations, "keep", watched),
    ):
        if has_folder:
            spark.sparkContext.setCheckpointDir(f"{folder}/checkpoints")
        estimator, rows = WORKLOADS[options.workload](spark.range(options.rows))
        estimator.setParams(maxIter=options.iterations, checkpointInterval=interval).fit(rows)
    windows = slice(1, WINDOW + 1), slice(-WINDOW - 1, -1)
    times = [f"{1000 * statistics.median(seconds[each]):.0f} ms" for each in windows]
    return [*times, *(f"{max(sizes[each]):.1f} MB" for each in windows)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=500)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--workload", choices=WORKLOADS, default="als")
    parser.add_argument("--master", default="local[2]")
    options = parser.parse_args()
    print("| Checkpoints | Early iteration | Late iteration | Early disk | Late disk |")
    print("|---" * 5 + "|")
    for title, *case in (("In a folder", True, 10), ("No folder", False, 10), ("Off", False, -1)):
        print("|", " | ".join([title, *measure(options, *case)]), "|", flush=True)


if __name__ == "__main__":
    main()
