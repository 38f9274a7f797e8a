"""What the recorded cases cannot show: many rows, random values, refusals and the manual."""

import datetime as dt
import uuid

import pytest
from support import ROOT

from minispark.errors import AnalysisException
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.sql.functions.document import functions_page
from minispark.sql.types import TimeType

KEY = "'0123456789abcdef'"


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[2]").getOrCreate() as session:
        yield session


def test_the_functions_page_is_current():
    hint = "Run `python -m minispark.sql.functions.document > docs/functions.md`."
    assert (ROOT / "docs/functions.md").read_text() == functions_page(), hint


@pytest.mark.parametrize("name", ["hash", "xxhash64"])
def test_whole_columns_hash_as_single_values_do(spark, name):
    """An array of one value has that value's hash, and is hashed row by row."""
    values = [
        *("id > 9", "tinyint(id % 200 - 100)", "int(-id)", "id * -7919000000", "float(id / 7)"),
        "element_at(array(-0D, double('nan'), -double('nan'), id / 3), int(id % 4 + 1))",
        *("CAST(id / -8 AS DECIMAL(18,3))", "CAST(id AS DECIMAL(30,3))", "timestamp_seconds(id)"),
        *("date_from_unix_date(int(id))", "repeat('é', id % 40) || id", "binary(space(id % 70))"),
        *("make_dt_interval(int(id))", "struct(id, string(id))", "''", "string(NULL)"),
    ]
    columns = [f"IF(id % 13 = {n}, NULL, {value})" for n, value in enumerate(values)]
    tests = [f"{name}(id, {each}) = {name}(array(id), array({each}))" for each in columns]
    row = spark.range(3000).selectExpr(*[f"bool_and({test})" for test in tests]).first()
    assert dict(zip(values, row, strict=True)) == dict.fromkeys(values, True)


def test_uuids_are_valid_and_differ_and_stay_the_same_for_a_frame(spark):
    frame = spark.range(0, 3000, 1, 3).select("id", F.uuid().alias("a"), F.uuid().alias("b"))
    rows = sorted(frame.collect())
    texts = {text for row in rows for text in row[1:]}
    assert len(texts) == 6000
    assert all(str(uuid.UUID(text, version=4)) == text for text in texts)
    assert sorted(frame.collect()) == rows


def test_encrypting_one_text_twice_gives_two_ciphertexts(spark):
    for mode in ("GCM", "CBC"):
        frame = spark.range(50).selectExpr(f"aes_encrypt(string(id % 2), {KEY}, '{mode}') AS c")
        plain = f"string(aes_decrypt(c, {KEY}, '{mode}'))"
        assert frame.selectExpr("count(DISTINCT c)", f"count(DISTINCT {plain})").first() == (50, 2)


def test_sketches_of_groups_combine_as_their_sets_do(spark):
    sets = spark.sql("SELECT id < 6 AS low, explode(array(id, id + 2)) AS n FROM range(10)")
    groups = sets.groupBy("low").agg(
        F.theta_sketch_agg("n").alias("s"), F.hll_sketch_agg("n").alias("h")
    )
    low, high = F.max_by("s", "low"), F.min_by("s", "low")
    combined = [
        each(low, high) for each in (F.theta_union, F.theta_intersection, F.theta_difference)
    ]
    combined += [F.theta_union_agg("s"), F.theta_intersection_agg("s")]
    estimates = [
        *map(F.theta_sketch_estimate, combined),
        F.hll_sketch_estimate(F.hll_union_agg("h")),
    ]
    assert groups.select(estimates).first() == (12, 2, 6, 12, 2, 12)


def test_vectors_and_calendar_intervals_add_part_by_part(spark):
    vectors = spark.sql("SELECT array(float(id), 1F) AS v FROM range(4)")
    assert vectors.select(F.vector_sum("v"), F.vector_avg("v")).first() == ([6, 4], [1.5, 1])
    sums = [f"string(make_interval(1, 0, 0, 5) {sign} make_interval(0, 1, 0, id))" for sign in "+-"]
    assert spark.range(2, 3).selectExpr(*sums).first() == (
        "1 years 1 months 7 days",
        "11 months 3 days",
    )


def test_xpath_reads_no_file_that_a_document_names(spark, tmp_path):
    (tmp_path / "private").write_text("private")
    text = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]><r>&e;</r>'
    with pytest.raises(Exception, match="is not valid XML"):
        spark.range(1).select(F.xpath_string(F.lit(text), F.lit("r"))).collect()


def test_times_of_day_come_back_from_python_arrow_and_parquet(spark, tmp_path):
    times = [dt.time(0), dt.time(23, 59, 59, 999999), None]
    frame = spark.createDataFrame(list(enumerate(times)), ["n", "t"])
    assert frame.schema["t"].dataType == TimeType()
    assert spark.createDataFrame(frame.toArrow()).collect() == frame.collect()
    frame.write.parquet(str(tmp_path / "t"))
    stored = spark.read.parquet(str(tmp_path / "t"))
    assert [row.t for row in stored.orderBy("n").collect()] == times
    assert stored.where(F.col("t") > dt.time(12)).count() == 1


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("SELECT 'a' COLLATE UTF8_LCASE", "a collation here"),
        ("SELECT 'a' COLLATE UNICODE_CI = 'A'", "the collation UNICODE_CI"),
        ("SELECT shuffle(array(1), 1)", "`shuffle` with a seed"),
        ("SELECT from_xml('<a/>', 'b int')", "It needs the XML format"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(spark, sql, named):
    with pytest.raises(AnalysisException, match=named):
        spark.sql(sql)
