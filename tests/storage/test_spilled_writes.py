"""A partitioned write whose rows do not fit in a task's memory."""

import pyarrow.parquet as pq
from storage_support import TINY, context, outcomes, spilled_bytes

from minispark.sql import SparkSession

ROWS = 300_000


def test_a_spill_is_counted_and_keeps_each_folder_in_one_ordered_file(tmp_path):
    with SparkSession(context(TINY)) as spark, outcomes(spark.sparkContext) as seen:
        rows = spark.range(ROWS, numPartitions=1)
        rows = rows.selectExpr("id", "lpad(id, 200, 'x') AS text", "id % 3 AS k")
        rows.write.partitionBy("k").parquet(tmp_path / "t")
    assert spilled_bytes(seen) > 0
    for key in range(3):
        (path,) = (tmp_path / "t" / f"k={key}").iterdir()
        ids = range(key, ROWS, 3)
        assert pq.ParquetFile(path).read().to_pydict() == {
            "id": list(ids),
            "text": [str(n).rjust(200, "x") for n in ids],
        }
