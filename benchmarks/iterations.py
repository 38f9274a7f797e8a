"""The time of an iteration and the disk in use, early and late in long loops, on two workers.

Each loop runs with a checkpoint folder and without. One worker is killed in its last iteration.
"""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
from unittest import mock

from minispark.api.iteration import Iterations
from minispark.graph import GraphFrame
from minispark.graph.lib import Pregel
from minispark.ml.functions import array_to_vector
from minispark.ml.recommendation import ALS
from minispark.ml.regression import GBTRegressor
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.testing import ChaosCluster, Fault, TaskFinished

ROWS, DEGREE, WINDOW = 200_000, 10, 50


def als(spark, iterations):
    columns = "pmod(hash(id), 5000) AS user", "pmod(hash(-id), 1000) AS item", "id % 5 AS rating"
    ALS(maxIter=iterations).fit(spark.range(ROWS).selectExpr(*columns))


def boosting(spark, iterations):
    features = array_to_vector(F.array(*map(F.rand, range(10))))
    label = F.rand(0) * F.rand(1) + F.rand(99)
    rows = spark.range(ROWS).select(features.alias("features"), label.alias("label"))
    GBTRegressor(maxIter=iterations).fit(rows)


def graph_of(spark):
    count = ROWS // DEGREE
    ends = f"id % {count} AS src", f"CAST(pmod(hash(id), {count}) AS BIGINT) AS dst"
    return GraphFrame(spark.range(count), spark.range(ROWS).selectExpr(*ends))


def pagerank(spark, iterations):
    graph_of(spark).pageRank(maxIter=iterations)


def pregel(spark, iterations):
    rank = 0.15 + 0.85 * F.coalesce(Pregel.msg(), F.lit(0.0))
    loop = graph_of(spark).pregel.setMaxIter(iterations).withVertexColumn("rank", F.lit(1.0), rank)
    loop.sendMsgToDst(Pregel.src("rank") / DEGREE).aggMsgs(F.sum(Pregel.msg())).run()


LOOPS = {loop.__name__: loop for loop in (als, boosting, pagerank, pregel)}


def megabytes(folder):
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.path.getsize(os.path.join(parent, name))
    return total / 1e6


def measure(name, has_folder, iterations):
    """The median time and the peak disk use of the first iterations and of the last."""
    seconds, disk, keep, since = [], [], Iterations.keep, time.perf_counter()

    def measured(loop, state):
        nonlocal since
        if len(seconds) == iterations - 1:
            cluster.inject(Fault.KILL_WORKER, at=TaskFinished())
        kept = keep(loop, state)
        seconds.append(time.perf_counter() - since)
        disk.append(megabytes(folder))
        since = time.perf_counter()
        return kept

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(tempfile, "tempdir", folder),
        mock.patch.object(Iterations, "keep", measured),
        ChaosCluster(conf={"spark.log.level": "ERROR"}) as cluster,
    ):
        if has_folder:
            cluster.context.setCheckpointDir(f"{folder}/checkpoints")
        LOOPS[name](SparkSession(cluster.context), iterations)
    windows = slice(5, 5 + WINDOW), slice(-3 - WINDOW, -3)
    return [
        *(f"{statistics.median(seconds[window]) * 1000:.0f} ms" for window in windows),
        *(f"{max(disk[window]):.1f} MB" for window in windows),
        f"{sum(seconds[iterations - 1 :]):.1f} s",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", nargs="+", choices=LOOPS, default=list(LOOPS))
    parser.add_argument("--iterations", type=int, default=500)
    options = parser.parse_args()
    print("| Loop | Checkpoint folder | Early | Late | Early disk | Late disk | From the kill on |")
    print("|---" * 7 + "|")
    for name in options.loops:
        for answer, has_folder in (("yes", True), ("no", False)):
            row = [name, answer, *measure(name, has_folder, options.iterations)]
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
