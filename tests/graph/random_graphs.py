"""Seeded graphs, as a GraphFrame and in NetworkX."""

import random

import networkx as nx

from minispark.graph import GraphFrame


def framed(spark, ids, edges, kind="string"):
    return GraphFrame(
        spark.createDataFrame([(each,) for each in ids], f"id {kind}"),
        spark.createDataFrame(edges, f"src {kind}, dst {kind}"),
    )


def random_graph(spark, seed, kind="string", vertices=60, edges=90):
    """It has self-loops, repeated edges and isolated vertices."""
    draw = random.Random(seed)
    ids = draw.sample(range(-(10**12), 10**12), vertices)
    ids = [f"v{each}" for each in ids] if kind == "string" else ids
    pairs = [(draw.choice(ids[3:]), draw.choice(ids[3:])) for _ in range(edges)]
    pairs += [*pairs[:8], *((each, each) for each in ids[2:6])]
    reference = nx.MultiDiGraph(pairs)
    reference.add_nodes_from(ids)
    return framed(spark, ids, pairs, kind), reference


def by_id(frame, column):
    rows = frame.select("id", column).collect()
    assert len(rows) == len(dict(rows))
    return dict(rows)


def groups(labels):
    members = {}
    for vertex, label in labels.items():
        members.setdefault(label, set()).add(vertex)
    return sorted(map(sorted, members.values()))
