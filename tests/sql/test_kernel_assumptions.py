"""What generated statements count on DuckDB to do, on two threads and many row groups."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from minispark.sql import SparkSession
from minispark.sql import functions as F

pytestmark = pytest.mark.shared_context

ROWS, GROUPS = 300_000, 1000
# Every number below ROWS once, in no order.
MIXED = [n * 7919 % ROWS for n in range(ROWS)]


@pytest.fixture(params=["one task", "exchanges"])
def spark(sc, request):
    session = SparkSession(sc).newSession()
    if request.param == "exchanges":
        session.conf.set("spark.sql.shuffle.partitions", "3")
        session.conf.set("spark.sql.adaptive.enabled", "false")
    return session


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    file = tmp_path_factory.mktemp("numbers") / "numbers.parquet"
    columns = {"n": MIXED, "k": [n % GROUPS for n in MIXED]}
    pq.write_table(pa.table(columns), file, row_group_size=20_000)
    return str(file)


@pytest.fixture
def numbers(spark, path):
    frame = spark.read.parquet(path)
    frame.createOrReplaceTempView("numbers")
    return frame


def column(frame, position=0):
    return frame.toArrow().column(position).to_pylist()


def test_an_order_survives_the_operators_above_it(numbers):
    ordered = numbers.orderBy("n")
    assert column(ordered.selectExpr("n + 1 AS m").where("m % 2 = 0")) == [*range(2, ROWS + 1, 2)]
    assert column(ordered.limit(200_000).where("k >= 0").offset(5)) == [*range(5, 200_000)]
    assert column(ordered.selectExpr("explode(array(2 * n, 2 * n + 1))")) == [*range(2 * ROWS)]
    assert column(ordered.where("n >= (SELECT min(k) FROM numbers)")) == [*range(ROWS)]
    assert column(ordered.selectExpr("n + (SELECT min(k) FROM numbers)").limit(3)) == [0, 1, 2]
    numbered = ordered.select("n", F.monotonically_increasing_id().alias("id"))
    assert column(numbered.repartition(2).orderBy("id")) == [*range(ROWS)]


def test_every_group_sees_its_rows_in_the_order_of_a_sort(numbers):
    ordered = numbers.orderBy(F.desc("n"))
    groups = {k: [*range(k, ROWS, GROUPS)][::-1] for k in range(GROUPS)}
    found = ordered.groupBy("k").agg(F.first("n"), F.last("n"), F.collect_list("n")).collect()
    assert {k: rest for k, *rest in found} == {k: [g[0], g[-1], g] for k, g in groups.items()}
    kept = ordered.dropDuplicates(["k"]).collect()
    assert {row.k: row.n for row in kept} == {k: group[0] for k, group in groups.items()}


@pytest.mark.parametrize("grouped", [False, True])
def test_ids_random_numbers_and_samples_fall_to_the_same_rows_again(numbers, grouped):
    rows = numbers.groupBy("n").count() if grouped else numbers
    marked = rows.select("n", F.monotonically_increasing_id(), F.rand(7)).sample(0.5, 3)
    first, second = (marked.toArrow().sort_by("n") for _ in range(2))
    assert first.equals(second)
    assert len(set(first.column(1).to_pylist())) == len(first) == pytest.approx(ROWS / 2, rel=0.02)


def test_a_guarded_division_never_sees_the_rows_that_its_guard_drops(spark, numbers):
    expected = sum(1 for n in MIXED if n % GROUPS and n / (n % GROUPS) > 500)
    for query in [
        "SELECT count(*) FROM numbers WHERE k <> 0 AND n / k > 500",
        "SELECT count(*) FROM numbers WHERE NOT (k = 0 OR n / k <= 500)",
        "SELECT count_if(q > 500) FROM (SELECT n / k AS q FROM numbers WHERE k <> 0)",
        "SELECT count_if(CASE WHEN k <> 0 THEN n / k > 500 END) FROM numbers",
        "SELECT count_if(n / k > 500) FILTER (WHERE k <> 0) FROM numbers",
        "SELECT count(*) FROM numbers WHERE k > (SELECT min(id) FROM range(3)) AND n / k > 500",
        "SELECT count(*) FROM numbers JOIN range(3) ON id = n % 3 AND k + id > id AND n / k > 500",
    ]:
        assert column(spark.sql(query)) == [expected], query


NAN, ZERO, MINUS_ZERO = "double('NaN')", "0.0D", "double('-0.0')"
# Groups of equal values, in ascending order.
KEYS = {
    "int": [["-300"], ["-1"], ["2", "2"], ["256"]],
    "double": [["-1.0D"], [ZERO, MINUS_ZERO], ["double('inf')"], [NAN, f"-{NAN}"]],
    "array": [["array()"], ["array(NULL)"] * 2, [f"array({ZERO})", f"array({MINUS_ZERO})"]],
}


@pytest.mark.parametrize("kind", KEYS)
def test_hashes_and_sort_keys_agree_with_comparisons(sc, kind):
    spark = SparkSession(sc).newSession()
    spark.conf.set("spark.sql.shuffle.partitions", "3")
    spark.conf.set("spark.sql.leafNodeDefaultParallelism", "2")
    spark.conf.set("spark.sql.adaptive.enabled", "false")
    groups = list(enumerate(KEYS[kind]))
    rows = [f"({rank}, {key})" for rank, group in groups for key in group]
    spark.sql(f"SELECT * FROM VALUES {', '.join(rows[::-1])} t(rank, k)").createTempView("t")
    ranks = [rank for rank, group in groups for _ in group]
    assert column(spark.sql("SELECT rank FROM t ORDER BY k")) == ranks
    assert sorted(column(spark.sql("SELECT min(rank) FROM t GROUP BY k"))) == sorted(set(ranks))
    for hint in ("MERGE", "SHUFFLE_HASH"):
        joined = spark.sql(f"SELECT /*+ {hint}(r) */ l.rank FROM t l JOIN t r ON l.k = r.k")
        assert sorted(column(joined)) == [a for a in ranks for b in ranks if a == b], hint
