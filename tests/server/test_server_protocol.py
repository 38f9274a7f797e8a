"""Statements, sessions, transactions, cancelling and limits."""

import contextlib
import os
import struct
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest
from psycopg import errors
from server_support import SLOW_QUERY, Raw
from support import wait_for

NO_OID = bytes(2)


def one(connection, query, *values):
    return connection.execute(query, values or None).fetchone()[0]


def cpu_of_tasks(server):
    children = psutil.Process(server.process.pid).children(recursive=True)
    total = 0
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += child.cpu_times().user
    return total


def wait_until_computing(server, before):
    wait_for(lambda: cpu_of_tasks(server) > before + 0.3)


def test_a_simple_query_runs_its_statements_up_to_the_first_error(db):
    cursor = db.execute("SELECT ';' /* ; */; ; SELECT 2 -- ;")
    assert [cursor.fetchall(), cursor.nextset(), cursor.fetchall()] == [[(";",)], True, [(2,)]]
    text = "SET a.b = é;\nSELECT 1::int8,\n  E''::text AS `a`, nope; SET a.b = 2"
    with pytest.raises(errors.UndefinedColumn, match="UNRESOLVED_COLUMN") as caught:
        db.execute(text)
    assert int(caught.value.diag.statement_position) == text.index("nope") + 1
    assert db.execute("SET a.b").fetchone() == ("a.b", "é")
    assert db.execute(" -- nothing").pgresult.status == psycopg.pq.ExecStatus.EMPTY_QUERY


@pytest.mark.parametrize(
    ("query", "state"),
    [
        ("SELEC 1", "42601"),
        ("SELECT 'open", "42601"),
        ("'open", "42601"),
        ("SELECT ?", "42601"),
        ("SELECT $1", "42P02"),
        ("SELECT * FROM absent", "42P01"),
        ("SELECT 1 / (id - 1) FROM range(3)", "22012"),
        ("SET standard_conforming_strings = on", "0A000"),
        ("SET client_encoding TO 'LATIN1'", "0A000"),
        ("SET fs.s3a.endpoint = elsewhere", "0A000"),
        ("BEGIN ISOLATION LEVEL SERIALIZABLE", "0A000"),
        ("FETCH 1 FROM absent", "34000"),
    ],
)
def test_an_error_has_its_sqlstate_and_keeps_the_connection(db, query, state):
    with pytest.raises(psycopg.Error) as caught:
        db.execute(query)
    assert caught.value.sqlstate == state
    assert one(db, "SHOW client_encoding") == "UTF8"


def test_double_quotes_hold_names_unless_the_session_asks_for_strings(db):
    query = 'SELECT "item" AS "a""`b" FROM shop.items ORDER BY item'
    cursor = db.execute(query)
    assert (cursor.description[0].name, cursor.fetchone()) == ('a"`b', ("café",))
    db.execute("SET spark.sql.ansi.doubleQuotedIdentifiers = false")
    assert one(db, 'SELECT "item" FROM shop.items') == "item"


def test_connections_share_the_catalog_and_nothing_else(server, db):
    db.execute("USE shop; SET spark.sql.ansi.enabled = false; CREATE TEMP VIEW mine AS SELECT 1")
    db.execute("SET timezone TO 'GMT-05:30'; CREATE TABLE default.ours AS SELECT 5 AS n")
    assert db.info.parameter_status("TimeZone") == "GMT-05:30"
    assert db.execute("SELECT 1 / 0, hour(timestamp_seconds(0))").fetchone() == (None, 5)
    with server.connect(options="-c spark.sql.caseSensitive=true") as other:
        assert one(other, "SELECT n FROM ours") == 5
        assert (one(other, "SHOW search_path"), one(other, "SHOW TIME ZONE")) == ("default", "UTC")
        for query in ("SELECT * FROM mine", "SELECT 1 / 0", "SELECT N FROM ours"):
            with pytest.raises(psycopg.Error):
                other.execute(query)
    db.execute("DISCARD ALL")
    assert db.execute("SET spark.sql.ansi.enabled").fetchone()[1] == "true"
    assert (one(db, "SHOW search_path"), one(db, "SHOW timezone")) == ("default", "UTC")
    with pytest.raises(errors.UndefinedTable):
        db.execute("SELECT * FROM mine")


def test_the_name_of_the_database_is_where_a_session_starts(server):
    for name, database in (("shop", "shop"), ("ada", "default"), ("postgres", "default")):
        with server.connect(dbname=name) as connection:
            assert one(connection, "SHOW search_path") == database
    with pytest.raises(psycopg.OperationalError, match="no database `shops`"):
        server.connect(dbname="shops")


