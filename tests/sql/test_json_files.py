import datetime as dt
import json
from decimal import Decimal

import pytest

from minispark.sql import functions as F
from minispark.sql.types import VariantVal

pytestmark = pytest.mark.shared_context

RECORDS = [{"id": 1, "name": "é"}, {"id": 2, "name": "b\nc"}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def saved(tmp_path):
    def save(data):
        path = tmp_path / "data.json"
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return str(path)

    return save


@pytest.fixture
def small_splits(spark):
    spark.conf.set("spark.sql.files.maxPartitionBytes", 200)
    yield
    spark.conf.unset("spark.sql.files.maxPartitionBytes")


def dicts(df):
    return [row.asDict() for row in df.collect()]


def written(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.glob("part-*")))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("\ufeff" + LINES, {}),
        (LINES.replace("\n", "\r\n"), {}),
        (LINES.replace("\n", "\r"), {}),
        ("\n \n" + LINES.replace("\n", "\n\n"), {}),
        (json.dumps(RECORDS), {}),
        ("\ufeff" + json.dumps(RECORDS, indent=2), {"multiLine": True}),
        (LINES.replace("\n", "\r\n").encode("utf-16"), {"encoding": "UTF-16"}),
        (LINES.encode("cp1252"), {"encoding": "windows-1252"}),
    ],
    ids=["bom", "crlf", "cr", "blank-lines", "array", "pretty", "utf-16", "cp1252"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(spark, saved, data, options):
    assert dicts(spark.read.options(**options).json(saved(data))) == RECORDS


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (json.dumps(RECORDS, indent=2), {}, "multiLine"),
        (json.dumps(RECORDS[0], indent=2), {}, "multiLine"),
        ('[\n{"a": 1},\n{"a": 2}\n]\n', {}, "multiLine"),
        ('[{"a": 1},\n{"a": 2}]\n', {}, "multiLine"),
        (LINES, {"multiLine": True}, "leave out multiLine"),
        ('{"a": 1}{"a": 2}\n', {}, "follows the first record"),
        (LINES.encode("cp1252"), {}, "not UTF-8.*encoding"),
        ("id,name\n1,a\n", {}, "line 1: `id,name` is not JSON"),
    ],
)
def test_a_file_that_would_be_misread_names_the_cause(spark, saved, data, options, cause):
    with pytest.raises(Exception, match=f"data.json.*{cause}"):
        spark.read.options(**options).json(saved(data)).collect()


def test_a_misfit_names_its_line_its_column_and_the_way_out(spark, saved, small_splits):
    path = saved('{"a": {"b": 1}}\n\n' * 40 + '{"a": {"b": "x"}}\n')
    reader = spark.read.schema("a STRUCT<b: INT>")
    with pytest.raises(Exception, match=r'line 81: "x" in the column `a.b`.*INT.*PERMISSIVE'):
        reader.json(path).collect()
    assert reader.json(path, mode="PERMISSIVE").where("a.b IS NULL").count() == 1


def test_a_corrupt_record_column_tolerates_misfits_and_can_be_read_alone(spark, saved):
    df = spark.read.json(saved('{"a": 1}\n{"a": "x"}\n{\n'), "a INT, _corrupt_record STRING")
    assert [row[0] for row in df.select("_corrupt_record").collect()] == [None, '{"a": "x"}', "{"]


def test_an_empty_string_is_null_unless_it_would_take_an_array_with_it(spark, saved):
    assert dicts(spark.read.json(saved('{"a": 1}\n{"a": ""}\n'))) == [{"a": 1}, {"a": None}]
    with pytest.raises(Exception, match="column `a`"):
        spark.read.json(saved('{"a": [1, ""]}\n')).collect()


def test_f32_each_record_is_read_once_across_splits(spark, saved, small_splits):
    lines = [f'{{"n": {n}, "s": "{"é" * (n % 7)}"}}\r\n' for n in range(60)] + [
        '{"n": 60, "x": 1.5}'
    ]
    df = spark.read.json(saved("".join(lines)))
    assert df.schema.simpleString() == "struct<n:bigint,s:string,x:double>"
    assert [row.n for row in df.collect()] == list(range(61))


def test_a_long_array_on_one_line_gives_its_elements(spark, saved):
    records = json.dumps([{"n": n} for n in range(100_000)])
    df = spark.read.json(saved(records + '\n{"n": 100000, "x": 1}\n'))
    assert tuple(df.selectExpr("count(*)", "sum(n)", "sum(x)").first()) == (
        100_001,
        5_000_050_000,
        1,
    )


def test_sampling_skips_lines_only_after_the_first_block(spark, saved):
    path = saved('{"a": 1}\n{"b": 1}\n' + '{"a": 1}\n' * 150_000 + '{"c": 1}\n')
    assert spark.read.json(path).columns == ["a", "b", "c"]
    assert spark.read.json(path, samplingRatio=0.00001).columns == ["a", "b"]


@pytest.mark.parametrize("options", [{}, {"compression": "gzip", "timeZone": "Europe/Amsterdam"}])
def test_what_is_written_is_read_back_the_same(spark, tmp_path, options):
    moments = [dt.datetime(2024, 7, 1, 1, 2, 3, 456789), dt.datetime(1890, 1, 1)]
    rows = [
        (moment, moment, moment.date(), Decimal("1E-9"), b"\xff", {"k": [0.1, None]}, '"\0\n😀')
        for moment in moments
    ]
    schema = (
        "t TIMESTAMP, w TIMESTAMP_NTZ, d DATE, n DECIMAL(20,10), b BINARY, "
        "m MAP<STRING, ARRAY<DOUBLE>>, s STRING"
    )
    df = spark.createDataFrame(rows, schema)
    df.write.options(**options).json(str(tmp_path / "out"))
    assert spark.read.json(str(tmp_path / "out"), schema).collect() == df.collect()


def test_a_file_keeps_microseconds_only_where_there_are_some(spark, tmp_path):
    times = "(TIMESTAMP '2024-01-01 00:00:00.000001Z'), (TIMESTAMP '2024-07-01 00:00:00Z')"
    df = spark.sql(f"SELECT * FROM VALUES {times} AS times(t)")
    df.write.option("timeZone", "America/St_Johns").json(str(tmp_path / "out"))
    assert written(tmp_path / "out").decode().split() == [
        '{"t":"2023-12-31T20:30:00.000001-03:30"}',
        '{"t":"2024-06-30T21:30:00.000-02:30"}',
    ]


def test_a_character_that_the_encoding_lacks_is_an_error(spark, tmp_path):
    with pytest.raises(Exception, match="'東' cannot be written in ISO-8859-1"):
        spark.sql("SELECT '東' AS s").write.json(str(tmp_path / "out"), encoding="ISO-8859-1")


def test_variants_go_to_json_and_are_refused_by_parquet(spark, tmp_path):
    df = spark.createDataFrame([(VariantVal.parseJson('{"b": 1e0, "a": [1.50]}'),)], ["v"])
    assert df.first().v.toPython() == {"a": [Decimal("1.5")], "b": 1.0}
    df.write.json(str(tmp_path / "out"))
    back = spark.read.json(str(tmp_path / "out"), "v VARIANT")
    assert back.select(F.variant_get("v", "$.a[0]", "double")).first()[0] == 1.5
    with pytest.raises(Exception, match="cannot hold the column `v`"):
        df.write.parquet(str(tmp_path / "other"))
