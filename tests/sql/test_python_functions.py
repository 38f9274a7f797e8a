"""Where Python functions can stand in a query, how often they are called, and how they fail."""

import datetime as dt
import sqlite3
import threading
from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from minispark import SparkContext, TaskContext
from minispark.errors import AnalysisException, PySparkPicklingError, PythonException
from minispark.sql import Row, SparkSession, Window
from minispark.sql import functions as F


@pytest.fixture(scope="module")
def session():
    with SparkContext("local[2,1]", "python-functions") as context:
        yield SparkSession(context)


def column(frame):
    return [row[0] for row in frame.collect()]


def counting(session, deterministic=True):
    calls = session.sparkContext.accumulator(0)

    def doubled(value):
        calls.add(1)
        return value * 2

    function = F.udf(doubled, "long")
    return (function if deterministic else function.asNondeterministic()), calls


def test_a_result_that_is_used_again_is_computed_once(session):
    doubled, calls = counting(session)
    frame = session.range(100).withColumn("d", doubled("id")).where("d >= 100")
    assert frame.selectExpr("d + d", "d * d").agg(F.count("*")).first()[0] == 50
    assert calls.value == 100


def test_other_filters_and_limits_go_below_the_function(session):
    doubled, calls = counting(session)
    frame = session.range(1000).withColumn("d", doubled("id"))
    assert column(frame.where("id < 3").select("d")) == [0, 2, 4]
    assert column(frame.select("d").limit(2)) == [0, 2]
    assert frame.count() == 1000
    assert calls.value == 5


def test_a_function_that_is_not_deterministic_sees_the_rows_as_written(session):
    doubled, calls = counting(session, deterministic=False)
    frame = session.range(10).select("id", doubled("id"), doubled("id")).where("id < 3")
    assert len(frame.collect()) == 3
    assert calls.value == 20


def test_a_function_of_constants_runs_in_tasks_for_each_row(session):
    doubled, calls = counting(session)
    assert column(session.range(3).select(doubled(F.lit(4)))) == [8, 8, 8]
    assert calls.value == 3


def test_a_function_guards_the_filters_after_it(session):
    texts = session.createDataFrame([("1",), ("x",), ("7",)], "s string")
    numbers = texts.where(F.udf(str.isdigit, "boolean")("s")).where(F.col("s").cast("int") > 3)
    assert column(numbers) == ["7"]


QUERIES = [
    "SELECT f(f(id) + 1), f(id) FROM t",
    "SELECT f(id) % 3 AS k, sum(f(id)), f(max(id)) FROM t GROUP BY f(id) % 3 HAVING f(count(*)) "
    "> 0",
    "SELECT f(id) % 2, count(*) FROM t GROUP BY ROLLUP (f(id) % 2)",
    "SELECT id FROM t ORDER BY -f(id) LIMIT 4",
    "SELECT id, sum(f(id)) OVER (PARTITION BY f(id) % 2 ORDER BY f(id)) FROM t",
    "SELECT * FROM t a JOIN t b ON f(a.id) = b.id",
    "SELECT * FROM t a FULL JOIN t b ON f(a.id) = f(b.id) + 2",
    "SELECT * FROM t a JOIN t b ON f(a.id - b.id) = 3 AND a.id > 4",
    "SELECT * FROM t a, t b, t c WHERE f(a.id) = b.id AND c.id = f(b.id)",
    "SELECT id FROM t WHERE f(id) IN (SELECT f(id) * 2 FROM t)",
    "SELECT id, (SELECT max(f(b.id)) FROM t b WHERE b.id < f(a.id)) FROM t a",
    "SELECT id FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE f(b.id) = a.id * 3)",
    "SELECT f((SELECT max(id) FROM t)), f(1)",
    "SELECT explode(array(f(id), f(id + 1))) FROM t",
    "SELECT transform(array(1, 2), x -> x + f(id)) FROM t",
    "SELECT DISTINCT CASE WHEN f(id) > 3 THEN f(id % 2) END FROM t UNION ALL SELECT f(id) FROM t",
    "SELECT /*+ REPARTITION(2) */ first(f(id)) FROM (SELECT id FROM t ORDER BY id DESC)",
    "WITH RECURSIVE r(n) AS (SELECT 1L UNION ALL SELECT f(n) FROM r WHERE n < 4) SELECT n FROM r",
]


@pytest.mark.parametrize("query", QUERIES)
def test_a_function_stands_wherever_a_built_in_one_can(session, query):
    session.udf.register("f", lambda value: None if value is None else value + 1, "long")
    session.range(0, 9, 1, 2).createOrReplaceTempView("t")
    expected = session.sql(_inlined(query)).collect()
    assert sorted(map(repr, map(tuple, session.sql(query).collect()))) == sorted(
        map(repr, map(tuple, expected))
    )


