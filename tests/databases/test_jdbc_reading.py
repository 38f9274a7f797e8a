"""Reading PostgreSQL and SQLite."""

import datetime as dt
import json
import traceback
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlencode

import pytest

from minispark.errors import PySparkException, SparkException
from minispark.sql import SparkSession
from minispark.sql import functions as F

HERE = Path(__file__).parent
RANGES = {"partitionColumn": "id", "lowerBound": 0, "upperBound": 9, "numPartitions": 2}


@pytest.fixture(scope="module")
def spark():
    builder = SparkSession.builder.master("local[2,1]")
    with builder.config("spark.sql.session.timeZone", "UTC").getOrCreate() as session:
        yield session


@pytest.fixture(autouse=True)
def machine_in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")


def read(spark, database, table=None, **options):
    given = {**database.properties, "url": database.url, "dbtable": table, **options}
    return spark.read.format("jdbc").options(**given).load()


def texts(frame):
    cast = frame.select([frame[n].cast("string") for n in range(len(frame.columns))])
    return [tuple(row) for row in cast.collect()]


def plan(frame, capsys):
    frame.explain()
    return capsys.readouterr().out


def test_postgres_types_and_values_are_those_that_spark_reads(spark, postgres, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    postgres.run((HERE / "postgres_types.sql").read_text())
    frame = read(spark, postgres, "kinds")
    shown = frame.withColumns({"a_by": F.hex("a_by"), "r_by": F.hex(frame.r_by[0])})
    found = {
        name: [kind, value] for (name, kind), value in zip(frame.dtypes, *texts(shown), strict=True)
    }
    assert found == json.loads((HERE / "postgres_types.json").read_text())
    nulls = read(spark, postgres, "(SELECT k.* FROM (SELECT) one LEFT JOIN kinds k ON false) t")
    assert nulls.dtypes == frame.dtypes
    assert set(nulls.first()) == {None}


def test_a_read_only_connection_learns_the_precision_of_a_query(spark, postgres):
    frame = read(
        spark,
        postgres,
        query="SELECT x FROM w -- a comment",
        prepareQuery="WITH w AS (SELECT 1.5::numeric(4,2) AS x WHERE false)",
        options="-c default_transaction_read_only=on",
    )
    assert (frame.dtypes, frame.count()) == ([("x", "decimal(4,2)")], 0)


@pytest.mark.parametrize(
    ("value", "custom", "wanted"),
    [
        ("'NaN'::numeric(5,2)", "double", "NaN"),
        ("1e30", "decimal(31,0)", "1" + "0" * 30),
        ("ARRAY[1e-30]", "array<double>", "[1.0E-30]"),
        ("ARRAY[[1, 2], [3, 4]]", "string", "{{1,2},{3,4}}"),
    ],
)
def test_a_postgres_value_that_does_not_fit_needs_a_chosen_type(
    spark, postgres, value, custom, wanted
):
    query = f"SELECT {value} AS x"
    with pytest.raises(PySparkException, match=r"`x` cannot be read as .*customSchema"):
        read(spark, postgres, query=query).collect()
    assert texts(read(spark, postgres, query=query, customSchema=f"X {custom}")) == [(wanted,)]


def test_an_average_is_rounded_as_in_spark_and_filtered_as_rounded(spark, postgres):
    frame = read(spark, postgres, query="SELECT avg(n) AS x FROM unnest(ARRAY[0, 1, 1]) n")
    assert texts(frame.where("x = 0.666666666666666667")) == [("0.666666666666666667",)]


def test_custom_types_convert_as_in_spark(spark, postgres):
    query = "SELECT 1.9 AS a, 2 AS b, true AS c, timestamp '2024-07-01 12:00' AS d"
    frame = read(spark, postgres, query=query, customSchema="a int, b string, c string, z int")
    assert texts(frame) == [("1", "2", "t", "2024-07-01 12:00:00")]
    assert (
        read(spark, postgres, query=query, preferTimestampNTZ=True).dtypes[3][1] == "timestamp_ntz"
    )


def test_sqlite_columns_get_their_declared_types_even_after_many_nulls(spark, sqlite):
    sqlite.run("""
        CREATE TABLE t (a INTEGER, b INT, c FLOAT, d VARCHAR(3), e BLOB, f BOOLEAN, g DATE,
                        h DATETIME, i TIMESTAMP, j DECIMAL(10,2), k, l TIMESTAMP);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40000)
        INSERT INTO t (a) SELECT NULL FROM n;
        INSERT INTO t VALUES (9007199254740993, 2, 0.1, 'é', x'41', 1, '2024-02-29',
            '2024-02-29 01:02:03.000004', '2024-02-29T01:00:00+02:00', 19.99, 1.5, 1709164800123);
    """)
    frame = read(spark, sqlite, "t")
    assert ", ".join(kind for _, kind in frame.dtypes) == (
        "bigint, int, double, string, binary, boolean, date, timestamp, timestamp, decimal(10,2), "
        "double, timestamp"
    )
    assert frame.count() == 40001
    assert "|".join(texts(frame)[-1]) == (
        "9007199254740993|2|0.1|é|A|true|2024-02-29|2024-02-29 01:02:03.000004|"
        "2024-02-28 23:00:00|19.99|1.5|2024-02-29 00:00:00.123"
    )
    counted = read(spark, sqlite, query="SELECT count(*) AS n, max(d) AS d FROM t;")
    assert [tuple(row) for row in counted.collect()] == [(40001, "é")]


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("INTEGER", "'12 apples'"),
        ("INTEGER", "1.5"),
        ("INTEGER", "''"),
        ("INT", "5000000000"),
        ("REAL", "'n/a'"),
        ("BOOLEAN", "2"),
        ("DECIMAL(5,1)", "0.25"),
        ("DECIMAL_TEXT(38,18)", "'1' || printf('%030d', 0) || '.' || printf('%018d', 0)"),
        ("NUMERIC", "1e300"),
        ("NUMERIC", "1e-300"),
        ("TEXT", "x'ff'"),
        ("TEXT", "CAST(x'ff' AS TEXT)"),
        ("DATE", "'01/02/2024'"),
        ("DATE", "'2024-01-02 10:00'"),
        ("TIMESTAMP", "1709164800"),
    ],
)
def test_a_sqlite_value_of_another_type_is_an_error(spark, sqlite, declared, value):
    sqlite.run(f"CREATE TABLE t (x {declared}); INSERT INTO t VALUES (NULL), ({value})")
    with pytest.raises(PySparkException, match="`x` cannot be read as"):
        read(spark, sqlite, "t").collect()


