"""Reading Parquet. The types, values and conditions expected are those of Spark 4.3."""

import datetime as dt
import math
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from minispark.catalyst.errors import ConditionError
from minispark.sql import SparkSession

FIXTURES = Path(__file__).parent / "written_by_spark"
NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"


@pytest.fixture(scope="module")
def spark():
    builder = SparkSession.builder.master("local[2]")
    session = builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def small_partitions(spark):
    spark.conf.set("spark.sql.files.maxPartitionBytes", "1")
    yield
    spark.conf.unset("spark.sql.files.maxPartitionBytes")


def put(path, columns=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        pq.write_table(pa.table(columns or {"x": [1]}), file, **options)
    return path


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def texts(frame):
    return rows(frame.selectExpr(*[f"cast(`{name}` as string)" for name in frame.columns]))


def fails(condition, match=""):
    return pytest.raises(ConditionError, match=rf"(?s)^\[{condition}\].*{match}")


@pytest.mark.parametrize("name", ["types", "legacy_lists"])
def test_every_type_that_spark_wrote_is_read(spark, name):
    frame = spark.read.parquet(FIXTURES / f"{name}.parquet")
    assert frame.schema.simpleString() == (
        "struct<id:int,b:tinyint,sh:smallint,f:float,d:decimal(4,2),big:decimal(30,4),dt:date,"
        "ts:timestamp,ntz:timestamp_ntz,dti:interval day to hour,ym:interval year to month,"
        "bin:binary,a:array<int>,req:array<int>,one:array<struct<x:int>>,aa:array<array<string>>,"
        "m:map<string,struct<x:int,Y:array<decimal(2,1)>>>,"
        "st:struct<p:struct<q:timestamp>,r:string>>"
    )
    assert rows(frame.select("bin")) == [(b"\0\xff",)]
    assert "|".join(texts(frame.drop("bin"))[0]) == (
        "1|1|2|1.5|12.34|1234567890123456789012.5000|1500-01-02|1500-01-02 03:04:05.678901|"
        "2020-01-02 03:04:05.678901|INTERVAL '1 02' DAY TO HOUR|INTERVAL '1-2' YEAR TO MONTH|"
        "[1, null]|[1, 2]|[{1}]|[[p], []]|{k -> {1, [1.5]}}|{{2020-01-02 03:04:05}, null}"
    )


@pytest.mark.parametrize(
    ("value", "stored", "kind", "text"),
    [
        (255, pa.uint8(), "smallint", "255"),
        (65535, pa.uint16(), "int", "65535"),
        (2**32 - 1, pa.uint32(), "bigint", "4294967295"),
        (2**64 - 1, pa.uint64(), "decimal(20,0)", "18446744073709551615"),
        (-1001, pa.timestamp("ms"), "timestamp_ntz", "1969-12-31 23:59:58.999"),
        (1001, pa.timestamp("ms", "Asia/Tokyo"), "timestamp", "1970-01-01 00:00:01.001"),
        (-1000, pa.timestamp("ns"), "timestamp_ntz", "1969-12-31 23:59:59.999999"),
        (1000, pa.timestamp("ns", "UTC"), "timestamp", "1970-01-01 00:00:00.000001"),
        (b"ab", pa.binary(2), "binary", "ab"),
        (None, pa.null(), "int", None),
        ([None], pa.list_(pa.null()), "array<int>", "[null]"),
        (5, pa.duration("us"), "bigint", "5"),
        (uuid.UUID(int=1).bytes, pa.uuid(), "string", str(uuid.UUID(int=1))),
        ('{"a":  1}', pa.json_(), "string", '{"a":  1}'),
        ("a", pa.dictionary(pa.int8(), pa.string()), "string", "a"),
        ("a", pa.large_string(), "string", "a"),
        ([1, 2], pa.list_(pa.uint8(), 2), "array<smallint>", "[1, 2]"),
        ([None, {"a": None}], pa.list_(pa.struct({"a": pa.int8()})), None, "[null, {null}]"),
        ([(1, {"a": 2})], pa.map_(pa.uint8(), pa.struct({"a": pa.int8()})), None, "{1 -> {2}}"),
        (None, pa.map_(pa.uint8(), pa.string()), "map<smallint,string>", None),
    ],
)
def test_the_types_of_other_writers_are_read_exactly(spark, tmp_path, value, stored, kind, text):
    frame = spark.read.parquet(put(tmp_path / "f", {"x": pa.array([value], stored)}))
    assert texts(frame) == [(text,)]
    assert kind in (None, frame.dtypes[0][1])


def test_what_cannot_be_exact_is_refused_and_can_be_left_out(spark, tmp_path):
    columns = {
        "t": pa.array([5], pa.time64("ns")),
        "ns": pa.array([1001], pa.timestamp("ns", "UTC")),
        "wide": pa.array([Decimal(1)], pa.decimal256(50, 2)),
    }
    path = put(tmp_path / "f", columns)
    with fails("PARQUET_TYPE_ILLEGAL", "`t`"):
        spark.read.parquet(path)
    with fails("FAILED_READ_FILE.NO_HINT", "nanoseconds"):
        spark.read.schema("ns timestamp_ntz").parquet(path).collect()
    with fails("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", "`wide`"):
        spark.read.schema("wide decimal(38,2)").parquet(path).collect()
    assert rows(spark.read.schema("ns long").parquet(path)) == [(1001,)]


def test_early_dates_in_the_calendar_of_spark_2_are_refused(spark, tmp_path):
    table = pa.table({"early": [dt.date(1500, 1, 1)], "late": [dt.date(2000, 1, 1)]})
    notes = {"org.apache.spark.version": "2.4.8"}
    pq.write_table(table.replace_schema_metadata(notes), tmp_path / "f")
    frame = spark.read.parquet(tmp_path)
    assert texts(frame.select("late")) == [("2000-01-01",)]
    with fails("FAILED_READ_FILE.NO_HINT", "calendar"):
        frame.collect()


def test_the_legacy_rebase_mode_takes_unmarked_files_for_spark_2s(spark, tmp_path):
    table = pa.table({"early": [dt.date(1500, 1, 1)], "late": [dt.date(2000, 1, 1)]})
    pq.write_table(table, tmp_path / "f")
    assert texts(spark.read.parquet(tmp_path)) == [("1500-01-01", "2000-01-01")]
    own = spark.newSession()
    own.conf.set("spark.sql.parquet.datetimeRebaseModeInRead", "LEGACY")
    assert texts(own.read.parquet(tmp_path).select("late")) == [("2000-01-01",)]
    with fails("FAILED_READ_FILE.NO_HINT", "calendar"):
        own.read.parquet(tmp_path).collect()


@pytest.mark.parametrize(
    ("value", "stored", "wanted", "text"),
    [
        (1, pa.int32(), "long", "1"),
        (1, pa.int32(), "double", "1.0"),
        (1, pa.int32(), "decimal(12,2)", "1.00"),
        (1, pa.int32(), "decimal(5,0)", None),
        (1, pa.int32(), "string", None),
        (1, pa.int64(), "int", None),
        (1, pa.int64(), "double", None),
        (1.1, pa.float32(), "double", "1.100000023841858"),
        (1, pa.date32(), "timestamp_ntz", "1970-01-02 00:00:00"),
        (Decimal("1.25"), pa.decimal128(5, 2), "decimal(7,3)", "1.250"),
        (Decimal("1.25"), pa.decimal128(5, 2), "decimal(5,1)", None),
        ("é".encode(), pa.binary(), "string", "é"),
        (1001, pa.timestamp("ms"), "timestamp", "1970-01-01 00:00:01.001"),
    ],
)
def test_a_given_schema_may_only_widen(spark, tmp_path, value, stored, wanted, text):
    path = put(tmp_path / "f", {"x": pa.array([value], stored)})
    frame = spark.read.schema(f"x {wanted}").parquet(path)
    if text is None:
        with fails("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH"):
            frame.collect()
    else:
        assert texts(frame) == [(text,)]


def test_columns_are_matched_by_name_in_each_file(spark, tmp_path):
    put(tmp_path / "1", {"a": [1], "s": [{"p": 1, "q": 2}]})
    put(tmp_path / "2", {"b": ["x"], "S": [{"r": 5, "Q": 4}], "A": [2]})
    assert texts(spark.read.parquet(tmp_path)) == [("1", "{1, 2}"), ("2", "{null, 4}")]
    assert texts(spark.read.parquet(tmp_path, mergeSchema=True)) == [
        ("1", "{1, 2, null}", None),
        ("2", "{null, 4, 5}", "x"),
    ]
    put(tmp_path / "3", {"a": ["text"]})
    with fails("CANNOT_MERGE_SCHEMAS", "`a`"):
        spark.read.parquet(tmp_path, mergeSchema=True)


@pytest.mark.usefixtures("small_partitions")
@pytest.mark.parametrize("folder", ["it's", "a[1]", "b*?", "c\\d", "é {x}", "a,b"])
def test_any_name_of_a_column_or_a_folder_is_read(spark, tmp_path, folder):
    names = ["file_row_number", "file_index", "p0", 'a"b', "c.d", "", "filename"]
    columns = {name: [70 + n, 80 + n, 90 + n] for n, name in enumerate(names)}
    put(tmp_path / "t" / folder / "f", columns, row_group_size=1)
    put(tmp_path / "t" / "a1" / "_hidden")
    frame = spark.read.parquet(tmp_path / "t", recursiveFileLookup=True)
    assert frame.columns == names
    assert rows(frame) == list(zip(*columns.values(), strict=True))
    assert frame.rdd.getNumPartitions() == 3


def test_a_geometry_is_bytes(spark, tmp_path):
    point = bytes.fromhex("0101000000") + bytes(16)
    note = '{"version":"1.0.0","columns":{"g":{"encoding":"WKB","geometry_types":["Point"]}}}'
    pq.write_table(pa.table({"g": [point]}).replace_schema_metadata({"geo": note}), tmp_path / "f")
    assert rows(spark.read.parquet(tmp_path).selectExpr("g", "length(g)")) == [(point, 21)]


def test_statistics_do_not_hide_nan(spark, tmp_path):
    path = put(tmp_path / "f", {"x": [1.0, math.nan]})
    assert texts(spark.read.parquet(path).where("x > 5")) == [("NaN",)]


def test_paths_patterns_and_options_choose_the_files(spark, tmp_path):
    for number, name in enumerate(["a.parquet", "b.pq", "sub/c.parquet", "_d", ".e", "_tmp/f"]):
        put(tmp_path / name, {"x": [number]})

    def read(*paths, **options):
        return [x for (x,) in rows(spark.read.parquet(*paths, **options))]

    assert read(tmp_path) == [0, 1]
    assert read(f"file://{tmp_path}/{{a,b}}.*", tmp_path / "sub") == [0, 1, 2]
    assert read(tmp_path, recursiveFileLookup=True, pathGlobFilter="*.parquet") == [0, 2]


@pytest.mark.parametrize(
    ("values", "kind", "shown"),
    [
        (["+1", "007"], "int", ["1", "7"]),
        (["1", "3000000000"], "bigint", None),
        (["1", "1.5"], "double", ["1.0", "1.5"]),
        (["1.5", "3000000000"], "string", None),
        (["1e3"], "decimal(4,0)", ["1000"]),
        (["1d", "Infinity", "NaN"], "double", ["1.0", "Infinity", "NaN"]),
        (["2020-01-02", NULL_FOLDER], "date", ["2020-01-02", None]),
        (["2020-01-02 03%3A04%3A05.5"], "timestamp", ["2020-01-02 03:04:05.5"]),
        (["2020-02-30"], "string", None),
        (["01", "a"], "string", None),
        (["%2D1"], "string", ["-1"]),
        (["a%2Fb%zz", "null"], "string", ["a/b%zz", "null"]),
        ([NULL_FOLDER], "void", [None]),
    ],
)
def test_partition_values_get_sparks_types(spark, tmp_path, values, kind, shown):
    for value in values:
        put(tmp_path / f"k={value}" / "f")
    frame = spark.read.parquet(tmp_path)
    assert frame.dtypes == [("x", "bigint"), ("k", kind)]
    assert [k for _, k in texts(frame)] == (shown or values)


def test_partition_columns_follow_the_base_path_and_the_given_schema(spark, tmp_path):
    put(tmp_path / "a=01/x=5/f", {"x": [1], "y": [2]})
    assert rows(spark.read.parquet(tmp_path)) == [(5, 2, 1)]
    assert rows(spark.read.parquet(tmp_path / "a=01")) == [(5, 2)]
    assert rows(spark.read.parquet(tmp_path / "a=01/x=5", basePath=str(tmp_path))) == [(5, 2, 1)]
    assert rows(spark.read.schema("A string, y long").parquet(tmp_path)) == [(2, "01", 5)]
    with fails("INVALID_PARTITION_VALUE"):
        spark.read.schema("a date, y long").parquet(tmp_path)


@pytest.mark.parametrize(
    ("folders", "condition"),
    [
        (["k=1", "j=1"], "CONFLICTING_PARTITION_COLUMN_NAMES"),
        (["a/k=1", "b/k=2"], "CONFLICTING_DIRECTORY_STRUCTURES"),
        (["", "k=1"], "CONFLICTING_DIRECTORY_STRUCTURES"),
        (["k="], "EMPTY_PARTITION_COLUMN_VALUE"),
        (["sub"], "UNABLE_TO_INFER_SCHEMA"),
        ([], "UNABLE_TO_INFER_SCHEMA"),
    ],
)
def test_folders_that_are_not_one_table_are_an_error(spark, tmp_path, folders, condition):
    for folder in folders:
        put(tmp_path / folder / "f")
    with fails(condition):
        spark.read.parquet(tmp_path)


def test_pruned_folders_are_never_opened(spark, tmp_path, capsys):
    for key in (0, 1, 2, NULL_FOLDER):
        put(tmp_path / f"k={key}" / "f", {"x": [str(key)]})
    (tmp_path / "k=2" / "f").write_text("damaged")
    frame = spark.read.parquet(tmp_path)
    assert rows(frame.where("k + 1 = 2 or k is null")) == [("1", 1), (NULL_FOLDER, None)]
    assert rows(frame.where("k < 2 and x <> '0' and 1 / k = 1")) == [("1", 1)]
    assert frame.where("k = 9").count() == 0
    frame.where("k = 1").explain()
    assert "PartitionFilters: [(k = 1)] Files: 1 of 4" in capsys.readouterr().out
    with fails("FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER", "k=2"):
        frame.count()


@pytest.mark.parametrize("limit", ["1", "700", "3000", "1g"])
def test_splits_give_each_row_once_and_in_order(spark, tmp_path, limit):
    for n in range(4):
        numbers = pa.array(range(n * 50, n * 50 + 50 * (n != 2)), pa.int64())
        put(tmp_path / f"k={n}" / "f", {"x": numbers}, row_group_size=20)
    spark.conf.set("spark.sql.files.maxPartitionBytes", limit)
    try:
        found = rows(spark.read.parquet(tmp_path))
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")
    assert found == [(x, x // 50) for x in range(200) if x // 50 != 2]


def test_missing_and_damaged_files_are_named(spark, tmp_path):
    with fails("PATH_NOT_FOUND", "nothing"):
        spark.read.parquet(tmp_path / "nothing*")
    assert rows(spark.read.schema("x int").parquet(tmp_path)) == []
    path = put(tmp_path / "broken", {"x": range(1000)})
    data = path.read_bytes()
    path.write_bytes(data[:4] + b"\xff" * 500 + data[504:])
    with fails("FAILED_READ_FILE.NO_HINT", "broken"):
        spark.read.parquet(path).collect()
    path.write_bytes(data[:-9])
    with fails("FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER", "broken"):
        spark.read.parquet(path)


def test_a_file_that_changed_after_it_was_listed_is_an_error(spark, tmp_path):
    frame = spark.read.parquet(put(tmp_path / "f"))
    assert rows(frame) == [(1,)]
    put(tmp_path / "f", {"x": [2, 3]})
    with fails("FAILED_READ_FILE.NO_HINT", "has changed"):
        frame.collect()
    assert rows(spark.read.parquet(tmp_path)) == [(2,), (3,)]
    (tmp_path / "f").unlink()
    with fails("FAILED_READ_FILE.FILE_NOT_EXIST"):
        frame.collect()


def test_footers_give_the_optimizer_its_estimates(spark, tmp_path):
    columns = {"n": range(5, 1005), "s": ["ab", "cd", "ef", "gh"] * 250, "f": [0.5] * 1000}
    scan = spark.read.parquet(put(tmp_path / "f", columns, row_group_size=400))._plan
    numbers, strings, floats = map(scan.source.facts, range(3))
    assert scan.source.row_count(scan) == 1000
    assert numbers[:3] == (5, 1004, 1000)
    assert strings.distinct == 4
    assert strings.width == 6
    assert floats.high is None
