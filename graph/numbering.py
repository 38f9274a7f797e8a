"""Gives vertices the numbers 0, 1, ... in the order of their ids, and takes results back to ids."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..errors import IllegalArgumentException
from ..ml.columns import column_of
from ..sql import functions as F
from ..sql.dataframe import DataFrame
from ..sql.types import IntegerType, IntegralType, StructType
from .arrays import MOST_VERTICES, Numbers, numbers_in
from .blocks import Layout

# Names with a space, which no column of a motif has and hardly one of a user's.
_KEY, _VALUE = "vertex id", "vertex value"
# Up to this size of ids, copying them to each task costs less than shuffling the edges twice.
_BROADCAST_BYTES = 32 << 20


def stored(frame: DataFrame) -> DataFrame:
    """The same rows with no plan behind them, kept for as long as something refers to them."""
    return frame.sparkSession.from_arrow_rdd(frame.to_arrow_rdd().persist_mapped(), frame.schema)


def both_ways(edges: DataFrame) -> DataFrame:
    """Each edge, and its reverse."""
    return edges.unionByName(reverse(edges))


def reverse(edges: DataFrame) -> DataFrame:
    """The edges with their ends swapped."""
    return edges.withColumns({"src": F.col("dst"), "dst": F.col("src")})


def between(edges: DataFrame, vertices: DataFrame) -> DataFrame:
    """The edges whose two ends are among some vertices."""
    ids = vertices.select(F.col("id").alias(_KEY))
    for end in ("src", "dst"):
        edges = edges.join(ids, F.col(end) == F.col(_KEY), "left_semi")
    return edges


def with_values(
    frame: DataFrame, key: str, values: DataFrame, name: str, how: str = "inner"
) -> DataFrame:
    """A frame with one more column, from one whose two columns are a key and a value."""
    joined = frame.join(values.toDF(_KEY, _VALUE), F.col(key) == F.col(_KEY), how)
    return joined.drop(_KEY, name).withColumnRenamed(_VALUE, name)


class _Census(NamedTuple):
    rows: int
    nulls: int
    size: int


def _census(batches: Iterable[pa.RecordBatch]) -> list[_Census]:
    ids = [batch.column(0) for batch in batches]
    nulls, size = sum(each.null_count for each in ids), sum(each.nbytes for each in ids)
    return [_Census(sum(map(len, ids)), nulls, size)]


def _numbered(
    firsts: Sequence[int], index: int, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    first = firsts[index]
    for batch in batches:
        yield batch.append_column("number", column_of(numbers_in(range(first, first + len(batch)))))
        first += len(batch)


class NumberedGraph:
    """Rows with the same id are one vertex.

    An edge to an id that no vertex has is treated as in GraphFrames. Among integers, the id takes
    part as a vertex that results do not list. With other ids, the edge is left out.
    """

    def __init__(self, vertices: DataFrame, edges: DataFrame) -> None:
        self._vertices = vertices
        self._spark = vertices.sparkSession
        ids, ends = vertices.select("id"), edges.select("src", "dst")
        kinds = [field.dataType for field in (*ids.schema, *ends.schema)]
        self._has_integers = all(isinstance(kind, IntegralType) for kind in kinds)
        self._number(ids, ends)
        if self._has_integers and self.edge_count < ends.count():
            self._number(ids.union(ends.select("src")).union(ends.select("dst")), ends)
        # Of the user's edges, those that the algorithms see.
        self.counted_edges = edges if self._has_integers else between(edges, vertices)

    def _number(self, ids: DataFrame, ends: DataFrame) -> None:
        batches = ids.distinct().orderBy("id").to_arrow_rdd().persist_mapped()
        census = batches.mapPartitions(_census).collect()
        if any(part.nulls for part in census):
            columns = "`id`, `src` or `dst`" if self._has_integers else "`id`"
            raise IllegalArgumentException(f"A vertex's id cannot be null, but {columns} has one.")
        *firsts, self.vertex_count = 0, *itertools.accumulate(part.rows for part in census)
        if self.vertex_count > MOST_VERTICES:
            raise IllegalArgumentException(
                f"Algorithms take up to {MOST_VERTICES:,} vertices, not {self.vertex_count:,}."
            )
        numbered = batches.mapPartitionsWithIndex(functools.partial(_numbered, firsts))
        schema = StructType(list(ids.schema)).add("number", IntegerType(), False)
        self.numbers = self._spark.from_arrow_rdd(numbered, schema)
        is_small = sum(part.size for part in census) <= _BROADCAST_BYTES
        lookup = F.broadcast(self.numbers) if is_small else self.numbers
        self.edges = stored(
            with_values(with_values(ends, "src", lookup, "src"), "dst", lookup, "dst")
        )
        self.edge_count = self.edges.count()

    def layout(self, *, width: int = 1, directions: int = 1, extra_vertices: int = 0) -> Layout:
        """Blocks for an algorithm that holds `width` values for each vertex."""
        vertices = self.vertex_count + extra_vertices
        work = self.edge_count * directions + vertices * width
        return Layout.fitting(vertices, work, self._spark.sparkContext.defaultParallelism)

    def look_up(self, ids: Sequence[Any], parameter: str) -> tuple[pa.Array, Numbers]:
        """The ids and the numbers of some vertices, in the order given."""
        schema = StructType().add("id", self.numbers.schema["id"].dataType).add("place", "long")
        wanted = self._spark.createDataFrame(list(zip(ids, itertools.count())), schema)
        found = wanted.join(self.numbers, "id").orderBy("place").toArrow()
        if missing := set(range(len(ids))) - set(found["place"].to_pylist()):
            raise IllegalArgumentException(
                f"`{parameter}` has {ids[min(missing)]!r}, which is not the id of any vertex."
            )
        return found["id"].combine_chunks(), np.array(found["number"].to_pylist())

    def vertices_with(self, name: str, values: DataFrame) -> DataFrame:
        """The user's vertices with one more column, from the columns `number` and `value`."""
        by_id = self.numbers.join(values, "number").select("id", "value")
        return with_values(self._vertices, "id", by_id, name)

    def vertices_in_groups(self, name: str, leaders: DataFrame, *, ids: bool = False) -> DataFrame:
        """The same where values are numbers of vertices. Integer ids stand for themselves."""
        if ids or self._has_integers:
            names = self.numbers.select("number", F.col("id") if ids else F.col("id").cast("long"))
            leaders = with_values(leaders, "value", names, "value")
        else:
            leaders = leaders.withColumn("value", F.col("value").cast("long"))
        return self.vertices_with(name, leaders)
