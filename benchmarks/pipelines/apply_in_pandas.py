"""A pandas function over 10,000 groups of 100 rows."""

import duckdb

GROUPS = 10_000


def prepare(folder, scale):
    groups = max(int(GROUPS * scale), 1)
    duckdb.sql(f"""
        COPY (SELECT range % {groups} AS store, range // {groups} AS day,
                     (hash(range) % 1000)::DOUBLE AS units
              FROM range({groups * 100}))
        TO '{folder}/sales.parquet'""")


def run(spark, folder):
    from pyspark.sql import functions as F

    def centred(sales):
        return sales.assign(units=sales.units - sales.units.mean())

    sales = spark.read.parquet(f"{folder}/sales.parquet")
    result = sales.groupBy("store").applyInPandas(centred, sales.schema)
    return tuple(result.agg(F.count("*"), F.count_if(F.col("units") > 0)).first())
