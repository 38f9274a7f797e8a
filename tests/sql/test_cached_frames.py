"""A cached DataFrame gives the rows that it first had, to every kind of reader."""

import random
from collections import Counter

import pytest

from minispark.sql import functions as F

pytestmark = pytest.mark.shared_context

ROWS = 400_000
# Few values and nulls, then all different, then few again: only some batches get a dictionary.
WORD = "CASE WHEN id % 7 = 0 THEN NULL WHEN id BETWEEN 100000 AND 300000 THEN id ELSE id % 5 END"


def word(number):
    if number % 7 == 0:
        return None
    return str(number if 100_000 <= number <= 300_000 else number % 5)


def test_every_reader_of_a_cache_sees_the_same_strings(spark, tmp_path):
    frame = spark.range(ROWS, numPartitions=2).selectExpr(f"CAST({WORD} AS STRING) AS w").cache()
    expected = list(map(word, range(ROWS)))
    assert frame.toArrow()["w"].to_pylist() == expected
    assert frame.rdd.map(lambda row: row.w).collect() == expected
    for source in (frame, frame.repartition(3)):
        common = source.groupBy("w").count().where("count > 1").collect()
        assert dict(common) == {w: n for w, n in Counter(expected).items() if n > 1}
    assert frame.where("w = '3'").count() == expected.count("3")
    frame.write.parquet(str(tmp_path / "t"))
    assert spark.read.parquet(str(tmp_path / "t")).toArrow()["w"].to_pylist() == expected


def test_a_cache_above_a_window_is_used_and_keeps_the_windows_order(spark):
    draw = F.udf(lambda _: random.SystemRandom().random(), "double")
    ranked = spark.range(50).selectExpr("id", "row_number() OVER (ORDER BY -id) AS n")
    frame = ranked.withColumn("drawn", draw("id")).where("n > 1").cache()
    rows = frame.collect()
    assert [row.n for row in rows] == list(range(2, 51))
    assert frame.collect() == rows
    assert frame.rdd.collect() == rows
