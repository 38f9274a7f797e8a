"""Infer the schema of 500 MB of JSON lines, and aggregate two of their fields."""

import os

EVENTS = """
SELECT
    n AS id,
    strftime(TIMESTAMP '2024-01-01' + to_seconds(n * 7), '%Y-%m-%dT%H:%M:%SZ') AS "at",
    ['view', 'click', 'cart', 'buy'][1 + n * 7 % 13 % 4] AS kind,
    {
        'name': 'user' || n * 7919 % 100003,
        'plan': CASE WHEN n % 5 > 0 THEN 'plan' || n % 3 END,
        'geo': {'lat': n * 31 % 900000 / 10000, 'lon': n * 17 % 1800000 / 10000}
    } AS "user",
    list_transform(range(n % 4), lambda tag: 'tag' || (n + tag) % 50) AS tags,
    n * 13 % 10000 / 4 AS amount,
    n % 11 = 0 AS mobile,
    'https://example.com/products/' || n * 104729 % 1000003 AS url
FROM range($rows) AS numbers(n)
"""
ROWS = 2_250_000


def prepare(folder, scale):
    import duckdb

    events = duckdb.sql(EVENTS, params={"rows": int(ROWS * scale)})
    path = os.path.join(folder, "events.json").replace("'", "''")
    events.query("events", f"COPY events TO '{path}' (FORMAT json)")


def run(spark, folder):
    from pyspark.sql import functions as F

    events = spark.read.json(os.path.join(folder, "events.json"))
    totals = events.groupBy("kind").agg(F.count("*"), F.sum("amount")).orderBy("kind")
    return events.schema.simpleString(), [tuple(row) for row in totals.collect()]
