"""Joins of streams, session windows and functions with state, beyond what Spark has recorded."""

import datetime as dt
import json
import os
import queue
import random
import shutil
import sys
from pathlib import Path

import cloudpickle
import pytest

from minispark.errors import AnalysisException, PySparkNotImplementedError, StreamingQueryException
from minispark.sql import functions as F
from minispark.sql.streaming.state import GroupStateTimeout

pytestmark = pytest.mark.shared_context

cloudpickle.register_pickle_by_value(sys.modules[__name__])

SAMPLE = Path(__file__).parent / "samples" / "operators-v1"
SCHEMA = "k int, s int, v int"
# These move the watermark past all other rows, and are left out of the results.
FLUSH = [[(-1, 10_000, -1)], [(-1, 20_000, -1)]]


class Feed:
    """Folders of JSON files, each of which is a batch."""

    def __init__(self, spark, home):
        self.spark, self.home, self.written = spark, home, 0

    def add(self, name, files):
        (self.home / name).mkdir(exist_ok=True)
        for rows in files:
            self.written += 1
            path = self.home / name / f"{self.written}.json"
            lines = (json.dumps(dict(zip("ksv", row, strict=True))) for row in rows)
            path.write_text("\n".join(lines))
            os.utime(path, (1_700_000_000 + self.written,) * 2)

    def read(self, name, *, stream=True):
        reader = self.spark.readStream if stream else self.spark.read
        reader = reader.option("maxFilesPerTrigger", 1) if stream else reader
        rows = reader.schema(SCHEMA).json(str(self.home / name))
        rows = rows.select("k", F.timestamp_seconds("s").alias("t"), "v")
        return rows.withWatermark("t", "20 seconds")

    def run(self, frame, mode="append", **trigger):
        rows = []
        writer = frame.writeStream.outputMode(mode).trigger(**trigger or {"availableNow": True})
        writer = writer.option("checkpointLocation", str(self.home / "checkpoint"))
        self.query = writer.foreachBatch(lambda batch, _: rows.extend(batch.collect())).start()
        self.query.awaitTermination()
        return sorted(map(tuple, rows), key=repr)

    def state_rows(self):
        return [each.numRowsTotal for each in self.query.lastProgress.stateOperators]

    def check_as_tables(self, build):
        """No row is late, so in the end the streams have given what the tables do."""
        expected = build(self.read("a", stream=False), self.read("b", stream=False)).collect()
        for name in "ab":
            self.add(name, FLUSH)
        found = self.run(build(self.read("a"), self.read("b")))
        assert [row for row in found if -1 not in row] == sorted(map(tuple, expected), key=repr)
        assert expected


@pytest.fixture
def feed(spark, tmp_path):
    spark.conf.set("spark.sql.shuffle.partitions", 2)
    yield Feed(spark, tmp_path)
    spark.conf.unset("spark.sql.shuffle.partitions")


@pytest.fixture
def shuffled(feed, request):
    """Two streams whose rows are out of order, though by less than the watermark's delay."""
    chance = random.Random(request.node.name)
    keys = [None, *range(6)]
    for name in "ab":
        files = [
            [(chance.choice(keys), 100 + 12 * n + chance.randrange(20), v) for v in range(25)]
            for n in range(3)
        ]
        feed.add(name, files)
    return feed


NEAR = "b.t BETWEEN a.t - INTERVAL 2 SECONDS AND a.t + INTERVAL 3 SECONDS"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("how", "keys"),
    [
        ("inner", "a.k <=> b.k"),
        ("left", "a.k = CAST(b.k AS DECIMAL(9, 2)) AND a.v > 3"),
        ("right", "a.k * (a.v - 9.0D) * 0 = b.k * 0D AND a.k = b.k AND a.v < b.v"),
        ("full", "named_struct('x', a.k % 3) = named_struct('y', b.k % 3) AND b.v > 5"),
        ("full", "a.k = b.k AND a.k = b.v % 6"),
        ("left_semi", "a.k = b.k"),
    ],
)
def test_a_join_of_streams_ends_as_the_join_of_their_tables(shuffled, how, keys):
    def build(a, b):
        a = a.withColumn("extra", F.expr("map(v, array(k))"))
        return a.alias("a").join(b.alias("b"), F.expr(f"{keys} AND {NEAR}"), how)

    shuffled.check_as_tables(build)
    assert shuffled.state_rows()[0] <= 2


