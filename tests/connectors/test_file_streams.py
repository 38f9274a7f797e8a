"""Folders as the sources and the sinks of streams."""

import os
import shutil
from pathlib import Path

import pytest

from minispark.errors import (
    AnalysisException,
    IllegalArgumentException,
    PySparkException,
    StreamingQueryException,
)

STORED = Path(__file__).with_name("stored")
DAY_S = 24 * 3600


@pytest.fixture
def put(tmp_path):
    (tmp_path / "in").mkdir()

    def write(name, text=None, second=0):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name if text is None else text)
        os.utime(path, (1_700_000_000 + second,) * 2)
        return path

    return write


@pytest.fixture
def lines(spark, tmp_path, put):
    return lambda path="in", **options: spark.readStream.load(
        f"{tmp_path}/{path}", "text", **options
    )


def fail(*_):
    raise RuntimeError("on purpose")


def values(frame):
    return sorted(row[0] for row in frame.collect())


@pytest.mark.parametrize("name", ["avro", "csv", "json", "orc", "parquet"])
def test_each_format_streams_from_partition_folders_into_others(spark, tmp_path, drain, name):
    rows = spark.range(6).selectExpr("id", "string(id) AS text", "int(id % 2) AS half")
    rows.write.partitionBy("half").save(f"{tmp_path}/in", name)
    stream = spark.readStream.schema(rows.schema).load(f"{tmp_path}/in", name, maxFilesPerTrigger=3)
    drain(stream.writeStream.format(name).partitionBy("half").option("path", f"{tmp_path}/out"))
    written = spark.read.schema(rows.schema).load(f"{tmp_path}/out", name)
    assert sorted(written.collect()) == rows.collect()


def test_libsvm_files_stream(spark, tmp_path, put, drain):
    put("a", "1.0 1:2.0 3:4.0\n")
    schema = spark.read.load(f"{tmp_path}/in", "libsvm").schema
    stream = spark.readStream.schema(schema).load(f"{tmp_path}/in", "libsvm")
    drain(stream.writeStream.format("libsvm").option("path", f"{tmp_path}/out"))
    assert values(spark.read.text(f"{tmp_path}/out")) == ["1.0 1:2.0 3:4.0"]


def test_binary_files_stream(spark, tmp_path, put, batches):
    put("a", "bytes")
    schema = spark.read.load(f"{tmp_path}/in", "binaryFile").schema
    stream = spark.readStream.load(f"{tmp_path}/in", "binaryFile", schema)
    assert batches(stream.select("content")) == [[b"bytes"]]


def test_f63_a_replayed_batch_has_the_same_files(put, lines, drain, batches):
    put("a", second=5)
    with pytest.raises(StreamingQueryException, match="on purpose"):
        drain(lines().writeStream.foreachBatch(fail))
    put("older", second=1)
    assert batches(lines()) == [["a"], ["older"]]
    assert batches(lines()) == []


def test_a_file_that_changes_under_its_batch_does_not_block_restarts(put, lines, drain, batches):
    put("a", "half")
    writer = lines().writeStream.foreachBatch(
        lambda rows, _: (put("a", "half\nrest"), rows.collect())
    )
    with pytest.raises(StreamingQueryException, match="has changed"):
        drain(writer)
    assert batches(lines()) == [["half", "rest"]]


def test_a_file_that_was_empty_is_read_when_it_has_rows(put, lines, batches):
    put("a", "")
    assert batches(lines()) == [[]]
    put("a", "late")
    assert batches(lines()) == [["late"]]


def test_no_file_is_skipped_in_silence(put, lines, batches, warnings):
    put("new", second=100 * DAY_S)
    assert batches(lines()) == [["new"]]
    put("ancient")
    assert batches(lines()) == [["ancient"]]
    put("too-old")
    put("inner/file", second=100 * DAY_S)
    put("new", "rewritten")
    assert batches(lines(maxFileAge="1d")) == []
    assert "inner is skipped" in warnings.text
    assert "too-old is skipped" in warnings.text
    assert "new has changed since it was read" in warnings.text


def test_a_pattern_may_match_nothing_at_first_and_names_can_tell_files_apart(put, lines, batches):
    stream = lines("in/*/*.txt", fileNameOnly=True)
    assert batches(stream) == []
    put("x/a.txt")
    put("x/b.tmp")
    assert batches(stream) == [["x/a.txt"]]
    put("y/a.txt")
    put("y/b.txt")
    assert batches(stream) == [["y/b.txt"]]


def test_partition_folders_may_appear_after_the_start(spark, tmp_path, put, batches):
    stream = spark.readStream.schema("day int, word string").csv(f"{tmp_path}/in")
    stray = put("day=soon/a")
    with pytest.raises(StreamingQueryException, match="INVALID_PARTITION_VALUE"):
        batches(stream)
    stray.unlink()
    put("day=7/a", "x")
    assert batches(stream.selectExpr("concat(day, word)")) == [["7x"]]


@pytest.mark.parametrize("mode", ["delete", "archive"])
def test_only_committed_files_are_cleaned(tmp_path, put, lines, drain, batches, mode):
    path = put("a")
    stream = lines(cleanSource=mode, sourceArchiveDir=f"{tmp_path}/archive")
    with pytest.raises(StreamingQueryException):
        drain(stream.writeStream.foreachBatch(fail))
    assert batches(stream) == [["a"]]
    assert not path.exists()
    assert Path(f"{tmp_path}/archive{path}").exists() == (mode == "archive")
    put("a", "not read")
    batches(stream)
    assert path.read_text() == "not read"


