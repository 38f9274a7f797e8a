"""A warehouse on a store."""

from concurrent.futures import ThreadPoolExecutor

from minispark.sql import SparkSession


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
