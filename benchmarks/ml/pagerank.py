"""Ten iterations of PageRank on 10 million edges: a GraphFrame, or else the classic RDD version.

Each vertex has an edge in and an edge out. Only then do the two versions give the same ranks.
"""

import os
from operator import add

import numpy as np

VERTICES, EDGES_PER_VERTEX, ITERATIONS, FILES = 1_000_000, 10, 10, 8


def prepare(folder, scale):
    """Write the input: a ring, and random edges that favour some vertices."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    count = int(VERTICES * scale)
    ids = random.permutation(count)
    extra = count * (EDGES_PER_VERTEX - 1)
    src = np.concatenate([ids, random.integers(count, size=extra)])
    dst = np.concatenate([np.roll(ids, 1), ids[(count * random.random(extra) ** 3).astype(int)]])
    pq.write_table(pa.table({"id": ids}), f"{folder}/vertices.parquet")
    os.mkdir(f"{folder}/edges")
    for file, part in enumerate(np.array_split(random.permutation(len(src)), FILES)):
        table = pa.table({"src": src[part], "dst": dst[part]})
        pq.write_table(table, f"{folder}/edges/{file}.parquet")


def with_graphframe(graph):
    ranks = graph.pageRank(maxIter=ITERATIONS).vertices
    return ranks.selectExpr("max(pagerank)", "sum(pagerank * (id % 1000))").first()


def with_rdds(edges):
    def shares(page):
        targets, rank = page
        return [(target, rank / len(targets)) for target in targets]

    pairs = edges.rdd.map(tuple)
    # Partitioned alike, so that the links are not shuffled again in each iteration.
    count = pairs.getNumPartitions()
    links = pairs.groupByKey(count).mapValues(list).cache()
    ranks = links.mapValues(lambda _: 1.0)
    for _ in range(ITERATIONS):
        received = links.join(ranks, count).values().flatMap(shares).reduceByKey(add, count)
        ranks = received.mapValues(lambda total: 0.15 + 0.85 * total)
    figures = ranks.map(lambda pair: (pair[1], pair[1] * (pair[0] % 1000)))
    return figures.reduce(lambda a, b: (max(a[0], b[0]), a[1] + b[1]))


def run(spark, folder):
    """The highest rank, and a sum to which each vertex's rank contributes by its id."""
    edges = spark.read.parquet(f"{folder}/edges")
    try:
        from graphframes import GraphFrame
    except ImportError:
        highest, checksum = with_rdds(edges)
    else:
        vertices = spark.read.parquet(f"{folder}/vertices.parquet")
        highest, checksum = with_graphframe(GraphFrame(vertices, edges))
    return {"highest rank": f"{highest:.6f}", "checksum": f"{checksum:.2f}"}
