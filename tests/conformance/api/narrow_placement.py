"""Check partition counts and placement after transformations that need no keys."""
import warnings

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
        result = action()
    except Exception:
        result = "failed"
    print(f"{label}:", result)


def parts(rdd):
    return rdd.glom().collect()


def stop_at_three(x):
    if x == 3:
        raise StopIteration
    return x


warnings.simplefilter("ignore")  # spark-submit sends the driver's stderr to stdout
sc = SparkContext(appName="narrow")
nums = sc.parallelize(range(6), 3)
letters = sc.parallelize("abc", 2)
holes = sc.parallelize([7, 8], 4)
empty = sc.emptyRDD()

print("map:", parts(nums.map(str)))
print("filter by truth:", parts(nums.filter(lambda x: x % 3)))
print("flatMap:", parts(letters.flatMap(lambda s: s * 2)))
print("keyBy:", parts(letters.keyBy(ord)))
print("mapPartitions sees empty ones:", parts(holes.mapPartitions(lambda rows: [len(list(rows))])))
print("with index:", holes.mapPartitionsWithIndex(lambda i, rows: [(i, list(rows))]).collect())
print("with split:", holes.mapPartitionsWithSplit(lambda i, rows: [i]).collect())
triples = sc.parallelize([(1, 2, 3)])
print("keys and values of triples:", triples.keys().collect(), triples.values().collect())
print("flatMapValues:", parts(sc.parallelize([(1, "ab"), (2, ""), [3, "c"]], 2).flatMapValues(list)))
attempt("flatMap of a number", lambda: nums.flatMap(lambda x: x).collect())
attempt("mapPartitions returns None", lambda: nums.mapPartitions(lambda rows: None).collect())
attempt("StopIteration in map", lambda: nums.map(stop_at_three).collect())
attempt("StopIteration in filter", lambda: nums.filter(stop_at_three).collect())
attempt("not callable, no action", lambda: nums.map(5).getNumPartitions())
attempt("not callable, action", lambda: nums.map(5).collect())

print("union:", parts(nums.union(letters)))
print("plus:", parts(letters + holes))
print("union with itself:", parts(letters.union(letters)))
print("union with emptyRDD:", parts(empty.union(letters)), parts(empty.union(empty)))
print("sc.union:", parts(sc.union([letters, nums.map(float), letters])))
print("sc.union of one:", parts(sc.union([letters])))
print("index after union:", (letters + letters).mapPartitionsWithIndex(lambda i, rows: [i]).collect())
indexed = letters.mapPartitionsWithIndex(lambda i, rows: [i])
print("index before union:", (indexed + indexed).collect())
show("sc.union of none", lambda: sc.union([]))
show("plus a list", lambda: nums + [1])
show("union with a list", lambda: nums.union([1]))

for before, after in [(3, 2), (4, 2), (4, 3), (5, 2), (5, 3), (7, 3), (7, 5), (3, 1), (3, 3), (2, 5)]:
    print(f"coalesce {before} to {after}:", parts(sc.parallelize(range(before), before).coalesce(after)))
print("index before coalesce:", parts(indexed.coalesce(1)))
print("coalesce emptyRDD:", parts(empty.coalesce(2)))
print("repartition emptyRDD:", parts(empty.repartition(2)))
show("coalesce to zero", lambda: nums.coalesce(0))
show("repartition to zero", lambda: nums.repartition(0))
show("repartition to minus one", lambda: nums.repartition(-1))

print("cartesian:", parts(letters.cartesian(sc.parallelize([1, 2, 3, 4], 2))))
print("cartesian of uneven lists:", parts(sc.parallelize([1, 2, 3, 4, 5], 2).cartesian(sc.parallelize("xy", 1))))
print("cartesian with emptyRDD:", parts(letters.cartesian(empty)))
print("cartesian with holes:", [len(p) for p in parts(letters.cartesian(holes))])
print("cartesian twice:", letters.cartesian(sc.parallelize([0], 1)).cartesian(sc.parallelize([1], 1)).collect())

print("zip:", parts(nums.zip(nums.map(str))))
print("zip list with range:", parts(sc.parallelize(list("abcdef"), 3).zip(nums)))
print("zip twice:", letters.zip(letters).zip(letters).collect())
print("zip emptyRDD:", empty.zip(empty).collect())
show("zip other partition count", lambda: nums.zip(letters))
attempt("zip other lengths", lambda: nums.zip(nums.filter(lambda x: x != 3)).collect())
print("zipWithIndex:", parts(holes.zipWithIndex()), empty.zipWithIndex().collect())
print("zipWithUniqueId:", parts(nums.zipWithUniqueId()), parts(holes.zipWithUniqueId()))

print("pipe empty partitions:", parts(holes.pipe("wc -l")))
print("pipe line ends:", sc.parallelize(["a\n", "b\nc", "", " d ", "é", None], 1).pipe("cat").collect())
print("pipe env:", sc.parallelize([], 1).pipe("/usr/bin/env", {"ONLY": "this"}).collect())
print("pipe has no shell:", sc.parallelize([], 1).pipe("echo $HOME | x").collect())
attempt("pipe exit code", lambda: sc.parallelize([], 1).pipe("false").collect())
attempt("pipe checked exit code", lambda: sc.parallelize([], 1).pipe("false", checkCode=True).collect())
attempt("pipe unknown program", lambda: letters.pipe("no-such-program").collect())
sc.stop()
