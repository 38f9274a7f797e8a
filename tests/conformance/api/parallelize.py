"""Check where parallelize and range put the elements of many kinds of collection."""
import contextlib
import io

import numpy as np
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


def parts(data, slices=None):
    return sc.parallelize(data, slices).glom().collect()


def sizes(data, slices):
    return sc.parallelize(data, slices).glom().map(len).collect()


sc = SparkContext(appName="parallelize")
for n, slices in [(0, 3), (1, 3), (2, 3), (3, 3), (5, 2), (5, 3), (7, 4), (10, 3), (10, 4), (11, 4), (17, 6), (100, 3),
                  (2047, 2), (2049, 2), (3000, 2), (5000, 2), (5000, 3), (10000, 3), (100001, 3)]:
    print(f"list of {n} in {slices}:", sizes(list(range(n)), slices))
for n, slices in [(0, 3), (1, 3), (5, 2), (7, 4), (10, 4), (11, 4), (5000, 3)]:
    print(f"range of {n} in {slices}:", sizes(range(n), slices))
print("default slices:", parts([1, 2, 3, 4, 5]))
print("stepped range:", parts(range(3, 30, 4), 3))
print("falling range:", parts(range(10, -5, -3), 4))
print("huge range:", sc.parallelize(range(10**15), 2).take(2))
print("generator:", parts((i * i for i in range(7)), 3))
print("long generator:", sizes(iter(range(5000)), 3))
print("empty generator:", parts(iter([]), 2))
print("tuple:", parts((1, 2, 3, 4, 5), 3))
print("string:", parts("abcdefg", 3))
print("bytes:", parts(b"abc", 2))
print("dict:", parts({"x": 1, "y": 2, "z": 3}, 2))
print("dict items:", parts({"x": 1, "y": 2, "z": 3}.items(), 2))
print("set:", parts({1, 2, 3, 4}, 3))
print("nested and None:", parts([None, [], [None], (), {}], 2))
print("numpy vector:", [[(type(x).__name__, int(x)) for x in p] for p in parts(np.arange(5, dtype="int32"), 2)])
print("numpy matrix:", [[row.tolist() for row in p] for p in parts(np.arange(6).reshape(3, 2), 2)])
print("numpy long:", sizes(np.zeros(5000), 3))
print("numpy empty:", parts(np.array([]), 2))

data = [[1], [2]]
rdd = sc.parallelize(data, 2)
data[0].append(9)
data.append([3])
print("later changes to the list:", rdd.collect())
rdd.collect()[0].append(8)
print("later changes to a result:", rdd.collect())

show("slices as float", lambda: parts([1, 2, 3], 2.7))
show("slices as text", lambda: parts([1, 2, 3], "2"))
show("slices as word", lambda: parts([1, 2, 3], "two"))
attempt("zero slices of a range", lambda: parts(range(3), 0))
attempt("negative slices", lambda: parts([1, 2, 3], -1))
show("not a collection", lambda: sc.parallelize(5))
show("None", lambda: sc.parallelize(None))
attempt("unpicklable element", lambda: sc.parallelize([(i for i in [1])]))
print("functions as elements:", sc.parallelize([lambda x: x + 1, abs], 1).map(lambda f: f(-3)).collect())

print("sc.range end only:", sc.range(5).glom().collect())
print("sc.range step:", sc.range(2, 20, 5, 3).glom().collect())
print("sc.range backwards:", sc.range(5, 0, -2).glom().collect())
print("sc.range empty:", sc.range(5, 2, numSlices=3).glom().collect())
show("sc.range zero step", lambda: sc.range(0, 5, 0))
show("sc.range float", lambda: sc.range(2.5))
print("emptyRDD:", sc.emptyRDD().getNumPartitions(), sc.emptyRDD().glom().collect())
sc.stop()
