"""The GraphFrame. Parameters that only tune GraphFrames' own algorithms are taken and not used."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..api.storage_level import StorageLevel
from ..errors import IllegalArgumentException, PySparkValueError
from ..sql import functions as F
from ..sql.dataframe import DataFrame
from ..sql.refusals import refused, wrong_type
from . import communities, messages, motifs, paths
from .components import connected_components
from .messages import Expression, Expressions, as_column
from .numbering import NumberedGraph, between, both_ways, reverse
from .page_rank import page_rank
from .pregel import Pregel
from .strong_components import strong_components


def _require_columns(frame: DataFrame, what: str, *names: str) -> None:
    if not isinstance(frame, DataFrame):
        raise wrong_type(what, "a DataFrame", frame)
    for name in names:
        if name not in frame.columns:
            raise PySparkValueError(
                f"The {what} need a column `{name}`. They have: {', '.join(frame.columns)}."
            )


def _require_algorithm(name: str, *others: str) -> None:
    if name.lower() not in (known := ("graphframes", "graphx", *others)):
        raise IllegalArgumentException(f"`algorithm` must be one of {known}, not {name!r}.")


def _require_rounds(count: int) -> None:
    if count < 1:
        raise IllegalArgumentException(f"`maxIter` must be positive, not {count}.")


def _listed(ids: Iterable[Any] | None, parameter: str) -> list[Any]:
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        raise wrong_type(parameter, "a list of ids", ids)
    if not (listed := list(ids)):
        raise IllegalArgumentException(f"`{parameter}` must have at least one id.")
    return listed


class GraphFrame:
    """A directed graph: vertices with a column `id`, and edges with columns `src` and `dst`."""

    ID, SRC, DST, EDGE = "id", "src", "dst", "edge"

    def __init__(self, v: DataFrame, e: DataFrame) -> None:
        _require_columns(v, "vertices", "id")
        _require_columns(e, "edges", "src", "dst")
        self._vertices, self._edges = v, e

    def __repr__(self) -> str:
        def described(frame: DataFrame, *keys: str) -> str:
            columns = sorted(frame.dtypes, key=lambda c: (*keys, c[0]).index(c[0]))
            return f"[{', '.join(f'{name}: {kind}' for name, kind in columns)}]"

        vertices, edges = described(self.vertices, "id"), described(self.edges, "src", "dst")
        return f"GraphFrame(v:{vertices}, e:{edges})"

    @property
    def vertices(self) -> DataFrame:
        """The vertices, as they were given."""
        return self._vertices

    nodes = vertices

    @property
    def edges(self) -> DataFrame:
        """The edges, as they were given."""
        return self._edges

    def cache(self) -> GraphFrame:
        """Cache the vertices and the edges."""
        self.vertices.cache()
        self.edges.cache()
        return self

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> GraphFrame:
        """Persist the vertices and the edges."""
        self.vertices.persist(storageLevel)
        self.edges.persist(storageLevel)
        return self

    def unpersist(self, blocking: bool = False) -> GraphFrame:
        """Drop the kept rows of the vertices and the edges."""
        self.vertices.unpersist(blocking)
        self.edges.unpersist(blocking)
        return self

    def validate(
        self, check_vertices: bool = True, intermediate_storage_level: StorageLevel | None = None
    ) -> None:
        """Raise if ids are null or repeated, or with `check_vertices` if an edge has no vertex."""
        ids = self.vertices.groupBy("id").count()
        if row := ids.where("id IS NULL OR count > 1").first():
            problem = "is null" if row[0] is None else f"{row[0]!r} is repeated"
            raise PySparkValueError(f"The vertices are not valid: the `id` {problem}.")
        strays = self._ends("src", "dst").join(self.vertices, "id", "left_anti")
        if check_vertices and (row := strays.first()):
            raise PySparkValueError(f"An edge ends at {row[0]!r}, which no vertex has as its `id`.")

    def _ends(self, *ends: str) -> DataFrame:
        first, *others = (self.edges.select(F.col(end).alias("id")) for end in ends)
        return first.union(*others) if others else first

    def _degrees(self, name: str, *ends: str) -> DataFrame:
        return self._ends(*ends).groupBy("id").agg(F.count("*").cast("int").alias(name))

    @property
    def outDegrees(self) -> DataFrame:
        """The `outDegree` of each `id` that an edge leaves."""
        return self._degrees("outDegree", "src")

    @property
    def inDegrees(self) -> DataFrame:
        """The `inDegree` of each `id` that an edge enters."""
        return self._degrees("inDegree", "dst")

    @property
    def degrees(self) -> DataFrame:
        """The `degree` of each `id` that has an edge. A self-loop counts twice."""
        return self._degrees("degree", "src", "dst")

    @property
    def triplets(self) -> DataFrame:
        """Each edge with its two vertices, as the structs `src`, `edge` and `dst`."""
        return messages.triplets(self.vertices, self.edges)

    def filterVertices(self, condition: Expression) -> GraphFrame:
        """The vertices that meet a condition, and the edges between them."""
        kept = self.vertices.where(as_column(condition))
        return GraphFrame(kept, between(self.edges, kept))

    def filterEdges(self, condition: Expression) -> GraphFrame:
        """All the vertices, and the edges that meet a condition."""
        return GraphFrame(self.vertices, self.edges.where(as_column(condition)))

    def dropIsolatedVertices(self) -> GraphFrame:
        """The graph without the vertices that have no edge."""
        ends = self._ends("src", "dst").toDF("edge end")
        linked = self.vertices.join(ends, F.col("id") == F.col("edge end"), "left_semi")
        return GraphFrame(linked, self.edges)

    def as_undirected(self) -> GraphFrame:
        """The graph with the reverse of each edge added."""
        return GraphFrame(self.vertices, both_ways(self.edges))

    def as_reversed(self) -> GraphFrame:
        """The graph with each edge turned round."""
        return GraphFrame(self.vertices, reverse(self.edges))

    def find(self, pattern: str) -> DataFrame:
        """The matches of a motif such as `(a)-[e]->(b); !(b)-[]->(a)`: a struct for each name."""
        if not isinstance(pattern, str):
            raise wrong_type("pattern", "a string", pattern)
        return motifs.find(self.vertices, self.edges, pattern)

    def bfs(
        self,
        fromExpr: Expression,
        toExpr: Expression,
        edgeFilter: Expression | None = None,
        maxPathLength: int = 10,
    ) -> DataFrame:
        """All the shortest paths from the vertices that meet `fromExpr` to any with `toExpr`."""
        edges = self.edges if edgeFilter is None else self.filterEdges(edgeFilter).edges
        start, goal = as_column(fromExpr), as_column(toExpr)
        return paths.breadth_first(self.vertices, edges, start, goal, maxPathLength)

    def aggregateMessages(
        self,
        aggCol: Expressions,
        sendToSrc: Expressions = None,
        sendToDst: Expressions = None,
        intermediate_storage_level: StorageLevel | None = None,
    ) -> DataFrame:
        """Send messages along each edge, and aggregate those of each vertex that gets any."""
        return messages.aggregate_messages(self.triplets, aggCol, sendToSrc, sendToDst)

    @property
    def pregel(self) -> Pregel:
        """A new builder of a Pregel algorithm on this graph."""
        return Pregel(self)

    def pageRank(
        self,
        resetProbability: float = 0.15,
        sourceId: Any = None,
        maxIter: int | None = None,
        tol: float | None = None,
    ) -> GraphFrame:
        """The graph with a `pagerank` for each vertex and a `weight` for each edge.

        Ranks add up to the number of vertices, or to 1 with a `sourceId`.
        """
        sources = [] if sourceId is None else [sourceId]
        ranked = page_rank(self.vertices, self.edges, resetProbability, sources, maxIter, tol)
        return GraphFrame(*ranked)

    def parallelPersonalizedPageRank(
        self,
        resetProbability: float = 0.15,
        sourceIds: Iterable[Any] | None = None,
        maxIter: int | None = None,
    ) -> GraphFrame:
        """`pageRank` for several sources at once. `pageranks` is a vector in their order."""
        sources = _listed(sourceIds, "sourceIds")
        if maxIter is None:
            raise IllegalArgumentException("parallelPersonalizedPageRank needs `maxIter`.")
        return GraphFrame(
            *page_rank(
                self.vertices, self.edges, resetProbability, sources, maxIter, as_vectors=True
            )
        )

    def connectedComponents(
        self,
        algorithm: str = "graphframes",
        checkpointInterval: int = 2,
        broadcastThreshold: int = 1_000_000,
        useLabelsAsComponents: bool = False,
        use_local_checkpoints: bool = False,
        max_iter: int | None = None,
        storage_level: StorageLevel | None = None,
    ) -> DataFrame:
        """The vertices with their `component`, whatever the direction of edges.

        It is the smallest id in the component, if ids are integers or `useLabelsAsComponents`.
        """
        _require_algorithm(algorithm, "two_phase", "randomized_contraction")
        graph = self._numbered()
        leaders = connected_components(graph.layout(), graph.edges, checkpointInterval)
        return graph.vertices_in_groups("component", leaders, ids=useLabelsAsComponents)

    def stronglyConnectedComponents(self, maxIter: int) -> DataFrame:
        """The vertices with their `component`. The answer is complete for any `maxIter`."""
        _require_rounds(maxIter)
        graph = self._numbered()
        return graph.vertices_in_groups("component", strong_components(graph))

    def labelPropagation(
        self,
        maxIter: int,
        algorithm: str = "graphx",
        use_local_checkpoints: bool = False,
        checkpoint_interval: int = 2,
        storage_level: StorageLevel | None = None,
    ) -> DataFrame:
        """The vertices with a `label`.

        In each round, each takes its neighbours' most common one.
        """
        _require_algorithm(algorithm)
        _require_rounds(maxIter)
        graph = self._numbered()
        return graph.vertices_in_groups("label", communities.propagate_labels(graph, maxIter))

    def shortestPaths(
        self,
        landmarks: Iterable[Any],
        algorithm: str = "graphx",
        use_local_checkpoints: bool = False,
        checkpoint_interval: int = 2,
        storage_level: StorageLevel | None = None,
        is_directed: bool = True,
    ) -> DataFrame:
        """The vertices with `distances`: the number of edges to each landmark that they reach."""
        _require_algorithm(algorithm)
        ids = _listed(landmarks, "landmarks")
        return paths.shortest_paths(self._numbered(), ids, is_directed)

    def triangleCount(
        self,
        storage_level: StorageLevel | None = None,
        algorithm: str = "exact",
        lg_nom_entries: int = 12,
    ) -> DataFrame:
        """The vertices with the exact `count` of their triangles, whatever the edges' direction."""
        if algorithm not in ("exact", "approx"):
            raise IllegalArgumentException(f"`algorithm` is exact or approx, not {algorithm!r}.")
        graph = NumberedGraph(self.vertices, between(self.edges, self.vertices))
        counted = graph.vertices_with("count", communities.count_triangles(graph))
        return (
            counted.select(F.col("count").alias("own count"), "*")
            .drop("count")
            .withColumnRenamed("own count", "count")
        )

    def _numbered(self) -> NumberedGraph:
        return NumberedGraph(self.vertices, self.edges)

    detectingCycles = refused("detectingCycles", "the listing of cycles")
    k_core = refused("k_core", "core decomposition")
    maximal_independent_set = refused("maximal_independent_set", "independent sets")
    powerIterationClustering = refused("powerIterationClustering", "power iteration clustering")
    svdPlusPlus = refused("svdPlusPlus", "SVD++")
    type_degree = refused("type_degree", "degrees by type of edge")
    type_in_degree = refused("type_in_degree", "degrees by type of edge")
    type_out_degree = refused("type_out_degree", "degrees by type of edge")
