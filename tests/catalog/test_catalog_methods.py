"""The methods of `spark.catalog` that stand for statements."""

import pytest

from minispark.errors import AnalysisException


def test_a_database_with_tables_is_dropped_only_with_cascade(session):
    catalog = session.catalog
    catalog.createDatabase("shop")
    catalog.createDatabase("shop", ifNotExists=True)
    session.range(2).write.saveAsTable("shop.t")
    with pytest.raises(AnalysisException, match="SCHEMA_NOT_EMPTY"):
        catalog.dropDatabase("shop")
    catalog.dropDatabase("shop", cascade=True)
    assert [each.name for each in catalog.listDatabases()] == ["default"]


def test_views_are_listed_and_dropped(session):
    catalog = session.catalog
    session.range(2).write.saveAsTable("t")
    session.sql("CREATE VIEW v AS SELECT * FROM t")
    session.range(1).createGlobalTempView("g")
    assert [each.name for each in catalog.listViews()] == ["v"]
    catalog.dropView("v")
    assert catalog.listViews() == []
    assert [catalog.dropGlobalTempView("g") for _ in range(2)] == [True, False]


def test_a_table_shows_its_properties_and_partitions_and_is_emptied(session):
    catalog, rows = session.catalog, session.range(4).selectExpr("id", "id % 2 AS p")
    rows.writeTo("t").tableProperty("team", "data").partitionedBy("p").create()
    assert catalog.getTableProperties("t")["team"] == "data"
    assert [tuple(each) for each in catalog.listPartitions("t")] == [("p=0",), ("p=1",)]
    catalog.analyzeTable("t")
    described = session.sql("DESCRIBE EXTENDED t").filter("col_name = 'Statistics'")
    assert "4 rows" in described.first().data_type
    catalog.truncateTable("t")
    assert session.table("t").count() == 0


def test_cached_files_are_read_again_after_a_refresh_by_path(session, tmp_path):
    (tmp_path / "a.txt").write_text("one\n")
    lines = session.read.text(str(tmp_path)).cache()
    assert lines.count() == 1
    (tmp_path / "b.txt").write_text("two\n")
    assert lines.count() == 1
    session.catalog.refreshByPath(str(tmp_path))
    assert lines.count() == 2
