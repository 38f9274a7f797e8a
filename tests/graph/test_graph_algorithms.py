"""Graph algorithms give NetworkX's answers, in one block and in several."""

from collections import Counter

import networkx as nx
import pytest
from random_graphs import by_id, framed, groups, random_graph

from minispark.errors import IllegalArgumentException
from minispark.graph import GraphFrame, blocks, spreading
from minispark.graph.examples import Graphs
from minispark.sql import functions as F


@pytest.fixture(params=[(0, "string", None), (1, "long", 50)], ids=["one block", "several"])
def pair(request, spark, monkeypatch):
    seed, kind, largest_block = request.param
    if largest_block:
        monkeypatch.setattr(blocks, "LARGEST_BLOCK", largest_block)
    return random_graph(spark, seed, kind)


def busiest(reference, count):
    return sorted(reference, key=lambda vertex: -reference.degree(vertex))[:count]


def test_pagerank_converges_to_networkxs_ranks(pair):
    graph, reference = pair
    ranked = graph.pageRank(resetProbability=0.6, tol=1e-8)
    expected = nx.pagerank(reference, alpha=0.4, tol=1e-13)
    assert by_id(ranked.vertices, "pagerank") == pytest.approx(
        {vertex: rank * len(reference) for vertex, rank in expected.items()}
    )
    weights = [(src, dst, 1 / reference.out_degree(src)) for src, dst in reference.edges()]
    assert sorted(ranked.edges.collect()) == sorted(weights)


def test_personalised_pagerank_gives_networkxs_ranks_for_each_source(pair):
    graph, reference = pair
    sources = [*busiest(reference, 2), next(nx.isolates(reference))]
    expected = [nx.pagerank(reference, 0.3, {source: 1}, tol=1e-13) for source in sources]
    together = by_id(graph.parallelPersonalizedPageRank(0.7, sources, 15).vertices, "pageranks")
    for place, ranks in enumerate(expected):
        assert {key: row[place] for key, row in together.items()} == pytest.approx(ranks, abs=1e-7)
    alone = graph.pageRank(0.7, sourceId=sources[0], tol=1e-9).vertices
    assert by_id(alone, "pagerank") == pytest.approx(expected[0], abs=1e-7)


def test_pagerank_stops_and_scales_as_in_graphframes(spark):
    # What GraphFrames 0.8.3 prints for the graph of its guide.
    graph = Graphs(spark).friends()
    converged = [
        0.449106337,
        2.655507833,
        2.687830001,
        0.328360679,
        0.370852332,
        0.328360679,
        0.179982139,
    ]
    ten_rounds = [
        0.448511509,
        2.702521768,
        2.666787706,
        0.325049105,
        0.361349099,
        0.325049105,
        0.170731707,
    ]
    for ranked, expected in [
        (graph.pageRank(tol=0.01), converged),
        (graph.pageRank(maxIter=10), ten_rounds),
    ]:
        assert ranked.vertices.columns == ["id", "name", "age", "pagerank"]
        assert ranked.edges.columns == ["src", "dst", "relationship", "weight"]
        assert by_id(ranked.vertices, "pagerank") == pytest.approx(
            dict(zip("abcdefg", expected, strict=True))
        )


def test_a_component_is_named_after_its_smallest_id(pair):
    graph, reference = pair
    expected = {
        vertex: min(members)
        for members in nx.weakly_connected_components(reference)
        for vertex in members
    }
    assert by_id(graph.connectedComponents(useLabelsAsComponents=True), "component") == expected


def test_strong_components_are_networkxs(pair):
    graph, reference = pair
    found = graph.stronglyConnectedComponents(maxIter=1)
    assert found.dtypes[-1] == ("component", "bigint")
    expected = sorted(map(sorted, nx.strongly_connected_components(reference)))
    assert groups(by_id(found, "component")) == expected


@pytest.mark.slow
def test_strong_components_that_do_not_fit_one_task_are_split_until_they_do(spark, monkeypatch):
    monkeypatch.setattr(blocks, "LARGEST_BLOCK", 25)
    rings = [(n, n - n % 3 + (n + 1) % 3) for n in range(45)]
    graph = framed(spark, range(45), [*rings, *((n, n + 3) for n in range(42))], "int")
    found = by_id(graph.stronglyConnectedComponents(10), "component")
    assert found == {n: n - n % 3 for n in range(45)}


