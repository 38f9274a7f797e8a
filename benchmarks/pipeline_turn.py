"""Times one workload of pipelines/ or ml/, on whichever engine provides `pyspark`.

Usage: pipeline_turn.py WORKLOAD.py FOLDER
"""

import json
import os
import runpy
import sys
import time

from pyspark.sql import SparkSession

sys.path.append(os.path.dirname(sys.argv[1]))
workload = runpy.run_path(sys.argv[1])
with SparkSession.builder.master("local[2]").getOrCreate() as spark:
    spark.range(10).count()
    started = time.perf_counter()
    answer = workload["run"](spark, sys.argv[2])
    result = json.dumps([time.perf_counter() - started, answer], default=str)
    print(f"RESULT {result}\n", end="", flush=True)  # One write, so that no log line cuts in.