def _inlined(query):
    return query.replace("f(", "try_add(1L, ")


def test_a_function_of_one_side_is_a_join_key(session, capsys):
    session.udf.register("g", lambda value: value + 1, "long")
    session.sql("SELECT * FROM range(9) a, range(9) b WHERE g(a.id) = b.id").explain()
    assert "HashJoin" in capsys.readouterr().out


def test_each_function_of_a_loop_keeps_its_own_variable(session):
    frame = session.range(1)
    for step in range(3):
        frame = frame.withColumn(f"c{step}", F.udf(lambda n: n + step, "long")("id"))  # noqa: B023
    assert frame.first() == (0, 0, 1, 2)


def test_functions_run_on_the_thread_of_one_core_tasks(session):
    def place(batches):
        connection = sqlite3.connect(":memory:")  # It refuses every thread but its own.
        for batch in batches:
            connection.execute("SELECT 1")
            is_main = threading.current_thread() is threading.main_thread()
            yield batch.assign(id=TaskContext.get().partitionId(), is_main=is_main)

    placed = session.range(400_000).mapInPandas(place, "id long, is_main boolean")
    assert sorted(placed.distinct().collect()) == [(0, True), (1, True)]


def test_an_error_shows_the_frame_and_the_shortened_input(session):
    def parse(text, base):
        return int(text, base)

    texts = session.createDataFrame([("1",), ("x" * 5000,)], "s string")
    with pytest.raises(PythonException) as raised:
        texts.select(F.udf(parse, "int")("s", base=F.lit(10))).groupBy().sum().collect()
    assert "return int(text, base)" in str(raised.value)
    assert "The input of parse was ('xxx" in str(raised.value)
    assert "base=10)" in str(raised.value)
    assert len(str(raised.value)) < 1500
    assert isinstance(raised.value.__cause__, ValueError)


