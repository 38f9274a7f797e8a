"""ORC: its calendar and timestamps, schemas that change, codecs and splits."""

import datetime as dt

import pyarrow as pa
import pytest
from pyarrow import orc

from minispark.errors import ConditionError

pytestmark = pytest.mark.shared_context


def saved(path, columns, **options):
    orc.write_table(pa.table(columns), str(path), **options)
    return path


def test_early_dates_are_stored_in_the_old_calendar(spark, tmp_path):
    # The day numbers are those that Spark writes.
    days = {
        "0001-01-01": -719164,
        "1500-03-01": -171595,
        "1582-10-04": -141428,
        "1582-10-15": -141427,
    }
    frame = spark.createDataFrame([(day,) for day in days], "day string")
    frame.selectExpr("date(day) AS day").write.orc(tmp_path / "t")
    stored = orc.read_table(str(next(tmp_path.rglob("part-*"))))["day"]
    assert stored.cast(pa.int32()).to_pylist() == list(days.values())
    assert spark.read.orc(tmp_path / "t").selectExpr("string(day)").collect() == frame.collect()


def test_the_year_9999_is_read_wherever_it_is_in_a_stripe(spark, tmp_path):
    pytest.importorskip("pyorc")
    end, count = dt.datetime(9999, 12, 31, 23, 59, 59, 999999), 70_000
    near = [dt.datetime(2024, 1, 1)] * (count - 2)
    path = saved(tmp_path / "far", {"n": range(count), "a.t": [*near, None, end]})
    totals = ["count(*)", "sum(n)", "count(`a.t`)", "string(max(`a.t`))"]
    found = spark.read.orc(path).selectExpr(totals).first()
    assert found == (count, sum(range(count)), count - 1, str(end))
    nested = spark.sql(
        f"SELECT map('k', array(struct(timestamp'{end}', date'0001-01-01', 1.50, 'é'))) AS m,"
        "timestamp_ntz'9999-12-31 00:00:00' AS clock, X'00' AS bytes, 1.5F AS f, 1Y AS b"
    )
    nested.write.orc(tmp_path / "nested")
    assert spark.read.orc(tmp_path / "nested").collect() == nested.collect()


def test_timestamps_of_the_old_calendar_are_refused(spark, tmp_path):
    pytest.importorskip("pyorc")
    path = saved(tmp_path / "early", {"at": [dt.datetime(1500, 1, 1)]})
    with pytest.raises(ConditionError, match="a timestamp before 1583"):
        spark.read.option("ignoreCorruptFiles", True).orc(path).collect()
    for text in ("1969-01-01 00:00:00.5", "1500-01-01"):
        with pytest.raises(ConditionError, match="cannot write to ORC a timestamp"):
            spark.sql(f"SELECT array(timestamp'{text}') AS at").write.orc(tmp_path / "t")


def test_timestamps_follow_the_machines_zone_and_keep_their_instant(submit, tmp_path):
    saved(tmp_path / "clock", {"at": [dt.datetime(2040, 7, 1, 12), None]})
    script = """
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
        repeated_hour = spark.sql("SELECT timestamp'2024-11-03 06:30:00' AS at")
        repeated_hour.write.orc("t")
        for path in ("clock", "t"):
            print(*[text for (text,) in spark.read.orc(path).selectExpr("string(at)").collect()])
    """
    run = submit(script, env={"TZ": "America/New_York"})
    assert run.stdout == "2040-07-01 16:00:00 None\n2024-11-03 06:30:00\n"


def test_columns_are_matched_by_name_and_merged_on_request(spark, tmp_path):
    saved(tmp_path / "a", {"n": pa.array([1], pa.int32()), "s": [{"x": 1}], "a.b c": ["dot"]})
    saved(tmp_path / "b", {"s": [{"y": "y", "X": 2}], "N": pa.array([2], pa.int32())})
    (tmp_path / "0").touch()
    assert spark.read.orc(tmp_path).collect() == [(1, (1,), "dot"), (2, (2,), None)]
    merged = spark.read.orc(tmp_path, mergeSchema=True)
    assert merged.select("s").collect() == [((1, None),), ((2, "y"),)]
    assert spark.read.load(tmp_path, "orc", "n double").collect() == [(1.0,), (2.0,)]
    assert spark.read.load(tmp_path, "orc", "absent int").collect() == [(None,), (None,)]
    with pytest.raises(ConditionError, match="`n` is int32, which cannot be read as date"):
        spark.read.load(tmp_path, "orc", "n date").collect()


def test_a_value_that_does_not_fit_the_given_type_is_an_error(spark, tmp_path):
    with pytest.raises(ConditionError, match="cannot be read as int"):
        spark.read.load(saved(tmp_path / "a", {"n": [2**40]}), "orc", "n int").collect()


def test_hives_nameless_columns_are_matched_by_position(spark, tmp_path):
    path = saved(tmp_path / "a", {"_col0": [1], "_col1": ["x"]})
    frame = spark.read.load(path, "orc", "id bigint, name string, added int")
    assert frame.select("added", "name").collect() == [(None, "x")]


@pytest.mark.parametrize("codec", ["none", "snappy", "zlib", "lz4", "zstd"])
def test_each_codec_is_written_and_read(spark, tmp_path, codec):
    spark.range(2).write.orc(tmp_path / "t", compression=codec)
    stored = orc.ORCFile(str(next(tmp_path.rglob("part-*"))))
    assert stored.compression.lower() == codec.replace("none", "uncompressed")
    assert spark.read.orc(tmp_path / "t").collect() == [(0,), (1,)]


def test_each_stripe_is_read_once_at_any_split_size(spark, tmp_path):
    path = saved(tmp_path / "a", {"n": range(20_000)}, stripe_size=1, batch_size=1024)
    assert orc.ORCFile(str(path)).nstripes > 10
    for size in (40, 500):
        session = spark.newSession()
        session.conf.set("spark.sql.files.maxPartitionBytes", size)
        assert [n for (n,) in session.read.orc(path).collect()] == list(range(20_000))


@pytest.mark.parametrize("codec", ["zstd", "snappy", "zlib", "lz4"])
def test_zeros_in_place_of_chunks_are_refused_in_any_stripe(spark, tmp_path, codec):
    path, rows = tmp_path / "a.orc", pa.table({"n": [str(n * 7919) for n in range(200_000)]})
    orc.write_table(rows, path, compression=codec, stripe_size=100_000)
    assert orc.ORCFile(path).nstripes > 2
    assert spark.read.orc(str(path)).toArrow()["n"].to_pylist() == rows["n"].to_pylist()
    data = path.read_bytes()
    third = len(data) // 3
    path.write_bytes(data[:third] + bytes(third) + data[2 * third :])
    with pytest.raises(ConditionError, match=r"FAILED_READ_FILE.*a\.orc.*no length"):
        spark.read.orc(str(path)).collect()
