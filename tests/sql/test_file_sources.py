"""What all formats of files share, and the text and binaryFile formats."""

import datetime as dt
import gzip
import inspect
import json
import os

import pytest
from support import ROOT

from minispark.errors import ConditionError
from minispark.sql import DataFrameReader, DataFrameWriter
from minispark.sql import functions as F
from minispark.sql.types import StructType, VarcharType

pytestmark = pytest.mark.shared_context

FORMATS = ["parquet", "orc", "avro", "text"]


def values(frame):
    return [row[0] for row in frame.collect()]


def words(spark, start, end):
    return spark.range(start, end).selectExpr("string(id) AS value")


def parts(folder):
    return sorted(folder.rglob("part-*"))


@pytest.fixture
def setting(spark):
    names = []

    def change(name, value):
        names.append(f"spark.sql.{name}")
        spark.conf.set(names[-1], value)

    yield change
    for name in names:
        spark.conf.unset(name)


def test_the_reader_and_the_writer_have_pysparks_parameters():
    recorded = json.loads((ROOT / "tests/sql/written_by_spark/parameters.json").read_text())
    for kind in (DataFrameReader, DataFrameWriter):
        for name, parameters in recorded[kind.__name__].items():
            assert list(inspect.signature(getattr(kind, name)).parameters) == parameters


@pytest.mark.parametrize("separator", [None, "|", "<é>"])
def test_f32_each_line_is_read_once_at_any_split_size(spark, setting, tmp_path, separator):
    lines, ends = ["é🙂", "", "a", "long " * 5, "", "z"], ["\r\n", "\r", "\n", "\r\n", "\n", ""]
    text = separator.join(lines) if separator else "".join(map(str.__add__, lines, ends))
    (tmp_path / "a.txt").write_bytes(text.encode("utf-8-sig"))
    for size in (2, 7, 1000):
        setting("files.maxPartitionBytes", size)
        assert values(spark.read.text(tmp_path, lineSep=separator)) == lines


def test_whole_texts_may_be_compressed(spark, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\nb\n")
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"c\nd"))
    assert values(spark.read.text(tmp_path, wholetext=True)) == ["a\r\nb\n", "c\nd"]
    assert values(spark.read.text(tmp_path)) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("charset", ["utf-16", "windows-1252"])
@pytest.mark.parametrize("whole", [False, True])
def test_text_that_is_not_utf8_needs_its_encoding_named(spark, tmp_path, charset, whole):
    (tmp_path / "a.txt").write_bytes("café\r\n€".encode(charset))
    with pytest.raises(ConditionError, match=r"a\.txt is not UTF-8 .* option encoding"):
        spark.read.text(tmp_path, whole).collect()
    named = spark.read.option("encoding", charset).text(tmp_path, whole)
    assert values(named) == (["café\r\n€"] if whole else ["café", "€"])


def test_text_is_written_with_its_separator_and_codec(spark, tmp_path):
    frame = spark.createDataFrame([("a",), (None,), ("é",)], "line string")
    frame.write.text(tmp_path / "t", "gzip", ";")
    (part,) = parts(tmp_path)
    assert part.name.endswith(".txt.gz")
    assert gzip.decompress(part.read_bytes()).decode() == "a;;é;"
    for unfit, message in (
        (spark.range(1), "`id`, which is bigint"),
        (frame.select("*", F.lit("")), "not 2"),
    ):
        with pytest.raises(ConditionError, match=message):
            unfit.write.text(tmp_path / "u")


def test_a_small_limit_reads_only_the_start_of_a_large_input(spark, setting, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"line\n" * 2_000_000)
    (tmp_path / "b.txt").write_bytes(b"\xff")
    setting("files.maxPartitionBytes", "4m")
    assert values(spark.read.text(tmp_path).limit(2)) == ["line", "line"]