def test_the_log_is_compacted_and_forgets_no_file(tmp_path, put, lines, drain, batches):
    for number in range(32):
        put(str(number), second=number * DAY_S)
    drain(lines(maxFilesPerTrigger=1).writeStream.format("noop"))
    log = tmp_path / "checkpoint/sources/0"
    assert len(list(log.iterdir())) < 16
    put("last")
    assert batches(lines()) == [["last"]]
    (log / "seen").unlink()
    with pytest.raises(PySparkException, match="sources/0/0 is missing"):
        batches(lines())


def test_a_stored_log_of_files_is_understood(tmp_path):
    from minispark.streaming.sources.file_log import FileLog

    log = FileLog(str(shutil.copytree(STORED / "file_log_v1", tmp_path / "log")), str)
    assert (log.last, len(log.seen)) == (11, 12)
    assert log.batch(11) == [("/in/11", 11, 1_700_000_000_000_000_000, "")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maxFilesPerTrigger": 0}, "positive"),
        ({"maxFilesPerTrigger": 1, "maxBytesPerTrigger": 1}, "left out"),
        ({"maxFileAge": "soon"}, "maxFileAge"),
        ({"cleanSource": "archive"}, "sourceArchiveDir"),
        ({"cleanSource": "archive", "sourceArchiveDir": "in/done"}, "would be read"),
    ],
)
def test_bad_options_are_named(lines, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(IllegalArgumentException, match=message):
        lines(**options)


def test_queries_that_share_a_folder_lose_no_rows(spark, tmp_path, put, lines, drain):
    put("a")
    for checkpoint in ("first", "second", "first"):
        drain(lines().writeStream.format("text").option("path", f"{tmp_path}/out"), checkpoint)
    assert values(spark.read.text(f"{tmp_path}/out")) == ["a", "a"]


def test_a_checkpoint_that_is_behind_its_output_is_refused(tmp_path, put, lines, drain):
    writer = (
        lines(maxFilesPerTrigger=1).writeStream.format("text").option("path", f"{tmp_path}/out")
    )
    put("a")
    drain(writer)
    shutil.copytree(tmp_path / "checkpoint", tmp_path / "old")
    put("b"), put("c")
    drain(writer)
    with pytest.raises(StreamingQueryException, match=r"has batch 2 .* is at batch 1"):
        drain(writer, "old")


def test_the_file_sink_only_appends(tmp_path, lines, drain):
    writer = lines().groupBy("value").count().writeStream.outputMode("complete")
    with pytest.raises(AnalysisException, match="does not support complete"):
        drain(writer.option("path", f"{tmp_path}/out"))


def test_the_log_of_sparks_file_sink_says_which_files_count(spark, tmp_path, lines, drain, batches):
    out = shutil.copytree(STORED / "spark_sink", tmp_path / "out")
    (out / "word=a/part-00000-of-a-failed-task.json").write_text('{"n":99}')
    assert values(spark.read.json(str(out)).select("n")) == [1, 2, 3, 4, 5]
    assert batches(spark.readStream.json(str(out), "n int")) == [[1, 2, 3, 4, 5]]
    with pytest.raises(AnalysisException, match="_spark_metadata"):
        drain(lines().writeStream.format("json").option("path", str(out)), "other")
    shutil.rmtree(out / "word=e")
    with pytest.raises(PySparkException, match="no longer exists"):
        spark.read.json(str(out))
    assert spark.read.option("ignoreMissingFiles", True).json(str(out)).count() == 4
    (out / "_spark_metadata/2.compact").unlink()
    with pytest.raises(PySparkException, match="lacks batch 2"):
        spark.read.json(str(out))


@pytest.mark.slow
def test_f63_each_row_is_written_once_whatever_step_a_crash_comes_before(submit):
    """What a kill would leave is copied before each change to the disk. Each copy is restarted."""
    run = submit(
        """
        import glob, os, shutil, sys
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.getOrCreate()
        top, copies, watching = os.path.abspath("top"), [], False

        def audit(event, given):
            global watching
            changes = event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir")
            if watching and (changes or (event == "open" and "w" in str(given[1]))):
                if top in str(given[0]):
                    watching = False
                    copies.append(shutil.copytree(top, f"copy-{len(copies)}"))
                    watching = True

        def put(name, *numbers):
            with open(f"{top}/in/{name}", "w") as file:
                file.writelines(f"{n}\\n" for n in numbers)

        def run():
            rows = spark.readStream.option("cleanSource", "delete").csv(f"{top}/in", "n int")
            writer = rows.selectExpr("n", "n % 2 AS half").writeStream.partitionBy("half")
            writer = writer.trigger(availableNow=True).option("checkpointLocation", f"{top}/log")
            writer.start(f"{top}/out", "csv").awaitTermination()

        def written():  # With no help from minispark.
            return sorted(int(n) for path in glob.glob(f"{top}/out/half=*/*") for n in open(path))

        os.makedirs(f"{top}/in")
        put("a", 0, 1)
        run()
        put("b", 2, 3)
        sys.addaudithook(audit)
        watching = True
        run()
        watching = False
        for copy in copies:
            shutil.rmtree(top)
            shutil.copytree(copy, top)
            assert len(set(written())) == len(written()), copy
            put("c", 4, 5)
            run()
            assert written() == list(range(6)), (copy, written())
            assert not os.listdir(f"{top}/in"), copy
            assert not glob.glob(f"{top}/out/.minispark-jobs/*"), copy
        print(len(copies))
        """,
        "--master=local[1]",
    )
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) > 20
