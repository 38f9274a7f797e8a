"""Starting, watching and stopping streaming queries."""

import json
import queue
import threading
import uuid

import pytest
from query_support import SCHEMA, finish, stateful
from support import Tally, wait_for

from minispark.errors import AnalysisException, PySparkException, StreamingQueryException
from minispark.sql import Observation, Row
from minispark.sql import functions as F
from minispark.sql.streaming import StreamingQueryListener


def numbers(frame):
    return sorted(row.n for row in frame.collect())


def to_memory(frame, name="out", **options):
    return frame.writeStream.format("memory").queryName(name).start(**options)


class Events(StreamingQueryListener):
    def __init__(self):
        self.events = queue.SimpleQueue()

    def onQueryStarted(self, event):
        self.events.put(event)

    onQueryProgress = onQueryIdle = onQueryTerminated = onQueryStarted

    def next(self, kind):
        while type(event := self.events.get(timeout=60)).__name__ != kind:
            pass
        return event


def test_a_query_takes_new_files_until_it_is_stopped(session, feed):
    query = to_memory(feed.add().stream(session))
    query.processAllAvailable()
    feed.add(2)
    query.processAllAvailable()
    assert numbers(session.table("out")) == list(range(18))
    assert (query.isActive, query.awaitTermination(0.01)) == (True, False)
    assert session.streams.active == [query] == [session.streams.get(query.id)]
    with pytest.raises(PySparkException, match=r"name out .* already active"):
        to_memory(feed.stream(session))
    query.stop()
    assert query.status == {
        "message": "Stopped",
        "isDataAvailable": False,
        "isTriggerActive": False,
    }
    assert (query.isActive, query.awaitTermination(), query.exception()) == (False, None, None)
    assert (session.streams.active, session.streams.awaitAnyTermination(1)) == ([], True)
    session.streams.resetTerminated()
    assert session.streams.awaitAnyTermination(0.01) is False


def test_progress_is_a_dict_with_attributes(session, feed, capsys):
    watched = feed.add().stream(session).observe("seen", F.count("*").alias("c"), F.max("n"))
    query = finish(stateful(watched).writeStream.format("noop").queryName("p"))
    first, second = query.recentProgress
    assert (first.id, first["id"], first.name) == (uuid.UUID(query.id), query.id, "p")
    assert [(each.batchId, each["numInputRows"]) for each in (first, second)] == [(0, 6), (1, 0)]
    assert (first.sources[0].startOffset, first["sources"][0]["endOffset"]) == (
        "null",
        '{"logOffset": 0}',
    )
    assert second.eventTime == {"watermark": "1970-01-01T00:01:05.000Z"}
    assert second.stateOperators[0].numRowsTotal == 4
    assert first.observedMetrics == {"seen": Row("c", "max(n)")(6, 5)}
    assert json.loads(query.lastProgress.json)["sink"]["numOutputRows"] == 0
    query.explain()
    assert "Physical Plan" in capsys.readouterr().out
    with session.sparkContext._session.monitor.reading() as app:
        shown = app.streams[query.runId]
        assert shown.status == "SUCCEEDED"
        facts = [(each.input_rows, each.state_rows, each.watermark) for each in shown.progress]
    assert facts == [(6, 4, None), (0, 4, 65)]


@pytest.mark.parametrize("name", ["parquet", "csv"])
def test_input_rows_are_counted_once_and_before_filters(session, tmp_path, name):
    session.range(10).write.format(name).save(tmp_path / "in")
    stream = session.readStream.load(tmp_path / "in", name, "id long").where("id % 2 = 0")
    query = finish(stream.writeStream.foreachBatch(lambda rows, _: (rows.count(), rows.collect())))
    assert query.lastProgress.numInputRows == 10


def test_each_trigger_cuts_its_own_batches(session, feed, tmp_path):
    sizes = []
    writer = feed.add(3).stream(session).writeStream.option("checkpointLocation", tmp_path / "c")
    writer.foreachBatch(lambda rows, number: sizes.append((number, rows.count())))
    writer.trigger(once=True).start().awaitTermination()
    feed.add(2)
    finish(writer)
    assert finish(writer).lastProgress.batchId == 3
    feed.add(2)
    query = writer.trigger(processingTime="10000 days").start()
    wait_for(lambda: query.status["message"] == "Waiting for next trigger")
    query.stop()
    assert sizes == [(0, 18), (1, 6), (2, 6), (3, 6)]