def test_a_large_text_is_shared_among_the_cores(spark, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a line of text\n" * 600_000)
    counts = values(
        spark.read.text(tmp_path).groupBy(F.input_file_block_start()).count().select("count")
    )
    assert counts == pytest.approx([300_000, 300_000], rel=0.01)


def test_binary_files_are_opened_only_for_their_content(spark, tmp_path):
    for name, data in (("a b.bin", b"\0\xff"), ("long.gz", b"12345")):
        (tmp_path / name).write_bytes(data)
        os.utime(tmp_path / name, (86400, 86400.25))
    files = spark.read.format("binaryFile").load(tmp_path)
    assert files.selectExpr(
        "path", "unix_micros(modificationTime)", "length", "content"
    ).collect() == [
        (f"file:{tmp_path}/a b.bin", 86400_250000, 2, b"\0\xff"),
        (f"file:{tmp_path}/long.gz", 86400_250000, 5, b"12345"),
    ]
    assert values(files.where("length > 2").select("content")) == [b"12345"]
    assert files.count() == 2


@pytest.mark.parametrize("name", FORMATS)
def test_rows_know_their_file(spark, tmp_path, name):
    keyed = words(spark, 0, 4).withColumn("k", F.expr("if(value < 2, 'a b', 'c')"))
    keyed.write.save(tmp_path / "t", name, partitionBy="k")
    frame, (first, second) = spark.read.load(tmp_path / "t", name), parts(tmp_path)
    urls = [f"file://{path}".replace(" ", "%20") for path in (first, second)]
    assert frame.inputFiles() == urls
    named = frame.where("value <> '0'").drop("k").withColumn("file", F.input_file_name())
    assert named.collect() == [("1", urls[0]), ("2", urls[1]), ("3", urls[1])]
    assert frame.groupBy(F.input_file_name()).count().count() == 2
    facts = frame.where(F.col("_metadata.file_name") == second.name).where("k = 'c'")
    found = facts.select(frame["_metadata"]).first()._metadata
    size = second.stat().st_size
    assert found[:5] == (f"file:{second}", second.name, size, 0, size)
    assert found[6:] == ((0,) if name == "parquet" else ())
    assert frame.columns == ["value", "k"]


def test_a_files_name_passes_through_views_unions_joins_and_caches(spark, tmp_path):
    (tmp_path / "a").write_text("1")
    frame, url = spark.read.text(tmp_path), f"file://{tmp_path}/a"
    name, others = F.input_file_name(), words(spark, 1, 2)
    assert values(frame.union(others).select(name)) == [url, ""]
    assert values(others.join(frame, "value").select(name)) == [url]
    assert others.select(name, F.input_file_block_length()).collect() == [("", -1)]
    with pytest.raises(ConditionError, match="MULTI_SOURCES_UNSUPPORTED"):
        frame.join(frame, "value").select(name).collect()
    with pytest.raises(ConditionError, match="UNRESOLVED_COLUMN"):
        others.select("_metadata")
    frame.cache().count()
    query = "SELECT input_file_name(), t._metadata.file_name FROM {frame} t"
    assert spark.sql(query, frame=frame).collect() == [(url, "a")]
    frame.unpersist()


def test_files_are_chosen_by_the_time_of_their_last_change(spark, tmp_path):
    for hour in (1, 2, 3):
        (tmp_path / str(hour)).write_text(str(hour))
        moment = dt.datetime(2024, 1, 1, hour, tzinfo=dt.UTC).timestamp()
        os.utime(tmp_path / str(hour), (moment, moment))

    def read(zone, **options):
        return values(spark.read.option("timeZone", zone).text(tmp_path, **options))

    assert read("UTC", modifiedAfter="2024-01-01T01:00:00") == ["2", "3"]
    assert read("+01:00", modifiedBefore="2024-01-01T04:00:00") == ["1", "2"]
    assert read("UTC", modifiedAfter="2030-01-01T00:00:00") == []
    with pytest.raises(ConditionError, match="modifiedAfter must be a time"):
        read("UTC", modifiedAfter="01/02/2024")


@pytest.mark.parametrize("name", ["parquet", "orc", "avro"])
@pytest.mark.parametrize("damage", ["cut", "zeroed", "foreign"])
def test_a_damaged_file_is_named_or_skipped_on_request(spark, tmp_path, name, damage):
    words(spark, 0, 3000).write.save(tmp_path / "t", name)
    data = parts(tmp_path)[0].read_bytes()
    damaged = {
        "cut": data[: len(data) // 2],
        "zeroed": data[:4] + bytes(len(data) // 2) + data[4 + len(data) // 2 :],
        "foreign": b"a,b\n1,2\n" * 9,
    }
    (tmp_path / "t" / "bad.bin").write_bytes(damaged[damage])
    with pytest.raises(ConditionError, match=r"FAILED_READ_FILE.*bad\.bin"):
        spark.read.load(tmp_path / "t", name).collect()
    assert len(spark.read.load(tmp_path / "t", name, ignoreCorruptFiles=True).collect()) == 3000


@pytest.mark.parametrize("name", FORMATS)
def test_a_missing_file_can_be_skipped_but_a_changed_one_cannot(spark, setting, tmp_path, name):
    words(spark, 0, 3).write.save(tmp_path / "t", name, maxRecordsPerFile=1)
    strict = spark.read.load(tmp_path / "t", name)
    setting("files.ignoreMissingFiles", True)
    lenient = spark.read.load(tmp_path / "t", name, ignoreCorruptFiles=True)
    _, second, third = parts(tmp_path)
    second.unlink()
    with pytest.raises(ConditionError, match=f"FILE_NOT_EXIST.*{second.name}"):
        strict.collect()
    assert values(lenient) == ["0", "2"]
    third.write_bytes(b"something else")
    with pytest.raises(ConditionError, match="has changed"):
        lenient.collect()


@pytest.mark.parametrize("name", ["parquet", "text"])
def test_a_cached_frame_follows_this_sessions_writes_to_its_path(spark, tmp_path, name):
    words(spark, 0, 2).write.save(tmp_path / "t", name)
    cached = spark.read.load(tmp_path / "t", name).cache()
    derived = cached.selectExpr("max(value)").cache()
    assert (cached.count(), values(derived)) == (2, ["1"])
    words(spark, 2, 3).write.save(tmp_path / "t", name, "append")
    assert (cached.count(), values(derived)) == (3, ["2"])
    cached.where("value = '0'").write.save(tmp_path / "t", name, "overwrite")
    assert (values(cached), values(derived)) == (["0"], ["0"])
    spark.catalog.clearCache()


def test_rows_beyond_the_writers_memory_keep_their_order_in_one_file_a_folder(submit, tmp_path):
    run = submit(
        f"""
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.config("spark.executor.memory", "256m").getOrCreate()
        columns = "id", "repeat('x', 300) x", "id % 7 a", "id % 3 b"
        rows = spark.range(0, 600_000, 1, 1).selectExpr(*columns)
        rows.write.partitionBy("a", "b").parquet({str(tmp_path / "t")!r})
        back = spark.read.parquet({str(tmp_path / "t")!r})
        placed = "id % 7 = a AND id % 3 = b AND id div 21 = _metadata.row_index"
        print(len(back.inputFiles()), back.where(placed).count(), back.count())
        """
    )
    assert run.stdout == "21 600000 600000\n"


def test_the_noop_sink_computes_every_column(spark):
    spark.range(3).write.format("noop").mode("overwrite").save()
    with pytest.raises(ConditionError, match="DIVIDE_BY_ZERO"):
        spark.range(3).selectExpr("1 / id").write.format("noop").mode("overwrite").save()


@pytest.mark.parametrize("name", FORMATS)
def test_an_unknown_option_is_refused_and_a_harmless_one_accepted(spark, tmp_path, name):
    words(spark, 0, 1).write.save(tmp_path / "t", name, header=True)
    assert values(spark.read.load(tmp_path / "t", name, header=True, inferSchema=True)) == ["0"]
    with pytest.raises(ConditionError, match=r"UNSUPPORTED_FEATURE.*versionasof=3"):
        spark.read.load(tmp_path / "t", name, versionAsOf=3)


def test_a_varchar_in_a_given_schema_is_read_as_a_string(spark, tmp_path):
    (tmp_path / "a").write_text("x")
    frame = spark.read.schema(StructType().add("line", VarcharType(5))).text(tmp_path)
    assert (frame.dtypes, values(frame)) == ([("line", "string")], ["x"])


def test_only_csv_is_written_with_repeated_column_names(spark, tmp_path):
    frame = spark.sql("SELECT 1 AS a, 2 AS a")
    frame.write.csv(tmp_path / "t", header=True)
    assert parts(tmp_path)[0].read_text() == "a,a\n1,2\n"
    with pytest.raises(ConditionError, match="COLUMN_ALREADY_EXISTS"):
        frame.write.orc(tmp_path / "u")
