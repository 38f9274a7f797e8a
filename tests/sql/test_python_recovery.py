"""Queries with Python in them lose a process on the way."""

import pytest
from support import first_is_quick

from minispark.sql import functions as F
from minispark.testing import Fault, TaskFinished


@pytest.mark.parametrize("fault", first_is_quick([Fault.KILL_EXECUTOR, Fault.KILL_WORKER]))
def test_a_loss_between_python_stages_changes_no_written_row(cluster, spark, tmp_path, fault):
    spark.conf.set("spark.sql.shuffle.partitions", 5)
    key = F.udf(lambda n: n % 50, "long")
    numbers = spark.range(0, 5000, 1, 6).withColumn("k", key("id"))
    totals = numbers.groupBy("k").applyInArrow(
        lambda group: group.group_by("k").aggregate([("id", "sum")]), "k long, id_sum long"
    )
    strike = cluster.inject(fault, at=TaskFinished(count=6))
    totals.withColumn("id_sum", F.udf(lambda n: -n, "long")("id_sum")).write.parquet(tmp_path / "t")
    assert strike.struck
    written = sorted(spark.read.parquet(tmp_path / "t").collect())
    assert written == [(k, -sum(range(k, 5000, 50))) for k in range(50)]
