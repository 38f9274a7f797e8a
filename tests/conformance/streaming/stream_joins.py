"""Joins of two streams, batch by batch."""

import itertools
import json
import os
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
root = Path(tempfile.mkdtemp(dir="."))
numbers = itertools.count()


def events(folder):
    """A stream of the files in a folder, one a batch. `t` is in seconds."""
    folder.mkdir(exist_ok=True)
    reader = spark.readStream.schema("k string, s double, v int").option("maxFilesPerTrigger", 1)
    return reader.json(str(folder)).select("k", F.timestamp_seconds("s").alias("t"), "v")


def write(folder, number, rows):
    path = folder / f"{number}.json"
    path.write_text("".join(json.dumps(dict(zip("ksv", row))) + "\n" for row in rows))
    os.utime(path, (1_700_000_000 + number,) * 2)


def show(batch, batch_id):
    print(" ", batch_id, sorted(map(tuple, batch.collect()), key=repr))


def run(title, build, *feeds, mode="append", restart_at=2):
    """Feed each stream its files, with a restart from the checkpoint on the way."""
    print(title)
    home = root / str(next(numbers))
    home.mkdir()
    folders = [home / f"in{n}" for n in range(len(feeds))]
    for part in (slice(restart_at), slice(restart_at, None)):
        writer = build(*map(events, folders)).writeStream.outputMode(mode).foreachBatch(show)
        for folder, files in zip(folders, feeds):
            for number, rows in list(enumerate(files))[part]:
                write(folder, number, rows)
        writer.option("checkpointLocation", str(home / "checkpoint"))
        query = writer.trigger(availableNow=True).start()
        query.awaitTermination()
        print("  state", [each.numRowsTotal for each in query.lastProgress.stateOperators])


def attempt(title, build, mode="append"):
    home = root / str(next(numbers))
    home.mkdir()
    try:
        frame = build(events(home / "a"), events(home / "b"))
        write(home / "a", 0, [("a", 1, 1)])
        query = frame.writeStream.outputMode(mode).format("noop").trigger(availableNow=True).start()
        query.awaitTermination()
        print(title, "runs")
    except Exception:
        print(title, "is refused")


def marked(a, b):
    b = b.toDF("rk", "rt", "rv")
    return a.withWatermark("t", "10 seconds"), b.withWatermark("rt", "10 seconds")


def ranged(how, condition="k = rk AND rt >= t AND rt <= t + INTERVAL 5 SECONDS"):
    def build(a, b):
        a, b = marked(a, b)
        return a.join(b, F.expr(condition), how).drop("t", "rt")

    return build


def windowed(a, b):
    a, b = marked(a, b)
    a = a.select("k", F.window("t", "10 seconds").alias("w"), "v")
    b = b.select(F.col("rk").alias("k"), F.window("rt", "10 seconds").alias("w"), "rv")
    return a.join(b, ["k", "w"], "full").select("k", F.unix_seconds("w.end"), "v", "rv")


def counted(a, b):
    a, b = marked(a, b)
    pairs = a.join(b, F.expr("k = rk AND rt BETWEEN t AND t + INTERVAL 5 SECONDS")).select("t")
    counts = pairs.groupBy(F.window("t", "5 seconds")).count()
    return counts.select(F.unix_seconds("window.end"), "count")


def in_where(a, b):
    a, b = marked(a, b)
    a.createOrReplaceTempView("a")
    b.createOrReplaceTempView("b")
    return spark.sql(
        "SELECT v, rv FROM a, b WHERE k = rk AND t < rt + INTERVAL 3 SECONDS AND "
        "CAST(t AS LONG) > CAST(rt AS LONG) - 6 AND v <> 11"
    )


# After the second file the watermark is 110: some rows are just at its edges.
LEFT = [
    [("a", 100, 1), ("b", 104.999, 2), ("c", 105, 3), ("d", 104.998, 4), (None, 101, 5)],
    [("a", 102, 6), ("e", 120, 7), ("x", 110, -8)],
    [("f", 110, 9), ("g", 110.001, 10), ("a", 135, 11), (None, 170, 12), ("h", 111, 13)],
    [("e", 121, 14), ("z", 150, 15), ("i", 112, 16)],
]
RIGHT = [
    [("a", 103, 21), ("a", 106, 22), ("p", 110, 23), ("q", 109.999, 24), ("n", 101, 25)],
    [("a", 104, 26), ("y", 125, 27), ("x", 111, 28), ("r", 119, -29)],
    [("c", 110, 30), ("g", 112, 31), ("e", 124, 32), ("e", 125, 33), ("w", 160, 34)],
    [("h", 115, 35), ("a", 140, 36), ("i", 113, 37), ("z", 190, 38)],
]
STRICT = "k = rk AND rt > t AND rt < t + INTERVAL 5 SECONDS AND v <> -8 AND rv <> -29"

run("full", ranged("full"), LEFT, RIGHT)
run("left, with conditions on one side", ranged("left", STRICT), LEFT, RIGHT)
run("right", ranged("right", STRICT), LEFT, RIGHT)
run("semi", ranged("left_semi"), LEFT, [*RIGHT[:3], RIGHT[3][:2]])
run("equal windows", windowed, LEFT, RIGHT)
run("conditions in WHERE", in_where, LEFT, RIGHT)
run("an aggregation above", counted, LEFT, RIGHT)
run("no watermark", lambda a, b: a.join(b, "k").select(a.v, b.v), LEFT[:3], RIGHT[:2])

attempt("update", ranged("inner"), "update")
attempt("semi in update", ranged("left_semi"), "update")
attempt("left in update", ranged("left"), "update")
attempt("anti", ranged("left_anti"))
attempt("no equality", ranged("inner", "rt > t"))
attempt("left with no bound", ranged("left", "k = rk AND rt > t"))
attempt("semi with no bound", ranged("left_semi", "k = rk"))
attempt("full with one bound", ranged("full", "k = rk AND rt < t"))
attempt("months", ranged("left", "k = rk AND rt < t + INTERVAL 1 MONTH"))
