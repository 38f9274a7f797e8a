"""The catalog through restarts, failures, other writers and bad names."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from minispark.catalyst.catalog.metastore import Metastore
from minispark.errors import AnalysisException, PySparkException, SparkException

SAMPLE = Path(__file__).parent / "stored" / "version_1"
OLD = [(1, "a"), (2, "b")]


def rows(session, query="TABLE t"):
    return sorted(tuple(row) for row in session.sql(query).collect())


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def filled(session):
    session.sql("CREATE TABLE t PARTITIONED BY (k) AS VALUES (1, 'a'), (2, 'b') AS v(n, k)")
    return session


def test_nothing_is_created_until_something_is_stored(session, warehouse):
    session.range(1).createTempView("v")
    for statement in (
        "SHOW TABLES",
        "DROP TABLE IF EXISTS t",
        "CREATE DATABASE IF NOT EXISTS default",
    ):
        session.sql(statement).collect()
    for statement in ("TABLE t", "DROP TABLE t", "CREATE TABLE nowhere.t (a INT)"):
        with pytest.raises(AnalysisException):
            session.sql(statement)
    assert not warehouse.exists()


def test_a_warehouse_of_format_version_1_opens_wherever_it_is(open_warehouse, warehouse):
    shutil.copytree(SAMPLE, warehouse)
    session = open_warehouse(warehouse)
    session.sql("INSERT INTO shop.orders (id, year) VALUES (3, 2025)")
    assert rows(session, "TABLE shop.orders") == [
        (1, "ab ", 2023),
        (2, "cd ", 2024),
        (3, "x  ", 2025),
    ]
    assert rows(session, "TABLE shop.recent") == [(2,), (3,)]
    assert session.catalog.getTable("shop.orders").description == "sold"
    assert [each.isBucket for each in session.catalog.listColumns("shop.orders")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(("text", "why"), [('{"version": 2}', "newer minispark"), ("{", "damaged")])
def test_a_newer_or_damaged_catalog_is_refused_and_left_alone(filled, warehouse, text, why):
    (warehouse / ".catalog" / "000000000099.json").write_text(text)
    before = files(warehouse)
    for statement in ("TABLE t", "DROP TABLE t", "CREATE TABLE u (a INT)"):
        with pytest.raises(SparkException, match=why):
            filled.sql(statement)
    assert files(warehouse) == before


@pytest.mark.parametrize(
    "start",
    ["CREATE OR REPLACE TABLE t AS", "CREATE TABLE u AS", "INSERT OVERWRITE t", "INSERT INTO t"],
)
def test_a_failed_write_changes_nothing(filled, warehouse, start):
    before = files(warehouse)
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        filled.sql(f"{start} SELECT int(1 / (id - 7)) n, 'a' k FROM range(0, 8, 1, 2)")
    assert (rows(filled), files(warehouse)) == (OLD, before)


@pytest.mark.parametrize(
    ("statement", "new"),
    [
        ("CREATE OR REPLACE TABLE t AS SELECT 'other' z", {"t": [("other",)]}),
        ("INSERT OVERWRITE t VALUES (3, 'b'), (4, 'c')", {"t": [(3, "b"), (4, "c")]}),
        ("ALTER TABLE t RENAME TO u", {"u": OLD}),
        ("DROP TABLE t", {}),
    ],
)
def test_a_change_that_stops_at_any_step_is_whole_or_absent(
    filled, open_warehouse, warehouse, tmp_path, monkeypatch, statement, new
):
    """A copy of the warehouse before each step is what a kill at that step would leave."""
    copies = []

    def copying_first(step):
        def wrapped(*args, **kwargs):
            copies.append(shutil.copytree(warehouse, tmp_path / str(len(copies))))
            return step(*args, **kwargs)

        return wrapped

    with monkeypatch.context() as patch:
        for name in ("rename", "unlink"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        filled.sql(statement)
    found = []
    for session in map(open_warehouse, copies):
        found.append(
            {t.name: rows(session, f"TABLE {t.name}") for t in session.catalog.listTables()}
        )
    old = found.count({"t": OLD})
    assert 0 < old < len(found)
    assert found[old:] == [new] * (len(found) - old)


def test_threads_and_processes_lose_none_of_each_others_changes(filled, warehouse):
    script = f"""
from minispark.sql import SparkSession
builder = SparkSession.builder.master("local[1]")
with builder.config("spark.sql.warehouse.dir", {str(warehouse)!r}).getOrCreate() as spark:
    print(flush=True)
    for n in range(8):
        spark.sql(f"INSERT INTO t VALUES ({{n}}, 'process')")
        spark.sql(f"CREATE TABLE process_{{n}} (a INT)")
