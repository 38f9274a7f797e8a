"""Writing Parquet: what is in the folder afterwards, also when the job fails."""

import os
import re
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from minispark.catalyst.errors import ConditionError
from minispark.errors import SparkException
from minispark.sql import SparkSession

FIXTURES = Path(__file__).parent / "written_by_spark"


@pytest.fixture(scope="module")
def spark():
    builder = SparkSession.builder.master("local[2]")
    session = builder.config("spark.sql.session.timeZone", "Asia/Tokyo").getOrCreate()
    yield session
    session.stop()


def rows(frame):
    return sorted((tuple(row) for row in frame.collect()), key=repr)


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_every_type_comes_back_as_it_was_written(spark, tmp_path):
    frame = spark.read.parquet(FIXTURES / "types.parquet").selectExpr("*", "null AS v")
    both = frame.union(spark.read.schema(frame.schema).parquet(FIXTURES / "types.parquet"))
    both.write.option("maxRecordsPerFile", 1).parquet(tmp_path / "t")
    back = spark.read.parquet(tmp_path / "t")
    assert back.schema == frame.schema
    as_text = [f"cast({name} as string)" for name in frame.columns if name != "bin"]
    assert rows(back.selectExpr("bin", *as_text)) == rows(both.selectExpr("bin", *as_text))
    marker, first, second = tree(tmp_path / "t")
    assert marker == "_SUCCESS"
    assert re.fullmatch(r"part-00000-[0-9a-f-]{36}-c000\.snappy\.parquet", first)
    assert pq.read_table(tmp_path / "t" / second)["one"].to_pylist() == [[{"x": 1}]]


def test_nested_nulls_and_voids_survive_being_cut_into_files(spark, tmp_path):
    frame = spark.range(7).selectExpr(
        "if(id = 3, null, named_struct('a', id, 'v', null, 'l', array(struct(id), null))) s",
        "if(id = 4, null, map(id, struct(id + 1))) m",
        "array(null) a",
        "map() e",
    )
    frame.write.option("maxRecordsPerFile", 2).parquet(tmp_path / "t")
    back = spark.read.parquet(tmp_path / "t")
    assert (back.dtypes, back.collect()) == (frame.dtypes, frame.collect())
    # Spark reads void only from a column that is marked as such.
    stored = pq.read_schema(next((tmp_path / "t").glob("part*")))
    assert str(stored.field("a").type.value_type) == "null"


def test_a_table_without_rows_keeps_its_schema(spark, tmp_path):
    spark.range(9, numPartitions=3).where("id < 0").write.parquet(tmp_path / "t")
    assert len(tree(tmp_path / "t")) == 2
    assert spark.read.parquet(tmp_path / "t").dtypes == [("id", "bigint")]


def test_any_partition_value_stays_inside_the_table(spark, tmp_path):
    values = ["a/b", "", None, "..", "../../x", 'é =%:+#?*[]{}^~"<>|\\', "\0\n", "%2F"]
    frame = spark.createDataFrame(list(enumerate(values)), "id int, `v/w` string")
    frame.write.partitionBy("v/w").parquet(tmp_path / "t")
    assert os.listdir(tmp_path) == ["t"]
    assert "v%2Fw=é %3D%25%3A+%23%3F%2A%5B%5D%7B}%5E~%22<>|%5C" in os.listdir(tmp_path / "t")
    assert rows(spark.read.parquet(tmp_path / "t")) == [
        (n, value or None) for n, value in enumerate(values)
    ]


def test_partition_values_are_written_as_spark_prints_them(spark, tmp_path):
    frame = spark.sql("SELECT 1 id, 1.50 d, timestamp'2020-01-02 03:04:05.5' t, 1e10 f, true b")
    frame.write.partitionBy("d", "t", "f", "B").parquet(tmp_path / "t")
    assert (tmp_path / "t/d=1.50/t=2020-01-02 03%3A04%3A05.5/f=1.0E10/B=true").is_dir()
    assert rows(spark.read.parquet(tmp_path / "t").select("t")) == rows(frame.select("t"))


def test_each_folder_gets_one_file_with_its_rows_in_order(spark, tmp_path):
    frame = spark.range(400_000, numPartitions=1).selectExpr("id", "id % 3 k")
    frame.orderBy("id", ascending=False).write.partitionBy("k").parquet(tmp_path / "t")
    for key in range(3):
        (path,) = (tmp_path / "t" / f"k={key}").iterdir()
        assert pq.ParquetFile(path).read()["id"].to_pylist() == [*range(key, 400_000, 3)][::-1]


def test_the_modes_keep_add_or_replace(spark, tmp_path):
    path = tmp_path / "t"

    def write(mode, *pairs, **options):
        frame = spark.createDataFrame(list(pairs), "x int, k int")
        frame.write.options(**options).parquet(path, mode, "k")
        assert os.listdir(tmp_path) == ["t"]
        assert [name for name in os.listdir(path) if "=" not in name] == ["_SUCCESS"]
        return rows(spark.read.parquet(path))

    assert write("append", (1, 1), (2, 2)) == [(1, 1), (2, 2)]
    with pytest.raises(ConditionError, match="PATH_ALREADY_EXISTS"):
        write("error", (9, 9))
    assert write("ignore", (9, 9)) == [(1, 1), (2, 2)]
    assert write("append", (3, 2)) == [(1, 1), (2, 2), (3, 2)]
    dynamic = write("overwrite", (4, 2), (5, 3), partitionOverwriteMode="dynamic")
    assert dynamic == [(1, 1), (4, 2), (5, 3)]
    assert write("overwrite", (6, 2)) == [(6, 2)]