def test_batches_without_data_can_be_switched_off(session, feed):
    session.conf.set("spark.sql.streaming.noDataMicroBatches.enabled", "false")
    assert (
        len(finish(stateful(feed.add().stream(session)).writeStream.format("noop")).recentProgress)
        == 1
    )


def test_sql_reads_a_view_of_a_stream(session, feed):
    feed.add(2).stream(session).createTempView("events")
    session.range(3).createTempView("few")
    counts = session.sql("SELECT id, count(*) AS n FROM events JOIN few ON n % 4 = id GROUP BY id")
    assert counts.isStreaming
    assert session.readStream.table("events").isStreaming
    assert not session.table("few").isStreaming
    to_memory(counts, outputMode="complete").processAllAvailable()
    assert numbers(session.table("out")) == [3, 3, 3]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda stream: stream.count(), r"writeStream.start\(\)"),
        (lambda stream: stateful(stream).show(), r"writeStream.start\(\)"),
        (lambda stream: stream.limit(0).collect(), r"writeStream.start\(\)"),
        (lambda stream: stream.where("1 = 0").count(), r"writeStream.start\(\)"),
        (lambda stream: stream.rdd, r"writeStream.start\(\)"),
        (lambda stream: stream.cache(), r"writeStream.start\(\)"),
        (lambda stream: stream.write, "CALL_ON_STREAMING_DATASET_UNSUPPORTED"),
        (lambda stream: stream.sparkSession.range(1).writeStream, "WRITE_STREAM_NOT_ALLOWED"),
        (lambda stream: stream.observe(Observation(), F.count("*")), "Give `observe` a name"),
        (lambda stream: stream.observe("a", F.max("n")).observe("a", F.min("n")), "DUPLICATED"),
        (
            lambda stream: stream.writeStream.start("o", checkpointLocation=__file__),
            "cannot be the",
        ),
        (lambda stream: stream.writeStream.outputMode("all"), "STREAMING_OUTPUT_MODE.INVALID"),
        (lambda stream: stream.writeStream.trigger(), "ONLY_ALLOW_SINGLE_TRIGGER"),
        (lambda stream: stream.writeStream.trigger(once=False), "VALUE_NOT_ALLOWED"),
        (lambda stream: stream.writeStream.trigger(continuous="1 second"), "continuous"),
        (lambda stream: stream.writeStream.trigger(processingTime="1 month"), "months"),
        (lambda stream: stream.writeStream.trigger(processingTime="soon"), "not an interval"),
        (lambda stream: stream.writeStream.foreach(3), "ATTRIBUTE_NOT_CALLABLE"),
        (lambda stream: stream.writeStream.start("out"), "checkpointLocation must be"),
        (lambda stream: stream.writeStream.format("memory").start(), "queryName must be"),
    ],
)
def test_a_misuse_is_refused_with_its_cause(session, feed, attempt, message):
    with pytest.raises(PySparkException, match=message):
        attempt(feed.stream(session))
    assert not session.streams.active


def test_a_failure_reaches_all_who_wait_with_its_cause(session, feed):
    listener = Events()
    session.streams.addListener(listener)
    query = feed.add().stream(session).writeStream.foreachBatch(lambda *_: {}["lost"]).start()
    for wait in (
        query.awaitTermination,
        query.processAllAvailable,
        session.streams.awaitAnyTermination,
    ):
        with pytest.raises(StreamingQueryException, match=r"STREAM_FAILED.*KeyError: 'lost'"):
            wait()
    assert isinstance(query.exception().__cause__.__cause__, KeyError)
    ended = listener.next("QueryTerminatedEvent")
    assert ended.errorClassOnException == "FOREACH_BATCH_USER_FUNCTION_ERROR"


def test_a_failed_task_points_at_the_line_that_started_the_query(session, feed):
    with pytest.raises(StreamingQueryException, match=r"start at .*query_support.py"):
        finish(feed.add().stream(session).writeStream.foreach(lambda row: 1 / 0))


def test_a_listener_gets_events_in_order_though_another_fails(session, feed):
    class Broken(Events):
        def onQueryProgress(self, event):
            raise ValueError

    session.conf.set("spark.sql.streaming.noDataProgressEventInterval", "1ms")
    listener = Events()
    session.streams.addListener(Broken())
    session.streams.addListener(listener)
    query = to_memory(feed.add(2).stream(session))
    assert listener.events.get_nowait().name == "out"
    assert [listener.next("QueryProgressEvent").progress.batchId for _ in range(2)] == [0, 1]
    assert str(listener.next("QueryIdleEvent").runId) == query.runId
    query.stop()
    assert listener.next("QueryTerminatedEvent").exception is None
    session.streams.removeListener(listener)
    to_memory(feed.stream(session)).stop()
    assert listener.events.empty()