@pytest.mark.parametrize("directed", [True, False])
def test_distances_to_landmarks_are_networkxs(pair, directed):
    graph, reference = pair
    landmarks = [*busiest(reference, 2), next(nx.isolates(reference))]
    walked = reference if directed else reference.to_undirected()
    expected = {vertex: {} for vertex in reference}
    for landmark in landmarks:
        for vertex, length in nx.shortest_path_length(walked, target=landmark).items():
            expected[vertex][landmark] = length
    found = graph.shortestPaths(landmarks * 2, is_directed=directed)
    assert by_id(found, "distances") == expected


def test_distances_are_right_when_frontiers_are_wide(spark, monkeypatch):
    monkeypatch.setattr(blocks, "LARGEST_BLOCK", 10_000)
    graph, reference = random_graph(spark, 3, "long", 3000, 8 * spreading._NARROW_FRONTIER)
    (goal,) = busiest(reference, 1)
    found = by_id(graph.shortestPaths([goal]), "distances")
    reached = {vertex: own[goal] for vertex, own in found.items() if own}
    assert reached == nx.shortest_path_length(reference, target=goal)


def test_bfs_finds_each_of_the_shortest_paths(pair):
    graph, reference = pair
    goals = busiest(reference, 2)
    distances = nx.multi_source_dijkstra_path_length(reference.reverse(), goals)
    starts = [vertex for vertex in reference if distances.get(vertex, 9) >= 3]
    expected = [
        (path[0][0], *(edge[1] for edge in path))
        for start in starts
        for path in nx.all_simple_edge_paths(reference, start, goals, cutoff=3)
    ]
    ends = F.col("id").isin(starts), F.col("id").isin(goals)
    paths = graph.bfs(*ends)
    assert paths.columns == ["from", "e0", "v1", "e1", "v2", "e2", "to"]
    assert sorted(paths.select("from.id", "e0.dst", "v2.id", "to.id").collect()) == sorted(expected)
    assert graph.bfs(*ends, maxPathLength=2).collect() == []


def test_bfs_filters_edges_and_knows_paths_of_no_edge(spark):
    graph = Graphs(spark).friends()
    found = graph.bfs("name = 'Esther'", "age < 32", edgeFilter="relationship != 'friend'")
    assert found.select("v1.name", "to.name").collect() == [("Fanny", "Charlie")]
    assert graph.bfs("age < 31", "id = 'd'").select("from.id", "to.id").collect() == [("d", "d")]
    nowhere = graph.bfs("id = 'a'", "id = 'nobody'")
    assert (nowhere.columns, nowhere.count()) == (["id", "name", "age"], 0)


def test_labels_follow_the_most_common_among_neighbours(pair):
    graph, reference = pair
    labels = {vertex: vertex for vertex in reference}
    for _ in range(4):
        votes = {vertex: Counter() for vertex in reference}
        for src, dst in reference.edges():
            votes[src][labels[dst]] += 1
            votes[dst][labels[src]] += 1
        labels = {
            vertex: max(sorted(own), key=own.get, default=vertex) for vertex, own in votes.items()
        }
    assert groups(by_id(graph.labelPropagation(maxIter=4), "label")) == groups(labels)


def test_triangles_are_networkxs(spark):
    graph, reference = random_graph(spark, 4, edges=400)
    counted = graph.triangleCount()
    assert counted.dtypes == [("count", "bigint"), ("id", "string")]
    assert by_id(counted, "count") == nx.triangles(nx.Graph(reference))


def test_the_neighbours_of_a_hub_are_never_paired(spark):
    spokes = 200_000  # They would make 20 billion pairs.
    rim = spark.range(1, spokes + 1)
    edges = rim.selectExpr("0L AS src", "id AS dst").union(
        rim.selectExpr("id", f"id % {spokes} + 1")
    )
    counted = GraphFrame(spark.range(spokes + 1), edges).triangleCount()
    assert dict(counted.groupBy("count").agg(F.count("id")).collect()) == {spokes: 1, 2: spokes}