def test_a_pushed_filter_does_not_hide_a_sqlite_value_of_another_type(spark, sqlite):
    sqlite.run("CREATE TABLE t (x INTEGER); INSERT INTO t VALUES (7), ('many')")
    with pytest.raises(PySparkException, match="'many'"):
        read(spark, sqlite, "t").where("x > 5").collect()
    assert texts(read(spark, sqlite, "t", customSchema="x string")) == [("7",), ("many",)]


FILTERED = """
    CREATE TABLE t (id int, "a ""b" smallint, s text {collation}, f real, n numeric(5,2), d date,
                    ts timestamp, ok boolean);
    INSERT INTO t VALUES (1, 1, 'a', 0.1, 1.5, '2024-01-01', '2024-01-01 10:00:00', true),
        (2, 2, 'A', {nan}, -1, {endless}, '2024-01-01 11:00:00', false),
        (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        (4, 4, 'it''s 5%_\\', -0.0, 0, '2023-01-01', '2024-01-01 09:00:00', true),
        (5, 5, 'é', 3, 2, '2025-01-01', '2025-01-01 00:00:00', false),
        (6, 6, 'B', 3, 2, '2025-01-01', '2025-01-01 00:00:00', false);
"""
PUSHED_TO_BOTH = [
    '`a "b` > 2',
    "3 >= id",
    "id IN (1, 4) OR s IS NULL",
    "NOT (s <=> 'a')",
    "s = 'a'",
    "s <> 'a'",
    "s NOT IN ('a', 'b')",
    "s < 'a'",
    "s LIKE 'a%'",
    r"""contains(s, "'s 5%_\\")""",
    "ok",
    "d IS NOT NULL",
]
PUSHED_TO_POSTGRES = [
    "f > 1",
    "f = double('NaN')",
    "f > 0.1",
    "f = 0",
    "n >= 1.5",
    "d > '2024-01-01'",
    "ts < '2024-01-01 10:30:00'",
]
KEPT = ["id NOT IN (1, NULL)", "d <= '9999-12-31'", "upper(s) = 'A'", "id / 2 = 1", "s LIKE '_'"]


