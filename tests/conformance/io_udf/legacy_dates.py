"""Read and print dates with the settings that jobs from Spark 2 carry."""
from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = (
    SparkSession.builder.config("spark.sql.legacy.timeParserPolicy", "LEGACY")
    .config("spark.sql.ansi.enabled", False)
    .config("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY")
    .getOrCreate()
)
TEXTS = {
    "MM/dd/yyyy": ["01/02/2024", "1/2/2024", "1/2/24", "02/30/2024", "12/1/2010 8:26", " 1/ 5/2024x", ""],
    "M/d/yy": ["1/2/99", "1/2/24", "1/2/2024"],
    "yyyyMMdd": ["20240105", "2024015", "202401051", "2024"],
    "yyyy-MM-dd HH:mm:ss.SSS": ["2024-01-05 10:00:00.5", "2024-01-05 10:00:00.123456", "2024-01-05 24:00:00.000"],
    "dd-MMM-yyyy hh:mm aa": ["5-january-2024 1:05 pm", "05-JAN-2024 13:05 PM"],
    "EEE MMM dd HH:mm:ss Z yyyy": ["Wed Oct 10 20:19:24 +0200 2018", "Thu Oct 10 20:19:24 +0000 2018"],
    "yyyy-MM-dd'T'HH:mmX": ["2018-10-10T20:19Z", "2018-10-10T20:19+05:30"],
}
texts = spark.createDataFrame([(p, s) for p in TEXTS for s in TEXTS[p]], "pattern string, text string")
read = F.coalesce(*[F.when(F.col("pattern") == p, F.to_timestamp("text", p)) for p in TEXTS])
texts.withColumn("read", read).show(30, truncate=False)

moments = spark.createDataFrame([("2024-12-30 15:04:05.012345",), ("2021-01-03 00:00:00",)], "at string")
patterns = ("YYYY-ww-u W F", "MMMMM EEEEE aa", "S SSSSSS", "[yyyy] ZZZZ", "dd.MM.yyyy")
moments.select([F.date_format("at", p).alias(p) for p in patterns]).show(truncate=False)

with open("days.csv", "w") as f:
    f.write("2024-01-05,2024-01-05 10:00:00,2024-01-05T10:00:00.000Z,5/1/2024\n")
print(spark.read.csv("days.csv", inferSchema=True).dtypes)
days = spark.read.csv("days.csv", "a date, b timestamp, c timestamp, d date", dateFormat="dd/MM/yyyy", mode="PERMISSIVE")
days.write.parquet("days")
spark.read.parquet("days").show()
spark.range(1).select(F.from_json(F.lit('{"d": "5/1/2024"}'), "d date", {"dateFormat": "dd/MM/yyyy"}).alias("j")).show()
try:
    spark.read.schema("a string").parquet("days").collect()
except Py4JJavaError as e:
    print("FAILED_READ_FILE" in str(e))

sizes = spark.createDataFrame([(n,) for n in (0.0, 0.00001234, 0.0001, 99.96, 999.5, -1234567.5)], "n double")
sizes.select(F.format_string("%g|%<.3g|%<,12.8G|%<.0g|%<E", "n").alias("n")).show(truncate=False)

spark.conf.set("spark.sql.session.timeZone", "Europe/Berlin")
changes = spark.createDataFrame([("2024-03-31 02:30",), ("2024-10-27 02:30",)], "at string")
changes.select(F.unix_timestamp("at", "yyyy-MM-dd HH:mm").alias("seconds")).show()
spark.stop()
