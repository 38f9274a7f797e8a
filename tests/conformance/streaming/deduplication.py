"""Duplicates, limits, joins with tables, several watermarks, and chains of stateful operators."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "support"))

from replay import EVENTS, F, marked, show, spark, stream

show("by key", stream().dropDuplicates(["k"]), "append")
show("distinct", marked().select("k", "t").distinct(), "update")
show("time is no key", marked().dropDuplicates(["v"]), "append")
show("within the watermark", marked().dropDuplicatesWithinWatermark(["k"]), "append")
show("limit", stream().limit(7), "append")
names = spark.createDataFrame([("a", "Ann"), ("c", "Cy")], "k string, name string")
show("with a table", marked().join(names, "k", "left").groupBy("name").count(), "complete")
show("filtered", marked().where("k = 'a'").groupBy(F.window("t", "10 seconds")).count(), "append")
slower = stream(EVENTS[:2]).withWatermark("t", "12 seconds")
show("two watermarks", marked().union(slower).groupBy(F.window("t", "5 seconds")).count(), "append")
counts = marked().dropDuplicates(["k", "t"]).groupBy(F.window("t", "5 seconds"), "k").count()
again = counts.groupBy(F.window(F.window_time("window"), "10 seconds")).agg(F.sum("count"))
show("chained", again, "append")
counts = marked().groupBy(F.window("t", "5 seconds"), "k").count()
show("windows of windows", counts.groupBy(F.window("window", "20 seconds")).count(), "append")
