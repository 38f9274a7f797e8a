"""Runs both queries, and is killed once each is at some step of its second batch from now.

A step is the renaming or removal of a file. Usage: killed_driver.py FOLDER STEP
"""

import os
import signal
import sys
import threading

from query_support import QUERIES, Feed, writer

from minispark.sql import SparkSession

place, step = sys.argv[1], int(sys.argv[2])
progress = threading.local()
all_there = threading.Barrier(len(QUERIES), lambda: os.kill(os.getpid(), signal.SIGKILL))


def audit(event, arguments):
    if event not in ("os.rename", "os.remove") or not str(arguments[0]).startswith(place):
        return
    is_first = event == "os.rename" and "/sources/" in arguments[1]
    if hasattr(progress, "has_committed") and is_first:
        progress.batches = getattr(progress, "batches", 0) + 1
    if hasattr(progress, "batches"):
        progress.steps = getattr(progress, "steps", -1) + 1
        if progress.steps == step or progress.batches > 1:
            print(progress.batches, event, arguments[1] if event == "os.rename" else arguments[0], flush=True)
            all_there.wait()
    if event == "os.rename" and "/commits/" in arguments[1]:
        progress.has_committed = True


sys.addaudithook(audit)
spark = SparkSession.builder.master("local[1]").getOrCreate()
for kind in QUERIES:
    writer(spark, kind, Feed(f"{place}/in"), f"{place}/{kind}").start()
spark.streams.awaitAnyTermination()
