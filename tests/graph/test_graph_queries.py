"""Degrees, subgraphs, motifs, messages and Pregel."""

import itertools
from collections import Counter

import networkx as nx
import pytest
from random_graphs import by_id, framed, random_graph

from minispark.graph import GraphFrame
from minispark.graph.examples import Graphs
from minispark.graph.lib import AggregateMessages as AM
from minispark.graph.lib import Pregel
from minispark.sql import functions as F


@pytest.fixture
def friends(spark):
    return Graphs(spark).friends()


def test_degrees_are_networkxs_and_leave_out_zeros(spark):
    graph, reference = random_graph(spark, 0)
    for found, name, expected in [
        (graph.degrees, "degree", reference.degree),
        (graph.inDegrees, "inDegree", reference.in_degree),
        (graph.outDegrees, "outDegree", reference.out_degree),
    ]:
        assert found.dtypes == [("id", "string"), (name, "int")]
        assert by_id(found, name) == {vertex: count for vertex, count in expected if count}


def test_a_graph_describes_and_checks_its_columns(spark, friends):
    assert repr(GraphFrame(friends.vertices.select("age", "id"), friends.edges)) == (
        "GraphFrame(v:[id: string, age: bigint], e:[src: string, dst: string, relationship: "
        "string])"
    )
    with pytest.raises(ValueError, match="edges need a column `dst`"):
        GraphFrame(friends.vertices, friends.edges.drop("dst"))
    friends.validate()
    with pytest.raises(ValueError, match="'a' is repeated"):
        framed(spark, "aa", []).validate()
    with pytest.raises(ValueError, match="ends at 'z'"):
        framed(spark, "a", [("a", "z")]).validate()
    with pytest.raises(NotImplementedError, match="svdPlusPlus"):
        friends.svdPlusPlus()


def test_caching_a_graph_caches_both_frames(friends):
    assert (friends.cache().vertices.is_cached, friends.edges.is_cached) == (True, True)
    assert (friends.unpersist().vertices.is_cached, friends.edges.is_cached) == (False, False)


def test_subgraphs_keep_only_edges_between_their_vertices(friends):
    older = friends.filterVertices("age > 30").filterEdges(F.col("relationship") == "friend")
    assert older.vertices.count() == 5
    assert sorted(older.dropIsolatedVertices().vertices.select("id").collect()) == [
        ("a",),
        ("b",),
        ("e",),
    ]
    assert older.triplets.columns == ["src", "edge", "dst"]
    assert sorted(older.triplets.select("src.name", "edge.relationship", "dst.age").collect()) == [
        ("Alice", "friend", 32),
        ("Alice", "friend", 36),
    ]
    assert by_id(older.as_reversed().inDegrees, "inDegree") == {"a": 2}
    assert by_id(older.as_undirected().inDegrees, "inDegree") == {"a": 2, "b": 1, "e": 1}


def test_columns_may_have_any_names(spark):
    vertices = spark.createDataFrame([("x", 1, 2, 3, 4)], ["a.b", "id", "src", "value", "number"])
    edges = spark.createDataFrame([(7, 1, 1, 9.0)], ["id", "src", "dst", "weight"])
    graph = GraphFrame(vertices, edges)
    assert graph.triplets.collect() == graph.find("(src)-[id]->(dst)").collect() != []
    ranked = graph.pageRank(maxIter=1).pageRank(maxIter=1)
    assert ranked.triplets.collect() == [
        (("x", 1, 2, 3, 4, 1.0), (7, 1, 1, 1.0), ("x", 1, 2, 3, 4, 1.0))
    ]


# The number of times that the vertices a, b, c match, given `n[src, dst]` edges.
MOTIFS = {
    "(a)": lambda n, a: 1,
    "(a)-[]->(a)": lambda n, a: n[a, a],
    "(a)-[]->()": lambda n, a: sum(count for (src, _), count in n.items() if src == a),
    "!()-[]->(a)": lambda n, a: all(dst != a for _, dst in n),
    "(a); (b)": lambda n, a, b: 1,
    "(a)<-[]-(b)": lambda n, a, b: n[b, a],
    "(a)-[]->(b); (b)-[]->(a)": lambda n, a, b: n[a, b] * n[b, a],
    "!(a)-[]->(b)": lambda n, a, b: not n[a, b],
    "!(a)-[]->(b); (b)-[]->(a)": lambda n, a, b: n[b, a] > 0 and not n[a, b],
    "(a)-[]->(b); !(b)-[]->(b)": lambda n, a, b: n[a, b] > 0 and not n[b, b],
    "(a)-[]->(b);(b)-[]->(c);(c)-[]->(a)": lambda n, a, b, c: n[a, b] * n[b, c] * n[c, a],
    "(a)-[]->(b); (b)-[]->(c); !(a)-[]->(c)": lambda n, a, b, c: (
        n[a, b] * n[b, c] > 0 and not n[a, c]
    ),
}


