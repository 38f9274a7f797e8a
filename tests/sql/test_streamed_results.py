"""Results that come to the driver a page at a time."""

import os

import pytest

from minispark.errors import SparkException
from minispark.sql import SparkSession
from minispark.sql import functions as F


def test_a_lost_part_that_comes_back_different_fails_the_read(tmp_path):
    builder = SparkSession.builder.master("local[1]").config("spark.local.dir", tmp_path)
    with builder.getOrCreate() as spark:
        frame = spark.range(30_000).select(F.udf(lambda _: os.urandom(150).hex())("id"))
        batches = spark._engine.stream(frame._plan, spark._context())
        assert 0 < next(batches).num_rows < 30_000
        for path in tmp_path.glob("**/shuffle-*/*"):
            path.unlink()
        with pytest.raises(SparkException, match="came out different"):
            list(batches)
