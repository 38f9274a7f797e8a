"""5 million rows from Parquet to a pandas DataFrame on the driver."""

import duckdb

ROWS = 5_000_000


def prepare(folder, scale):
    duckdb.sql(f"""
        COPY (SELECT range AS id, (hash(range) % 10000)::INTEGER AS shop,
                     (hash(range) % 100000) / 100 AS amount, 'item' || range % 5000 AS item,
                     TIMESTAMP '2024-01-01' + to_seconds(range) AS sold
              FROM range({int(ROWS * scale)}))
        TO '{folder}/orders.parquet'""")


def run(spark, folder):
    orders = spark.read.parquet(f"{folder}/orders.parquet").toPandas()
    return len(orders), int(orders.shop.sum()), str(orders.sold.max())
