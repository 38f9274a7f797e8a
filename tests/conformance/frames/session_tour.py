"""Use sessions, settings, views, query parameters and Parquet files."""
import datetime as dt

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

print(SparkSession.getActiveSession())
spark = SparkSession.builder.appName("tour").config(map={"my.key": True, "spark.sql.adaptive.localShuffleReader.enabled": "false"}).getOrCreate()
print(SparkSession.builder.config("other", 1).getOrCreate() is spark is SparkSession.active(), spark.conf.get("other"), spark.conf.get("my.key"))
print([spark.conf.get(f"spark.sql.{key}") for key in ("shuffle.partitions", "ansi.enabled", "session.timeZone", "mapKeyDedupPolicy")], spark.conf.get("spark.app.name"))
spark.conf.set("spark.sql.ansi.enabled", False)
other = spark.newSession()
print(spark.sql("SELECT 1 / 0").first(), other.conf.get("spark.sql.ansi.enabled"), spark.conf.get("nothing", None), spark.conf.getAll["other"])
spark.conf.unset("spark.sql.ansi.enabled")
print([spark.conf.isModifiable(key) for key in ("spark.sql.ansi.enabled", "spark.sql.warehouse.dir", "spark.master", "nothing")])
print(spark.sql("SET a.b = c d").collect(), spark.sql("SET a.b").collect(), spark.sql("RESET a.b").collect(), spark.sql("SET a.b").collect())
for zone in ("GMT+8", "-03:30", "PST"):
    spark.conf.set("spark.sql.session.timeZone", zone)
    print(spark.sql("SELECT string(timestamp_seconds(0))").first()[0])
spark.sql("SET TIME ZONE 'UTC'")

df = spark.createDataFrame([(n, f"k{n % 2}", dt.date(2024, 1, n)) for n in range(1, 6)], "n int, k string, day date")
df.createTempView("base")
df.createGlobalTempView("everywhere")
spark.sql("CREATE TEMP VIEW top (most) AS SELECT max(n) FROM base")
before = spark.table("top").collect()
df.where("n < 3").createOrReplaceTempView("BASE")
print(before, spark.read.table("top").collect(), other.table("global_temp.everywhere").count(), other.catalog.tableExists("base"))
print(spark.catalog.listTables(pattern="t*"), [t.name for t in spark.catalog.listTables("global_temp")], spark.catalog.listColumns("top"))
spark.catalog.cacheTable("top")
spark.sql("CACHE TABLE few AS SELECT * FROM base LIMIT 1")
print(spark.catalog.isCached("top"), spark.catalog.isCached("few"), spark.table("few").count())
spark.catalog.uncacheTable("top")
print(spark.catalog.isCached("top"), spark.catalog.dropTempView("few"), spark.catalog.dropTempView("few"), spark.catalog.currentDatabase(), spark.catalog.functionExists("abs"))

print(spark.sql("SELECT :a + n AS x, :s AS s FROM base WHERE day > :d", {"a": 1.5, "s": "it's", "d": dt.date(2024, 1, 1)}).collect())
print(spark.sql("SELECT ? AS a, ? AS b", [None, F.array(F.lit(1))]).collect())
print(spark.sql("SELECT {c}, {t[k]}, {s} AS s FROM {t} WHERE n > {least}", c=df.n, t=df, s="a'b\\", least=4).collect())

df.write.partitionBy("k").parquet("out")
df.limit(1).write.mode("append").format("parquet").option("compression", "gzip").partitionBy(["k"]).save("out")
df.write.parquet("out", mode="ignore")
back = spark.read.parquet("out")
print(back.dtypes, sorted(back.collect()))
df.select("n").write.save("out", mode="overwrite")
print(spark.read.schema("n int, z string").load(["out"]).agg(F.sum("n"), F.count("z")).collect())

for attempt in (
    lambda: spark.conf.get("nothing"), lambda: spark.conf.set("spark.sql.ansi.enabled", "x"), lambda: spark.conf.set("spark.sql.session.timeZone", "Mars"),
    lambda: spark.conf.set("spark.executor.memory", "1g"), lambda: spark.conf.set("spark.sql.warehouse.dir", "x"), lambda: df.createTempView("base"),
    lambda: df.createTempView("a.b"), lambda: spark.sql("DROP VIEW nothing"), lambda: spark.table("nothing"), lambda: df.write.parquet("out"),
    lambda: spark.read.parquet("nowhere"), lambda: spark.sql("CREATE OR REPLACE TEMP VIEW top AS SELECT * FROM top"),
    lambda: spark.sql("CREATE TEMP VIEW v (a) AS SELECT 1, 2"), lambda: spark.sql("SELECT {c}", c=df.n + 1),
):
    try:
        print("accepted", attempt())
    except Exception as error:
        print(type(error).__name__, error.getCondition())
spark.stop()
print(SparkSession.getActiveSession())
with SparkSession.builder.getOrCreate() as again:
    print(again.range(3).count(), again.catalog.tableExists("base"))
