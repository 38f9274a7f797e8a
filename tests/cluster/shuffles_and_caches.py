"""A job for minispark-chaos: shuffles, caches on disk, a broadcast, a counter and saved output."""

from operator import add

from minispark import SparkContext, StorageLevel

sc = SparkContext()
seen, weights = sc.accumulator(0), sc.broadcast(list(range(101)))


def weigh(n):
    seen.add(1)
    return n % 101, n * weights.value[n % 101]


pairs = sc.parallelize(range(60_000), 6).map(weigh).persist(StorageLevel.DISK_ONLY)
print(pairs.count(), seen.value)
sums = pairs.reduceByKey(add, 4).persist(StorageLevel.MEMORY_AND_DISK)
sizes = pairs.groupByKey(3).mapValues(len)
print(sums.join(sizes).sortByKey().collect())
pairs.repartition(3).map(repr).saveAsTextFile("saved")
print(sc.textFile("saved").distinct().count(), sums.values().sum(), len(pairs.collect()))
