"""Find the moment at which a closure captures a variable that changes later."""
from operator import add

from pyspark import SparkContext

sc = SparkContext(appName="closures")
k = 0


def base():
    return sc.parallelize([0], 1)


def plus_k(x):
    return x + k


def pair_k(x):
    return 0, k


STEPS = {
    "nothing": lambda r: r,
    "collect": lambda r: (r.collect(), r)[1],
    "count": lambda r: (r.count(), r)[1],
    "take": lambda r: (r.take(1), r)[1],
    "first": lambda r: (r.first(), r)[1],
    "foreach": lambda r: (r.foreach(id), r)[1],
    "toLocalIterator": lambda r: (list(r.toLocalIterator()), r)[1],
    "getNumPartitions": lambda r: (r.getNumPartitions(), r)[1],
    "id": lambda r: (r.id(), r)[1],
    "repr": lambda r: (repr(r), r)[1],
    "getStorageLevel": lambda r: (r.getStorageLevel(), r)[1],
    "setName": lambda r: r.setName("named"),
    "cache": lambda r: r.cache(),
    "cache and unpersist": lambda r: r.cache().unpersist(),
    "localCheckpoint": lambda r: (r.localCheckpoint(), r)[1],
    "filter": lambda r: r.filter(bool),
    "glom": lambda r: r.glom(),
    "sample": lambda r: r.sample(False, 1.0, 1),
    "union": lambda r: r.union(sc.parallelize([], 1)),
    "coalesce": lambda r: r.coalesce(1),
    "repartition": lambda r: r.repartition(1),
    "cartesian": lambda r: r.cartesian(base()),
    "zip": lambda r: r.zip(base()),
    "zipWithIndex": lambda r: r.zipWithIndex(),
    "partitionBy": lambda r: r.partitionBy(1),
    "reduceByKey": lambda r: r.reduceByKey(add),
    "groupByKey": lambda r: r.groupByKey().mapValues(list),
    "distinct": lambda r: r.distinct(),
    "join": lambda r: r.join(sc.parallelize([(0, "x")], 1)),
    "sortByKey into one": lambda r: r.sortByKey(),
    "barrier": lambda r: r.barrier().mapPartitions(list),
}
for name, step in STEPS.items():
    k = "early"
    rdd = step(base().map(pair_k))
    k = "late"
    print(f"after {name}:", rdd.collect())

k = 1
rdd = base().map(plus_k)
print("first collect:", rdd.collect())
k = 10
print("second collect:", rdd.collect(), "sum:", rdd.sum(), "take:", rdd.take(1), "child:", rdd.map(plus_k).collect())
k = 1
rdd = base().map(plus_k).cache()
k = 10
print("child of cached:", rdd.map(plus_k).collect())
rdd.unpersist()
print("child of unpersisted:", rdd.map(plus_k).collect())

k = 1
rdd = sc.parallelize([(0, 0)] * 4, 2).reduceByKey(lambda a, b: a + b + k, 1)
k = 100
print("reduce function on both sides:", rdd.collect())

for name, step in [("plain", lambda r: r), ("cache", lambda r: r.cache()), ("shuffle", lambda r: r.distinct()),
                   ("collect", STEPS["collect"]), ("count", STEPS["count"])]:
    rdd = base()
    for k in (1, 10, 100):
        rdd = step(rdd.map(plus_k))
    print(f"loop with {name}:", rdd.collect())
rdd = sc.emptyRDD()
for k in (1, 10, 100):
    rdd = rdd.union(base().map(plus_k))
print("loop with union:", rdd.collect())
print("comprehension:", [r.collect() for r in [base().map(lambda x: i) for i in range(3)]])

items = [1]
rdd = base().map(lambda x: list(items))
items.append(2)
print("list changed before the action:", rdd.collect())
items.append(3)
print("list changed after the action:", rdd.collect())
state = []
rdd = sc.parallelize(range(4), 2).map(lambda x: state.append(x) or len(state))
print("each task has its own copy:", rdd.collect(), rdd.collect(), state)
rdd = base().map(lambda x: defined_later)
defined_later = "found"
print("global defined later:", rdd.collect())
sc.stop()
