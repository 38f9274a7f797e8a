"""Configure, describe, stop and restart contexts, and describe RDDs and storage levels."""
import os
import sys

from pyspark import SparkConf, SparkContext, StorageLevel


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


conf = SparkConf(loadDefaults=False)
print("new conf:", list(conf.getAll()), conf.get("a"), conf.get("a", "default"), conf.contains("a"))
print("chaining:", conf.set("a", 1) is conf, conf.setAll([("b", True), ("c", None)]) is conf)
conf.setIfMissing("a", "other").setIfMissing("d", 2.5).setAppName("named").setMaster("local").setSparkHome("home")
conf.setExecutorEnv("ONE", "1").setExecutorEnv(pairs=[("TWO", "2")])
print("values are text:", sorted(conf.getAll()))
print("debug string:", sorted(conf.toDebugString().split("\n")))
show("default that is not text", lambda: conf.get("zz", 5))
show("setExecutorEnv with nothing", conf.setExecutorEnv)
show("setExecutorEnv with both", lambda: conf.setExecutorEnv("A", "1", [("B", "2")]))
show("setAll with a dict", lambda: conf.setAll({"key": "value"}))

conf = SparkConf().setAppName("from conf").set("my.key", "mine").setExecutorEnv("FROM_CONF", "c")
conf.set("spark.ui.enabled", "false")
sc = SparkContext(appName="first", conf=conf, environment={"FROM_ARGUMENT": "a"})
print("names:", sc.appName, sc.getConf().get("spark.app.name"), sc.master == sc.getConf().get("spark.master"))
print("repr:", repr(sc).replace(sc.master, "M"))
print("defaults:", sc.defaultParallelism, sc.defaultMinPartitions, sc.resources, sc.sparkHome, sc.profiler_collector)
print("types:", [type(v).__name__ for v in (sc.applicationId, sc.startTime, sc.sparkUser(), sc.pythonExec)])
print("versions:", sc.version.split(".")[0], sc.pythonVer == "%d.%d" % sys.version_info[:2])
print("application id in conf:", sc.getConf().get("spark.app.id") == sc.applicationId, "web UI:", sc.uiWebUrl)
print("package extensions:", sc.PACKAGE_EXTENSIONS)
print("environment:", sorted((k, v) for k, v in sc.environment.items() if k.startswith("FROM")))
print("environment in tasks:", sc.range(1).map(lambda x: (os.getenv("FROM_CONF"), os.getenv("FROM_ARGUMENT"))).first())
sc.getConf().set("my.key", "changed")
print("getConf is a copy:", sc.getConf().get("my.key"), sc.getConf().contains("other.key"))
SparkContext.setSystemProperty("spark.my.property", "set")
print("system property:", sc.getSystemProperty("spark.my.property"), sc.getSystemProperty("no.such.property"))
print("system property in conf:", sc.getConf().get("spark.my.property"), SparkConf().get("spark.my.property"))
print("log level:", sc.setLogLevel("error"), sc.setLogLevel("WARN"))
attempt("unknown log level", lambda: sc.setLogLevel("LOUD"))
show("show_profiles when off", sc.show_profiles)
show("dump_profiles when off", lambda: sc.dump_profiles("profiles"))
show("second context", lambda: SparkContext(appName="second"))
print("getOrCreate:", SparkContext.getOrCreate() is sc, SparkContext.getOrCreate(SparkConf().setAppName("x")).appName)

rdd = sc.parallelize([1, 2], 2)
mapped = rdd.map(str)
print("repr of parallelize:", repr(rdd).startswith(f"ParallelCollectionRDD[{rdd.id()}]"))
print("repr of map:", str(mapped).startswith(f"PythonRDD[{mapped.id()}]"))
print("context:", rdd.context is sc, mapped.ctx is sc)
print("ids:", type(rdd.id()).__name__, rdd.id() == rdd.id(), rdd.id() < mapped.id())
print("name:", rdd.name(), rdd.setName("numbers") is rdd, rdd.name(), rdd.map(str).name(), sc.textFile("in").name())
print("repr with a name:", repr(rdd).startswith("numbers ParallelCollectionRDD["))
print("debug string:", type(mapped.toDebugString()).__name__, mapped.toDebugString()[:4])
unique = rdd.distinct()
print("cleanShuffleDependencies:", unique.count(), unique.cleanShuffleDependencies(True), unique.count())
for name in sorted(n for n in dir(StorageLevel) if n.isupper()):
    print(f"level {name}:", repr(getattr(StorageLevel, name)), getattr(StorageLevel, name))
level = StorageLevel(True, False, False, False)
print("level equality:", level == StorageLevel.DISK_ONLY, level != StorageLevel.DISK_ONLY_2, level == "DISK_ONLY")
print("level fields:", level.useDisk, level.useMemory, level.useOffHeap, level.deserialized, level.replication)
print("cache:", rdd.cache() is rdd, rdd.is_cached, rdd.getStorageLevel(), rdd.persist().map(str).is_cached)
print("unpersist:", rdd.unpersist(True) is rdd, rdd.unpersist().is_cached, rdd.getStorageLevel())
print("another level after unpersist:", rdd.persist(StorageLevel.DISK_ONLY_2).getStorageLevel(), rdd.collect())
show("level as text", lambda: sc.range(1).persist("MEMORY_ONLY"))

print("stop twice:", sc.stop(), sc.stop(), sc.appName)
attempt("parallelize after stop", lambda: sc.parallelize([1]).collect())
attempt("action after stop", rdd.collect)
with SparkContext.getOrCreate(SparkConf().setAppName("again")) as again:
    print("new context:", again is not sc, again.appName, again.getConf().get("my.key"), again.range(4).sum())
    attempt("old RDD under a new context", rdd.count)
attempt("after the with block", lambda: again.range(1).count())
attempt("unknown master", lambda: SparkContext("nonsense", "bad"))
with SparkContext("local[3]", "explicit") as third:
    print("explicit master:", third.master, third.defaultParallelism)
with SparkContext("local", "single") as fourth:
    print("one thread:", fourth.defaultParallelism, fourth.defaultMinPartitions)
