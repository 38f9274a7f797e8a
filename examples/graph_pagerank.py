"""Rank a small site's pages, or a file of `source target` lines. Usage: graph_pagerank.py [PATH]"""

import sys

from graphframes import GraphFrame
from pyspark.sql import SparkSession

SITE = ["home docs", "home blog", "docs home", "blog home", "blog docs", "about home"]

spark = SparkSession.builder.appName("graph_pagerank").getOrCreate()
if len(sys.argv) > 1:
    links = spark.read.csv(sys.argv[1], sep=" ", schema="src string, dst string").distinct()
else:
    links = spark.createDataFrame([line.split() for line in SITE], ["src", "dst"])
pages = links.select("src").union(links.select("dst")).distinct().toDF("id")

graph = GraphFrame(pages, links).cache()
ranked = graph.pageRank(resetProbability=0.15, tol=1e-6).vertices
for page in ranked.orderBy(ranked.pagerank.desc(), "id").take(10):
    print(f"{page.pagerank:.3f} {page.id}")
spark.stop()
