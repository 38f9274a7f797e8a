"""Rank a small site's pages, or a file of `source target` lines. Usage: pagerank.py [PATH]"""

import sys
from operator import add

from pyspark import SparkContext

SITE = ["home docs", "home blog", "docs home", "blog home", "blog docs", "about home"]
DAMPING = 0.85
ITERATIONS = 20


def shares(page):
    targets, rank = page
    return [(target, rank / len(targets)) for target in targets or ()]


with SparkContext(appName="pagerank") as sc:
    lines = sc.textFile(sys.argv[1]) if len(sys.argv) > 1 else sc.parallelize(SITE)
    edges = lines.map(str.split).filter(bool).map(tuple).distinct()
    # Both sides of the joins below are partitioned alike, so only the shares are shuffled.
    count = edges.getNumPartitions()
    pages = edges.flatMap(iter).map(lambda page: (page, None)).reduceByKey(lambda a, _: a, count)
    links = pages.cogroup(edges, count).mapValues(lambda groups: list(groups[1])).cache()
    ranks = links.mapValues(lambda _: 1.0)
    for _ in range(ITERATIONS):
        received = links.join(ranks).values().flatMap(shares).reduceByKey(add, count)
        ranks = links.leftOuterJoin(received).mapValues(
            lambda page: 1 - DAMPING + DAMPING * (page[1] or 0)
        )
    for page, rank in ranks.top(10, key=lambda pair: pair[1]):
        print(f"{rank:.3f} {page}")
