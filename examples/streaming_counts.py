"""Count each page's visits per minute, exactly once. Usage: streaming_counts.py VISITS COUNTS

VISITS is a folder of JSON lines such as {"page": "home", "time": "2024-01-01T12:00:30Z"}. Each run
takes the files that are new, and appends to COUNTS the minutes that no visit can still come for.
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

if len(sys.argv) != 3:
    sys.exit(__doc__)

visits_folder, counts_folder = sys.argv[1:]

with SparkSession.builder.appName("visits per minute").getOrCreate() as spark:
    visits = spark.readStream.schema("page string, time timestamp").json(visits_folder)
    counts = (
        visits.withWatermark("time", "30 seconds")
        .groupBy(F.window("time", "1 minute"), "page")
        .count()
        .select(F.col("window.start").alias("minute"), "page", "count")
    )
    query = (
        counts.writeStream.option("checkpointLocation", f"{counts_folder}-checkpoint")
        .trigger(availableNow=True)  # Without this line, it waits for more files.
        .start(counts_folder, format="parquet")
    )
    query.awaitTermination()
    spark.read.parquet(counts_folder).orderBy("minute", "page").show()