@pytest.mark.parametrize("pattern", MOTIFS)
def test_a_motif_has_the_matches_that_trying_all_vertices_finds(spark, pattern):
    graph, reference = random_graph(spark, 5, vertices=12, edges=25)
    edges, times = Counter(reference.edges()), MOTIFS[pattern]
    names = list("abc"[: times.__code__.co_argcount - 1])
    choices = itertools.product(reference, repeat=len(names))
    expected = +Counter({choice: int(times(edges, *choice)) for choice in choices})
    found = graph.find(pattern)
    assert found.columns == names
    assert Counter(tuple(each.id for each in row) for row in found.collect()) == expected != {}


def test_a_motifs_names_are_structs_in_the_order_of_the_pattern(friends):
    found = friends.find("(a)-[e]->(b); (b)-[back]->(a)").where("b.age > 30")
    assert found.columns == ["a", "e", "b", "back"]
    assert found.collect() == [
        (("c", "Charlie", 30), ("c", "b", "follow"), ("b", "Bob", 36), ("b", "c", "follow"))
    ]
    assert friends.find("(b)<-[e]-(a)").columns == ["b", "e", "a"]
    assert friends.find("").collect() == []


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(a)->(b)", "a term is like"),
        ("()-[]->()", "must name"),
        ("!(a)-[e]->(b)", "cannot have a name"),
        ("(a)-[a]->(b)", "`a` names an edge"),
        ("(a)-[e]->(b); (b)-[e]->(c)", "`e` names an edge"),
        ("(a)-[*1..3]->(b)", "does not support repeated"),
    ],
)
def test_a_wrong_motif_is_explained(friends, pattern, message):
    with pytest.raises((ValueError, NotImplementedError), match=message):
        friends.find(pattern)


def test_messages_are_aggregated_for_the_vertices_that_get_any(friends):
    expected = {"a": 97, "b": 94, "c": 108, "d": 66, "e": 99, "f": 62}
    summed = friends.aggregateMessages(F.sum(AM.msg).alias("ages"), AM.dst["age"], AM.src["age"])
    assert by_id(AM.getCachedDataFrame(summed), "ages") == expected
    several = friends.aggregateMessages(
        ["count(*) AS n", "max(MSG.age) AS oldest"], sendToDst=["src.age", "edge.relationship"]
    )
    assert several.where("id = 'b'").collect() == [("b", 2, 34)]
    with pytest.raises(ValueError, match="sendToSrc"):
        friends.aggregateMessages("count(*)")


def test_pregel_updates_all_columns_from_the_round_before(spark):
    graph, reference = random_graph(spark, 6)
    found = (
        graph.pregel.setMaxIter(3)
        .withVertexColumn("walks", F.lit(1), F.coalesce(Pregel.msg(), F.lit(0)))
        .withVertexColumn("before", F.lit(None), F.col("walks"))
        .sendMsgToDst(Pregel.src("walks"))
        .sendMsgToSrc(F.when(Pregel.edge("src") == Pregel.dst("id"), 100))
        .aggMsgs(F.sum(Pregel.msg()))
        .run()
    )
    walks = dict.fromkeys(reference, 1)
    for _ in range(3):
        before, walks = walks, dict.fromkeys(reference, 0)
        for src, dst in reference.edges():
            walks[dst] += before[src] + 100 * (src == dst)
    assert found.columns == ["id", "walks", "before"]
    assert (by_id(found, "walks"), by_id(found, "before")) == (walks, before)


@pytest.mark.parametrize("voting", [False, True])
def test_pregel_stops_when_no_message_is_sent_or_no_vertex_is_active(friends, voting):
    offer = Pregel.src("hops") + 1
    pregel = (
        friends.pregel.setMaxIter(10_000)
        .withVertexColumn("hops", "if(id = 'a', 0, NULL)", F.least("hops", Pregel.msg()))
        .withVertexColumn("rounds", "0", "rounds + 1")
        .aggMsgs(F.min(Pregel.msg()))
    )
    if voting:
        pregel.sendMsgToDst(offer).setInitialActiveVertexExpression("id = 'a'")
        pregel.setUpdateActiveVertexExpression(F.col("hops").isNull() & Pregel.msg().isNotNull())
        pregel.setSkipMessagesFromNonActiveVertices(True).setStopIfAllNonActiveVertices(True)
    else:
        pregel.sendMsgToDst(F.when(Pregel.dst("hops").isNull(), offer)).setEarlyStopping(True)
    found = pregel.run()
    reference = nx.DiGraph([edge[:2] for edge in friends.edges.collect()])
    assert by_id(found, "hops") == {**nx.shortest_path_length(reference, "a"), "g": None}
    assert set(by_id(found, "rounds").values()) == {3 if voting else 2}


def test_pregel_names_what_it_lacks(friends):
    with pytest.raises(ValueError, match="aggMsgs"):
        friends.pregel.sendMsgToDst("1").run()
    with pytest.raises(ValueError, match="`age` already"):
        friends.pregel.withVertexColumn("age", "1", "1")
