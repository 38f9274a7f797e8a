"""Writing PostgreSQL and SQLite."""

import signal
import threading

import pytest
from support import wait_for

from minispark.errors import AnalysisException, PySparkException, SparkException
from minispark.sql import SparkSession

ATOMS = """
    1S AS b, -2147483648 AS c, 9223372036854775807L AS d, 0.1D AS f, -0.05 AS g,
    -12345678901234567890.123456789012345678 AS wide, CAST(1e-18 AS DECIMAL(38,18)) AS tiny,
    "it's \\\\ é" AS `a "name"; --`, '' AS empty, x'00ff' AS i, true AS j, DATE '1500-01-01' AS k,
    TIMESTAMP '2024-10-27 01:30:00.000001Z' AS l
"""
ARRAYS = """
    1.5F AS e, double('NaN') AS nan, array(1, null) AS m, array('a', null, '{"}') AS n,
    array(1.50, null) AS o, array(DATE '2024-01-01') AS p, array(TIMESTAMP '2024-01-01') AS q,
    array(x'00') AS r, array(true) AS s, CAST(array() AS ARRAY<DOUBLE>) AS t
"""


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[2,1]").getOrCreate() as session:
        yield session


def write(frame, database, mode=None, table="t", **options):
    frame.write.options(**options).jdbc(database.url, table, mode, database.properties)


def read(spark, database, **options):
    return spark.read.options(**options).jdbc(database.url, "t", properties=database.properties)


def test_values_come_back_as_they_were_written(spark, database, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    columns = f"{ATOMS}, {ARRAYS}" if "postgresql" in database.url else ATOMS
    row = spark.sql(f"SELECT {columns}")
    frame = row.union(spark.createDataFrame([[None] * len(row.columns)], row.schema.toNullable()))
    write(frame, database)
    back = read(spark, database)
    assert back.dtypes == frame.dtypes
    assert repr(back.collect()) == repr(frame.collect())


def test_a_timestamp_without_a_zone_keeps_its_clock(spark, database, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    frame = spark.sql("SELECT TIMESTAMP_NTZ '2024-03-31 02:30:00.5' AS x")
    write(frame, database)
    assert read(spark, database, preferTimestampNTZ=True).collect() == frame.collect()


def test_a_new_postgres_table_has_the_types_that_were_asked_for(spark, postgres):
    write(
        spark.sql("SELECT 1Y AS a, 'x' AS `B b`, 'y' AS c, 1.5 AS d, nullif(1, 2) AS e"),
        postgres,
        createTableColumnTypes="`b b` VARCHAR(5), d DECIMAL(9,3), e BIGINT",
        createTableOptions="WITH (fillfactor = 70)",
        tableComment="it's ours",
        batchsize=10,
    )
    assert postgres.run("""
        SELECT attname, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute
        WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum;
        SELECT reloptions, obj_description(oid) FROM pg_class WHERE relname = 't'
    """) == [
        "a|smallint|t",
        "B b|character varying(5)|t",
        "c|text|t",
        "d|numeric(9,3)|t",
        "e|bigint|f",
        "{fillfactor=70}|it's ours",
    ]


def test_each_mode_does_what_it_says(spark, database):
    def ids():
        return database.run("SELECT id FROM t ORDER BY id")

    write(spark.range(0), database, "append")
    assert ids() == []
    write(spark.range(2), database, "append")
    write(spark.range(9), database, "ignore")
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_ALREADY_EXISTS"):
        write(spark.range(9), database)
    assert ids() == ["0", "1"]
    write(read(spark, database).selectExpr("id + 5 AS id"), database, "overwrite")
    assert ids() == ["5", "6"]


def test_truncate_keeps_the_table_and_columns_are_matched_by_name(spark, database):
    database.run(
        "CREATE TABLE t (note text DEFAULT 'kept', s text, id int); INSERT INTO t (id) VALUES (9)"
    )
    write(spark.sql("SELECT 1L AS ID, 'a' AS s"), database, "overwrite", truncate=True)
    assert database.run("SELECT * FROM t") == ["kept|a|1"]
    with pytest.raises(AnalysisException, match="has no column `idd`"):
        write(spark.sql("SELECT 1 AS idd"), database, "append")


def test_strings_go_into_json_and_uuid_columns_and_are_never_cut_short(spark, postgres):
    postgres.run("CREATE TABLE t (j jsonb, u uuid[], s varchar(3), n int)")
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    write(spark.sql(f"SELECT '[1,2]' AS j, array('{uuid}') AS u"), postgres, "append")
    with pytest.raises(SparkException, match="too long"):
        write(spark.sql("SELECT 'long' AS s"), postgres, "append")
    with pytest.raises(SparkException, match="is of type integer"):
        write(spark.sql("SELECT '7' AS n"), postgres, "append")
    write(spark.sql("SELECT '7' AS n"), postgres, "append", stringtype="unspecified")
    assert postgres.run("SELECT * FROM t") == [f"[1, 2]|{{{uuid}}}||", "|||7"]


@pytest.mark.parametrize(
    ("mode", "options"), [("append", {}), ("overwrite", {"truncate": True}), ("overwrite", {})]
)
def test_f36_a_failed_write_leaves_the_table_as_it_was(spark, database, mode, options):
    database.run("CREATE TABLE t (id bigint PRIMARY KEY); INSERT INTO t VALUES (-1)")
    failing = spark.range(0, 100, 1, 4).selectExpr("id div (99 - id) AS id")
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        write(failing, database, mode, **options)
    twice = spark.range(100).selectExpr("id % 99 AS id")
    with pytest.raises(SparkException, match=r"(?i)unique|nonsense"):
        write(twice, database, mode, createTableOptions="nonsense", **options)
    assert database.run("SELECT * FROM t") == ["-1"]


def test_many_pieces_arrive_whole_and_in_order(spark, database):
    frame = spark.range(0, 3000, 1, 2).selectExpr("id", "repeat('x', 12000) AS s")
    write(frame.orderBy(frame.id.desc()), database)
    assert database.run("SELECT sum(length(s)) FROM t") == ["36000000"]
    assert database.run("SELECT id FROM t") == [str(n) for n in reversed(range(3000))]


def test_what_sqlite_would_change_is_refused(spark, sqlite):
    sqlite.run("CREATE TABLE t (x NUMERIC)")
    with pytest.raises(PySparkException, match="NaN"):
        write(spark.sql("SELECT double('NaN') AS x"), sqlite, "append")
    with pytest.raises(PySparkException, match=r"would round 1234567890\.123456789"):
        write(spark.sql("SELECT 1234567890.123456789 AS x"), sqlite, "append")
    with pytest.raises(PySparkException, match="a year outside"):
        write(spark.sql("SELECT TIMESTAMP '+12345-01-01' AS x"), sqlite, "append")
    write(spark.sql("SELECT CAST(1.5 AS DECIMAL(38,18)) AS x"), sqlite, "append")
    assert sqlite.run("SELECT * FROM t") == ["1.5"]


def test_a_type_without_a_column_is_refused_by_name(spark, database):
    with pytest.raises(AnalysisException, match="no type for `m`, which is map<int,int>"):
        write(spark.sql("SELECT map(1, 2) AS m"), database)


def test_ctrl_c_ends_a_write_that_the_database_holds_up(spark, postgres):
    postgres.run("CREATE TABLE t (id bigint CHECK (pg_sleep(100)::text = ''))")
    sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"

    def interrupt():
        wait_for(lambda: postgres.run(sleepers) == ["1"])
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        write(spark.range(1), postgres, "append")
    assert postgres.run(f"{sleepers}; SELECT count(*) FROM t") == ["0", "0"]