@pytest.mark.parametrize("length", [20_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
def test_components_of_a_long_scattered_path_take_few_rounds(spark, monkeypatch, length):
    monkeypatch.setattr(blocks, "LARGEST_BLOCK", length // 2)
    rounds = []
    keep = blocks.Iterations.keep
    monkeypatch.setattr(blocks.Iterations, "keep", lambda *args: rounds.append(1) or keep(*args))
    edges = spark.range(length - 1).selectExpr("xxhash64(id) AS src", "xxhash64(id + 1) AS dst")
    vertices = spark.range(length).selectExpr("xxhash64(id) AS id")
    found = GraphFrame(vertices, edges).connectedComponents()
    ((component, smallest, size),) = (
        found.groupBy("component").agg(F.min("id"), F.count("*")).collect()
    )
    assert (component, size) == (smallest, length)
    assert len(rounds) <= length.bit_length() + 2


@pytest.mark.parametrize(
    ("kind", "ids"),
    [("double", [-0.5, 1.0, 2.5]), ("struct<a: int, b: string>", [(1, "x"), (1, "y"), (2, "x")])],
)
def test_ids_can_be_of_any_type_that_has_an_order(spark, kind, ids):
    graph = framed(spark, ids, [(ids[2], ids[1])], kind)
    assert groups(by_id(graph.connectedComponents(), "component")) == [ids[:1], ids[1:]]
    assert by_id(graph.shortestPaths([ids[1]]), "distances")[ids[2]] == {ids[1]: 1}


def test_an_unknown_integer_is_a_hidden_vertex_and_an_unknown_string_is_none(spark):
    numbers = framed(spark, [1, 2], [(1, 9), (9, 2)], "int")
    assert by_id(numbers.connectedComponents(), "component") == {1: 1, 2: 1}
    assert numbers.bfs("id = 1", "id = 2").collect() == []
    ranked = framed(spark, "ab", [("a", "z"), ("z", "b"), ("a", "b"), ("a", None)]).pageRank(
        maxIter=2
    )
    assert ranked.edges.collect() == [("a", "b", 1.0)]
    assert by_id(ranked.vertices, "pagerank") == pytest.approx({"a": 2 / 2.85, "b": 3.7 / 2.85})


def test_rows_with_the_same_id_are_one_vertex(spark):
    ranked = framed(spark, "aab", [("a", "b"), ("b", "a")]).pageRank(maxIter=2).vertices
    assert sorted(ranked.collect()) == [("a", 1.0), ("a", 1.0), ("b", 1.0)]


@pytest.mark.parametrize("ids", ["", "ab"])
def test_a_graph_can_have_no_edges_and_no_vertices(spark, ids):
    graph = framed(spark, ids, [])
    assert by_id(graph.pageRank(tol=0.1).vertices, "pagerank") == pytest.approx(
        dict.fromkeys(ids, 1)
    )
    assert by_id(graph.triangleCount(), "count") == dict.fromkeys(ids, 0)
    assert groups(by_id(graph.labelPropagation(1), "label")) == [[each] for each in ids]
    assert groups(by_id(graph.stronglyConnectedComponents(1), "component")) == [
        [each] for each in ids
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: g.pageRank(), "exactly one of"),
        (lambda g: g.pageRank(maxIter=1, tol=0.1), "exactly one of"),
        (lambda g: g.pageRank(1.5, maxIter=1), "resetProbability"),
        (lambda g: g.pageRank(0, tol=0.1), "never reached"),
        (lambda g: g.pageRank(sourceId="z", maxIter=1), "`sourceId` has 'z'"),
        (lambda g: g.shortestPaths(["a", "z"]), "`landmarks` has 'z'"),
        (lambda g: g.shortestPaths([]), "at least one"),
        (lambda g: g.labelPropagation(0), "maxIter"),
        (lambda g: g.connectedComponents("magic"), "algorithm"),
        (
            lambda g: framed(g.edges.sparkSession, ["a", None], []).connectedComponents(),
            "null, but `id`",
        ),
    ],
)
def test_a_wrong_argument_or_a_null_id_is_named(spark, call, message):
    with pytest.raises(IllegalArgumentException, match=message):
        call(framed(spark, "ab", [("a", "b")]))
