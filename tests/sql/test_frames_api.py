"""What the recorded jobs cannot show: refusals, loaded modules, scaling and other time zones."""

import datetime as dt
import inspect
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minispark.catalyst import plans, syntax
from minispark.catalyst.errors import AnalysisException
from minispark.catalyst.functions.registry import entries
from minispark.catalyst.optimizer.rules import rule
from minispark.errors import PySparkNotImplementedError, PySparkTypeError, PySparkValueError
from minispark.sql import Row, SparkSession
from minispark.sql import functions as F


@pytest.fixture(scope="module")
def spark():
    builder = SparkSession.builder.master("local[2]").config("spark.sql.session.timeZone", "UTC")
    with builder.getOrCreate() as session:
        yield session


def test_every_wrapper_calls_a_registered_function():
    others = {"broadcast", "call_function", "call_udf", *F.python.__all__}
    for name in sorted(set(F.__all__) - others):
        wrapper = getattr(F, name)
        arguments = [
            (lambda x: x) if "Callable" in str(parameter.annotation) else F.col("a")
            for parameter in inspect.signature(wrapper).parameters.values()
            if parameter.default is parameter.empty
        ]
        term = wrapper(*(["a"] if name in ("col", "column", "expr") else arguments))._term
        assert wrapper.__doc__
        assert not isinstance(term, syntax.Function) or term.name in entries(), name


def test_a_missing_function_is_named():
    with pytest.raises(AttributeError, match=r"lacks the function `reflect`\. It needs a JVM"):
        _ = F.reflect


@pytest.mark.parametrize(
    ("attempt", "named"),
    [
        (lambda spark: spark.udf.registerJavaFunction("f", "a.B"), "Java"),
        (lambda spark: spark.sql("SELECT parse_json('1')").toArrow(), "variants"),
    ],
)
def test_a_missing_feature_is_refused_by_name(spark, attempt, named):
    with pytest.raises(PySparkNotImplementedError, match=named):
        attempt(spark)


@pytest.mark.parametrize(
    ("key", "default", "other"),
    [
        ("spark.sql.legacy.ctePrecedencePolicy", "corrected", "LEGACY"),
        ("spark.sql.legacy.anything", "false", "true"),
    ],
)
def test_a_setting_that_would_not_be_obeyed_is_refused(spark, key, default, other):
    session = spark.newSession()
    session.conf.set(key, default)
    with pytest.raises(AnalysisException, match=key):
        session.conf.set(key, other)
    with pytest.raises(AnalysisException, match=key):
        SparkSession.builder.config(key, other).create()
    assert session.conf.get(key) == default


def test_values_that_spark_would_make_null_are_errors(spark):
    with pytest.raises(PySparkValueError, match="does not fit"):
        spark.createDataFrame([(2**63,)])
    late_float = spark.sparkContext.parallelize([(1,), (2.5,)]).toDF(["n"])
    with pytest.raises(Exception, match=r"cannot take 2\.5"):
        late_float.collect()


def test_a_bad_value_is_blamed_on_its_field(spark):
    with pytest.raises(PySparkTypeError, match=r"`s\.a\.element` is a int"):
        spark.createDataFrame([((["x"],),)], "s struct<a: array<int>>")


def _nullable(values):
    return st.none() | values


_CELLS = {
    "boolean": st.booleans(),
    "tinyint": st.integers(-128, 127),
    "bigint": st.integers(-(2**63), 2**63 - 1),
    "double": st.floats(allow_nan=False),
    "decimal(38,2)": st.integers(1 - 10**38, 10**38 - 1).map(lambda n: Decimal(f"{n}E-2")),
    "string": st.text(),
    "binary": st.binary(),
    "date": st.dates(),
    "timestamp_ntz": st.datetimes(),
    "interval day to second": st.timedeltas(dt.timedelta(-(10**6)), dt.timedelta(10**6)),
    "array<struct<a: date>>": st.lists(_nullable(st.builds(Row, a=_nullable(st.dates())))),
    "map<string,array<boolean>>": st.dictionaries(st.text(), _nullable(st.lists(st.booleans()))),
}


@settings(max_examples=20)
@given(st.lists(st.tuples(*map(_nullable, _CELLS.values())), max_size=12))
def test_values_survive_the_way_in_and_out(spark, rows):
    frame = spark.createDataFrame(rows, ", ".join(f"c{n} {kind}" for n, kind in enumerate(_CELLS)))
    assert frame.collect() == rows
    assert spark.createDataFrame(frame.toArrow().slice(1), frame.schema).collect() == rows[1:]


def test_rows_keep_their_order_across_batches(spark):
    rows = [(n, [str(n)]) for n in range(70_000)]
    frame = spark.createDataFrame(rows)
    assert frame.collect() == list(frame.toLocalIterator()) == rows
    assert frame.tail(2) == rows[-2:]


def test_a_sample_with_replacement_has_about_the_size_asked_for(spark):
    drawn = spark.range(10_000).sample(True, 2.0, 1)
    rows, different = drawn.agg(F.count("*"), F.count_distinct("id")).first()
    assert 19_000 < rows < 21_000
    assert 8_400 < different < 8_900


def test_a_split_has_each_row_once(spark):
    parts = spark.range(1000).repartition(3).randomSplit([1.0, 1.0, 2.0])
    assert sorted(row.id for part in parts for row in part.collect()) == list(range(1000))


def test_a_thousand_new_columns_run(spark):
    frame = spark.range(2)
    for n in range(1000):
        frame = frame.withColumn(f"c{n}", frame.id + n)
    assert frame.collect()[1] == (1, *range(1, 1001))


def test_a_rule_of_the_user_is_applied(spark):
    @rule()
    def halve_ranges(plan):
        if isinstance(plan, plans.Range) and len(plan.numbers) == 10:
            return plan.changed(numbers=plan.numbers[:5])
        return plan

    spark.experimental.extraOptimizations.append(halve_ranges)
    try:
        assert len(spark.range(10).collect()) == 5
    finally:
        spark.experimental.extraOptimizations = []
    assert len(spark.range(10).collect()) == 10


def test_naive_timestamps_are_in_the_zone_of_the_process(submit):
    run = submit(
        """
        import datetime as dt, sys
        from pyspark.sql import SparkSession, functions as F
        assert not {"pyarrow", "duckdb", "sqlglot", "numpy"} & sys.modules.keys()
        spark = SparkSession.builder.master("local[1]").getOrCreate()
        noon = dt.datetime(2024, 7, 1, 12)
        df = spark.createDataFrame([(noon,)], ["at"])
        row = df.select("at", F.unix_seconds("at"), df.at == noon).first()
        print(spark.conf.get("spark.sql.session.timeZone"), *row, "pandas" in sys.modules)
        """,
        env={"TZ": "America/New_York"},
    )
    assert run.stdout == "America/New_York 2024-07-01 12:00:00 1719849600 True False\n", run.stderr
