"""The state of a stream survives restarts and faults, and costs what a batch touches."""

import collections
import json
import os
import random
import shutil
from pathlib import Path

import pytest

from minispark.errors import PySparkException
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.streaming.records import read_record, write_record
from minispark.testing import Fault, TaskStarted

SAMPLE = Path(__file__).parent / "samples" / "state-v1"


@pytest.fixture(scope="module")
def session():
    with SparkSession.builder.master("local[2]").getOrCreate() as shared:
        yield shared


@pytest.fixture
def spark(session):
    return session.newSession()


class Feed:
    """A folder of files, and a query on it that is started anew for each `run`."""

    def __init__(self, spark, folder, build, mode="update"):
        self.spark, self.build, self.mode = spark, build, mode
        self.folder, self.checkpoint = folder / "in", folder / "checkpoint"
        self.folder.mkdir(exist_ok=True)
        self.outputs = {}

    def add(self, rows):
        number = len(os.listdir(self.folder))
        draft = self.folder.parent / "draft"
        draft.write_text("".join(json.dumps({"k": k, "s": s}) + "\n" for k, s in rows))
        os.utime(draft, (1_700_000_000 + number,) * 2)
        draft.rename(self.folder / f"{number}.json")

    def start(self, **trigger):
        reader = self.spark.readStream.schema("k long, s long").option("maxFilesPerTrigger", 1)
        rows = reader.json(str(self.folder)).withColumn("t", F.timestamp_seconds("s"))

        def keep(batch, batch_id):
            self.outputs[batch_id] = [tuple(row) for row in batch.collect()]

        writer = self.build(rows).writeStream.outputMode(self.mode).foreachBatch(keep)
        writer = writer.trigger(**trigger) if trigger else writer
        return writer.option("checkpointLocation", str(self.checkpoint)).start()

    def run(self, *files):
        for rows in files:
            self.add(rows)
        query = self.start(availableNow=True)
        query.awaitTermination()
        return [json.loads(each.json)["stateOperators"] for each in query.recentProgress]

    @property
    def last(self):
        return self.outputs[max(self.outputs)]

    def state_files(self):
        return {path: path.stat().st_size for path in (self.checkpoint / "state").glob("*.arrow")}


def counts(rows):
    return rows.groupBy("k").count()


def keys(numbers):
    return [(number, 1) for number in numbers]


@pytest.mark.slow
def test_lost_state_is_loaded_from_the_checkpoint(cluster, tmp_path):
    """It comes first: a process has one context, and the tests below share theirs."""
    feed = Feed(SparkSession(cluster.context), tmp_path, counts)
    feed.add(keys(range(10_000)))
    query = feed.start()
    faults = [Fault.DELETE_BLOCK, Fault.CORRUPT_BLOCK, Fault.KILL_EXECUTOR]
    for count, fault in enumerate(faults, 2):
        feed.add(keys([-1]))  # Executors take their copies when they first read a run.
        query.processAllAvailable()
        strike = cluster.inject(fault, at=TaskStarted())
        feed.add(keys(range(10_000)))
        query.processAllAvailable()
        assert strike.struck
        assert sorted(feed.last) == [(key, count) for key in range(10_000)]
    query.stop()


def test_f64_the_checkpoints_partition_count_wins(spark, tmp_path):
    feed = Feed(spark, tmp_path, counts)
    spark.conf.set("spark.sql.shuffle.partitions", 3)
    feed.run(keys(range(20)))
    spark.conf.set("spark.sql.shuffle.partitions", 5)
    ((operator,),) = feed.run(keys(range(20)))
    assert operator["numShufflePartitions"] == 3
    assert sorted(feed.last) == [(key, 2) for key in range(20)]


def test_f66_only_the_files_that_a_commit_names_are_loaded(spark, tmp_path):
    feed = Feed(spark, tmp_path, counts)
    feed.run(keys([1]), keys([1]))
    (feed.checkpoint / "commits" / "1").unlink()
    abandoned = {path for path in feed.state_files() if path.name.split("-")[3] == "1"}
    for path in abandoned:
        path.write_bytes(b"what another attempt wrote")
    feed.run(keys([1]))
    assert feed.outputs == {0: [(1, 1)], 1: [(1, 2)], 2: [(1, 3)]}
    assert abandoned
    assert abandoned.isdisjoint(feed.state_files())


@pytest.mark.parametrize("problem", ["is missing", "has the wrong size", "fails its checksum"])
def test_a_damaged_state_file_is_named(spark, tmp_path, problem):
    feed = Feed(spark, tmp_path, counts)
    feed.run(keys([1]))
    ((path, size),) = feed.state_files().items()
    path.write_bytes(bytes(size if "checksum" in problem else 5))
    if problem == "is missing":
        path.unlink()
    with pytest.raises(PySparkException, match=f"{path.name} {problem}"):
        feed.run(keys([1]))


def test_f67_a_chained_operator_takes_what_the_first_has_just_evicted(spark, tmp_path):
    def chained(rows):
        first = rows.withWatermark("t", "0 seconds").groupBy(F.window("t", "5 seconds")).count()
        return first.groupBy(F.window("window", "10 seconds")).sum("count").drop("window")

    feed = Feed(spark, tmp_path, chained, "append")
    feed.run([(0, 1), (0, 6), (0, 7)], [(0, 100)])
    assert [row for rows in feed.outputs.values() for row in rows] == [(3,)]


def test_a_batch_writes_what_it_touches(spark, tmp_path):
    feed = Feed(spark, tmp_path, counts)
    feed.run(keys(range(50_000)))
    before = feed.state_files()
    feed.run(keys([7, 8]))
    written = sum(size for path, size in feed.state_files().items() if path not in before)
    assert sorted(feed.last) == [(7, 2), (8, 2)]
    assert 0 < written < sum(before.values()) / 100


