"""Session windows and applyInPandasWithState, batch by batch."""

import itertools
import json
import os
import tempfile
from pathlib import Path

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.streaming.state import GroupStateTimeout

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


def sessions(gap, *keys, delay="10 seconds"):
    def build(a, _=None):
        a = a.withWatermark("t", delay) if delay else a
        rows = a.groupBy(*keys, F.session_window("t", gap).alias("w")).agg(
            F.count("*"), F.avg("v"), F.sort_array(F.collect_list("v"))
        )
        return rows.withColumn("w", F.array(F.unix_millis("w.start"), F.unix_millis("w.end")))

    return build


def tally(key, frames, state):
    frames = list(frames)
    seen = (state.exists, state.getOption, state.hasTimedOut, state.oldTimeoutTimestamp)
    values = sorted(int(v) for frame in frames for v in frame["v"])
    seen += (state.getCurrentWatermarkMs(), [list(frame.columns) for frame in frames], values)
    if state.hasTimedOut:
        if key != ("b",):
            state.remove()
    elif key == ("c",):
        state.setTimeoutTimestamp(state.getCurrentWatermarkMs() + 1000)
    else:
        count, held = state.getOption or (0, "")
        state.update((count + len(values), f"{held}{values}"))
        if key != ("a",) or count == 0:
            last = max(frame["t"].max() for frame in frames).value // 10**6
            state.setTimeoutTimestamp(max(last + 5000, state.getCurrentWatermarkMs()))
    yield pd.DataFrame({"k": [key[0]], "seen": [repr(seen)]})


def total(key, frames, state):
    (before,) = state.get if state.exists else (0,)
    now = before + sum(int(frame["v"].sum()) for frame in frames)
    state.update((now,))
    if now > 20:
        state.remove()
    yield pd.DataFrame({"seen": [str(now)], "k": [key[0]]})


def stateful(function, state, timeout, mode="update", delay="10 seconds"):
    def build(a, _=None):
        groups = (a.withWatermark("t", delay) if delay else a).groupBy("k")
        return groups.applyInPandasWithState(
            function, "k string, seen string", state, mode, timeout
        )

    return build


# After the second file the watermark is 110: some rows are just at its edges.
FILES = [
    [("a", 100, 1), ("a", 105, 2), ("b", 105, 3), ("c", 105.001, 4), (None, 104.999, 5)],
    [("a", 114, 6), ("d", 120, 7), ("d", 111, 8), ("e", None, 9), ("b", 99, 0)],
    [("a", 109.5, 10), ("e", 105, 11), ("f", 105.001, 12), ("d", 115.5, 13), ("g", 135, 14)],
    [
        ("b", 110, 15),
        ("d", 122, 16),
        ("h", 111, 17),
        ("g", 160, 18),
        ("a", 119, 19),
        ("y", 100, 20),
    ],
]
GAP = F.when(F.col("v") == 0, "0 seconds").when(F.col("k") == "d", "20 seconds")
EVENT, NEVER = GroupStateTimeout.EventTimeTimeout, GroupStateTimeout.NoTimeout
TIMED = [[row for row in rows if row[1]] for rows in FILES]

run("sessions", sessions("5 seconds", "k"), FILES)
run("sessions, complete", sessions("5 seconds", "k"), FILES, mode="complete")
run("dynamic gaps", sessions(GAP.otherwise("3 seconds"), "k"), FILES)
run("timeouts", stateful(tally, "n long, held string", EVENT), TIMED, mode="update")
run("no timeouts", stateful(total, "n long", NEVER, "append"), FILES)

attempt("sessions in update", sessions("5 seconds", "k"), "update")
attempt("sessions with no key", sessions("5 seconds"))
attempt("sessions with no watermark", sessions("5 seconds", "k", delay=None))
attempt("update in append", stateful(total, "n long", NEVER))
attempt("append in update", stateful(total, "n long", NEVER, "append"), "update")
attempt("timeouts with no watermark", stateful(total, "n long", EVENT, delay=None), "update")
appended = stateful(total, "n long", NEVER, "append")
attempt("a count above", lambda a, _: appended(a).groupBy("k").count(), "complete")
attempt("a count above, in update", lambda a, _: appended(a).groupBy("k").count(), "update")
attempt("twice", lambda a, b: appended(a).union(appended(b)))
try:
    appended(spark.sql("SELECT 'a' AS k, now() AS t, 1 AS v")).collect()
except Exception:
    print("a table is refused")
