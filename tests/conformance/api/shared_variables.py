"""Use and misuse accumulators and broadcast variables."""
import contextlib
import io
import pickle

from pyspark import Accumulator, AccumulatorParam, Broadcast, SparkContext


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


class Union(AccumulatorParam):
    def zero(self, value):
        return set()

    def addInPlace(self, value1, value2):
        value1 |= value2
        return value1


class Widest(AccumulatorParam):
    def zero(self, value):
        return [0] * len(value)

    def addInPlace(self, value1, value2):
        return [max(pair) for pair in zip(value1, value2)]


def bump(x):
    global total
    total += x


sc = SparkContext(appName="shared")
nums = sc.parallelize([1, 2, 3, 4], 2)
total = sc.accumulator(10)
print("accumulator:", isinstance(total, Accumulator), str(total), repr(total).replace(f"id={total.aid}", "id=N"))
total.add(1)
total += 2
print("added on the driver:", total.value)
nums.foreach(bump)
print("added in tasks:", total.value)
total.value = 0
counted = nums.map(lambda x: total.add(1))
print("each action adds again:", counted.count(), counted.count(), total.value)
total.value = 0
print("take runs one partition:", nums.mapPartitions(lambda rows: total.add(1) or rows).take(1), total.value)
total.value = 0
attempt("failing task", lambda: sc.parallelize([0], 1).foreach(lambda x: total.add(5) or 1 // x))
print("a failing task adds nothing:", total.value)
for start in (0.5, 1j, True):
    attempt(f"start {start}", lambda: [(nums.foreach(a.add), a.value)[1] for a in [sc.accumulator(start)]])
for start in ("", [], None):
    show(f"start {start!r}", lambda: sc.accumulator(start))
seen = sc.accumulator({0}, Union())
nums.foreach(lambda x: seen.add({x % 3 + 1}))
print("set parameter:", sorted(seen.value), type(seen.accum_param).__name__)
widest = sc.accumulator([3, 3], Widest())
nums.foreach(lambda x: widest.add([x, -x]))
print("list parameter:", widest.value, widest)
attempt("read in a task", lambda: nums.map(lambda x: total.value).collect())
attempt("set in a task", lambda: nums.foreach(lambda x: setattr(total, "value", x)))
attempt("text added in a task", lambda: nums.foreach(lambda x: total.add("a")))
show("text added on the driver", lambda: total.add("a"))
show("base zero", lambda: AccumulatorParam().zero(0))
show("base addInPlace", lambda: AccumulatorParam().addInPlace(0, 1))
total.value = 0
nums.map(lambda x: (total.add(1), x)).reduceByKey(lambda a, b: total.add(100) or a).collect()
print("both sides of a shuffle:", total.value)

source = {"a": [1]}
table = sc.broadcast(source)
source["a"].append(2)
print("broadcast:", isinstance(table, Broadcast), table.value, table.value is source, table.value is table.value)
table.value["driver"] = True
print("tasks see the first value:", nums.map(lambda x: table.value).first())
print("unpersist:", table.unpersist(), table.unpersist(blocking=True), nums.map(lambda x: table.value).first())
show("assign value", lambda: setattr(table, "value", 1))
attempt("unpersist in a task", lambda: nums.foreach(lambda x: table.unpersist()))
attempt("destroy in a task", lambda: nums.foreach(lambda x: table.destroy()))
none, function, big = sc.broadcast(None), sc.broadcast(abs), sc.broadcast(b"x" * 3_000_000)
print("several:", nums.map(lambda x: (none.value, function.value(-x), len(big.value))).first())
attempt("broadcast a generator", lambda: sc.broadcast(i for i in [1]))
attempt("broadcast an RDD", lambda: sc.broadcast(nums))

with open("value.bin", "wb") as f:
    print("dump:", table.dump([1, "two"], f), "closed:", f.closed)
with open("value.bin", "rb") as f:
    print("dump is a pickle:", pickle.load(f))
print("load_from_path:", table.load_from_path("value.bin"))
print("load:", table.load(io.BytesIO(pickle.dumps({"k": 1}))))
show("load_from_path missing", lambda: table.load_from_path("missing.bin"))

read, unread = sc.broadcast([1]), sc.broadcast([2])
print("destroy:", read.value, read.destroy(), unread.destroy(blocking=True))
show("destroyed, read before", lambda: read.value)
attempt("destroyed, never read", lambda: unread.value)
attempt("destroyed, in a task", lambda: nums.map(lambda x: read.value).collect())
attempt("destroyed twice", read.destroy)
attempt("destroyed, unpersist", read.unpersist)
attempt("next job", nums.sum)
sc.stop()
print("accumulator after stop:", total.value)
