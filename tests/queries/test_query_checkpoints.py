"""What a checkpoint carries from one run to the next, and what it refuses."""

import fcntl
import os
import shutil
from pathlib import Path

import pytest
from query_support import Feed, expected, finish, stateful, writer, written

from minispark.errors import PySparkException, StreamingQueryException
from minispark.sql import functions as F
from minispark.streaming.checkpoint import RETAINED_BATCHES

SAMPLE = Path(__file__).parent / "stored" / "checkpoint-v1"


@pytest.fixture(scope="module")
def after_four_files(application, tmp_path_factory):
    place = tmp_path_factory.mktemp("four")
    feed = Feed(place / "in").add(4)
    finish(writer(application, "stateful", feed, place))
    return feed, place / "checkpoint"


@pytest.fixture
def restart(session, after_four_files, tmp_path):
    """Starts a query on a copy of that checkpoint."""
    feed, original = after_four_files
    shutil.copytree(original, tmp_path / "c")

    def start(query=stateful):
        frame = query(feed.stream(session))
        return finish(frame.writeStream.format("noop").option("checkpointLocation", tmp_path / "c"))

    return start


def cut(path):
    path.write_bytes(path.read_bytes()[:-3])


def emptied(*logs):
    return lambda folder: [shutil.rmtree(folder / log) for log in logs]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda c: (c / "metadata").unlink(), "c/metadata is missing"),
        (lambda c: (c / "metadata").write_text(""), "c/metadata is not a record"),
        (lambda c: (c / "offsets/2").unlink(), "c/offsets/2 is missing"),
        (lambda c: (c / "offsets/4").unlink(), "c/offsets/4 is missing"),
        (lambda c: (c / "commits/2").unlink(), "c/commits/2 is missing"),
        (emptied("commits"), "c/commits/3 is missing"),
        (emptied("offsets", "commits"), "c/offsets has lost all its files"),
        (emptied("state"), "c/state/.* is missing"),
        (emptied("sources"), "c/sources/0"),
        (lambda c: cut(c / "offsets/4"), "c/offsets/4 fails its checksum"),
        (lambda c: cut(c / "commits/4"), "c/commits/4 fails its checksum"),
        (lambda c: shutil.copy(c / "commits/3", c / "commits/4"), "c/commits/4 holds another"),
        (lambda c: (c / "metadata").write_text("minispark 2 0\n{}"), "needs a newer minispark"),
        (lambda c: (c / "metadata").write_text('{"id":"b1191315"}'), "written by Apache Spark"),
    ],
)
def test_f65_a_damaged_checkpoint_is_refused_by_the_name_of_the_file(
    restart, tmp_path, damage, message
):
    damage(tmp_path / "c")
    for _ in range(2):  # A refusal repairs nothing, and keeps no lock.
        with pytest.raises(PySparkException, match=message):
            restart()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows, "stateful operators were .* and are now"),
        (lambda rows: rows.dropDuplicates(["n"]), "stateful operator 1 had the operator"),
        (lambda rows: stateful(rows.withColumn("n", F.col("n") / 2)), "operator 1 had the state"),
        (
            lambda rows: stateful(
                rows.union(rows.sparkSession.readStream.format("rate").load()["value", "timestamp"])
            ),
            "its sources were",
        ),
        (
            lambda rows: stateful(rows.sparkSession.readStream.schema(rows.schema).json("other*")),
            "source 1 was .*in.*, and is now .*other",
        ),
    ],
)
def test_an_incompatible_query_is_refused_and_the_old_one_still_runs(restart, change, message):
    with pytest.raises(PySparkException, match=message):
        restart(change)
    assert restart(lambda rows: stateful(rows.where("n > 0"))).lastProgress.batchId == 5


def test_a_query_may_change_until_it_has_planned_a_batch(session, feed, tmp_path):
    first = finish(writer(session, "stateless", feed, tmp_path))
    assert finish(writer(session, "stateful", feed, tmp_path)).id == first.id