def test_rollback_never_pretends_to_undo_a_write(server, db):
    db.execute("CREATE TABLE kept (n INT)")
    with server.connect(autocommit=False) as connection:
        warnings = []
        connection.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
        connection.execute("SHOW TABLES")
        connection.rollback()
        connection.execute("INSERT INTO kept VALUES (1); SAVEPOINT s; ROLLBACK TO s")
        assert warnings == ["This change is committed already. ROLLBACK cannot undo it."]
        with pytest.raises(errors.FeatureNotSupported, match="undid nothing"):
            connection.rollback()
        connection.read_only = True
        with pytest.raises(errors.ReadOnlySqlTransaction):
            connection.execute("DROP TABLE kept")
        assert one(connection, "SELECT count(*) FROM kept") == 1


def test_describing_a_statement_does_not_run_it(raw):
    raw.parse("CREATE TABLE never AS SELECT 1 AS n")
    raw.bind()
    raw.send("D", b"P", "")
    raw.parse("SELECT raise_error('ran'), price FROM shop.order_lines WHERE day = $2 LIMIT $1")
    raw.send("D", b"S", "")
    raw.parse("SELECT * FROM never")
    raw.send("D", b"S", "")
    kinds, bodies = raw.sync()
    assert kinds == "12n1tT1EZ"
    assert bodies[4] == struct.pack("!hii", 2, 23, 1082)
    assert b"price\0" + struct.pack("!ihihih", 0, 0, 1700, -1, (10 << 16 | 2) + 4, 0) in bodies[5]
    assert b"C42P01" in bodies[7]


def test_portals_are_suspended_at_their_limits_and_end_with_their_transaction(raw):
    raw.parse("SELECT id FROM range($1)", "numbers")
    for name, count in (("a", b"3"), ("b", b"1")):
        raw.bind(count, portal=name, statement="numbers")
    for name in "abaa":
        raw.execute(2, name)
    kinds, bodies = raw.sync()
    assert kinds == "122DDsDCDCCZ"
    assert [body[6:] for kind, body in zip(kinds, bodies, strict=True) if kind == "D"] == [
        b"0",
        b"1",
        b"0",
        b"2",
    ]
    raw.execute(1, "a")
    assert raw.sync()[0] == "EZ"


def test_after_an_error_messages_are_passed_over_until_sync(raw):
    raw.bind(statement="absent")
    raw.parse("SET a.b = skipped")
    raw.bind()
    raw.execute()
    raw.send("Q", "SET a.b = skipped")
    assert raw.sync()[0] == "EZ"
    for broken in (("P", b"no end"), ("B", "", "", b"\xff\xff"), ("P", "", b"\xff\0", NO_OID)):
        raw.send(*broken)
        assert raw.sync()[0] == "EZ"
    raw.parse("SET a.b")
    raw.bind()
    raw.execute()
    kinds, bodies = raw.sync()
    assert (kinds, bodies[2].endswith(b"<undefined>")) == ("12DCZ", True)


def test_a_prepared_statement_whose_types_have_changed_is_refused(db):
    db.execute("CREATE TEMP VIEW changing AS SELECT 1")
    db.pgconn.prepare(b"p", b"SELECT * FROM changing")
    db.pgconn.describe_prepared(b"p")
    db.execute("CREATE OR REPLACE TEMP VIEW changing AS SELECT 1.5F")
    assert b"must not change result type" in db.pgconn.exec_prepared(b"p", []).error_message


def test_a_slow_query_holds_up_no_other_and_cancelling_ends_its_job(server, db):
    with ThreadPoolExecutor() as threads, server.connect() as other:
        one(other, "SELECT 1")
        for _ in range(2):  # A job that lived on would leave no core for the second round.
            before = cpu_of_tasks(server)
            slow = threads.submit(db.execute, SLOW_QUERY)
            wait_until_computing(server, before)
            with server.socket() as stranger:
                wrong_key = struct.pack("!iiii", 16, 80877102, db.info.backend_pid, 0)
                stranger.sendall(wrong_key)
                assert stranger.recv(1) == b""
            assert one(other, "SELECT count(*) FROM shop.items") == 2
            assert not slow.done()
            db.cancel_safe()
            with pytest.raises(errors.QueryCanceled, match="client asked"):
                slow.result()
    assert one(db, "SELECT 1") == 1


def test_a_timeout_and_a_client_that_goes_end_the_job_too(server, db):
    for _ in range(2):  # Two jobs that lived on would take both cores.
        with contextlib.closing(server.connect()) as leaving:
            before = cpu_of_tasks(server)
            leaving.pgconn.send_query(SLOW_QUERY.encode())
            wait_until_computing(server, before)
    assert one(db, "SELECT 1") == 1
    db.execute("SET statement_timeout = '200ms'")
    for query in (SLOW_QUERY, "SELECT max(n) FROM pg_catalog.generate_series(1, 1e13::int8) t(n)"):
        with pytest.raises(errors.QueryCanceled, match="statement_timeout"):
            db.execute(query)


