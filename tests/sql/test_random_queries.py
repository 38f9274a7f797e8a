"""Random queries give the rows that DuckDB gives without its optimizer, however they are planned.

For a longer search, set MINISPARK_QUERY_SEEDS to `first:end`.
"""

import os
import random
from collections import Counter

import duckdb
import pytest
from random_queries import SCHEMA, Query, tables
from support import first_is_quick

from minispark.sql import SparkSession
from minispark.testing import Fault, TaskFinished

pytestmark = pytest.mark.shared_context

SEEDS = range(*map(int, os.environ.get("MINISPARK_QUERY_SEEDS", "0:40").split(":")))
SEVEN = {"shuffle.partitions": 7, "leafNodeDefaultParallelism": 7}
NO_BROADCAST = {"autoBroadcastJoinThreshold": -1}
SKEWED = {
    "adaptive.advisoryPartitionSizeInBytes": 400,
    "adaptive.skewJoin.skewedPartitionThresholdInBytes": 1,
    "adaptive.skewJoin.skewedPartitionFactor": 1,
}
UNOPTIMIZED = {"optimizer.excludedRules": "*"}
FIXED = {"adaptive.enabled": "false"}
# A hint for the joins, and settings. A join with no equality is a nested loop unless it is told.
EXCHANGING_PLANS = [
    ("BROADCAST", SEVEN),
    ("SHUFFLE_HASH", SEVEN | NO_BROADCAST | FIXED),
    ("MERGE", SEVEN | NO_BROADCAST | {"join.preferSortMergeJoin": "true"}),
    ("SHUFFLE_REPLICATE_NL", {"shuffle.partitions": 3, "leafNodeDefaultParallelism": 2}),
    (None, SEVEN | NO_BROADCAST | SKEWED),
    (None, SEVEN | UNOPTIMIZED | FIXED),
    (None, SEVEN | {"autoBroadcastJoinThreshold": 200}),
    ("MERGE", {"shuffle.partitions": 1, "leafNodeDefaultParallelism": 1}),
]


@pytest.fixture
def oracle():
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("PRAGMA disable_optimizer")
        for name, rows in tables().items():
            database.execute(f"CREATE TABLE {name} ({SCHEMA})")
            for row in rows:  # As a parameter, NaN would be null.
                texts = [None if value is None else str(value) for value in row]
                database.execute(f"INSERT INTO {name} VALUES (?, ?, ?, ?)", texts)
        yield database


def session_with(sc, settings):
    spark = SparkSession(sc).newSession()
    for name, value in settings.items():
        spark.conf.set(f"spark.sql.{name}", str(value))
    for name, rows in tables().items():
        spark.createDataFrame(rows, SCHEMA).createOrReplaceTempView(name)
    return spark


def comparable(query, rows):
    """As text NaN equals itself. Which of two equal zeros stands for both is not defined."""
    texts = [repr([v + 0.0 if isinstance(v, float) else v for v in row]) for row in rows]
    return texts if query.ordered else Counter(texts)


def check(spark, oracle, seed, hint=None):
    query = Query(seed)
    expected = comparable(query, oracle.execute(query.for_duckdb()).fetchall())
    text = query.for_spark(hint)
    assert comparable(query, spark.sql(text).collect()) == expected, f"seed {seed}: {text}"


@pytest.mark.parametrize("settings", [{}, UNOPTIMIZED], ids=["optimized", "unoptimized"])
def test_the_optimizer_changes_no_row(sc, oracle, settings):
    spark = session_with(sc, settings)
    for seed in range(SEEDS.start, SEEDS.start + 2 * len(SEEDS)):
        check(spark, oracle, seed)


@pytest.mark.slow
def test_join_strategies_partitions_and_adaptive_plans_change_no_row(sc, oracle):
    sessions = [(hint, session_with(sc, settings)) for hint, settings in EXCHANGING_PLANS]
    for seed in SEEDS:
        hint, spark = sessions[seed % len(sessions)]
        check(spark, oracle, seed, hint)


@pytest.mark.parametrize("fault", first_is_quick([Fault.KILL_EXECUTOR, Fault.KILL_WORKER]))
def test_a_loss_in_the_middle_of_a_query_changes_no_row(cluster, sc, oracle, fault):
    joins = [seed for seed in SEEDS if Query(seed).for_spark().count(" JOIN ") > 1]
    rng = random.Random(f"{fault} {SEEDS}")
    spark = session_with(sc, SEVEN | NO_BROADCAST)
    strike = cluster.inject(fault, at=TaskFinished(count=rng.randrange(10, 18)))
    for seed in rng.sample(joins, 3):
        check(spark, oracle, seed)
    assert strike.struck
