"""Write sales as partitioned Parquet, and find each shop's best day. Usage: dataframes.py FOLDER"""

import sys

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

if len(sys.argv) != 2:
    sys.exit(__doc__)

with SparkSession.builder.appName("best days").getOrCreate() as spark:
    sales = spark.range(100_000).select(
        (F.col("id") % 3).alias("shop"),
        F.date_add(F.lit("2024-01-01").cast("date"), (F.col("id") % 31).cast("int")).alias("day"),
        (F.col("id") % 997 / 10).cast("decimal(6,2)").alias("amount"),
    )
    sales.write.partitionBy("shop").parquet(sys.argv[1])

    daily = (
        spark.read.parquet(sys.argv[1]).groupBy("shop", "day").agg(F.sum("amount").alias("total"))
    )
    rank = F.rank().over(Window.partitionBy("shop").orderBy(F.desc("total")))
    daily.withColumn("rank", rank).where("rank = 1").drop("rank").orderBy("shop", "day").show()
