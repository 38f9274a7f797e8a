"""Check which transformations keep a partitioner, and the default number of partitions they choose."""
from operator import add

from pyspark import SparkConf, SparkContext
from pyspark.rdd import portable_hash


def same(x):
    return x


def parity(key):
    return key % 2


def describe(rdd):
    p = rdd.partitioner
    if p is None:
        return f"{rdd.getNumPartitions()} partitions, no partitioner"
    kind = {portable_hash: "hash", parity: "parity"}.get(p.partitionFunc, "other")
    return f"{rdd.getNumPartitions()} partitions, {kind} over {p.numPartitions}"


def survey(title, r):
    other = sc.parallelize([(1, 1)], 2)
    cases = {
        "itself": r,
        "map": r.map(same),
        "preserving map": r.map(same, True),
        "map then mapValues": r.map(same).mapValues(same),
        "flatMap": r.flatMap(list),
        "preserving flatMap": r.flatMap(list, True),
        "mapPartitions": r.mapPartitions(same),
        "preserving mapPartitions": r.mapPartitions(same, True),
        "preserving with index": r.mapPartitionsWithIndex(lambda i, rows: rows, True),
        "preserving barrier": r.barrier().mapPartitions(same, True),
        "mapValues": r.mapValues(same),
        "flatMapValues": r.flatMapValues(range),
        "filter": r.filter(same),
        "keys": r.keys(),
        "keyBy": r.keyBy(same),
        "glom": r.glom(),
        "pipe": r.pipe("cat"),
        "sample": r.sample(False, 0.5, 1),
        "sampleByKey": r.sampleByKey(False, {}, 1),
        "randomSplit": r.randomSplit([1, 1], 1)[0],
        "coalesce": r.coalesce(3),
        "repartition": r.repartition(3),
        "zip": r.zip(r),
        "zipWithUniqueId": r.zipWithUniqueId(),
        "cartesian": r.cartesian(other),
        "union with itself": r.union(r),
        "union with other": r.union(other),
        "sc.union with itself": sc.union([r, r]),
        "distinct": r.distinct(),
        "partitionBy None": r.partitionBy(None),
        "reduceByKey": r.reduceByKey(add),
        "reduceByKey parity": r.reduceByKey(add, 2, parity),
        "foldByKey": r.foldByKey(0, add),
        "aggregateByKey": r.aggregateByKey(0, add, add),
        "groupByKey": r.groupByKey(),
        "groupBy": r.groupBy(same),
        "join with itself": r.join(r),
        "join with other": r.join(other),
        "fullOuterJoin": r.fullOuterJoin(other, 4),
        "cogroup with itself": r.cogroup(r),
        "groupWith": r.groupWith(r, other),
        "subtract": r.subtract(other),
        "subtractByKey": r.subtractByKey(other),
        "intersection": r.intersection(other),
        "sortByKey": r.sortByKey(),
        "sortByKey into 1": r.sortByKey(numPartitions=1),
        "sortBy": r.sortBy(same),
        "sort within": r.repartitionAndSortWithinPartitions(),
    }
    for name, rdd in cases.items():
        print(f"{title}, {name}:", describe(rdd))


PAIRS = [(k, k) for k in range(8)]
sc = SparkContext(appName="partitioners")
plain = sc.parallelize(PAIRS, 3)
hashed = plain.partitionBy(3)
survey("hashed", hashed)
print("plain join:", describe(plain.join(plain)))
print("parity join:", describe(plain.partitionBy(3, parity).join(plain.partitionBy(3, parity))))
print("mixed union:", describe(hashed.union(plain.partitionBy(3, parity))))
print("union of other sizes:", describe(hashed.union(plain.partitionBy(2))))
print("union of one partition each:", describe(plain.partitionBy(1).union(plain.partitionBy(1, parity))))
print("union with emptyRDD:", describe(hashed.union(sc.emptyRDD())))
print("partitionBy again is itself:", hashed.partitionBy(3) is hashed, hashed.partitionBy(2) is hashed)
print("equality:", [hashed.partitioner == p.partitioner for p in (plain.partitionBy(3), plain.partitionBy(2), plain)])
print("call:", [hashed.partitioner(k) for k in (4, -1, None)])
print("lookup:", hashed.lookup(4), hashed.lookup(99), plain.lookup(4), plain.sortByKey(False).lookup(4))
print("lookup trusts the partitioner:", hashed.map(lambda kv: (kv[0] + 1, kv[1]), True).lookup(4))
sc.stop()

sc = SparkContext(conf=SparkConf().setAppName("partitioners").set("spark.default.parallelism", "5"))
print("parallelism 5:", sc.defaultParallelism, sc.defaultMinPartitions, describe(sc.parallelize(PAIRS)))
survey("parallelism 5", sc.parallelize(PAIRS, 3).partitionBy(3, parity))
sc.stop()
