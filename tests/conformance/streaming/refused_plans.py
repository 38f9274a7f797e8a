"""The condition with which each plan that cannot stream is refused."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "support"))

from pyspark.errors import PySparkException
from pyspark.sql import Window
from replay import F, spark, stream

rows, table = stream([]), spark.range(3).toDF("v")
marked = rows.withWatermark("t", "1 month")
counts = rows.groupBy("k").count()
rows.createOrReplaceTempView("rows")
PLANS = {
    "no watermark": lambda: counts,
    "no aggregation": lambda: rows,
    "watermark is no key": lambda: marked.groupBy("k").count(),
    "two aggregations": lambda: counts.groupBy("count").count(),
    "distinct after aggregation": lambda: counts.dropDuplicates(["count"]),
    "count distinct": lambda: rows.agg(F.count_distinct("k")),
    "select distinct": lambda: spark.sql("SELECT DISTINCT k FROM rows"),
    "sort": lambda: rows.orderBy("k"),
    "sorted counts": lambda: counts.orderBy("k"),
    "limit": lambda: rows.limit(1),
    "offset": lambda: rows.offset(1),
    "over": lambda: rows.select(F.rank().over(Window.orderBy("v"))),
    "increasing id": lambda: rows.select(F.monotonically_increasing_id()),
    "union with a table": lambda: rows.select("v").union(table),
    "full join": lambda: rows.join(table, "v", "full"),
    "right join": lambda: rows.join(table, "v", "right"),
    "anti join": lambda: rows.join(table, "v", "anti"),
    "table on the left": lambda: table.join(rows, "v", "left"),
    "table's semi join": lambda: table.join(rows, "v", "semi"),
    "within no watermark": lambda: rows.dropDuplicatesWithinWatermark(["k"]),
    "not a time": lambda: rows.withWatermark("v", "1 second"),
    "no such column": lambda: rows.withWatermark("w", "1 second"),
    "negative delay": lambda: rows.withWatermark("t", "-1 second"),
    "no delay": lambda: rows.withWatermark("t", "soon"),
}


def outcome(plan, mode):
    try:
        plan().writeStream.outputMode(mode).format("noop").start().stop()
    except PySparkException as error:
        return error.getCondition()
    return "runs"


for title, plan in PLANS.items():
    print(f"{title}:", *[outcome(plan, mode) for mode in ("append", "update", "complete")])
print(table.select(F.timestamp_seconds("v").alias("t")).withWatermark("t", "1 second").count())
