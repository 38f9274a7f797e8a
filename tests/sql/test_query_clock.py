"""The current time is that of the query's start."""

import time

import pytest

from minispark.sql import functions as F

pytestmark = pytest.mark.shared_context


def test_columns_made_at_different_times_read_one_moment(spark):
    frame = spark.range(3).withColumn("first", F.current_timestamp())
    frame = frame.repartition(2).withColumn("second", F.current_timestamp())
    rows = frame.select(F.unix_micros("first"), F.unix_micros("second")).collect()
    assert len({micros for row in rows for micros in row}) == 1


def test_a_view_reads_the_clock_for_each_query(spark):
    spark.sql(
        """CREATE TEMPORARY VIEW clock AS
        SELECT unix_micros(now()) AS a, (SELECT unix_micros(now())) AS b, unix_micros(col1) AS c
        FROM VALUES (now())"""
    )
    before = time.time_ns() // 1000
    (row,) = spark.sql("SELECT * FROM clock").collect()
    assert before <= row.a == row.b == row.c <= time.time_ns() // 1000
