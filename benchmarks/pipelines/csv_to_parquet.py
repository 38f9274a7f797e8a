"""Converts 1 GB of CSV to Parquet in a folder for each region, with a schema or by inference."""

import os

from pyspark.sql import functions as F

ROWS = 9_700_000
SCHEMA = (
    "id BIGINT, customer INT, region STRING, product STRING, quantity INT, price DOUBLE, "
    "is_gift BOOLEAN, ordered DATE, updated TIMESTAMP, note STRING"
)
ORDERS = """
    SELECT 3000000000 + n AS id,
        hash(n, 1) % 1000000 AS customer,
        'region-' || hash(n, 2) % 12 AS region,
        'product ' || hash(n, 3) % 5000 AS product,
        1 + hash(n, 4) % 50 AS quantity,
        hash(n, 5) % 100000 / 100 AS price,
        hash(n, 6) % 10 = 0 AS is_gift,
        DATE '2020-01-01' + (hash(n, 7) % 1500)::INT AS ordered,
        TIMESTAMP '2020-01-01' + to_seconds(hash(n, 8) % 130000000) AS updated,
        CASE hash(n, 9) % 10
            WHEN 0 THEN NULL
            WHEN 1 THEN 'ring twice, flat ' || hash(n, 10) % 300
            ELSE 'parcel ' || left(md5(n::VARCHAR), 10) END AS note
    FROM range($rows) AS numbers(n)
"""


def prepare(folder, scale):
    """Write the input."""
    import duckdb

    duckdb.execute("SET enable_progress_bar = false")
    orders = duckdb.sql(ORDERS, params={"rows": int(ROWS * scale)})
    orders.write_csv(os.path.join(folder, "orders.csv"))


def run(spark, folder, infers=False):
    """Convert it, and sum up what was written."""
    source, target = (os.path.join(folder, name) for name in ("orders.csv", "orders.parquet"))
    schema = None if infers else SCHEMA
    orders = spark.read.csv(source, schema, header=True, inferSchema=infers)
    orders.write.partitionBy("region").parquet(target, mode="overwrite")
    totals = spark.read.parquet(target).agg(F.count("*"), F.sum("quantity"), F.max("ordered"))
    return orders.dtypes, tuple(totals.first())
