"""Session windows of a table."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
rows = [("a", 108, 3), ("a", 100, 1), ("a", 104, 2), ("a", 113, 4), ("b", 100, 5), ("b", None, 6)]
events = spark.createDataFrame(rows, "k string, s int, v int")
events = events.withColumn("t", F.timestamp_seconds("s"))
events.createOrReplaceTempView("events")
SPAN = "unix_seconds(session_window.start) AS first, unix_seconds(session_window.end) AS last"


def show(query):
    try:
        print(sorted(map(tuple, spark.sql(query).collect()), key=repr))
    except Exception:
        print("refused")


def grouped(values, keys, where="true"):
    show(f"SELECT {SPAN}, {values} FROM events WHERE {where} GROUP BY {keys}")


grouped("k, first(v), last(v), collect_list(v)", "k, session_window(t, '5 seconds')")
grouped("k, count(*)", "k, session_window(t, '5 seconds')", where="v <> 2")
grouped("count(DISTINCT k)", "session_window(t, '4 seconds')")
grouped("upper(k) AS big, count(*)", "big, session_window(t, '4 seconds')")
grouped("k, count(*)", "3, session_window(t, '4 seconds')")
grouped("count(*)", "'x', session_window(t, '4 seconds')")
grouped("k, count(*)", "k, session_window(t, '1 month')")
grouped("k, count(*)", "k, session_window(t, INTERVAL 5 SECONDS)")
grouped("k, count(*)", "k, session_window(t, make_interval(0, 0, 0, 0, 0, 0, v))")
grouped("k, count(*)", "k, session_window(t, concat(v - 2, ' seconds'))")
grouped("k, count(*)", "k, session_window(t, if(v = 2, NULL, '5 seconds'))")
grouped("k, count(*)", "k, session_window(t, if(v = 2, 'soon', '5 seconds'))")
grouped("k, count(*)", "k, session_window(t, 5)")
grouped("k, count(*)", "k, session_window(t, '5 seconds') HAVING count(*) > 1")
show(
    f"SELECT {SPAN}, e.k, count(*) FROM events e JOIN events f USING (k) WHERE f.k = 'a' "
    "AND e.v <> 2 GROUP BY e.k, session_window(e.t, '5 seconds')"
)