def test_f64_state_keeps_its_partitions_when_the_setting_changes(session, feed, tmp_path):
    for partitions in (3, 2):
        session.conf.set("spark.sql.shuffle.partitions", partitions)
        query = finish(writer(session, "stateful", feed.add(2), tmp_path))
    assert query.lastProgress.stateOperators[0].numShufflePartitions == 3
    assert written(tmp_path) == expected("stateful", 4)


def test_f65_a_checkpoint_has_one_run_at_a_time(session, feed, tmp_path):
    again = writer(session.newSession(), "stateless", feed.add(), tmp_path)
    query = writer(session, "stateless", feed, tmp_path).start()
    with pytest.raises(PySparkException, match="in use by another query of this application"):
        again.start()
    query.stop()
    other_process = os.open(tmp_path / "checkpoint", os.O_RDONLY)
    fcntl.flock(other_process, fcntl.LOCK_EX | fcntl.LOCK_NB)
    with pytest.raises(PySparkException, match="running in another process"):
        again.start()
    os.close(other_process)
    assert finish(again).id == query.id
    assert written(tmp_path) == expected("stateless", 1)


def test_f65_on_a_store_a_newer_run_fences_the_older(session, feed, tmp_path, submit):
    place = f"local://{tmp_path}"
    older = writer(session, "stateful", feed.add(2), place).start()
    older.processAllAvailable()
    script = f"""
        from pyspark.sql import SparkSession
        from query_support import Feed, finish, writer
        spark = SparkSession.builder.master("local[1]").getOrCreate()
        finish(writer(spark, "stateful", Feed("in"), {place!r}))
    """
    run = submit(script, "--py-files", str(Path(__file__).with_name("query_support.py")))
    assert (run.returncode, run.stderr) == (0, "")
    with pytest.raises(StreamingQueryException, match="in use by the newer run"):
        older.awaitTermination()
    finish(writer(session, "stateful", feed.add(2), place))
    assert written(tmp_path) == expected("stateful", 4)


def test_a_name_cannot_take_a_checkpoint_out_of_its_root(session, feed, tmp_path):
    session.conf.set("spark.sql.streaming.checkpointLocation", str(tmp_path / "root"))
    finish(feed.stream(session).writeStream.format("noop").queryName("../up"))
    assert os.listdir(tmp_path / "root") == ["%2E%2E%2Fup"]


def test_the_memory_sink_cannot_continue_what_it_has_lost(session, feed, tmp_path):
    rows = feed.add().stream(session).writeStream.format("memory").queryName("lost")
    finish(rows.option("checkpointLocation", tmp_path / "c"))
    with pytest.raises(PySparkException, match="does not support recovering"):
        rows.start()


def test_the_logs_keep_only_the_latest_batches(session, feed, tmp_path):
    rows = feed.add(RETAINED_BATCHES + 3).stream(session).writeStream.foreachBatch(lambda *_: None)
    finish(rows.option("checkpointLocation", tmp_path / "c"))
    for log in ("offsets", "commits"):
        kept = sorted(map(int, os.listdir(tmp_path / "c" / log)))
        assert kept == list(range(3, RETAINED_BATCHES + 3))
    assert finish(rows).lastProgress.batchId == RETAINED_BATCHES + 3


def counting(session, folder, seen):
    """The query of the sample, which was killed in its third batch."""
    rows = session.readStream.format("rate-micro-batch").option("rowsPerBatch", 4).load()
    counts = rows.groupBy((F.col("value") % 2).alias("odd")).count()
    stream = counts.withColumn("ms", F.unix_millis(F.current_timestamp())).writeStream
    stream.foreachBatch(lambda batch, number: seen(number, sorted(map(tuple, batch.collect()))))
    return stream.outputMode("complete").option("checkpointLocation", folder).trigger(once=True)


def test_a_checkpoint_of_format_version_1_is_continued(session, tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "c")
    seen = {}
    query = counting(session, tmp_path / "c", seen.__setitem__).start()
    query.awaitTermination()
    assert query.id == "b5d64989-dc6e-4d18-aba3-c11e04b2a573"
    assert seen == {2: [(0, 6, 1798692760090), (1, 6, 1798692760090)]}