def test_a_query_can_overwrite_what_it_reads(spark, tmp_path):
    spark.range(3).write.parquet(tmp_path / "t")
    doubled = spark.read.parquet(tmp_path / "t").selectExpr("id * 2 id")
    doubled.write.parquet(tmp_path / "t", "overwrite")
    assert rows(spark.read.parquet(tmp_path / "t")) == [(0,), (2,), (4,)]


@pytest.mark.parametrize("mode", ["overwrite", "append"])
@pytest.mark.parametrize("key", ["1 div (3 - id)", "repeat('x', id * 100 + 1)"])
def test_a_failed_write_leaves_the_old_data(spark, tmp_path, mode, key):
    spark.range(2).selectExpr("id", "id k").write.parquet(tmp_path / "t", partitionBy="k")
    before = tree(tmp_path)
    failing = spark.range(4, numPartitions=4).selectExpr("id", f"{key} k")
    with pytest.raises((ConditionError, SparkException), match=r"DIVIDE_BY_ZERO|too long"):
        failing.write.parquet(tmp_path / "t", mode, "k")
    assert tree(tmp_path) == before


def test_an_append_that_cannot_be_published_is_undone(spark, tmp_path):
    spark.range(1).selectExpr("id", "id k").write.parquet(tmp_path / "t", partitionBy="k")
    (tmp_path / "t" / "k=1").write_text("in the way")
    before = tree(tmp_path)
    with pytest.raises(SparkException, match="Cannot write"):
        spark.range(2).selectExpr("id", "id k").write.parquet(tmp_path / "t", "append", "k")
    assert tree(tmp_path) == before


def test_the_files_of_a_lost_attempt_are_not_published(spark, tmp_path):
    marker, staging = tmp_path / "died", str(tmp_path / ".minispark-staging-*" / "*")

    def numbers(_):
        import glob

        for number in range(400_000):
            if number % 10_000 == 0 and not marker.exists() and glob.glob(staging):
                marker.touch()
                os._exit(1)
            yield (number,)

    frame = spark.createDataFrame(
        spark.sparkContext.range(1, numSlices=1).flatMap(numbers), "x int"
    )
    frame.write.option("maxRecordsPerFile", 50_000).parquet(tmp_path / "t")
    assert marker.exists()
    back = spark.read.parquet(tmp_path / "t")
    assert rows(back.selectExpr("count(*)", "count(distinct x)")) == [(400_000, 400_000)]


@pytest.mark.parametrize(
    ("codec", "ending", "stored"),
    [
        ("none", "c000", "UNCOMPRESSED"),
        ("GZIP", ".gz", "GZIP"),
        ("zstd", ".zstd", "ZSTD"),
        ("lz4_raw", ".lz4raw", "LZ4"),
    ],
)
def test_the_codec_is_used_and_named(spark, tmp_path, codec, ending, stored):
    spark.range(3).write.parquet(tmp_path / "t", compression=codec)
    (path,) = (tmp_path / "t").glob(f"*{ending}.parquet")
    assert pq.read_metadata(path).row_group(0).column(0).compression.startswith(stored)
    assert spark.read.parquet(path).agg({"id": "sum"}).first()[0] == 3


@pytest.mark.parametrize(
    ("columns", "options", "condition"),
    [
        ("1 a, 2 A", {}, "COLUMN_ALREADY_EXISTS"),
        ("named_struct('a', 1, 'A', 2) s", {}, "COLUMN_ALREADY_EXISTS"),
        ("struct() s", {}, "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE"),
        ("1 a", {"partitionBy": "a"}, "ALL_PARTITION_COLUMNS_NOT_ALLOWED"),
        ("1 a", {"partitionBy": "z"}, "_LEGACY_ERROR_TEMP_1155"),
        ("1 a, array(1) b", {"partitionBy": "b"}, "INVALID_PARTITION_COLUMN_DATA_TYPE"),
        ("1 a, null b", {"partitionBy": "b"}, "INVALID_PARTITION_COLUMN_DATA_TYPE"),
        ("1 a, 2 b", {"partitionBy": ["b", "B"]}, "COLUMN_ALREADY_EXISTS"),
        ("1 a", {"compression": "rar"}, "CODEC_NOT_AVAILABLE"),
        ("1 a", {"replaceWhere": "a = 1"}, "UNSUPPORTED_FEATURE"),
    ],
)
def test_what_cannot_be_written_is_refused_at_once(spark, tmp_path, columns, options, condition):
    with pytest.raises(ConditionError, match=condition):
        spark.sql(f"SELECT {columns}").write.save(tmp_path / "t", **options)
    assert tree(tmp_path) == []


def test_pages_have_checksums_that_show_damage(spark, tmp_path):
    spark.range(0, 1000, 1, 1).write.parquet(tmp_path / "t", compression="none")
    file = next(tmp_path.rglob("part-*"))
    data = bytearray(file.read_bytes())
    data[2000] ^= 1
    file.write_bytes(data)
    with pytest.raises(OSError, match="CRC"):
        pq.read_table(file, page_checksum_verification=True)
