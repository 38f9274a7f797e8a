"""What tables do here that Spark's own do only with Hive or Delta, and how queries follow them."""

import pytest

from minispark.errors import AnalysisException
from minispark.sql import functions as F


def rows(frame):
    return sorted(tuple(row) for row in frame.collect())


def test_write_to_matches_by_name_and_replaces_what_it_is_told_to(session):
    def frame(*values):
        return session.createDataFrame(values, "k string, n int")

    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        frame(("a", 1)).writeTo("t").replace()
    frame(("a", 1), ("b", 2)).writeTo("t").partitionedBy(F.col("k")).createOrReplace()
    frame(("a", 3), ("c", None)).writeTo("t").append()
    frame(("b", 4)).writeTo("t").overwritePartitions()
    frame(("d", 5)).writeTo("t").overwrite(F.col("n") < 2)
    assert set(map(tuple, session.table("t").collect())) == {
        (3, "a"),
        (4, "b"),
        (None, "c"),
        (5, "d"),
    }
    session.range(1).writeTo("t").using("json").replace()
    assert rows(session.table("t")) == [(0,)]


def test_a_table_can_be_replaced_by_a_query_of_itself(session):
    session.sql("CREATE TABLE t STORED AS ORC AS SELECT id FROM range(4)")
    held = session.table("t")
    session.sql("CREATE OR REPLACE TABLE t AS SELECT 'x' s, id FROM t WHERE id > 1")
    assert rows(held) == [(2,), (3,)]
    session.sql("CREATE OR REPLACE TABLE t AS SELECT 'x' id")
    with pytest.raises(AnalysisException, match=r"`id` .* has changed"):
        held.collect()


@pytest.mark.parametrize("kind", ["parquet", "orc", "avro", "json", "csv"])
def test_each_format_keeps_partitions_and_takes_new_columns(session, kind):
    session.sql(f"CREATE TABLE t (n INT, s STRING, k STRING) USING {kind} PARTITIONED BY (k)")
    session.sql(
        "FROM range(2) INSERT INTO t SELECT id, 'x', '01' INSERT INTO t SELECT 7, 'y', '1' LIMIT 1"
    )
    session.sql("ALTER TABLE t ADD COLUMN z INT")
    session.sql("INSERT OVERWRITE t PARTITION (k = '1') VALUES (8, 'z', 9)")
    assert rows(session.table("t")) == [
        (0, "x", None, "01"),
        (1, "x", None, "01"),
        (8, "z", 9, "1"),
    ]


def test_an_overwrite_replaces_a_partition_however_its_folder_is_spelled(session, tmp_path):
    for month in ("01", "02"):
        session.range(1).write.parquet(f"{tmp_path}/data/month={month}")
    session.sql(f"CREATE TABLE t USING parquet LOCATION '{tmp_path}/data'")
    session.catalog.recoverPartitions("t")
    session.createDataFrame([(5, 1)]).write.option("partitionOverwriteMode", "dynamic").insertInto(
        "t", True
    )
    assert rows(session.table("t")) == [(0, 2), (5, 1)]


def test_a_cached_table_follows_writes_to_its_path_and_other_applications(
    session, open_warehouse, warehouse, tmp_path
):
    session.range(1).write.saveAsTable("t", path=f"{tmp_path}/data")
    session.sql("CACHE TABLE t")
    session.range(1, 2).write.mode("append").parquet(f"{tmp_path}/data")
    assert rows(session.table("t")) == [(0,), (1,)]
    # Under another name, it shares nothing in memory with the first session.
    (tmp_path / "link").symlink_to(warehouse)
    open_warehouse(tmp_path / "link").sql("INSERT INTO t VALUES (2)")
    assert (rows(session.table("t")), session.catalog.isCached("t")) == ([(0,), (1,), (2,)], True)


def test_a_view_keeps_the_settings_that_it_was_made_with(
    session, open_warehouse, warehouse, tmp_path
):
    session.conf.set("spark.sql.ansi.enabled", False)
    session.sql("CREATE VIEW v AS SELECT int('x') n, string(timestamp_seconds(0)) t")
    (tmp_path / "link").symlink_to(warehouse)
    other = open_warehouse(tmp_path / "link", **{"spark.sql.session.timeZone": "Asia/Tokyo"})
    assert rows(other.table("v")) == [(None, "1970-01-01 00:00:00")]


def test_show_create_table_makes_the_same_table_again(session):
    session.sql(
        r"CREATE TABLE t (`a b` CHAR(2) DEFAULT 'x' COMMENT 'it\'s \\', "
        "m MAP<STRING, ARRAY<VARCHAR(3)>>, k INT) "
        "PARTITIONED BY (k) COMMENT ''' OPTIONS' TBLPROPERTIES ('a' 'b')"
    )
    text, columns = session.catalog.getCreateTableString("t"), session.table("t").schema
    session.catalog.dropTable("t")
    session.sql(text)
    assert (session.catalog.getCreateTableString("t"), session.table("t").schema) == (text, columns)


@pytest.mark.parametrize(
    ("how", "kept"),
    [
        ("USING parquet", []),
        ("USING parquet OPTIONS (partitionOverwriteMode 'dynamic')", [(1, "a")]),
        ("STORED AS PARQUET", [(1, "a")]),
    ],
)
def test_a_table_says_whether_an_overwrite_spares_other_partitions(session, how, kept):
    session.sql(f"CREATE TABLE t (n INT) {how} PARTITIONED BY (k STRING)")
    session.sql("INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    session.sql("INSERT OVERWRITE TABLE t PARTITION (k) SELECT 3, 'b'")
    assert rows(session.table("t")) == [*kept, (3, "b")]


def test_a_stored_view_cannot_call_a_function_of_one_session(session):
    session.udf.register("twice", lambda n: 2 * n, "int")
    assert session.sql("SHOW USER FUNCTIONS").first().function == "twice"
    with pytest.raises(AnalysisException, match="INVALID_TEMP_OBJ_REFERENCE"):
        session.sql("CREATE VIEW v AS SELECT twice(1) n")


def test_sessions_share_tables_but_not_their_database(session):
    session.sql("CREATE DATABASE d")
    session.sql("USE d")
    session.range(1).write.saveAsTable("t")
    other = session.newSession()
    assert (other.catalog.currentDatabase(), other.catalog.tableExists("t")) == ("default", False)
    assert rows(other.table("d.t")) == [(0,)]