def test_an_error_in_a_group_names_the_group(session):
    groups = session.range(10).groupBy((F.col("id") % 5).alias("k"))
    with pytest.raises(PythonException, match=r"(?s)ZeroDivision.*the group \(3,\), of 2 rows"):
        groups.applyInPandas(lambda key, pdf: pdf * (1 // (int(key[0]) - 3)), "id long").collect()


def stop(*_):
    return next(iter(()))


@F.udtf(returnType="n long")
class Stopping:
    def eval(self):
        return stop()


def _stop_group(pdf):
    return stop()


STOPPED = {
    "udf": lambda frame: frame.select(F.udf(stop)("id")),
    "pandas_udf": lambda frame: frame.select(F.pandas_udf(stop, "long")("id")),
    "aggregate": lambda frame: frame.agg(F.pandas_udf(stop, "long", 202)("id")),
    "applyInPandas": lambda frame: frame.groupBy("id").applyInPandas(_stop_group, "id long"),
    "mapInPandas": lambda frame: frame.mapInPandas(lambda b: (stop() for _ in b), "id long"),
    "udtf": lambda frame: Stopping(),
}


@pytest.mark.parametrize("form", STOPPED)
def test_f38_stop_iteration_fails_the_task(session, form):
    with pytest.raises(PythonException, match="StopIteration"):
        STOPPED[form](session.range(3)).collect()


def test_a_function_that_cannot_be_sent_names_the_culprit(session):
    lock = threading.Lock()
    with pytest.raises(PySparkPicklingError, match="It captures lock"):
        F.udf(lambda value: lock and value)("id")


@pytest.mark.parametrize("count", [1, 4])
def test_a_pandas_function_must_give_a_value_for_each_row(session, count):
    def iterated(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        for _ in batches:
            yield pd.Series(range(count))

    for function in (iterated, lambda _: pd.Series(range(count))):
        with pytest.raises(PythonException, match=f"gave {count} for 3"):
            session.range(3).select(F.pandas_udf(function, "long")("id")).collect()


def test_nulls_leave_integers_exact_and_change_the_dtype_of_their_own_group_only(session):
    big = 2**60 + 1
    rows = [(1, big, [big]), (2, big, [big, None]), (2, None, [None]), (3, big, [big])]
    frame = session.createDataFrame(rows, "k int, n long, ns array<long>")
    result = frame.groupBy("k").applyInPandas(lambda pdf: pdf, frame.schema)
    assert result.collect() == rows
    dtypes = frame.groupBy("k").applyInPandas(
        lambda pdf: pdf.assign(k=str(pdf.n.dtype))[["k"]], "k string"
    )
    assert column(dtypes) == ["int64", "Int64", "Int64", "int64"]


def test_groups_that_span_batches_arrive_whole_and_in_order(session):
    def summary(key, pdf):
        return pd.DataFrame([(key[0], len(pdf), pdf.id.is_monotonic_increasing)])

    size = F.when(F.col("id") < 300_000, -1).otherwise(F.col("id") % 50)
    groups = session.range(400_000).groupBy(size)
    rows = groups.applyInPandas(summary, "k int, n int, ordered boolean").collect()
    assert sorted(rows) == [(-1, 300_000, True), *[(k, 2000, True) for k in range(50)]]


def test_more_groups_take_more_tasks_and_not_larger_ones(session):
    def largest_partition(rows):
        groups = session.range(rows).groupBy(F.col("id") % 200)
        sizes = groups.applyInArrow(lambda table: table, "id long")
        return max(column(sizes.groupBy(F.spark_partition_id()).count().select("count")))

    session.conf.set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "4m")
    try:
        assert largest_partition(500_000) < 3 * largest_partition(50_000)
    finally:
        session.conf.unset("spark.sql.adaptive.advisoryPartitionSizeInBytes")


def test_window_frames_match_those_of_a_built_in_aggregate(session):
    @F.pandas_udf("long")
    def total(values: pd.Series) -> int:
        return values.sum() if len(values) else None

    frame = session.range(40).selectExpr("id", "id % 3 AS k", "id div 7 AS t")
    by_key = Window.partitionBy("k")
    for window in (
        by_key,
        by_key.orderBy("t"),
        by_key.orderBy(F.desc("id")).rowsBetween(-3, -1),
        Window.orderBy("t").rangeBetween(1, 2),
    ):
        both = frame.select(total("id").over(window), F.sum("id").over(window)).collect()
        assert len(both) == 40
        assert all(ours == theirs for ours, theirs in both)


def test_a_table_function_may_give_many_rows_for_one(session):
    @F.udtf(returnType="n long")
    class UpTo:
        def eval(self, count):
            return ((n,) for n in range(count * 8192))

    joined = session.range(4).lateralJoin(UpTo(F.col("id").outer()), how="left")
    counts = joined.groupBy("id").agg(F.count("*"), F.count("n")).orderBy("id").collect()
    assert counts == [(0, 1, 0), *[(n, n * 8192, n * 8192) for n in (1, 2, 3)]]


def test_misplaced_functions_are_refused_by_name(session):
    add = F.udf(lambda a, b: a + b, "long")
    a, b = session.range(3).alias("a"), session.range(3).alias("b")
    with pytest.raises(AnalysisException, match="PYTHON_UDF_IN_ON_CLAUSE"):
        a.join(b, add("a.id", "b.id") == 1, "left").collect()
    with pytest.raises(AnalysisException, match="LAMBDA_FUNCTION_WITH_PYTHON_UDF"):
        a.select(F.transform(F.array("id"), lambda x: add(x, x)))


# What Spark 4.3 gives for each.
CONVERTED = [
    ("boolean", 1.5, True),
    ("boolean", np.True_, True),
    ("int", 1.5, 1),
    ("int", "1", 1),
    ("int", Decimal("1.255"), 1),
    ("int", np.int64(3), 3),
    ("double", True, 1.0),
    ("double", "1", 1.0),
    ("double", np.float32(1.5), 1.5),
    ("string", True, "true"),
    ("string", {"a": 1}, "{'a': 1}"),
    ("date", dt.datetime(2020, 1, 2, 3), dt.date(2020, 1, 2)),
    ("decimal(5,2)", Decimal("1.255"), Decimal("1.26")),
    ("decimal(5,2)", Decimal("1.245"), Decimal("1.24")),
    ("array<int>", np.array([1]), [1]),
    ("array<int>", {1}, [1]),
    ("array<string>", [1], ["1"]),
    ("a int, b int", {"a": 1}, (1, None)),
]


def constant(value, kind, **options):
    return F.udf(lambda: value, kind, **options)()


def test_results_of_other_types_are_converted(session):
    row = session.range(1).select([constant(value, kind) for kind, value, _ in CONVERTED]).first()
    assert list(row) == [expected for _, _, expected in CONVERTED]


@pytest.mark.parametrize(
    ("kind", "value"),
    [("int", True), ("int", float("nan")), ("decimal(5,2)", 1.5), ("array<int>", "a")],
)
def test_a_result_that_does_not_fit_is_an_error_unless_arrow_is_off(session, kind, value):
    with pytest.raises(PythonException, match="cannot take"):
        session.range(1).select(constant(value, kind)).collect()
    assert column(session.range(1).select(constant(value, kind, useArrow=False))) == [None]


def test_a_lateral_table_function_is_called_for_each_row_and_then_terminated(session):
    @F.udtf(returnType="n int")
    class Ending:
        def eval(self, count):
            yield from range(count)

        def terminate(self):
            yield (99,)

    session.udtf.register("ending", Ending)
    rows = session.sql("SELECT * FROM range(2), LATERAL ending(1)").collect()
    assert rows == [(0, 0), (1, 0), (1, 99)]


def test_a_pandas_aggregate_of_no_rows_gives_none_but_its_subquery_gives_null(session):
    session.udf.register("size_of", F.pandas_udf(len, "long", F.PandasUDFType.GROUPED_AGG))
    assert session.sql("SELECT size_of(id) FROM range(0)").collect() == []
    assert column(session.sql("SELECT (SELECT size_of(id) FROM range(0))")) == [None]


def test_a_time_beyond_nanoseconds_reaches_pandas(session):
    frame = session.sql("SELECT TIMESTAMP_NTZ '9999-12-31' AS far").toPandas()
    assert frame.far[0] == dt.datetime(9999, 12, 31)


def test_a_cogroup_has_every_key_of_either_side(session):
    def paired(key, left, right):
        return pd.DataFrame([(key[0], str(left.n.tolist()), str(right.w.tolist()))])

    left = session.createDataFrame([("a", 1), ("a", 2), ("b", 3), (None, 4)], "k string, n int")
    right = session.createDataFrame([(7, "a"), (8, "c"), (9, None)], "w long, k string")
    pairs = left.groupBy("k").cogroup(right.groupBy("k"))
    assert pairs.applyInPandas(paired, "k string, l string, r string").sort("k").collect() == [
        (None, "[4]", "[9]"),
        ("a", "[1, 2]", "[7]"),
        ("b", "[3]", "[]"),
        ("c", "[]", "[8]"),
    ]


def test_a_table_function_works_inside_a_lateral_subquery(session):
    @F.udtf(returnType="n int")
    class Below:
        def eval(self, count):
            yield from range(count)

    session.udtf.register("below", Below)
    query = "SELECT * FROM range(3), LATERAL (SELECT count(*) FROM below(id)) ORDER BY id"
    assert session.sql(query).collect() == [(0, 0), (1, 1), (2, 2)]


def test_struct_arguments_are_rows(session):
    frame = session.range(1).select(F.udf(lambda row: repr(row))(F.struct("id")))
    assert column(frame) == [repr(Row(id=0))]


def test_only_pandas_functions_need_pandas(submit, tmp_path):
    script = """
        import sys
        sys.modules["pandas"] = None
        from pyspark.sql import SparkSession, functions as F

        spark = SparkSession.builder.getOrCreate()
        print(spark.range(2).select(F.udf(lambda n: "pandas" in sys.modules)("id")).first()[0])
        try:
            spark.range(1).mapInPandas(lambda batches: batches, "id long")
        except ImportError as error:
            print(error)
    """
    lines = submit(script).stdout.splitlines()
    assert lines[0] == "false"
    assert "`mapInPandas` needs pandas: pip install" in lines[1]


@pytest.mark.slow
def test_a_group_larger_than_memory_is_an_error_unless_it_is_iterated(submit):
    script = """
        from typing import Iterator
        import pandas as pd
        from pyspark.sql import SparkSession

        def whole(pdf):
            return pd.DataFrame({"n": [len(pdf)]})

        def in_parts(parts: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            yield pd.DataFrame({"n": [sum(map(len, parts))]})

        spark = SparkSession.builder.getOrCreate()
        group = spark.range(2_000_000).selectExpr("repeat('x', 100) || id AS s").groupBy()
        print(group.applyInPandas(in_parts, "n long").first().n)
        group.applyInPandas(whole, "n long").first()
    """
    run = submit(script, "--master", "local[1]", "--conf", "spark.executor.memory=600m")
    assert run.stdout == "2000000\n"
    assert "[GROUP_TOO_LARGE]" in run.stderr


@pytest.mark.slow
def test_kernels_outlast_a_slots_first_database(submit):
    job = """
        from pyspark.sql import SparkSession

        ids = SparkSession.builder.getOrCreate().range(510, numPartitions=510)
        codes = ids.selectExpr("soundex('Robert' || id)", "spark_partition_id()").collect()
        assert codes == [("R163", n) for n in range(510)]
    """
    run = submit(job, "--master", "local[1]")
    assert run.returncode == 0, run.stderr