@pytest.mark.slow
def test_a_stream_joins_itself_and_a_third_with_python_in_the_conditions(shuffled):
    is_even = F.udf(lambda x, y: (x + y) % 2 == 0, "boolean")

    def build(a, b):
        pairs = a.alias("a").join(a.alias("b"), "k").where(NEAR).where(is_even("a.v", "b.v"))
        later = "c.k = a.k AND c.t > a.t AND c.t < a.t + INTERVAL 4 SECONDS"
        return pairs.join(b.alias("c"), F.expr(later), "left").select("a.v", "b.v", "c.v")

    shuffled.check_as_tables(build)


def test_f67_an_aggregation_counts_the_outer_rows_that_a_join_held_back(shuffled):
    def build(a, b):
        condition = "a.k = b.k AND b.t BETWEEN a.t AND a.t + INTERVAL 30 SECONDS"
        pairs = a.alias("a").join(b.alias("b"), F.expr(condition), "left")
        return pairs.groupBy("a.k", F.window("a.t", "3 seconds")).agg(F.count("*"), F.sum("b.v"))

    shuffled.check_as_tables(build)
    progress = shuffled.query.recentProgress
    assert not any(o.numRowsDroppedByWatermark for each in progress for o in each.stateOperators)


@pytest.mark.slow
def test_sessions_of_a_stream_end_as_those_of_its_table(shuffled):
    def build(a, b):
        gap = F.concat(F.col("v") % 4, F.lit(" seconds"))
        sessions = a.union(b).where("v <> 7").groupBy(F.session_window("t", gap), "k")
        return sessions.agg(F.count("*"), F.first("t"), F.max("t"), F.max("v"), F.avg("v"))

    shuffled.check_as_tables(build)
    assert shuffled.state_rows() == [0]  # The last rows have a negative gap.


@pytest.mark.slow
def test_f67_sessions_can_be_counted_by_window(shuffled):
    def build(a, _):
        sessions = a.groupBy("k", F.session_window("t", "2 seconds")).count()
        return sessions.groupBy("k", F.window(F.window_time("session_window"), "9 seconds")).count()

    shuffled.check_as_tables(build)


def with_state(groups, function, state="n long", timeout=GroupStateTimeout.NoTimeout):
    return groups.applyInPandasWithState(function, "result string", state, "update", timeout)


def result(value):
    import pandas as pd

    return pd.DataFrame({"result": [str(value)]})


def test_nested_state_and_values_of_pandas_survive_a_restart(feed):
    def remember(key, frames, state):
        yield result(state.getOption)
        frame = next(frames)
        state.update((frame["v"].to_numpy(), {"k": 1}, (frame["v"].iloc[0].item(),), frame["t"][0]))

    schema = "all array<int>, names map<string, int>, one struct<v: int>, at timestamp"
    seen = []
    for value in (7, 8):
        feed.add("a", [[(1, 100, value), (1, 101, 0)]])
        seen += feed.run(with_state(feed.read("a").groupBy(), remember, schema), "update")
    ((at,),) = (
        feed.read("a", stream=False).select(F.date_format(F.min("t"), "y-MM-dd HH:mm:ss")).collect()
    )
    assert seen == [
        ("None",),
        (f"([7, 0], {{'k': 1}}, Row(v=7), {dt.datetime.fromisoformat(at)!r})",),
    ]
    with pytest.raises(Exception, match="STREAMING_STATE_CHANGED"):
        feed.run(with_state(feed.read("a").groupBy(), remember), "update")


def test_a_large_group_comes_in_pieces_and_need_not_be_read(feed, spark):
    def sizes(key, frames, state):
        yield result((int(key[0]), [len(each) for each in frames] if key[0] else None))

    feed.add("a", [[(n % 3, 100, n) for n in range(15)]])
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 2)
    try:
        found = feed.run(with_state(feed.read("a").groupBy("k"), sizes), "update")
    finally:
        spark.conf.unset("spark.sql.execution.arrow.maxRecordsPerBatch")
    assert found == [("(0, None)",), ("(1, [2, 2, 1])",), ("(2, [2, 2, 1])",)]


