"""Summarise numbers with stats, StatCounter, histogram and the approximate actions."""
import numpy as np
from pyspark import SparkContext
from pyspark.statcounter import StatCounter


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


def fields(s):
    return [float(v) for v in (s.count(), s.sum(), s.mean(), s.min(), s.max(), s.variance(), s.sampleVariance())]


sc = SparkContext(appName="summaries")
nums = sc.parallelize([2, 4, 4, 4, 5, 5, 7, 9], 3)
nothing = sc.parallelize([], 2)
NAN, INF = float("nan"), float("inf")

for title, rdd in [("eight", nums), ("one", sc.parallelize([3], 2)), ("none", nothing), ("emptyRDD", sc.emptyRDD())]:
    for name in ["stats", "mean", "variance", "stdev", "sampleVariance", "sampleStdev"]:
        show(f"{name} of {title}", getattr(rdd, name))
print("stats with nan:", sc.parallelize([1.0, NAN, 2.0], 1).stats())
print("stats of vectors:", sc.parallelize([np.array([1.0, 8.0]), np.array([3.0, 2.0])], 2).stats())
print("uneven merge:", fields(sc.parallelize([0.1], 1).union(sc.parallelize([i / 7 for i in range(40)], 1)).stats()))
attempt("stats of text", sc.parallelize(["a"]).stats)

s = StatCounter([1, 2, 6])
print("counter:", repr(s), fields(s), float(s.stdev()), float(s.sampleStdev()))
print("counter types:", [type(v).__name__ for v in (s.count(), s.sum(), s.mean(), s.min(), s.variance(), s.stdev())])
print("counter attributes:", s.n, s.mu, s.m2, s.minValue, s.maxValue)
for sample in (False, True):
    print(f"asDict sample={sample}:", {k: float(v) for k, v in s.asDict(sample).items()})
copy = s.copy()
print("merge:", copy.merge(11) is copy, fields(copy), s.count())
print("mergeStats:", copy.mergeStats(s) is copy, fields(copy))
print("mergeStats with empty:", fields(StatCounter().mergeStats(s)), fields(s.copy().mergeStats(StatCounter())))
show("mergeStats with itself", lambda: fields(s.mergeStats(s)))
print("empty counter:", StatCounter())
show("mergeStats with a list", lambda: s.mergeStats([1]))
show("merge text", lambda: StatCounter().merge("a"))

for buckets in [1, 2, 3, 7, [2, 5, 9], (0, 4, 8), [4, 5], [0, 1], [0, 3, 100], [-INF, 5, INF], [0.5, 4.5, 8.5], 0, -1,
                2.0, "ab", None, [], [1], [3, 1], [1, 1, 2], [1, None], [1, NAN], range(3)]:
    show(f"histogram {buckets!r}", lambda: nums.histogram(buckets))
show("histogram of no rows, count", lambda: nothing.histogram(2))
show("histogram of no rows, edges", lambda: nothing.histogram([0, 1, 2]))
show("histogram of emptyRDD, edges", lambda: sc.emptyRDD().histogram([0, 1]))
show("histogram of floats", lambda: sc.parallelize([0.1, 0.2, 0.3, 0.7, 1.0]).histogram(3))
show("histogram on float edges", lambda: sc.parallelize([0.1, 0.2, 0.3, 0.4]).histogram([0.1, 0.2, 0.3, 0.4]))
show("histogram with infinity", lambda: sc.parallelize([1.0, INF]).histogram(2))
show("histogram of only nan", lambda: sc.parallelize([NAN, None]).histogram(2))
show("histogram of text, one", lambda: sc.parallelize("abc").histogram(1))
show("histogram of text, two", lambda: sc.parallelize("abc").histogram(2))

count = nums.countApprox(60000)
print("countApprox:", count, type(count).__name__, nothing.countApprox(60000, 0.5))
for name in ["sumApprox", "meanApprox"]:
    r = getattr(nums, name)(60000, 0.9)
    print(f"{name}:", r, isinstance(r, float), type(r).__name__, r.confidence, r.low, r.high)
attempt("sumApprox of no rows", lambda: nothing.sumApprox(60000))
attempt("meanApprox of no rows", lambda: nothing.meanApprox(60000))
attempt("confidence above one", lambda: nums.sumApprox(60000, 1.5))
words = sc.parallelize(range(6000), 2).map(lambda i: f"w{i % 2000}")
print("countApproxDistinct:", 1700 < words.countApproxDistinct() < 2300, 1940 < words.countApproxDistinct(0.01) < 2060)
print("countApproxDistinct small:", 4 <= nums.countApproxDistinct() <= 6, nothing.countApproxDistinct())
show("countApproxDistinct too exact", lambda: nums.countApproxDistinct(1e-6))
attempt("countApproxDistinct of lists", sc.parallelize([[1]]).countApproxDistinct)
sc.stop()
