"""Time and disk of the early and the late iterations of PageRank and Pregel, on two workers.

Each runs with a checkpoint folder and without. One worker is killed near the end, and the ranks
are compared with a plain loop's.
"""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
from unittest import mock

import numpy as np

from minispark.api.iteration import Iterations
from minispark.graph import GraphFrame
from minispark.graph.lib import Pregel
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.testing import ChaosCluster, Fault, TaskFinished

DEGREE, WINDOW, RESET = 10, 50, 0.001


def with_pagerank(graph, iterations):
    return graph.pageRank(RESET, maxIter=iterations).vertices


def with_pregel(graph, iterations):
    rank = RESET + (1 - RESET) * F.coalesce(Pregel.msg(), F.lit(0.0))
    pregel = graph.pregel.setMaxIter(iterations).withVertexColumn("pagerank", F.lit(1.0), rank)
    return pregel.sendMsgToDst(Pregel.src("pagerank") / DEGREE).aggMsgs(F.sum(Pregel.msg())).run()


def megabytes(folder):
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.path.getsize(os.path.join(parent, name))
    return total / 1e6


def campaign(algorithm, checkpoints, vertices, iterations):
    """One row of the table."""
    src = np.arange(vertices).repeat(DEGREE)
    # Edges are short, so ranks spread slowly and each iteration shows in the result.
    dst = (src + np.random.default_rng(0).integers(-20, 20, len(src))) % vertices
    expected = np.ones(vertices)
    for _ in range(iterations):
        expected = RESET + (1 - RESET) * np.bincount(dst, expected[src] / DEGREE, vertices)

    seconds, disk, keep = [], [], Iterations.keep
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(tempfile, "tempdir", folder),
        ChaosCluster() as cluster,
    ):
        last = time.perf_counter()

        def measured(loop, state):
            nonlocal last
            if len(seconds) == iterations - 1:
                cluster.inject(Fault.KILL_WORKER, at=TaskFinished())
            kept = keep(loop, state)
            seconds.append(time.perf_counter() - last)
            disk.append(megabytes(folder))
            last = time.perf_counter()
            return kept

        spark = SparkSession(cluster.context)
        if checkpoints == "yes":
            cluster.context.setCheckpointDir(f"{folder}/checkpoints")
        edges = spark.createDataFrame(np.column_stack([src, dst]), ["src", "dst"])
        with mock.patch.object(Iterations, "keep", measured):
            ranked = algorithm(GraphFrame(spark.range(vertices), edges), iterations)
        np.testing.assert_allclose(ranked.orderBy("id").toArrow()["pagerank"], expected)

    windows = [slice(5, 5 + WINDOW), slice(-2 - WINDOW, -2)]
    return [
        algorithm.__name__.removeprefix("with_"),
        checkpoints,
        *(f"{statistics.median(seconds[window]) * 1000:.0f} ms" for window in windows),
        *(f"{max(disk[window]):.2f} MB" for window in windows),
        f"{sum(seconds[-2:]):.1f} s",
    ]


def main():
    algorithms = {"pagerank": with_pagerank, "pregel": with_pregel}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", nargs="+", choices=algorithms, default=list(algorithms))
    parser.add_argument("--vertices", type=int, default=40_000)
    parser.add_argument("--iterations", type=int, default=500)
    parser.add_argument("--checkpoints", nargs="+", choices=["yes", "no"], default=["yes", "no"])
    options = parser.parse_args()
    print("| Algorithm | Checkpoints | Early | Late | Early disk | Late disk | Recovery |")
    print("|---" * 7 + "|")
    for name in options.algorithms:
        for checkpoints in options.checkpoints:
            row = campaign(algorithms[name], checkpoints, options.vertices, options.iterations)
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
