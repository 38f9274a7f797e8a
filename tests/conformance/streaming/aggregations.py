"""Windows and keys in each output mode: late rows, eviction and the watermark's edge."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "support"))

from replay import F, marked, show, stream

for mode in ("append", "update", "complete"):
    show("tumbling", marked().groupBy(F.window("t", "10 seconds"), "k").count(), mode)
sliding = F.window("t", "10 seconds", "5 seconds")
show("sliding", marked().groupBy(sliding).agg(F.sum("v")), "append")
show("sliding", marked().groupBy(sliding).agg(F.avg("v")), "update")
show("by the time itself", marked().groupBy(F.col("t").alias("at")).count(), "append")
show("time is no key", marked().groupBy("k").agg(F.max("t")), "update")
show("no key", stream().where("v > 8").agg(F.count("*"), F.min("v")), "update")
top = stream().groupBy("k").agg(F.sum("v").alias("total")).orderBy(F.desc("total")).limit(2)
show("top two", top, "complete", ordered=True)
show("rollup", stream().rollup("k").agg(F.sum("v")), "update")
