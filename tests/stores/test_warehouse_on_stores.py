"""A warehouse on a store."""

from concurrent.futures import ThreadPoolExecutor

from minispark.catalyst.catalog.folders import move_files
from minispark.sql import SparkSession
from minispark.storage.filesystems import filesystem


def test_tables_are_kept_on_a_store(session, store):
    own = SparkSession(session.sparkContext, options={"spark.sql.warehouse.dir": f"{store}/wh"})
    own.sql("CREATE TABLE t PARTITIONED BY (k) AS VALUES (1, 'a'), (2, 'b') AS v(n, k)")
    statements = [
        "INSERT OVERWRITE t PARTITION (k = 'b') VALUES (3)",
        "INSERT INTO t VALUES (4, 'c')",
    ]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(own.sql, statements))
    own.sql("ALTER TABLE t RENAME TO u")
    for frame in (own.table("u"), session.read.parquet(f"{store}/wh/u")):
        assert sorted(map(tuple, frame.collect())) == [(1, "a"), (3, "b"), (4, "c")]
    own.sql("DROP TABLE u")
    own.sql("CREATE TABLE u (z INT)")
    assert own.table("u").count() == 0


def test_databases_and_tables_get_their_usual_folders_on_a_store(session, store):
    own = SparkSession(session.sparkContext, options={"spark.sql.warehouse.dir": f"{store}/wh"})
    own.sql("CREATE DATABASE shop")
    assert own.catalog.getDatabase("shop").locationUri == f"{store}/wh/shop.db"
    places = {"t": "t", "shop.t": "shop.db/t", "shop.u LOCATION 'a/../b'": "shop.db/b"}
    for n, (table, folder) in enumerate(places.items()):
        own.sql(f"CREATE TABLE {table} AS SELECT {n}")
        assert session.read.parquet(f"{store}/wh/{folder}").collect() == [(n,)]


def test_a_move_that_another_writer_finishes_first_is_done(session, store, monkeypatch):
    files = filesystem(f"{store}/staged")
    files.make_folders(store)
    with files.create(f"{store}/staged") as staged:
        staged.write(b"rows")

    def overtaken(self, source, target):
        publish(self, source, target)
        self.delete(source.path)
        publish(self, source, target)

    publish = type(files).publish
    monkeypatch.setattr(type(files), "publish", overtaken)
    move_files([(f"{store}/staged", f"{store}/placed")])
    assert files.stat(f"{store}/placed").size == 4
    assert files.stat(f"{store}/staged") is None