"""

    def work(n):
        session = filled.newSession()
        session.sql(f"INSERT INTO t VALUES ({n}, 'thread')")
        session.sql(f"CREATE TABLE thread_{n} (a INT)")
        try:
            session.sql(f"CREATE TABLE first AS SELECT {n} n")
        except AnalysisException as error:
            return error.getCondition()
        return n

    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with ThreadPoolExecutor(4) as pool:
            outcomes = list(pool.map(work, range(8)))
    assert other.returncode == 0
    [winner] = [each for each in outcomes if each != "TABLE_OR_VIEW_ALREADY_EXISTS"]
    assert rows(filled, "TABLE first") == [(winner,)]
    assert rows(filled) == sorted(OLD + [(n, k) for n in range(8) for k in ("process", "thread")])
    assert len(filled.catalog.listTables()) == 18


def test_a_table_that_appears_while_its_folder_is_checked_is_found(filled, monkeypatch):
    files_of = Metastore.files_of

    def overtaken(*args):
        monkeypatch.setattr(Metastore, "files_of", files_of)
        filled.sql("CREATE TABLE first AS SELECT 1 n")
        return files_of(*args)

    monkeypatch.setattr(Metastore, "files_of", overtaken)
    filled.sql("CREATE TABLE IF NOT EXISTS first AS SELECT 2 n")
    assert rows(filled, "TABLE first") == [(1,)]


@pytest.mark.parametrize("name", ["../x", "/tmp/x", ".catalog", "a/b", "", "x" * 300])
def test_a_name_cannot_leave_the_warehouse(filled, tmp_path, name):
    before = files(tmp_path)
    for form in (
        "CREATE DATABASE `{}`",
        "CREATE TABLE `{}` AS SELECT 1 a",
        "ALTER TABLE t RENAME TO `{}`",
    ):
        with pytest.raises(AnalysisException, match="INVALID_SCHEMA_OR_RELATION_NAME"):
            filled.sql(form.format(name))
    assert files(tmp_path) == before


def test_a_partition_value_cannot_leave_its_table(filled, warehouse):
    filled.sql("INSERT OVERWRITE t PARTITION (k = '../../[x]*') VALUES (3)")
    filled.sql("ALTER TABLE t ADD PARTITION (k = '..')")
    assert rows(filled) == [*OLD, (3, "../../[x]*")]
    filled.sql("ALTER TABLE t DROP PARTITION (k = '..'), PARTITION (k = '../../[x]*')")
    assert (rows(filled), sorted(os.listdir(warehouse))) == (OLD, [".catalog", "t"])


def test_drop_deletes_only_the_files_of_managed_tables(session, warehouse, tmp_path):
    home, outside = warehouse / "d.db", tmp_path / "outside"
    session.sql("CREATE DATABASE d")
    session.sql("CREATE TABLE d.t AS SELECT 1 a")
    session.sql("CREATE TABLE d.shared AS SELECT 4 a")
    session.sql(f"CREATE TABLE alias LOCATION '{home}/shared'")
    session.sql(f"CREATE TABLE inner LOCATION '{home}/t/_inner' AS SELECT 2 a")
    session.sql("CREATE TABLE d.external LOCATION 'beside' AS SELECT 3 a")
    outside.mkdir()
    (outside / "precious").touch()
    (home / "t" / "link").symlink_to(outside)
    (home / "notes.txt").touch()
    session.sql("DROP DATABASE d CASCADE")
    assert files(outside) == ["precious"]
    assert sorted(os.listdir(home)) == ["beside", "notes.txt", "shared", "t"]
    assert os.listdir(home / "t") == ["_inner"]
    assert rows(session, f"TABLE inner UNION TABLE alias UNION FROM parquet.`{home}/beside`") == [
        (2,),
        (3,),
        (4,),
    ]


def test_a_managed_table_does_not_take_over_files(session, warehouse):
    (warehouse / "t").mkdir(parents=True)
    (warehouse / "t" / "precious").touch()
    with pytest.raises(AnalysisException, match="LOCATION_ALREADY_EXISTS"):
        session.range(1).write.mode("overwrite").saveAsTable("t")
    assert files(warehouse) == ["t/precious"]


def test_a_table_cannot_be_put_over_the_warehouse(filled, tmp_path):
    with pytest.raises(AnalysisException, match="whole warehouse"):
        filled.range(1).write.saveAsTable("u", mode="overwrite", path=str(tmp_path))
    assert rows(filled) == OLD


def test_passwords_of_a_table_are_not_shown(session, warehouse, tmp_path):
    options = f"OPTIONS (url 'jdbc:sqlite:{tmp_path}/db', dbtable 'far', password 'hunter2')"
    session.sql(f"CREATE TABLE t USING jdbc {options} AS SELECT 1L a")
    session.sql("INSERT INTO t VALUES (2)")
    assert rows(session) == [(1,), (2,)]
    showing = (
        "DESCRIBE EXTENDED t",
        "SHOW CREATE TABLE t",
        "SHOW TBLPROPERTIES t",
        "EXPLAIN EXTENDED TABLE t",
        "SHOW TABLE EXTENDED LIKE 't'",
    )
    texts = [str(session.sql(statement).collect()) for statement in showing]
    with pytest.raises(AnalysisException) as error:
        session.sql(
            "CREATE TABLE u USING jdbc OPTIONS (url 'x://me:hunter2@y?password=hunter2', "
            "password 'hunter2' oops)"
        )
    assert not any("hunter2" in text for text in [*texts, str(error.value)])
    newest = max((warehouse / ".catalog").glob("*.json"))
    assert json.loads(newest.read_text())["tables"][0]["options"]["password"] == "hunter2"
    assert newest.stat().st_mode & 0o077 == 0


def test_another_catalog_is_refused_rather_than_replaced_by_ours(open_warehouse, warehouse):
    session = open_warehouse(warehouse, **{"hive.metastore.uris": "thrift://127.0.0.1:1"})
    with pytest.raises(AnalysisException, match=r"hive\.metastore\.uris"):
        session.sql("SHOW TABLES")