def test_a_stopped_batch_is_run_again_even_if_the_function_hides_the_error(session, feed, tmp_path):
    tally, times = Tally(tmp_path / "tally"), []

    def hang(_):
        tally.add("started")
        threading.Event().wait()

    def careless(rows, number):
        times.append((number, rows.first().now))
        try:
            len(times) == 1 and rows.foreach(hang)
        except PySparkException:
            return

    stream = feed.add().stream(session).withColumn("now", F.current_timestamp())
    writer = stream.writeStream.foreachBatch(careless).option("checkpointLocation", tmp_path / "c")
    query = writer.start()
    wait_for(tally.counts)
    query.stop()
    assert query.exception() is None
    finish(writer)
    assert times == [times[0]] * 2


def test_foreach_opens_processes_and_closes(session, feed, tmp_path):
    tally = Tally(tmp_path / "tally")

    class Writer:
        def open(self, partition, batch):
            return batch == 1

        def process(self, row):
            tally.add(row.n)

        def close(self, error):
            tally.add(f"closed {error}")

    finish(feed.add(2).stream(session).coalesce(1).writeStream.foreach(Writer()))
    assert tally.counts() == {"closed None": 2, **dict.fromkeys(map(str, range(6, 12)), 1)}


def test_views_made_in_foreach_batch_stay_with_their_query(session, feed):
    session.range(2).createTempView("before")
    seen = []

    def merge(rows, _):
        rows.createOrReplaceTempView("updates")
        seen.extend(numbers(rows.sparkSession.sql("SELECT n FROM updates JOIN before ON n = id")))

    finish(feed.add().stream(session).writeStream.foreachBatch(merge))
    assert (seen, session.catalog.tableExists("updates")) == ([0, 1], False)


def test_a_stream_goes_through_tables(session, feed, tmp_path):
    session._warehouse_path = str(tmp_path / "warehouse")
    session.conf.set("spark.sql.streaming.checkpointLocation", str(tmp_path / "checkpoints"))
    session.sql("CREATE TABLE first (n long, odd int) USING parquet PARTITIONED BY (odd)")
    onward = session.readStream.table("first").where("first.odd = 1").writeStream.toTable("second")
    rows = feed.add(2).stream(session).selectExpr("n % 2 AS odd", "n").writeStream
    for _ in range(2):
        rows.trigger(availableNow=True).toTable("first", queryName="load").awaitTermination()
    onward.processAllAvailable()
    assert numbers(session.table("first")) == list(range(12))
    assert numbers(session.table("second")) == list(range(1, 12, 2))
    with pytest.raises(AnalysisException, match="no data for `odd`"):
        session.readStream.schema(SCHEMA).json(feed.folder).writeStream.toTable("first")


@pytest.mark.parametrize(
    "ending",
    [
        "",
        "spark.stop(); assert threading.active_count() == 1",
        "interrupt_in(query.awaitTermination)",
    ],
)
def test_the_end_of_a_script_stops_its_queries_and_leaves_nothing(submit, tmp_path, ending):
    script = f"""
        import os, signal, threading
        from pyspark.sql import SparkSession
        from pyspark.sql.streaming import StreamingQueryListener

        class Last(StreamingQueryListener):
            def onQueryStarted(self, event): pass
            def onQueryProgress(self, event): ran.set()
            def onQueryTerminated(self, event): print("ended", event.exception)

        def interrupt_in(wait):
            threading.Timer(0, os.kill, [os.getpid(), signal.SIGINT]).start()
            wait()

        spark, ran = SparkSession.builder.master("local[1]").getOrCreate(), threading.Event()
        spark.streams.addListener(Last())
        rows = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 5).load()
        query = rows.groupBy().count().writeStream.outputMode("update").format("noop").start()
        ran.wait()
        {ending}
    """
    (tmp_path / "tmp").mkdir()
    run = submit(script, env={"TMPDIR": str(tmp_path / "tmp")})
    assert run.stdout == "ended None\n"
    assert "KeyboardInterrupt" in run.stderr if "interrupt" in ending else not run.stderr
    assert not list((tmp_path / "tmp").iterdir())
