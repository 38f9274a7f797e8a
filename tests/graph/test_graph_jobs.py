"""Graphs in submitted jobs, and on a cluster that loses a worker."""

import networkx as nx
import pytest
from random_graphs import by_id, framed, random_graph
from support import ROOT

from minispark.graph import blocks
from minispark.graph.lib import Pregel
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.testing import Fault, TaskFinished


def test_graphframes_can_be_imported_on_the_driver_and_in_tasks(submit):
    script = """
        from graphframes import *
        from graphframes.examples import Graphs
        from pyspark.sql import SparkSession

        def name(_):
            import graphframes.lib
            return graphframes.lib.Pregel.__name__

        builder = SparkSession.builder.config("spark.jars.packages", "graphframes:graphframes:0.8")
        spark = builder.getOrCreate()
        print(isinstance(Graphs(spark).friends(), GraphFrame), spark.range(1).rdd.map(name).first())
    """
    run = submit(script, "--packages", "graphframes:graphframes:0.8.4-spark3.5-s_2.12")
    assert run.stdout == "True Pregel\n", run.stderr


@pytest.mark.slow
def test_the_example_ranks_a_file_of_links(submit, tmp_path):
    links = [("a", "b"), ("b", "c"), ("a", "c"), ("c", "d")]
    (tmp_path / "links").write_text("".join(f"{src} {dst}\n" for src, dst in links))
    run = submit((ROOT / "examples" / "graph_pagerank.py").read_text(), arguments=["links"])
    ranks = nx.pagerank(nx.DiGraph(links), tol=1e-12)
    assert run.stdout.splitlines() == [f"{4 * ranks[page]:.3f} {page}" for page in "dcba"]


@pytest.fixture(
    params=[False, pytest.param(True, marks=pytest.mark.slow)], ids=["lineage", "checkpoints"]
)
def on_cluster(request, cluster, sc, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "LARGEST_BLOCK", 150)
    if request.param:
        sc.setCheckpointDir(str(tmp_path))
    return SparkSession(sc)


@pytest.fixture
def lose_worker(cluster, monkeypatch):
    """Arms the loss of a worker in the middle of a round. Gives a list for the strike."""

    def arm(round_):
        keep, rounds, strikes = blocks.Iterations.keep, iter(range(10**6)), []

        def keeping(loop, state):
            if next(rounds) == round_:
                strikes.append(cluster.inject(Fault.KILL_WORKER, at=TaskFinished()))
            return keep(loop, state)

        monkeypatch.setattr(blocks.Iterations, "keep", keeping)
        return strikes

    return arm


def test_losing_a_worker_changes_no_component(on_cluster, lose_worker):
    graph, reference = random_graph(on_cluster, 7, "long", vertices=300, edges=250)
    strikes = lose_worker(3)
    found = by_id(graph.connectedComponents(), "component")
    assert strikes[0].struck
    parts = nx.weakly_connected_components(reference)
    assert found == {vertex: min(part) for part in parts for vertex in part}


@pytest.mark.slow
def test_losing_a_worker_changes_no_bit_of_a_rank(on_cluster, lose_worker):
    graph, _ = random_graph(on_cluster, 8, vertices=100, edges=300)
    expected = by_id(graph.pageRank(maxIter=30).vertices, "pagerank")
    strikes = lose_worker(28)
    assert by_id(graph.pageRank(maxIter=30).vertices, "pagerank") == expected
    assert strikes[0].struck


@pytest.mark.slow
def test_losing_a_worker_loses_no_round_of_pregel(on_cluster, lose_worker):
    ring = framed(on_cluster, range(20), [(n, (n + 1) % 20) for n in range(20)], "int")
    strikes = lose_worker(12)
    pregel = ring.pregel.setMaxIter(13).withVertexColumn("token", "id", Pregel.msg())
    found = pregel.sendMsgToDst(Pregel.src("token")).aggMsgs(F.max(Pregel.msg())).run()
    assert by_id(found, "token") == {n: (n - 13) % 20 for n in range(20)}
    assert strikes[0].struck
