"""A folder of input files, and two queries of it whose output shows any lost or repeated row."""

import json
import os
from pathlib import Path

from minispark.sql import functions as F

SCHEMA = "n long, t timestamp"
ROWS_PER_FILE = 6


class Feed:
    """File k has the six numbers from 6k, all in the minute k + 1."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)

    @property
    def files(self):
        return len(list(self.folder.glob("*.json")))

    def add(self, count=1):
        for k in range(self.files, self.files + count):
            rows = [
                {"n": k * ROWS_PER_FILE + i, "t": 60 * k + 60 + i} for i in range(ROWS_PER_FILE)
            ]
            draft = self.folder / ".draft"
            draft.write_text("".join(json.dumps(row) + "\n" for row in rows))
            os.utime(draft, (1e9 + k, 1e9 + k))
            draft.rename(self.folder / f"{k:05}.json")
        return self

    def stream(self, spark):
        return (
            spark.readStream.schema(SCHEMA).option("maxFilesPerTrigger", 1).json(str(self.folder))
        )


def stateless(stream):
    return stream.repartition(2, "n").select("n")


def stateful(stream):
    """Each window gets rows in two batches, and each batch closes one."""
    odd = F.col("n") % 2
    windows = stream.withWatermark("t", "0 seconds").groupBy(
        F.window("t", "2 minutes", "1 minute"), odd
    )
    return windows.agg(F.sum("n").alias("n")).select("n")


QUERIES = {"stateless": stateless, "stateful": stateful}


def expected(kind, files):
    numbers = range(files * ROWS_PER_FILE)
    if kind == "stateless":
        return list(numbers)
    sums = {}
    for n in numbers:
        for window in (n // ROWS_PER_FILE, n // ROWS_PER_FILE + 1):
            if window + 2 <= files:
                sums[window, n % 2] = sums.get((window, n % 2), 0) + n
    return sorted(sums.values())


def writer(spark, kind, feed, place):
    frame = QUERIES[kind](feed.stream(spark))
    return frame.writeStream.options(path=f"{place}/out", checkpointLocation=f"{place}/checkpoint")


def finish(stream_writer):
    query = stream_writer.trigger(availableNow=True).start()
    query.awaitTermination()
    return query


def written(place):
    import pyarrow.parquet as pq

    files = Path(place, "out").glob("*.parquet")
    return sorted(n for file in files for n in pq.read_table(file)["n"].to_pylist())
