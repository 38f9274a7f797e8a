"""Save text files, pickle files and checkpoints, and read them back."""
import bz2
import gzip
import os
import zlib
from pathlib import Path

from pyspark import SparkContext

CODECS = "org.apache.hadoop.io.compress."


def attempt(label, action):
    """Print the result, or only that it failed: the class of the error is not part of the contract."""
    try:
        result = action()
    except Exception:
        result = "failed"
    print(f"{label}:", result)


def listing(folder):
    return sorted(name for name in os.listdir(folder) if not name.startswith("."))


def saved(rdd, folder, codec=None, decode=bytes):
    rdd.saveAsTextFile(folder, codec)
    return {name: name == "_SUCCESS" or decode(Path(folder, name).read_bytes()) for name in listing(folder)}


sc = SparkContext(appName="save")
nums = sc.parallelize([1, 2], 3)
print("text:", saved(nums, "plain"))
print("marker size:", os.path.getsize("plain/_SUCCESS"))
values = sc.parallelize(["é", b"raw", None, (1, "a"), 1.5, "", "a\nb", bytearray(b"x")], 1)
print("values:", saved(values, "values"))
print("emptyRDD:", saved(sc.emptyRDD(), "empty"), sc.textFile("empty").collect())
print("new parents:", list(saved(nums, "a/b/c")))
nums.saveAsTextFile("file://" + os.path.abspath("uri"))
print("URI:", listing("uri"))
for codec, decode in [("GzipCodec", gzip.decompress), ("BZip2Codec", bz2.decompress),
                      ("DefaultCodec", zlib.decompress), ("DeflateCodec", zlib.decompress)]:
    print(f"{codec}:", saved(nums, codec, CODECS + codec, decode), sorted(sc.textFile(codec).collect()))
attempt("unknown codec", lambda: nums.saveAsTextFile("unknown", "no.such.Codec"))
print("unknown codec leaves:", os.path.exists("unknown"))
attempt("short codec name", lambda: nums.saveAsTextFile("short", "gzip"))
attempt("existing folder", lambda: nums.saveAsTextFile("plain"))
os.mkdir("bare")
attempt("existing empty folder", lambda: nums.saveAsTextFile("bare"))
attempt("existing file", lambda: nums.saveAsTextFile("plain/part-00001"))
print("left alone:", sorted(sc.textFile("plain").collect()))
attempt("failing job", lambda: sc.parallelize([1, 0], 2).map(lambda x: 1 // x).saveAsTextFile("broken"))
print("failing job leaves parts or a marker:", any(Path("broken").glob("part-*")), os.path.exists("broken/_SUCCESS"))

objects = [None, {"a": [1]}, (1.5, b"\xff"), "é", 2**80]
sc.parallelize(objects, 1).saveAsPickleFile("objects")
print("pickle:", listing("objects"), sc.pickleFile("objects").collect())
print("pickle in one split:", sc.pickleFile("objects", 1).getNumPartitions())
for size in (0, 1, 1000):
    sc.parallelize(range(25), 2).saveAsPickleFile(f"batch{size}", size)
    print(f"pickle batch {size}:", sorted(sc.pickleFile(f"batch{size}", 3).collect()) == list(range(25)))
print("pickle part:", sc.pickleFile("batch1/part-00000").collect())
print("pickle glob and list:", sc.pickleFile("batch*").count(), sc.pickleFile("batch0,objects").count())
nums.saveAsPickleFile("holes")
print("pickle with empty partitions:", listing("holes"), sorted(sc.pickleFile("holes").collect()))
sc.emptyRDD().saveAsPickleFile("nothing")
print("pickle emptyRDD:", listing("nothing"), sc.pickleFile("nothing").collect())
attempt("pickleFile of text", lambda: sc.pickleFile("values").collect())
attempt("pickleFile missing", lambda: sc.pickleFile("missing").collect())

print("no checkpoint folder:", sc.getCheckpointDir())
attempt("checkpoint without a folder", nums.map(str).checkpoint)
sc.setCheckpointDir("ckpt")
folder = sc.getCheckpointDir()
print("checkpoint folder:", os.path.dirname(folder).replace(os.getcwd(), "<cwd>"), len(os.listdir("ckpt")))
calls = sc.accumulator(0)
rdd = sc.parallelize(range(4), 2).map(lambda x: calls.add(1) or x)
print("marked:", rdd.checkpoint(), rdd.is_checkpointed, rdd.isCheckpointed(), rdd.getCheckpointFile())
print("through a child:", rdd.map(str).collect(), rdd.isCheckpointed(), rdd.isLocallyCheckpointed())
print("checkpoint file:", rdd.getCheckpointFile().startswith(folder + "/rdd-"))
calls.value = 0
print("not computed again:", rdd.glom().collect(), calls.value)
rdd = sc.parallelize(range(4), 2).map(str)
rdd.checkpoint()
print("after take:", rdd.take(1), rdd.isCheckpointed())
rdd = sc.parallelize(range(4), 2).map(str)
rdd.localCheckpoint()
print("local marked:", rdd.is_checkpointed, rdd.isCheckpointed(), rdd.isLocallyCheckpointed(), rdd.is_cached)
print("local level:", repr(rdd.getStorageLevel()))
print("local done:", rdd.collect(), rdd.isCheckpointed(), rdd.getCheckpointFile())
sc.stop()
