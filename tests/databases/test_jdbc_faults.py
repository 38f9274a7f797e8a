"""Databases, while executors and workers die."""

import os
import time

import pytest
from support import first_is_quick

from minispark.testing import Fault, JobFinished, TaskFinished

TOTALS = "SELECT count(*), count(DISTINCT id), sum(id) FROM t"


@pytest.mark.parametrize(
    ("fault", "moment"),
    first_is_quick(
        [
            (Fault.KILL_EXECUTOR, TaskFinished(count=2)),
            (Fault.KILL_EXECUTOR, JobFinished()),
            # By now the driver has loaded some of the rows.
            (Fault.KILL_WORKER, JobFinished(count=3)),
        ]
    ),
)
def test_f34_a_copy_has_each_row_once_whoever_dies(cluster, spark, postgres, fault, moment):
    postgres.run("CREATE TABLE source AS SELECT id FROM generate_series(1, 1000) id")
    source = spark.read.jdbc(postgres.url, "source", "id", 0, 1000, 6, None, postgres.properties)
    assert source.count() == 1000
    strike = cluster.inject(fault, at=moment)
    source.write.jdbc(postgres.url, "t", "append", postgres.properties)
    assert strike.struck
    assert postgres.run(TOTALS) == ["1000|1000|500500"]
    assert postgres.run("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == ["2"]


def test_f34_a_task_that_dies_after_its_last_row_doubles_none(spark, sqlite, tmp_path):
    marker = tmp_path / "died"

    def dying(rows):
        yield from rows
        if not marker.exists():
            marker.touch()
            os._exit(1)

    rows = spark.sparkContext.parallelize([(n,) for n in range(1, 100_001)], 2).mapPartitions(dying)
    spark.createDataFrame(rows, "id long").write.jdbc(sqlite.url, "t")
    assert marker.exists()
    assert sqlite.run(TOTALS) == ["100000|100000|5000050000"]


@pytest.mark.spark_conf({"spark.speculation": "true", "spark.speculation.quantile": "0.5"})
def test_f33_a_speculated_task_doubles_no_row(cluster, spark, sqlite, tmp_path):
    marker = tmp_path / "stalled"

    def stalling(number):
        if number == 8 and not marker.exists():
            marker.touch()
            time.sleep(600)  # Only a twin can end the job.
        return (number,)

    rows = spark.sparkContext.parallelize(range(1, 9), 4).map(stalling)
    spark.createDataFrame(rows, "id long").write.jdbc(sqlite.url, "t")
    assert marker.exists()
    assert sqlite.run(TOTALS) == ["8|8|36"]
