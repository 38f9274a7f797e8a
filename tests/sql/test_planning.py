"""Queries are cut into the stages that their size and the settings call for."""

from collections import Counter

import pytest
from support import Tally

from minispark import StorageLevel
from minispark.scheduler import commands
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.testing import Fault, StageFinished

pytestmark = pytest.mark.shared_context

NO_BROADCAST = ("spark.sql.autoBroadcastJoinThreshold", "-1")


@pytest.fixture
def spark(sc):
    session = SparkSession(sc)
    session.range(1).collect()
    return session


@pytest.fixture
def tasks(spark):
    """The tasks that succeed from now on."""
    finished = []
    spark.sparkContext._session.driver.observers.append(
        lambda news: (
            isinstance(news, commands.TaskFinished) and news.accepted and finished.append(news)
        )
    )
    return finished


@pytest.fixture
def explained(capsys):
    def explain(frame, mode="simple"):
        frame.explain(mode=mode)
        return capsys.readouterr().out

    return explain


def test_one_executor_runs_a_join_and_an_aggregate_as_one_task(spark, tasks):
    facts = spark.range(1_000_000).select((F.col("id") % 10).alias("k"))
    counts = facts.join(spark.range(5).toDF("k"), "k").groupBy("k").count().orderBy("k")
    assert counts.collect() == [(k, 100_000) for k in range(5)]
    assert len(tasks) == 1


@pytest.mark.parametrize(
    ("hint", "equi", "strategy"),
    [
        ("broadcast", True, "BroadcastHashJoin"),
        ("shuffle_hash", True, "ShuffledHashJoin"),
        ("merge", True, "SortMergeJoin"),
        ("broadcast", False, "BroadcastNestedLoopJoin"),
        ("shuffle_replicate_nl", False, "CartesianProduct"),
    ],
)
def test_a_hint_chooses_the_join_strategy(spark, explained, hint, equi, strategy):
    left, right = spark.range(0, 30, 1, 3).toDF("a"), spark.range(20, 40, 1, 2).toDF("b")
    joined = left.join(right.hint(hint), left.a == right.b if equi else left.a > right.b)
    assert strategy in explained(joined)
    expected = [(a, b) for a in range(30) for b in range(20, 40) if (a == b if equi else a > b)]
    assert sorted(joined.collect()) == expected


def test_a_sort_merge_join_handles_many_batches_and_one_huge_key(spark):
    keyed = spark.range(0, 900_000, 1, 2).selectExpr("if(id < 400000, 7, id) AS k")
    other = spark.range(0, 1_000_000, 7, 2).toDF("k")
    joined = keyed.join(other.hint("merge"), "k", "full")
    matched = len(range(400_001, 900_000, 7))
    assert joined.count() == 900_000 + len(range(0, 1_000_000, 7)) - matched - 1


def test_an_explicit_number_of_partitions_is_honoured(spark):
    assert spark.range(100).repartition(7).rdd.getNumPartitions() == 7
    spark.conf.set("spark.sql.shuffle.partitions", "5")
    spark.conf.set("spark.sql.adaptive.enabled", "false")
    assert spark.range(100).groupBy("id").count().rdd.getNumPartitions() == 5


def test_small_partitions_are_coalesced(spark):
    spark.conf.set("spark.sql.shuffle.partitions", "50")
    counts = spark.range(0, 1000, 1, 4).groupBy("id").count().rdd
    assert (counts.getNumPartitions(), counts.count()) == (1, 1000)


def test_a_side_that_turns_out_small_is_broadcast_and_the_other_never_shuffled(
    spark, tasks, explained
):
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "10k")
    large = spark.range(0, 1_000_000, 1, 2)
    few = spark.range(0, 500_000, 1, 2).where("id % 100000 = 0")
    joined = large.join(few, "id")
    assert "ShuffledHashJoin" in explained(joined)
    assert sorted(joined.collect()) == [(n,) for n in range(0, 500_000, 100_000)]
    assert sum(task.outcome.size for task in tasks) < 20_000


@pytest.mark.parametrize(("enabled", "small"), [("true", True), ("false", False)])
def test_a_runtime_filter_keeps_unmatched_rows_out_of_the_shuffle(spark, tasks, enabled, small):
    spark.conf.set(*NO_BROADCAST)
    spark.conf.set("spark.sql.optimizer.runtime.bloomFilter.enabled", enabled)
    assert (
        spark.range(0, 1_000_000, 1, 2).join(spark.range(0, 1_000_000, 1000, 2), "id").count()
        == 1000
    )
    assert (sum(task.outcome.size for task in tasks) < 100_000) == small


