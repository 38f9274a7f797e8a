"""Runs both queries, and is killed once each is at some step of its second batch from now.

A step is the renaming or removal of a file. Usage: killed_driver.py FOLDER STEP
"""

import os
import re
import signal
import sys
import threading

from query_support import QUERIES, Feed, writer

from minispark.sql import SparkSession


class Progress(threading.local):
    commits = batches = steps = 0


place, step = sys.argv[1], int(sys.argv[2])
progress = Progress()
all_there = threading.Barrier(len(QUERIES), lambda: os.kill(os.getpid(), signal.SIGKILL))


def audit(event, arguments):
    if event not in ("os.rename", "os.remove") or not str(arguments[0]).startswith(place):
        return
    target = arguments[1] if event == "os.rename" else arguments[0]
    if progress.commits and re.search(r"/sources/0/\d+$", target) and event == "os.rename":
        progress.batches += 1
    if progress.batches:
        if progress.steps == step or progress.batches > 1:
            os.write(1, f"{progress.batches} {event} {target}\n".encode())
            all_there.wait()
        progress.steps += 1
    progress.commits += event == "os.rename" and "/commits/" in target


sys.addaudithook(audit)
spark = SparkSession.builder.master("local[1]").getOrCreate()
for kind in QUERIES:
    writer(spark, kind, Feed(f"{place}/in"), f"{place}/{kind}").start()
spark.streams.awaitAnyTermination()