@pytest.mark.slow
def test_a_large_result_streams_in_bounded_memory_and_its_reader_blocks_nobody(server, db):
    memory, count = psutil.Process(server.process.pid).memory_info, 400_000
    assert one(db, "SELECT max(id) FROM range(9)") == 8
    before = most = memory().rss
    with server.connect() as connection, contextlib.closing(Raw(connection)) as reader:
        reader.send("Q", f"SELECT id, repeat('x', 1500) FROM range({count})")
        assert reader.receive()[0] == "T"
        for number in range(count):
            _, body = reader.receive()
            assert body[6:-1504] == b"%d" % number
            if number % 100_000 == 0:
                assert one(db, "SELECT 1") == 1
                most = max(most, memory().rss)
        assert reader.receive() == ("C", b"SELECT %d\0" % count)
    assert most - before < 150 << 20


def test_a_result_of_several_pages_keeps_its_order(db):
    query = "SELECT id, repeat('x', 500) FROM range(0, 30000, 1, 3) ORDER BY id DESC"
    assert [row[0] for row in db.execute(query)] == list(reversed(range(30000)))


def stored_results(server):
    """The large shuffle files. `walk` passes over folders that are removed meanwhile."""
    found = []
    for folder, _, names in os.walk(server.folder / "scratch"):
        for name in names if "shuffle-" in folder else ():
            with contextlib.suppress(FileNotFoundError):
                found += [f"{folder}/{name}"] * (os.path.getsize(f"{folder}/{name}") > 100_000)
    return found


def test_a_result_that_is_lost_midway_is_computed_again_and_closing_it_frees_the_disk(server, db):
    with db.cursor("lossy", withhold=True) as cursor:
        cursor.execute("SELECT id, repeat(md5(string(id)), 20) FROM range(40000)")
        assert cursor.fetchone()[0] == 0
        for path in stored_results(server):
            os.remove(path)
        assert [row[0] for row in cursor.fetchmany(20000)] == list(range(1, 20001))
        assert stored_results(server)
    wait_for(lambda: not stored_results(server))


@pytest.mark.parametrize(
    "garbage",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        b"\x7f\xff\xff\xff",
        bytes(4),
        struct.pack("!ii", 8, 2 << 16),
        struct.pack("!ii", 12, 3 << 16) + b"user",
        struct.pack("!ii", 16, 3 << 16) + b"user\0a\0\0" + b"Q\0\0\0\x0dSELECT 1\0",
        struct.pack("!ii", 16, 3 << 16) + b"user\0a\0\0" + b"p\0\0\0\x19SCRAM-SHA-256\0\0\0\0\3n,,",
    ],
)
def test_f58_garbage_is_refused_at_once_and_the_server_goes_on(server, db, garbage):
    answer = b""
    with server.socket() as stranger, contextlib.suppress(ConnectionResetError):
        stranger.sendall(garbage)
        while piece := stranger.recv(4096):
            answer += piece
    assert b"SFATAL" in answer
    assert one(db, "SHOW server_encoding") == "UTF8"


def test_f58_a_message_past_the_limit_is_refused_before_it_is_read(raw):
    raw.socket.sendall(b"Q" + struct.pack("!i", 17 << 20))
    assert b"the limit is 16" in raw.receive()[1]


def test_the_catalog_is_there_to_read_and_reaches_no_file(server, db):
    query = (
        "SELECT column_name, data_type, numeric_scale FROM information_schema.columns "
        "WHERE table_schema = %s AND table_name LIKE 'order\\\\_%%' ORDER BY ordinal_position"
    )
    assert db.execute(query, ["shop"]).fetchall() == [
        ("id", "bigint", 0),
        ("item", "text", None),
        ("price", "numeric", 2),
        ("day", "date", None),
        ("tags", "ARRAY", None),
    ]
    assert one(db, "SELECT version()").startswith("PostgreSQL 15.0 (minispark ")
    assert one(db, "SELECT pg_backend_pid()") == db.info.backend_pid
    assert psycopg.types.TypeInfo.fetch(db, "numeric").array_oid == 1231
    for refused in (
        f"SELECT * FROM pg_catalog.read_text('{server.folder / 'log'}')",
        f'SELECT * FROM pg_type, "{server.folder}/spark-warehouse/*/*/*.parquet"',
        "WITH x AS (DELETE FROM own.types RETURNING 1) SELECT * FROM pg_type",
    ):
        with pytest.raises(errors.FeatureNotSupported):
            db.execute(refused)
