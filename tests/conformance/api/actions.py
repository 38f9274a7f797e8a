"""Run the actions on ordinary, empty and sparse RDDs, with right and wrong arguments."""
import contextlib
import io
import warnings
from operator import add, neg, sub

from pyspark import SparkContext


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
        with contextlib.redirect_stderr(io.StringIO()):  # spark-submit sends stderr to stdout
            result = action()
    except Exception:
        result = "failed"
    print(f"{label}:", result)


def bracket(a, b):
    return f"({a} {b})"


warnings.simplefilter("ignore")  # spark-submit sends the driver's stderr to stdout
sc = SparkContext(appName="actions")
nums = sc.parallelize([3, 1, 4, 1, 5, 9, 2], 3)
pairs = sc.parallelize([("b", 1), ("a", 2), ("b", 3), (None, 4)], 2)

for title, rdd in [("emptyRDD", sc.emptyRDD()), ("no rows", sc.parallelize([], 2))]:
    for name, args in [("collect", ()), ("count", ()), ("isEmpty", ()), ("first", ()), ("take", (2,)), ("top", (2,)),
                       ("takeOrdered", (2,)), ("sum", ()), ("max", ()), ("min", ()), ("reduce", (add,)),
                       ("treeReduce", (add,)), ("fold", (5, add)), ("aggregate", (5, add, add)),
                       ("treeAggregate", (5, add, add)), ("countByValue", ()), ("countByKey", ()),
                       ("collectAsMap", ()), ("reduceByKeyLocally", (add,)), ("lookup", (1,)), ("foreach", (id,))]:
        show(f"{title} {name}", lambda: getattr(rdd, name)(*args))

print("take:", nums.take(4), nums.take(99), nums.take(-1))
print("first is None:", sc.parallelize([None], 3).first(), sc.parallelize([None], 3).isEmpty())
print("take is lazy:", sc.parallelize([1, 2, 0, 0], 2).map(lambda x: 2 // x).take(2))
print("take is lazy within a partition:", sc.parallelize([1, 0], 1).map(lambda x: 2 // x).take(1))
show("take text", lambda: nums.take("2"))
show("take None", lambda: nums.take(None))
print("top:", nums.top(2), nums.top(2, key=neg), nums.top(0), nums.top(-1))
print("takeOrdered:", nums.takeOrdered(3), nums.takeOrdered(2, key=neg))
show("takeOrdered negative", lambda: nums.takeOrdered(-1))
print("ties:", nums.max(key=lambda x: x % 2), nums.min(key=lambda x: x % 2), nums.top(3, key=lambda x: x % 2))
print("ties in takeOrdered:", nums.takeOrdered(4, key=lambda x: x % 2))
print("reduce order:", nums.reduce(bracket), nums.reduce(sub))
print("fold order:", nums.fold("z", bracket))
print("aggregate order:", nums.aggregate("z", lambda a, v: f"{a}{v}", bracket))
print("fold in place:", nums.map(lambda x: [x]).fold([], lambda a, b: a.extend(b) or a))
print("treeReduce order:", nums.treeReduce(bracket))
print("treeAggregate order:", nums.treeAggregate("z", lambda a, v: f"{a}{v}", bracket))
wide = sc.parallelize(range(9), 9)
for depth in (1, 2, 3):
    print(f"tree depth {depth}:", wide.treeReduce(add, depth), wide.treeAggregate(100, add, add, depth))
print("treeReduce with holes:", sc.parallelize([7], 5).treeReduce(add))
show("treeReduce depth 0", lambda: nums.treeReduce(add, 0))
show("treeAggregate depth 0", lambda: nums.treeAggregate(0, add, add, 0))
print("sum types:", sc.parallelize([True, True]).sum(), sc.parallelize([1, 0.5, 2j]).sum())
attempt("sum of text", lambda: sc.parallelize(["a"]).sum())
show("error while merging on the driver", lambda: sc.parallelize([1, "a"], 2).reduce(add))
print("countByValue:", nums.countByValue())
print("countByKey:", pairs.countByKey())
print("collectAsMap:", pairs.collectAsMap())
print("reduceByKeyLocally:", pairs.reduceByKeyLocally(bracket))
print("lookup:", pairs.lookup("b"), pairs.lookup(None), pairs.lookup("z"))
show("collectAsMap of numbers", nums.collectAsMap)
print("foreach:", nums.foreach(str), nums.foreachPartition(list), nums.foreachPartition(lambda rows: None))
print("collectWithJobGroup:", nums.collectWithJobGroup("g", "a description"))

rows = nums.toLocalIterator()
print("toLocalIterator:", iter(rows) is rows, next(rows), list(rows), list(rows))
print("toLocalIterator prefetch:", list(nums.toLocalIterator(prefetchPartitions=True)))
print("toLocalIterator empty:", list(sc.emptyRDD().toLocalIterator()), list(sc.parallelize([1], 3).toLocalIterator()))
rows = sc.parallelize([1, 0], 2).map(lambda x: 1 // x).toLocalIterator()
print("toLocalIterator before the bad partition:", next(rows))
attempt("toLocalIterator at the bad partition", lambda: next(rows))

print("runJob:", sc.runJob(nums, lambda part: [sum(part)]), sc.runJob(nums, list, [2, 0], True))
attempt("runJob on no partitions", lambda: sc.runJob(nums, list, []))
attempt("runJob on a missing partition", lambda: sc.runJob(nums, list, [3]))
attempt("unpicklable result", lambda: nums.map(lambda x: (i for i in [x])).collect())
attempt("RDD in a closure", lambda: nums.map(lambda x: pairs.count()).collect())
attempt("context in a closure", lambda: nums.map(lambda x: sc.appName).collect())
show("iterate over an RDD", lambda: list(nums))
show("len of an RDD", lambda: len(nums))
sc.stop()
