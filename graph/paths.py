"""Distances to landmarks, and the shortest paths between two sets of vertices."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import IllegalArgumentException
from ..ml.columns import column_of
from ..sql import functions as F
from ..sql.column import Column
from ..sql.dataframe import DataFrame
from ..sql.types import IntegerType, MapType
from .arrays import Numbers
from .blocks import values_frame
from .numbering import NumberedGraph, between, both_ways, reverse, stored, with_values
from .spreading import CHECKPOINT_INTERVAL, UNREACHED, Distances, only_row


def _as_maps(landmarks: pa.Array, distances: Numbers) -> pa.MapArray:
    reached = distances.T != UNREACHED
    offsets = np.append(0, reached.sum(axis=1).cumsum()).astype(np.int32)
    keys = landmarks.take(column_of(np.nonzero(reached)[1]))
    return pa.MapArray.from_arrays(column_of(offsets), keys, column_of(distances.T[reached]))


def shortest_paths(graph: NumberedGraph, landmarks: Sequence[Any], directed: bool) -> DataFrame:
    """The vertices, with a map from each landmark that they reach to the number of edges."""
    ids, numbers = graph.look_up(landmarks, "landmarks")
    once = np.sort(np.unique(numbers, return_index=True)[1])
    edges = reverse(graph.edges) if directed else both_ways(graph.edges)
    layout = graph.layout(width=len(once), directions=1 if directed else 2)
    distances = Distances(layout, numbers[once]).run(edges, CHECKPOINT_INTERVAL)
    maps = distances.map(functools.partial(_as_maps, ids.take(column_of(once))))
    kind = MapType(graph.numbers.schema["id"].dataType, IntegerType(), valueContainsNull=False)
    return graph.vertices_with("distances", values_frame(edges, layout, maps, kind))


def _distances_to(goals: DataFrame, graph: NumberedGraph, limit: int) -> DataFrame:
    """The `id` and the `distance` of the vertices that are at most `limit` edges from a goal."""
    # One more vertex, with an edge to each goal, makes it a search from one place.
    origin = graph.vertex_count
    numbers = graph.numbers.join(goals, "id", "left_semi")
    entries = numbers.select(F.lit(origin).alias("src"), F.col("number").alias("dst"))
    layout = graph.layout(extra_vertices=1)
    search = Distances(layout, np.array([origin]), limit + 1)
    found = search.run(reverse(graph.edges).unionByName(entries), CHECKPOINT_INTERVAL)
    values = values_frame(goals, layout, found.map(only_row), IntegerType())
    near = values.where(F.col("value") != UNREACHED).join(graph.numbers, "number")
    return near.select("id", (F.col("value") - 1).alias("distance"))


def breadth_first(
    vertices: DataFrame, edges: DataFrame, start: Column, goal: Column, limit: int
) -> DataFrame:
    """Each of the shortest paths, as the columns `from`, `e0`, `v1`, `e1`, ..., `to`."""
    if limit < 0:
        raise IllegalArgumentException(f"`maxPathLength` must be 0 or more, not {limit}.")
    starts, goals = vertices.where(start), vertices.where(goal)
    if not (arrived := starts.where(goal)).isEmpty():
        return arrived.select(F.struct("*").alias("from"), F.struct("*").alias("to"))
    known = vertices.where(F.col("id").isNotNull())
    distances = stored(_distances_to(goals, NumberedGraph(known, between(edges, known)), limit))
    ((length,),) = distances.join(starts, "id", "left_semi").agg(F.min("distance")).collect()
    if not length:
        return vertices.limit(0)

    def at(distance: int, among: DataFrame) -> DataFrame:
        ids = distances.where(F.col("distance") == distance)
        return among.join(ids, "id", "left_semi").select("id", F.struct("*"))

    # Each step goes one edge nearer to a goal, so no path is built that is then thrown away.
    paths = at(length, starts).toDF("end", "from")
    for step in range(1, length + 1):
        leaving = edges.select("src", "dst", F.struct("*").alias(f"e{step - 1}"))
        paths = paths.join(leaving, F.col("end") == F.col("src")).drop("end", "src")
        name, among = ("to", goals) if step == length else (f"v{step}", vertices)
        paths = with_values(paths, "dst", at(length - step, among), name)
        paths = paths.withColumnRenamed("dst", "end")
    return paths.drop("end")
