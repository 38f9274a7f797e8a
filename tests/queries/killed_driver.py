"""Runs both queries, and is killed once each is about to take a step that no run was killed at.

A step is the renaming or removal of a file, in the second batch of this run. It is added to the
file `<query>.steps`. Usage: killed_driver.py FOLDER
"""

import os
import re
import signal
import sys
import threading
from pathlib import Path

from query_support import QUERIES, Feed, writer

from minispark.sql import SparkSession

# Batch numbers and random names, but not the numbers of a batch's files.
VARYING = r"[0-9a-f][0-9a-f-]{15,}|(?<=[/.])\d+(?=(\.tmp)?$)|(?<=state/).*"


class Progress(threading.local):
    commits = batches = 0


place, progress = sys.argv[1], Progress()
all_there = threading.Barrier(len(QUERIES), lambda: os.kill(os.getpid(), signal.SIGKILL))


def audit(event, arguments):
    if event not in ("os.rename", "os.remove") or not str(arguments[0]).startswith(place):
        return
    kind, _, name = arguments[event == "os.rename"][len(place) + 1 :].partition("/")
    name = re.sub(VARYING, "*", re.sub(r"part-(\d+)-", r"part\1_", name))
    step, steps = f"{event} {name}", Path(place, f"{kind}.steps")
    progress.batches += progress.commits and step == "os.rename checkpoint/sources/0/*"
    if progress.batches > 1:
        all_there.wait()
    if progress.batches and step not in steps.read_text().splitlines():
        steps.write_text(f"{steps.read_text()}{step}\n")
        all_there.wait()
    progress.commits |= step == "os.rename checkpoint/commits/*"


sys.addaudithook(audit)
spark = SparkSession.builder.master("local[1]").getOrCreate()
for kind in QUERIES:
    writer(spark, kind, Feed(f"{place}/in"), f"{place}/{kind}").start()
spark.streams.awaitAnyTermination()
