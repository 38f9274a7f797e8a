"""Load landed files into a history table, with lineage, a quarantine, UDFs and sessions."""
# ruff: noqa: F403, F405
import os

from pyspark.errors import *
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.window import *

LANDED = {
    "day=1/a.csv": "1,ann,10.50,2024-03-01 10:00:00\n2,bob,n/a,2024-03-01 10:01:00\n1,anne,20.00,2024-03-01 10:10:00\n",
    "day=2/b.csv": "1,anna,7.25,2024-03-01 10:20:01\n3,cy,12000000.00,2024-03-01 10:02:00\n",
}
for name, text in LANDED.items():
    os.makedirs(os.path.dirname(f"landed/{name}"))
    with open(f"landed/{name}", "w") as f:
        f.write(text)

spark = SparkSession.builder.config("spark.sql.warehouse.dir", os.path.abspath("wh")).getOrCreate()
base_name, title = F.udf(lambda path: path.rsplit("/")[-1]), spark.udf.register("title", lambda name: name.title())
schema = "id int, name string, paid decimal(10,2), at timestamp"

raw = spark.read.csv("landed", schema=f"{schema}, _corrupt_record string").withColumn("file", F.input_file_name()).cache()
raw.where("_corrupt_record IS NOT NULL").select(base_name("file").alias("file"), "_corrupt_record").show(truncate=False)
good = raw.where("_corrupt_record IS NULL").drop("_corrupt_record")
shops = spark.createDataFrame([(1, "north"), (3, "south")], "id int, shop string")
good.select("paid").summary("25%", "50%", "75%", "100%").show()

until = F.coalesce(F.lead("at").over(Window.partitionBy("id").orderBy("at")), F.lit("9999-12-31 23:59:59.999999").cast("timestamp"))
history = good.join(shops, "id").select("id", title("name").alias("name"), "paid", "at", until.alias("until"), base_name("file").alias("file"), "shop")
history.write.partitionBy("shop").saveAsTable("history")
spark.table("history").orderBy("id", "at").show(truncate=False)
spark.sql("CACHE TABLE visits AS SELECT title(shop) AS shop, count(*) AS n FROM history GROUP BY 1")
spark.sql("SELECT * FROM visits WHERE n > (SELECT min(n) FROM visits)").show()

good.groupBy("id", F.session_window("at", "10 minutes")).agg(F.sum("paid")).orderBy("id", "session_window").show(truncate=False)
gap = F.when(F.col("day") == 1, "1 minute 30 seconds").otherwise("1 day")
good.groupBy(F.session_window("at", gap).alias("visit")).count().orderBy("visit").show(truncate=False)
print(good.select(F.from_json(F.to_json(F.struct("id")).alias("j"), "map<string,int>")).columns)

for step in (
    lambda: spark.sql("UPDATE history SET paid = 0"),
    lambda: spark.sql("SELECT * FROM VALUES (array(1)), (array('a'))"),
    lambda: good.select(F.udf(lambda n: 1 / (n - 3), "double")("id")),
):
    try:
        step().collect()
    except PySparkException as e:
        print(type(e).__name__, e.getCondition())
spark.stop()
