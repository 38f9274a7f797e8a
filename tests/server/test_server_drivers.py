"""psql, and Debian's JDBC and ODBC drivers for PostgreSQL."""

import contextlib
import datetime as dt
import os
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
from server_support import SLOW_QUERY

JDBC_DRIVER = Path("/usr/share/java/postgresql.jar")
ODBC_DRIVER = "PostgreSQL Unicode"


def run_client(server, *command):
    environment = {"PGPASSWORD": server.password, "PGGSSENCMODE": "disable", "LC_ALL": "C.UTF-8"}
    run = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=110
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout.splitlines()


@pytest.fixture
def psql(server):
    if not shutil.which("psql"):
        pytest.skip("psql is not installed")
    url = f"postgresql://ada@127.0.0.1:{server.port}/shop"
    return lambda *commands: run_client(
        server, "psql", "-XAtq", "-vON_ERROR_STOP=1", url, *(f"-c{each}" for each in commands)
    )


def test_psql_queries_whole_and_through_a_cursor(psql):
    query = "SELECT * FROM order_lines ORDER BY id"
    expected = ['1|tea|2.50|2024-02-29|{hot,"a,b"}', "2|café|||"]
    assert psql(query, r"\set FETCH_COUNT 1", query) == expected * 2


def test_a_vector_is_sent_as_json(db):
    (vector,) = db.execute("SELECT array_to_vector_(array(1, 2))").fetchone()
    assert vector == {"type": 1, "size": None, "indices": None, "values": [1.0, 2.0]}


def test_psql_lists_and_describes_tables(psql):
    assert psql(r"\dt", r"\dv shop.it*", r"\dn shop", r"\df", r"\di") == [
        "shop|order_lines|table|ada",
        "shop|items|view|ada",
        "shop|ada",
    ]
    assert [line.rstrip("|") for line in psql(r"\d order_lines")] == [
        "id|bigint",
        "item|text",
        "price|numeric(10,2)",
        "day|date",
        "tags|text[]",
    ]
    more = "\n".join(psql(r"\d+ order_lines", r"\d+ items", r"\dt+", r"\l", r"\du", r"\d"))
    assert "the key" in more
    assert "what was sold" in more


@pytest.mark.slow
@pytest.mark.skipif(
    not (JDBC_DRIVER.exists() and shutil.which("javac")),
    reason="needs a JDK and libpostgresql-jdbc-java",
)
def test_the_jdbc_driver_browses_writes_reads_and_cancels(server):
    url = f"jdbc:postgresql://127.0.0.1:{server.port}/shop"
    java = "java", "-XX:TieredStopAtLevel=1", "-Duser.timezone=GMT+03:00", "-cp", JDBC_DRIVER
    assert run_client(server, *java, Path(__file__).with_name("Report.java"), url, SLOW_QUERY) == [
        "session: shop true 2 63",
        "schemas: [shop]",
        "tables: [order_lines/TABLE/what was sold, items/VIEW/null]",
        "columns: [id/-5/int8/the key, item/12/text/null, price/2/numeric/null, "
        "day/91/date/null, tags/2003/_text/null]",
        *["none: []"] * 6,
        "types: true true",
        "inserted: [1, 1]",
        'selected: [2 -1.250 2024-02-29 2024-07-01 12:34:56.789012 it\'s \\ [2, 7] {"k":2}]',
        "fetched: [0, 1, 2, 3, 4]",
        "timed out: 57014",
    ]


@pytest.mark.parametrize("options", ["", "UseDeclareFetch=1;Fetch=1"])
def test_the_odbc_driver_browses_writes_and_reads(server, options):
    pyodbc = pytest.importorskip("pyodbc", reason="needs unixodbc", exc_type=ImportError)
    if ODBC_DRIVER not in pyodbc.drivers():
        pytest.skip("odbc-postgresql is not installed")
    place = f"Server=127.0.0.1;Port={server.port};Database=shop;Uid=ada;Pwd={server.password}"
    with contextlib.closing(
        pyodbc.connect(f"Driver={ODBC_DRIVER};CommLog=0;{place};{options}")
    ) as db:
        cursor = db.cursor()
        tables = [(row.table_name, row.table_type) for row in cursor.tables(schema="shop")]
        assert sorted(tables) == [("items", "VIEW"), ("order_lines", "TABLE")]
        columns = [(row.column_name, row.type_name) for row in cursor.columns("order_lines")]
        assert columns[:3] == [("id", "int8"), ("item", "text"), ("price", "numeric")]
        assert cursor.primaryKeys("order_lines").fetchall() == []
        assert cursor.foreignKeys("order_lines").fetchall() == []
        assert cursor.statistics("order_lines").fetchall() == []
        assert cursor.getTypeInfo().fetchall()
        query = "SELECT item FROM order_lines WHERE id >= ? ORDER BY id"
        assert [row.item for row in cursor.execute(query, 1)] == ["tea", "café"]
        db.rollback()

        types = (
            "n BIGINT, x DOUBLE, price DECIMAL(9, 2), day DATE, at TIMESTAMP, s STRING, b BINARY"
        )
        moment = dt.datetime(2024, 2, 29, 1, 2, 3, 4)
        values = 2**40, 0.1, Decimal("1.25"), moment.date(), moment, "it's é \\", b"\0\xff"
        cursor.execute(f"CREATE OR REPLACE TABLE default.from_odbc ({types})")
        cursor.execute("INSERT INTO default.from_odbc VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        db.commit()
        with pytest.raises(pyodbc.ProgrammingError, match="42P01"):
            cursor.execute("SELECT * FROM absent")
        assert tuple(cursor.execute("SELECT * FROM default.from_odbc").fetchone()) == values
