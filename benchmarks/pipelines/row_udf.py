"""A row-at-a-time Python function over 10 million rows."""

import duckdb

ROWS = 10_000_000


def prepare(folder, scale):
    duckdb.sql(f"""
        COPY (SELECT range AS id, 'user' || (hash(range) % 100000) || '@host' || range % 50 AS email
              FROM range({int(ROWS * scale)}))
        TO '{folder}/users.parquet'""")


def run(spark, folder):
    from pyspark.sql import functions as F

    @F.udf("long")
    def score(number, email):
        return number % 7 + email.index("@")

    users = spark.read.parquet(f"{folder}/users.parquet")
    return users.agg(F.sum(score("id", "email"))).first()[0]
