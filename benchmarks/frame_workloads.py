"""Small DataFrame workloads, on whichever engine provides `pyspark`. Each prints one JSON line.

Usage: frame_workloads.py start | small | wide | skew | cached LINEITEM.parquet
"""

import json
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

LINEITEM_QUERIES = (
    "SELECT l_returnflag, l_linestatus, sum(l_quantity), avg(l_discount), count(*) FROM t GROUP "
    "BY 1, 2",
    "SELECT sum(l_extendedprice * l_discount) FROM t WHERE year(l_shipdate) = 1994 AND "
    "l_quantity < 24",
    "SELECT l_suppkey, max(l_shipdate) FROM t WHERE l_shipmode = 'AIR' GROUP BY 1 ORDER BY 2, 1 "
    "LIMIT 5",
)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def start(spark: SparkSession) -> str:
    spark.range(1000).groupBy((F.col("id") % 3).alias("k")).agg(F.sum("id")).orderBy("k").show()
    return "shown"


def small(spark: SparkSession) -> float:
    spark.createDataFrame([(n % 3, n) for n in range(100)], "k int, v int").createTempView("t")

    def query(floor: int) -> None:
        rows = spark.sql(f"SELECT k, sum(v) FROM t WHERE v >= {floor} GROUP BY k").collect()
        assert sum(total for _, total in rows) == sum(range(floor, 100))

    return statistics.median([seconds(lambda n=n: query(n)) for n in range(40)][10:])


def wide(spark: SparkSession) -> dict[int, float]:
    def build_and_run(columns: int) -> None:
        frame = spark.range(10)
        for n in range(columns):
            frame = frame.withColumn(f"c{n}", F.col("id") + n)
        assert frame.collect()[1][-1] == columns

    build_and_run(10)
    return {
        n: statistics.median(seconds(lambda n=n: build_and_run(n)) for _ in range(5))
        for n in (250, 1000)
    }


def cached(spark: SparkSession, path: str) -> list[float]:
    def run_all() -> list[Any]:
        return [sorted(spark.sql(query).collect()) for query in LINEITEM_QUERIES]

    answers, times = [], []
    for frame in (spark.read.parquet(path), spark.read.parquet(path).cache()):
        frame.createOrReplaceTempView("t")
        answers.append(run_all())
        times.append(statistics.median(seconds(run_all) for _ in range(5)))
    assert answers[0] == answers[1]
    return times


def skew(spark: SparkSession) -> list[float]:
    """The share of a skewed join's time for which each executor runs a task. Only on minispark."""
    from minispark.scheduler import commands

    started: dict[int, float] = {}
    busy: Counter[str] = Counter()

    def observe(news: object) -> None:
        if isinstance(news, commands.LaunchTask):
            started[news.task_id] = time.perf_counter()
        elif isinstance(news, commands.TaskFinished) and news.task_id in started:
            busy[news.executor] += time.perf_counter() - started[news.task_id]

    rows = 40_000_000
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    facts = spark.range(rows).selectExpr("if(id % 10 = 0, id DIV 10, 0) AS k", "id AS v")
    joined = facts.join(spark.range(rows // 10).selectExpr("id AS k", "id + 1 AS w"), "k")
    spark.range(rows).groupBy(F.col("id") % 10).count().collect()
    spark.sparkContext._session.driver.observers.append(observe)
    answer: list[Any] = []
    total = seconds(lambda: answer.extend(joined.selectExpr("count(*)", "sum(hash(v, w))").first()))
    assert answer[0] == rows
    return sorted(each / total for each in busy.values())


if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    master = "local-cluster[2,1,2048]" if name == "skew" else "local[2]"
    with SparkSession.builder.master(master).getOrCreate() as session:
        print(json.dumps(globals()[name](session, *arguments)))