@pytest.mark.parametrize(("enabled", "largest_share"), [("true", 0.5), ("false", 0.95)])
def test_a_skewed_partition_is_split(spark, enabled, largest_share):
    spark.conf.set(*NO_BROADCAST)
    spark.conf.set("spark.sql.shuffle.partitions", "4")
    spark.conf.set("spark.sql.adaptive.skewJoin.enabled", enabled)
    spark.conf.set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "1m")
    skewed = spark.range(0, 1_000_000, 1, 4).selectExpr("if(id % 10 = 0, id, 0) AS k")
    joined = skewed.join(spark.range(0, 1_000_000, 1, 2).toDF("k"), "k")
    sizes = joined.rdd.mapPartitions(lambda rows: [sum(1 for _ in rows)]).collect()
    assert sum(sizes) == 1_000_000
    assert max(sizes) / sum(sizes) == pytest.approx(largest_share, abs=0.06)


def test_identical_exchanges_run_once(spark, tasks, explained):
    totals = spark.range(0, 1000, 1, 3).groupBy((F.col("id") % 10).alias("k")).count()
    both = totals.union(totals)
    assert "ReusedExchange" in explained(both)
    assert sorted(both.collect()) == sorted([(k, 100) for k in range(10)] * 2)
    assert list(Counter(task.stage for task in tasks).values()).count(3) == 1


def test_a_total_sort_is_partitioned_by_range(spark):
    spark.conf.set("spark.sql.shuffle.partitions", "4")
    spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
    mixed = spark.range(0, 10_000, 1, 3).selectExpr("id * 37 % 10000 AS n").orderBy(F.desc("n"))
    parts = mixed.rdd.map(lambda row: row.n).glom().collect()
    assert [n for part in parts for n in part] == list(range(9999, -1, -1))
    assert all(1000 < len(part) < 4000 for part in parts)


def test_explain_has_sparks_modes_and_runs_nothing(spark, tasks, explained):
    frame = spark.sql(
        "SELECT id % 2 AS k, count(*) FROM range(0, 100, 1, 2) WHERE id > 1 + 1 GROUP BY k"
    )
    headings = [line for line in explained(frame, "extended").splitlines() if line.startswith("==")]
    assert headings == [
        "== Parsed Logical Plan ==",
        "== Analyzed Logical Plan ==",
        "== Optimized Logical Plan ==",
        "== Physical Plan ==",
    ]
    assert "rowCount=100)" in explained(frame, "cost")
    assert "Exchange hashpartitioning" in explained(frame, "formatted")
    assert "GROUP BY 1" in explained(frame, "codegen")
    assert tasks == []


@pytest.mark.parametrize("level", [StorageLevel.MEMORY_ONLY, StorageLevel.DISK_ONLY])
def test_a_cached_frame_is_computed_once_until_it_is_unpersisted(spark, tmp_path, level):
    tally = Tally(tmp_path / "tally")
    rows = spark.sparkContext.range(6, numSlices=2).map(lambda n: tally.add(n) or (n, str(n)))
    frame = (
        spark.createDataFrame(rows, "n int, s string")
        .withColumn("m", F.col("n") * 2)
        .persist(level)
    )
    assert frame.count() == 6
    assert frame.withColumn("t", F.upper("s")).agg(F.sum("m"), F.max("t")).first() == (30, "5")
    assert sorted(frame.select("s", "n").collect()) == [(str(n), n) for n in range(6)]
    assert set(tally.counts().values()) == {1}
    frame.unpersist().count()
    assert set(tally.counts().values()) == {2}


def test_a_query_over_a_cached_frame_survives_a_lost_worker(spark, cluster):
    spark.conf.set(*NO_BROADCAST)
    cached = spark.range(0, 200_000, 1, 4).selectExpr("id % 1000 AS k", "id AS v").cache()
    assert cached.count() == 200_000
    strike = cluster.inject(Fault.KILL_WORKER, StageFinished())
    totals = (
        cached.join(spark.range(0, 1000, 1, 2).toDF("k"), "k")
        .groupBy("k")
        .agg(F.sum("v").alias("s"))
    )
    assert dict(totals.collect()) == {k: sum(range(k, 200_000, 1000)) for k in range(1000)}
    assert strike.struck


def test_a_thousand_independent_columns(spark):
    frame = spark.range(3)
    for n in range(1000):
        frame = frame.withColumn(f"c{n}", F.col("id") + n)
    assert frame.collect()[2] == (2, *range(2, 1002))


def test_a_column_that_is_replaced_a_thousand_times(spark):
    frame, expected = spark.range(1, 2), 1
    for _ in range(1000):
        frame = frame.withColumn("id", F.col("id") + F.col("id") % 3)
        expected += expected % 3
    assert frame.collect() == [(expected,)]


@pytest.mark.slow
def test_a_chain_of_a_thousand_dependent_columns(spark):
    frame = spark.range(1).toDF("c0")
    for n in range(1000):
        frame = frame.withColumn(f"c{n + 1}", F.col(f"c{n}") + 1)
    assert frame.collect() == [tuple(range(1001))]
