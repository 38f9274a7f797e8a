"""Print the seconds that each task costs in jobs of 1,000 and of 100,000 empty tasks."""

import json
import time

from pyspark import SparkContext


def seconds_per_task(sc: SparkContext, tasks: int, jobs: int) -> float:
    started = time.perf_counter()
    for _ in range(jobs):
        total = sc.parallelize(range(tasks), tasks).map(lambda x: x + 1).sum()
        if total != tasks * (tasks + 1) // 2:
            raise SystemExit(f"wrong answer: {total}")
    return (time.perf_counter() - started) / (tasks * jobs)


with SparkContext("local[2]") as sc:
    seconds_per_task(sc, 1000, 1)
    print(json.dumps([seconds_per_task(sc, 1000, 10), seconds_per_task(sc, 100_000, 1)]))