def test_updates_evictions_and_merges_agree_with_a_dictionary(spark, tmp_path):
    def windowed(rows):
        marked = rows.withWatermark("t", "20 seconds")
        grouped = marked.groupBy(F.window("t", "10 seconds"), "k").count()
        return grouped.select(F.unix_seconds("window.end"), "k", "count")

    draw = random.Random(0)
    files = [
        [
            (draw.randrange(2000), 100 + 4 * number - draw.randrange(50))
            for _ in range(draw.choice([5, 700, 6000]))
        ]
        for number in range(20)
    ]
    feed = Feed(spark, tmp_path, windowed)
    progress = feed.run(*files[:9])
    progress += feed.run(*files[9:])
    model, late, watermark = collections.Counter(), 0, 0
    # The first run ends with an empty batch.
    for batch_id, rows in enumerate([*files[:9], [], *files[9:]]):
        groups = [(end, key) for key, second in rows if (end := second // 10 * 10 + 10) > late]
        model.update(groups)
        assert sorted(feed.outputs[batch_id]) == sorted((*g, model[g]) for g in set(groups))
        model = collections.Counter({g: n for g, n in model.items() if g[0] > watermark})
        assert progress[batch_id][0]["numRowsTotal"] == len(model)
        late, watermark = watermark, max([watermark, *[second - 20 for _, second in rows]])
    assert len(feed.state_files()) < 20


def test_keys_that_share_a_hash_stay_apart(spark, tmp_path):
    feed = Feed(spark, tmp_path, lambda rows: rows.groupBy("k", "s").count())
    feed.run([(None, 1)], [(1, None)], [(None, 1)])  # The hash skips nulls.
    assert feed.outputs == {0: [(None, 1, 1)], 1: [(1, None, 1)], 2: [(None, 1, 2)]}


QUERIES = [
    "SELECT count(*) FROM {}",
    "SELECT DISTINCT k % 2 FROM {}",
    "SELECT map(k, 'a'), array(k, null), named_struct('a', k * -0.0d), count(*) FROM {} GROUP "
    "BY ALL",
    "SELECT null, k > 1, cast(k AS decimal(30, 2)), date(t), t - t, sum(s) FROM {} GROUP BY 1, "
    "2, 3, 4, 5",
    "SELECT (k - 2) * 0.0d, cast('nan' AS float), binary(''), max(t) FROM {} GROUP BY 1, 2, 3",
    "SELECT string(i), n FROM (SELECT make_interval(0, k) AS i, make_ym_interval(k), "
    "TIME'10:00', count(*) AS n FROM {} GROUP BY ALL)",
    "SELECT k, s, grouping_id(), round(stddev(s), 5) FROM {} GROUP BY CUBE (k, s)",
    "SELECT k, count(*) AS n FROM {} WHERE k IN (SELECT * FROM range(3)) GROUP BY k HAVING n > 1",
    "SELECT e, first(map(1, k)), hll_sketch_estimate(hll_sketch_agg(k)) "
    "FROM {} LATERAL VIEW explode(array(k, s)) AS e GROUP BY e",
    "SELECT twice(k), sum(twice(s)), percentile(s, 0.5, k) FROM {} GROUP BY 1",
]


@pytest.mark.parametrize("text", QUERIES)
def test_the_complete_mode_ends_with_the_answer_for_a_table(spark, tmp_path, text):
    def answer(rows):
        rows.createOrReplaceTempView("events")
        return spark.sql(text.format("events"))

    spark.udf.register("twice", lambda number: 2 * number, "long")
    feed = Feed(spark, tmp_path, answer, "complete")
    feed.run([(1, 1), (2, 5), (1, 2)], [(3, 1), (1, 1), (2, 7)])
    table = spark.read.schema("k long, s long").json(str(feed.folder))
    expected = answer(table.withColumn("t", F.timestamp_seconds("s"))).collect()
    assert sorted(map(repr, feed.last)) == sorted(repr(tuple(row)) for row in expected)


def test_a_key_that_is_a_calendar_interval_has_sparks_hash(spark):
    assert spark.sql("SELECT xxhash64(make_interval(0, 1, 0, 2, 3))").first() == (
        2800306611064260299,
    )


def test_each_batch_has_random_numbers_of_its_own(spark, tmp_path):
    def drawn(rows):
        return rows.select(F.rand(), F.rand(1), F.expr("uuid()"), F.expr("randstr(20, 1)"))

    feed = Feed(spark, tmp_path, drawn, "append")
    feed.run(keys([1]), keys([1]))
    assert len({value for (row,) in feed.outputs.values() for value in row}) == 8


def test_state_of_format_1_is_read(spark, tmp_path):
    """The sample has the state of one batch with the keys 0 to 9, in two partitions."""
    feed = Feed(spark, tmp_path, counts)
    feed.run(keys([]))
    shutil.copytree(SAMPLE, feed.checkpoint / "state", dirs_exist_ok=True)
    commit = str(feed.checkpoint / "commits" / "0")
    state = json.loads((SAMPLE / "state.json").read_text())
    write_record(commit, {**read_record(commit), "state": state})
    feed.run(keys(range(10)))
    assert sorted(feed.last) == [(key, 2) for key in range(10)]
    write_record(
        commit := commit[:-1] + "1", {**read_record(commit), "state": {**state, "hash": 2}}
    )
    with pytest.raises(PySparkException, match="hash 2"):
        feed.run(keys([1]))
