"""The streaming workloads, on whichever engine provides `pyspark`.

Usage: streaming_turn.py FOLDER BATCHES WORKLOAD...
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

FOLDER, BATCHES = Path(sys.argv[1]), int(sys.argv[2])
SCHEMA = "time timestamp, key long"
WARM_UP_BATCHES = 15


def start(frame, mode, sink="noop", **trigger):
    checkpoint = tempfile.mkdtemp(dir=FOLDER)
    writer = (
        frame.writeStream.outputMode(mode).format(sink).option("checkpointLocation", checkpoint)
    )
    writer = writer.trigger(**trigger) if trigger else writer
    return writer.queryName(os.path.basename(checkpoint)).start(), Path(checkpoint)


def windowed_count(events):
    marked = events.withWatermark("time", "10 seconds")
    return marked.groupBy(F.window("time", "10 seconds"), "key").count()


def ticks():
    """A hundred rows and one second in each batch."""
    source = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 100).load()
    return source.select(F.col("timestamp").alias("time"), (F.col("value") % 50).alias("key"))


def files(name):
    reader = spark.readStream.schema(SCHEMA).option("maxFilesPerTrigger", 1)
    return reader.parquet(str(FOLDER / name))


def batch_ms(query, first):
    """The times of the recent batches with data, from some id on."""
    recent = [json.loads(each.json) for each in query.recentProgress]
    return [
        each["durationMs"]["triggerExecution"]
        for each in recent
        if each["batchId"] >= first and each["numInputRows"]
    ]


def wait_for(query, batch_id):
    while not query.lastProgress or query.lastProgress["batchId"] < batch_id:
        query.awaitTermination(1)


def small():
    query, _ = start(windowed_count(ticks()), "update")
    wait_for(query, 3 * WARM_UP_BATCHES)
    query.stop()
    return statistics.median(batch_ms(query, WARM_UP_BATCHES))


def throughput():
    query, _ = start(windowed_count(files("events")), "append", "memory", availableNow=True)
    query.awaitTermination()
    answer = spark.table(query.name).agg(F.count("*"), F.sum(F.col("count") * F.col("key"))).first()
    return statistics.median(batch_ms(query, 2)), list(answer)


def endurance():
    query, checkpoint = start(windowed_count(ticks()), "update")
    samples = []
    for batch_id in range(BATCHES // 5, BATCHES + 1, BATCHES // 5):
        wait_for(query, batch_id)
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        memory = sum(process.memory_full_info().pss for process in processes)
        samples.append((batch_id, statistics.median(batch_ms(query, 0)), memory, size(checkpoint)))
    query.stop()
    return samples


def size(folder):
    while True:
        try:
            return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        except FileNotFoundError:  # The query has removed one meanwhile.
            time.sleep(0.01)


def state_size():
    results = []
    for keys in sorted(int(path.name) for path in (FOLDER / "keys").iterdir()):
        counts = files(f"keys/{keys}").groupBy("key").count()
        query, _ = start(counts, "update", availableNow=True)
        query.awaitTermination()
        times = batch_ms(query, 2)
        results.append((keys, statistics.median(times), statistics.mean(times)))
    return results


# With its default of 200 partitions, Spark would take seconds over each batch.
builder = SparkSession.builder.master("local[2]").config("spark.sql.shuffle.partitions", 2)
with builder.getOrCreate() as spark:
    print("RESULT", json.dumps({name: globals()[name]() for name in sys.argv[3:]}), flush=True)