def test_filters_go_to_the_database_only_where_its_answer_is_sparks(spark, database, capsys):
    if is_postgres := "postgresql" in database.url:
        database.run(
            "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic "
            "= false)"
        )
    nan, endless = ("'NaN'", "'infinity'") if is_postgres else ("9e999", "'9999-12-31'")
    database.run(FILTERED.format(collation="COLLATE nocase", nan=nan, endless=endless))
    table, whole = (read(spark, database, "t", pushDownPredicate=each) for each in (True, False))
    for condition in PUSHED_TO_BOTH + PUSHED_TO_POSTGRES + KEPT:
        pushed = table.where(condition).select("id")
        assert pushed.collect() == whole.where(condition).select("id").collect(), condition
        is_pushed = condition in PUSHED_TO_BOTH + PUSHED_TO_POSTGRES * is_postgres
        assert ("Where:" in plan(pushed, capsys)) == is_pushed, condition


def test_rows_and_columns_that_are_not_wanted_are_not_computed(spark, postgres):
    postgres.run("CREATE VIEW v AS SELECT n, 6 / n AS part FROM generate_series(0, 3) n")
    frame = read(spark, postgres, "v")
    assert (frame.count(), frame.agg(F.sum("n")).first()[0]) == (4, 6)
    assert texts(frame.where("n = 2")) == [("2", "3")]
    with pytest.raises(SparkException, match="division by zero"):
        frame.collect()


@pytest.mark.parametrize(
    ("column", "lower", "upper", "count", "sizes"),
    [
        ("id", 0, 10, 3, [7, 3, 25]),
        ("id", 0, 27, 5, [10, 5, 5, 5, 10]),
        ("ID", 0, 2, 5, [5, 30]),
        ("id", 4, 4, 5, [35]),
        ("id", -7, 20, 4, [5, 6, 6, 18]),
        ("half", 0, 10, 3, [10, 6, 19]),
        ("d", "2024-01-03", "2024-01-20", 3, [12, 5, 18]),
        ("ts", "2024-01-01 02:30:00", "2024-01-01 20:30:00", 3, [13, 6, 16]),
    ],
)
def test_partitions_hold_each_row_once_with_nulls_and_values_outside_the_bounds(
    spark, database, column, lower, upper, count, sizes
):
    start = dt.datetime(2024, 1, 1)
    rows = [
        f"({n}, {n / 2}, '{start.date() + dt.timedelta(n)}', '{start + dt.timedelta(hours=n)}')"
        for n in range(-3, 31)
    ]
    database.run(
        "CREATE TABLE t (id int, half decimal(5,1), d date, ts timestamp);"
        f"INSERT INTO t VALUES (NULL, NULL, NULL, NULL), {', '.join(rows)}"
    )
    frame = spark.read.jdbc(
        database.url, "t", column, lower, upper, count, None, database.properties
    )
    parts = frame.rdd.glom().collect()
    assert list(map(len, parts)) == sizes
    assert {row.half for part in parts for row in part} == {
        None,
        *(Decimal(n) / 2 for n in range(-3, 31)),
    }


def test_each_predicate_is_a_partition_and_each_action_reads_anew(spark, database):
    database.run("CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2), (3), (4)")
    predicates = ["id = 1 OR id = 2", "id >= 4 -- the rest"]
    frame = spark.read.jdbc(
        database.url, "t", predicates=predicates, properties=database.properties
    )
    assert frame.where("id > 1").rdd.map(tuple).glom().collect() == [[(2,)], [(4,)]]
    database.run("INSERT INTO t VALUES (5)")
    assert frame.count() == 4


def test_the_session_statements_run_before_the_query(spark, database):
    database.run("CREATE TABLE t (id int)")
    first = "CREATE TEMP TABLE own (s text); INSERT INTO own VALUES ('a;b');"
    assert texts(read(spark, database, "own", sessionInitStatement=first, fetchsize=10)) == [
        ("a;b",)
    ]


def test_a_semicolon_in_a_comment_a_name_or_a_trigger_ends_no_statement(spark, sqlite):
    sqlite.run("CREATE TABLE t (id int)")
    first = """
        CREATE TEMP TABLE own ("s;" text); -- It's one; not two.
        CREATE TEMP TABLE [other;] (s text); /* Nor
        ; here. */
        CREATE TEMP TRIGGER twice AFTER INSERT ON `other;` BEGIN
            INSERT INTO own VALUES (new.s); INSERT INTO own VALUES ('it''s;');
        END;
        INSERT INTO "other;" VALUES ('--')
    """
    assert texts(read(spark, sqlite, "own", sessionInitStatement=first)) == [("--",), ("it's;",)]
    with pytest.raises(Exception, match="incomplete input"):
        read(spark, sqlite, "t", sessionInitStatement=first.partition("END")[0]).collect()


