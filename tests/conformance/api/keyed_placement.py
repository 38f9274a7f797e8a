"""Check partition counts, placement and order after shuffles, joins and sorts."""
from operator import add

from pyspark import SparkContext
from pyspark.rdd import portable_hash


def show(label, action):
    """Print the result, or the builtin classes of the error that the driver raises."""
    try:
        result = action()
    except Exception as error:
        kinds = [c.__name__ for c in type(error).__mro__[:-3] if c.__module__ == "builtins"]
        result = "raises " + " ".join(kinds)
    print(f"{label}:", result)


def attempt(label, action):
    """Print the result, or only that it failed: the class of the error is not part of the contract."""
    try:
        result = action()
    except Exception:
        result = "failed"
    print(f"{label}:", result)


def parts(rdd):
    return rdd.glom().collect()


def sets(rdd):
    return [sorted(p, key=repr) for p in parts(rdd)]


def place(keys, n):
    return parts(sc.parallelize([(k, 0) for k in keys], 1).partitionBy(n).keys())


def lists(groups):
    return [list(g) for g in groups]


sc = SparkContext(appName="keyed")
print("int keys:", place([5, 0, 1, 2, 3, -1, -2, -3, 2**31, 2**61, 2**70], 3))
print("str keys:", place(["", "a", "b", "c", "d", "spark", "é", "日本"], 3))
print("bytes keys:", place([b"", b"a", b"b", b"c", b"d"], 3))
print("tuple keys:", place([(), (1,), (1, 2), (2, 1), (None, 1), ("a", (1, None)), ("b", 2)], 3))
print("other keys:", place([None, True, False, 1.0, 2.5, -0.0, float("inf"), frozenset([1, 2])], 3))
print("portable_hash:", [portable_hash(k) for k in [None, -1, (), (1, 2), (None, (3,)), (-5, 2**70)]])
one = sc.parallelize([(5, "a"), (2, "b"), (9, "c"), (2, "d"), (4, "e"), (5, "f"), (0, "g")], 1)
print("negative partitionFunc:", parts(one.partitionBy(3, lambda k: -k).keys()))
print("partitionBy None:", parts(one.partitionBy(None).keys()))
print("list pairs become:", sc.parallelize([[1, 2], "ab"], 1).partitionBy(1).collect())
attempt("list keys", lambda: place([[1]], 2))
attempt("not pairs", lambda: sc.parallelize([1, 2]).reduceByKey(add).collect())
attempt("triples", lambda: sc.parallelize([(1, 2, 3)]).groupByKey().collect())

print("reduceByKey order:", parts(one.reduceByKey(add, 2)))
print("groupByKey order:", parts(one.groupByKey(2).mapValues(list)))
print("groupBy order:", parts(one.keys().groupBy(lambda k: k % 3, 2).mapValues(list)))
print("foldByKey order:", parts(one.foldByKey("_", add, 2)))
print("aggregateByKey order:", parts(one.aggregateByKey([], lambda a, v: a.append(v) or a, add, 2)))
print("combineByKey order:", parts(one.combineByKey(str.upper, add, add, 2, lambda k: k // 5)))
print("distinct order:", parts(one.keys().distinct(2)))
print("equal keys merge:", sc.parallelize([(1.0, 1), (1, 1), (True, 1)], 1).reduceByKey(add, 2).collect())
three = sc.parallelize([(k % 4, 1) for k in range(9)], 3)
print("default count:", sets(three.reduceByKey(add)))
print("zero once per key and partition:", sets(sc.parallelize([(0, 1)] * 4, 2).foldByKey(10, add)))
group = one.groupByKey().first()[1]
print("group:", type(group).__name__, len(group), list(group), list(group), "a" in group, group.maxindex, group.index)
print("group data:", list(group.data))
show("group subscript", lambda: group[0])

left = sc.parallelize([(3, "a"), (1, "b"), (3, "c"), (2, "d")], 1)
right = sc.parallelize([(4, "w"), (3, "x"), (3, "y"), (1, "z")], 1)
for name in ["join", "leftOuterJoin", "rightOuterJoin", "fullOuterJoin", "subtractByKey"]:
    print(f"{name} placement:", sets(getattr(left, name)(right)))
print("join count given:", sets(left.join(right, 3)))
print("cogroup:", sets(left.cogroup(right).mapValues(lists)))
print("groupWith:", sets(left.groupWith(right, left).mapValues(lists)))
print("cogroup types:", left.cogroup(right).values().map(lambda g: (type(g).__name__, type(g[0]).__name__)).first())
both = left.partitionBy(2), right.partitionBy(2)
print("co-partitioned cogroup order:", parts(both[1].cogroup(both[0]).keys()))
print("co-partitioned join order:", parts(both[0].join(both[1])))
print("co-partitioned full join order:", parts(both[0].fullOuterJoin(both[1])))
print("co-partitioned union:", parts(both[0].union(both[1])))
print("co-partitioned sc.union:", parts(sc.union(list(both))))
a, b = sc.parallelize([1, 1, 2, 3, 4, 5, 5, None], 2), sc.parallelize([5, 5, 2, 9], 1)
print("distinct:", sets(a.distinct()))
print("subtract:", sets(a.subtract(b)), sets(a.subtract(b, 2)))
print("intersection:", sets(a.intersection(b)))

values = [8, 3, 5, 1, 9, 2, 7, 4, 6, 0]
for n in (1, 2, 3, 4):
    print(f"sortBy into {n}:", parts(sc.parallelize(values, 2).sortBy(lambda v: v, numPartitions=n)))
print("sortBy falling:", parts(sc.parallelize(values, 3).sortBy(lambda v: v, ascending=False)))
print("sortBy too few rows:", parts(sc.parallelize([2, 1], 1).sortBy(lambda v: v, numPartitions=4)))
print("sortBy equal rows:", parts(sc.parallelize([7] * 5, 3).sortBy(lambda v: v)))
print("sortBy no rows:", parts(sc.parallelize([], 3).sortBy(lambda v: v, numPartitions=2)))
print("sortByKey ties:", parts(one.sortByKey(numPartitions=2)))
print("sortByKey falling ties:", parts(one.sortByKey(False)))
attempt("sortBy mixed types", lambda: sc.parallelize([1, "a", 2], 2).sortBy(lambda v: v).collect())
print("sort within:", parts(one.repartitionAndSortWithinPartitions(2)))
print("sort within by:", parts(one.repartitionAndSortWithinPartitions(2, lambda k: k > 3, False, lambda k: k % 5)))

empty = sc.emptyRDD()
attempt("emptyRDD reduceByKey", lambda: parts(empty.reduceByKey(add)))
attempt("emptyRDD groupByKey into 2", lambda: parts(empty.groupByKey(2)))
attempt("emptyRDD distinct", lambda: parts(empty.distinct()))
attempt("emptyRDD sortByKey", lambda: parts(empty.sortByKey()))
attempt("emptyRDD join", lambda: (parts(empty.join(empty)), parts(left.leftOuterJoin(empty))))
sc.stop()