def test_a_group_times_out_by_the_clock_without_more_data(feed):
    def wait(key, frames, state):
        if state.hasTimedOut:
            yield result((int(key[0]), state.getCurrentProcessingTimeMs() > state.get[0] + 50))
            state.remove()
        else:
            state.update((state.getCurrentProcessingTimeMs(),))
            state.setTimeoutDuration(50)

    feed.add("a", [[(1, 100, 0), (2, 100, 0)]])
    frame = with_state(feed.read("a").groupBy("k"), wait, timeout="ProcessingTimeTimeout")
    given = queue.SimpleQueue()
    writer = frame.writeStream.outputMode("update")
    query = writer.foreachBatch(lambda batch, _: given.put(batch.collect())).start()
    try:
        rows = next(filter(None, iter(lambda: given.get(timeout=60), None)))
    finally:
        query.stop()
    assert sorted(map(tuple, rows)) == [("(1, True)",), ("(2, True)",)]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda state: 1 / 0, r"(?s)in <lambda>.*1 / 0.*the group \(5,\), with the state None"),
        (lambda state: state.get, "STATE_NOT_EXISTS"),
        (lambda state: state.update((1, 2)), "2 values for 1 fields"),
        (lambda state: state.update(("one",)), r"`state.n` is a bigint, and cannot take 'one'"),
        (lambda state: state.setTimeoutDuration(5), "ProcessingTimeTimeout"),
    ],
)
def test_a_functions_mistake_is_named(feed, mistake, words):
    def function(key, frames, state):
        yield result(mistake(state))

    feed.add("a", [[(5, 100, 0)]])
    with pytest.raises(StreamingQueryException, match=words):
        feed.run(with_state(feed.read("a").groupBy("k"), function), "update")


def test_what_cannot_run_is_refused_with_the_reason(feed):
    feed.add("a", [])
    a, b = feed.read("a").alias("a"), feed.read("a").alias("b")
    with pytest.raises(AnalysisException, match="nothing says when a row can no longer"):
        feed.run(a.join(b, "k", "left"))
    close = F.udf(lambda x, y: x < y, "boolean")("a.v", "b.v")
    with pytest.raises(AnalysisException, match="cannot be a condition of a left join"):
        feed.run(a.join(b, F.expr(f"a.k = b.k AND {NEAR}") & close, "left"))
    with pytest.raises(AnalysisException, match="CANNOT_PARSE_INTERVAL"):
        a.groupBy("k", F.session_window("t", "soon")).count()
    with pytest.raises(PySparkNotImplementedError, match="transformWithStateInPandas"):
        a.groupBy("k").transformWithStateInPandas()


def sample_query(spark):
    """All three operators, over two rows a batch and ten seconds between batches."""

    def count(key, frames, state):
        state.update(((state.getOption or (0,))[0] + sum(map(len, frames)),))
        yield result(f"{state.get[0]} rows")

    reader = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 2)
    rows = reader.options(startTimestamp=1000, advanceMillisPerBatch=10_000, numPartitions=1).load()
    rows = rows.withWatermark("timestamp", "0 seconds").withColumn("k", F.col("value") % 2)
    condition = F.expr("a.value + 2 = b.value")
    pairs = rows.alias("a").join(rows.alias("b"), condition)
    visits = rows.groupBy("k", F.session_window("timestamp", "1 second")).count()
    counts = rows.groupBy(F.lit(0)).applyInPandasWithState(
        count, "result string", "n long", "append", "NoTimeout"
    )
    pairs = pairs.select(F.concat_ws(" meets ", "a.value", "b.value"))
    return counts.union(pairs).union(visits.select(F.concat(F.lit("visit of "), "k")))


def test_a_checkpoint_of_the_first_format_is_resumed(feed, spark):
    shutil.copytree(SAMPLE, feed.home / "checkpoint")
    assert [text for (text,) in feed.run(sample_query(spark), once=True)] == [
        "0 meets 2",
        "1 meets 3",
        "4 rows",
    ]
    assert feed.state_rows() == [1, 8, 4]