def test_a_query_that_takes_too_long_is_cancelled(spark, postgres):
    with pytest.raises(SparkException, match="statement timeout"):
        read(spark, postgres, query="SELECT pg_sleep(100)::text AS x", queryTimeout=1).collect()


def test_a_connection_that_is_lost_midway_gives_no_short_answer(spark, postgres):
    ending = "CASE WHEN n = 50000 THEN pg_terminate_backend(pg_backend_pid()) END"
    with pytest.raises(SparkException, match="terminating connection") as caught:
        read(spark, postgres, query=f"SELECT {ending} x FROM generate_series(1, 99999) n").collect()
    assert "contextlib" not in str(caught.value)


def test_properties_can_be_in_the_url(spark, postgres):
    postgres.run("CREATE SCHEMA IF NOT EXISTS other; CREATE OR REPLACE VIEW other.v AS SELECT 1 x")
    url = f"{postgres.url}?{urlencode({**postgres.properties, 'currentSchema': 'other'})}"
    assert texts(spark.read.jdbc(url, "v", properties={"driver": "org.postgresql.Driver"})) == [
        ("1",)
    ]


def test_passwords_are_in_no_plan_setting_or_error(spark, postgres, capfd):
    postgres.run("CREATE TABLE t (id int)")
    address = f"127.0.0.1:{postgres.port}"
    secret = "hunter2"
    right = f"{postgres.url}?{urlencode(postgres.properties)}"
    frame = spark.read.jdbc(right, "t")
    for mode in ("extended", "formatted", "cost", "codegen"):
        frame.where("id > 0").explain(mode)
    spark.conf.set("job.database", right)
    print(frame, frame._plan, frame.rdd.toDebugString(), spark.sql("SET job.database").collect())
    postgres.run("DROP TABLE t")
    urls = [
        f"{postgres.url}?user=owner&password={secret}",
        f"{postgres.url}?user=owner&password={secret}&sslmode={secret}",
        f"{postgres.url}?pasword={secret}",
        f"{postgres.url};password={secret}",
        f"jdbc:postgresql://owner:{secret}@{address}/postgres",
        f"postgresql://owner:{secret}@{address}/postgres",
        f"jdbc:mysql://{address}/db?password={secret}",
    ]
    for attempt in [frame.collect, *(lambda url=url: spark.read.jdbc(url, "t") for url in urls)]:
        with pytest.raises(PySparkException) as caught:
            attempt()
        print(*traceback.format_exception(caught.value), repr(caught.value))
    shown = "".join(capfd.readouterr())
    assert "password authentication failed" in shown
    assert secret not in shown
    assert postgres.properties["password"][:4] not in shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": "jdbc:oracle:thin:scott/tiger@db"}, "does not support oracle databases"),
        ({"url": "jdbc:sqlite::memory:"}, "must name a file"),
        ({"driver": "com.mysql.jdbc.Driver"}, "the driver com.mysql.jdbc.Driver"),
        ({"query": "SELECT 1"}, "either the option dbtable or the option query"),
        ({"dbtable": "missing"}, "no such table: .*missing"),
        ({"keytab": "k"}, "`keytab`"),
        ({"fetchsize": "many"}, "fetchsize must be a whole number"),
        ({"partitionColumn": "id"}, "go together"),
        (
            RANGES | {"partitionColumn": "s"},
            "must be a number",
        ),
        (RANGES | {"lowerBound": 10}, "not be above"),
        (RANGES | {"lowerBound": "x"}, "lowerBound"),
    ],
)
def test_bad_options_are_refused_by_name(spark, sqlite, options, message):
    sqlite.run("CREATE TABLE t (id int, s text)")
    with pytest.raises(PySparkException, match=message):
        read(spark, sqlite, "t", **options)


def test_reading_a_missing_sqlite_file_does_not_make_one(spark, sqlite):
    with pytest.raises(SparkException, match="does not exist"):
        read(spark, sqlite, "t")
    assert not sqlite.path.exists()
