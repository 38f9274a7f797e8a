"""Draw seeded samples and splits, with and without replacement."""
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


sc = SparkContext(appName="sampling")
nums = sc.parallelize(range(30), 3)
single = sc.parallelize(range(30), 1)
pairs = nums.map(lambda x: ("ab"[x % 2], x))

for seed in (0, 1, 42, -7, 2**40):
    print(f"sample seed {seed}:", nums.sample(False, 0.3, seed).glom().collect())
    print(f"sample replacing seed {seed}:", nums.sample(True, 0.5, seed).glom().collect())
print("one partition:", single.sample(False, 0.3, 1).collect())
for fraction in (0, 0.05, 1, 1.5):
    print(f"sample fraction {fraction}:", nums.sample(False, fraction, 3).collect())
for fraction in (0, 0.05, 1, 2.5, 40, 900):
    counts = sc.parallelize(range(6), 2).sample(True, fraction, 3).countByValue()
    print(f"replacing fraction {fraction}:", dict(counts))
unseeded = nums.sample(False, 0.5)
print("unseeded is repeatable:", unseeded.collect() == unseeded.collect())
show("negative fraction", lambda: nums.sample(False, -0.1))
show("fraction as text", lambda: nums.sample(False, "0.1"))
show("fraction only", lambda: nums.sample(0.5))
attempt("seed as float", lambda: nums.sample(False, 0.5, 1.5).collect())
print("sample of emptyRDD:", sc.emptyRDD().sample(True, 2.0, 1).collect())

print("sampleByKey:", pairs.sampleByKey(False, {"a": 0.2, "b": 0.7}, 5).values().glom().collect())
print("sampleByKey replacing:", pairs.sampleByKey(True, {"a": 0.2, "b": 1.5}, 5).values().glom().collect())
print("sampleByKey all or none:", pairs.sampleByKey(False, {"a": 0, "b": 1}, 5).values().collect())
attempt("sampleByKey missing key", lambda: pairs.sampleByKey(False, {"a": 0.5}, 5).collect())
show("sampleByKey negative", lambda: pairs.sampleByKey(False, {"a": -1, "b": 1}, 5))

for num in (0, 1, 5, 29, 30, 35):
    print(f"takeSample {num}:", nums.takeSample(False, num, 9))
    print(f"takeSample replacing {num}:", nums.takeSample(True, num, 9))
many = sc.parallelize(range(5000), 2)
for num in (3, 11, 12, 20):
    print(f"takeSample {num} of many:", many.takeSample(False, num, 4))
    print(f"takeSample replacing {num} of many:", many.takeSample(True, num, 4))
print("takeSample unseeded:", len(set(nums.takeSample(False, 7))))
print("takeSample of nothing:", sc.emptyRDD().takeSample(True, 3, 1), sc.parallelize([], 2).takeSample(False, 3, 1))
show("takeSample negative", lambda: nums.takeSample(False, -1))
show("takeSample enormous", lambda: nums.takeSample(True, 2**63))

for weights, seed in [([0.5, 0.5], 1), ([1, 2, 3], 17), ([0, 4], 2), ([1], 2)]:
    print(f"randomSplit {weights}:", [r.collect() for r in nums.randomSplit(weights, seed)])
print("randomSplit unseeded:", sorted(x for r in nums.randomSplit([1, 1]) for x in r.collect()) == list(range(30)))
show("randomSplit no weights", lambda: nums.randomSplit([], 1))
show("randomSplit zero weights", lambda: nums.randomSplit([0, 0], 1))
show("randomSplit negative weight", lambda: nums.randomSplit([-1, 2], 1))
sc.stop()
