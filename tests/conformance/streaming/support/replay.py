"""Feeds files to a query, one in each batch, and prints all that each batch does."""

import json
import os
import tempfile

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
# The key, the second of the event, and a value. Several times are just at a watermark.
EVENTS = [
    [("a", 1, 1), ("b", 9, 2), ("a", 15, 3), ("a", 1, 4), (None, 12, None)],
    [("a", 9, 5), ("b", 10, 6), ("b", 25, 7), ("c", None, 8)],
    [("a", 9, 9), ("a", 10, 10), ("b", 11, 11), ("a", 20, 12), ("b", 25, 13), ("a", 3, 14)],
    [("a", 19, 15), ("c", 20, 16), ("c", 21, 17), ("b", 47, 18), (None, 30, 19)],
]


def stream(files=EVENTS):
    folder = tempfile.mkdtemp(dir=".")
    for number, rows in enumerate(files):
        path = os.path.join(folder, f"{number}.json")
        with open(path, "w") as file:
            file.writelines(json.dumps(dict(zip("ksv", row, strict=True))) + "\n" for row in rows)
        os.utime(path, (1_700_000_000 + number, 1_700_000_000 + number))
    reader = spark.readStream.schema("k string, s long, v long").option("maxFilesPerTrigger", 1)
    return reader.json(folder).select("k", F.timestamp_seconds("s").alias("t"), "v")


def marked(files=EVENTS):
    return stream(files).withWatermark("t", "5 seconds")


def show(title, frame, mode, ordered=False):
    print(f"== {title}, {mode}")
    outputs = {}

    def keep(batch, batch_id):
        rows = [row[0] for row in batch.select(F.to_json(F.struct("*"))).collect()]
        outputs[batch_id] = rows if ordered else sorted(rows)

    writer = frame.writeStream.outputMode(mode).foreachBatch(keep).trigger(availableNow=True)
    query = writer.option("checkpointLocation", tempfile.mkdtemp(dir=".")).start()
    query.awaitTermination()
    for progress in map(json.loads, [each.json for each in query.recentProgress]):
        times = progress.get("eventTime", {})
        print(progress["batchId"], *[f"{name}={times[name][14:]}" for name in sorted(times)])
        for each in progress["stateOperators"]:
            names = ("Total", "Updated", "Removed", "DroppedByWatermark")
            print("  state", each["operatorName"], *[each[f"numRows{name}"] for name in names])
        for row in outputs[progress["batchId"]]:
            print("   ", row.replace("1970-01-01T00:", "").replace(".000Z", ""))
