"""Files, rates and Python sources, into the console, memory, files, tables and functions."""
import json
import os
import tempfile

from pyspark.sql import SparkSession
from pyspark.sql import datasource as ds
from pyspark.sql import functions as F
from pyspark.sql.streaming.datasource import ReadMaxRows, SupportsTriggerAvailableNow

top = tempfile.mkdtemp()
spark = (
    SparkSession.builder.config("spark.sql.shuffle.partitions", "2")
    .config("spark.sql.session.timeZone", "UTC")
    .config("spark.sql.warehouse.dir", f"{top}/warehouse")
    .getOrCreate()
)


def put(name, second, *rows):
    path = f"{top}/in/{name}"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.writelines(json.dumps({"n": n, "word": word}) + "\n" for n, word in rows)
    os.utime(path, (1_700_000_000 + second,) * 2)


def files(**options):
    return spark.readStream.schema("n int, word string").options(**options).json(f"{top}/in")


def drain(writer):
    query = writer.trigger(availableNow=True).start()
    query.awaitTermination()
    return query


def batches(title, frame):
    seen = []
    drain(frame.writeStream.foreachBatch(lambda rows, n: seen.append((n, sorted(map(tuple, rows.collect()))))))
    print(title, seen)


put("day=2/c.json", 1, (1, "a"), (2, "a word that is longer than twenty"))
put("day=1/b.json", 2, (3, None))
put("day=1/a.json", 3, (4, "a"))
files().printSchema()
batches("oldest first", files(maxFilesPerTrigger=2).select("n", "day"))
batches("latest first", files(maxFilesPerTrigger=1, latestFirst=True).select("n"))
batches("by bytes", files(maxBytesPerTrigger=60).select("n"))
batches("by name", files(pathGlobFilter="[ab].json").select("n", "_metadata.file_name"))

drain(files(maxFilesPerTrigger=1).writeStream.format("console"))
drain(files(pathGlobFilter="c.json").writeStream.format("console").options(numRows=1))
drain(files(pathGlobFilter="c.json").writeStream.format("console").options(truncate=False))
drain(files().where("n > 9").writeStream.format("console"))

for mode in ("complete", "update"):
    counts = files(maxFilesPerTrigger=1).groupBy("word").count()
    drain(counts.writeStream.format("memory").queryName(mode).outputMode(mode))
    print(mode, sorted(map(tuple, spark.table(f"`{mode}`").collect()), key=repr))

for _ in range(2):
    writer = files(maxFilesPerTrigger=1).writeStream.format("parquet").partitionBy("day")
    drain(writer.option("checkpointLocation", f"{top}/checkpoint").option("path", f"{top}/out"))
    print("files", sorted(map(tuple, spark.read.parquet(f"{top}/out").collect())))
    put("day=3/d.json", 4, (5, "e"))
batches("chained", spark.readStream.schema("n int, word string, day int").parquet(f"{top}/out").select("n", "day"))

writer = files().writeStream.option("checkpointLocation", f"{top}/table").trigger(availableNow=True)
writer.toTable("words").awaitTermination()
print("table", sorted(map(tuple, spark.table("words").collect())))
batches("from a table", spark.readStream.table("words").select("n"))

spark.readStream.format("rate").load().printSchema()
rate = spark.readStream.format("rate-micro-batch").options(
    rowsPerBatch=3, numPartitions=2, startTimestamp=1000, advanceMillisPerBatch=500
).load()
rate.printSchema()
for _ in range(2):
    seen = []
    writer = rate.select(F.unix_millis("timestamp"), "value").writeStream.trigger(once=True)
    writer = writer.foreachBatch(lambda rows, n: seen.append((n, sorted(map(tuple, rows.collect())))))
    writer.option("checkpointLocation", f"{top}/rate").start().awaitTermination()
    print("rate", seen)

try:
    spark.readStream.json(f"{top}/in")
except Exception as error:
    print(type(error).__name__)
spark.readStream.text(f"{top}/in").printSchema()
spark.conf.set("spark.sql.streaming.schemaInference", "true")
spark.readStream.json(f"{top}/in").printSchema()


class Limited(ds.DataSourceStreamReader, SupportsTriggerAvailableNow):
    def initialOffset(self):
        return {"at": 1}

    def getDefaultReadLimit(self):
        return ReadMaxRows(2)

    def prepareForTriggerAvailableNow(self):
        pass

    def latestOffset(self, start, limit):
        return {"at": min(start["at"] + getattr(limit, "max_rows", 99), 6)}

    def partitions(self, start, end):
        return [ds.InputPartition(n) for n in range(start["at"], end["at"])]

    def read(self, partition):
        yield (partition.value,)


class Few(ds.SimpleDataSourceStreamReader, SupportsTriggerAvailableNow):
    def initialOffset(self):
        return {"at": 0}

    def prepareForTriggerAvailableNow(self):
        pass

    def read(self, start):
        end = min(start["at"] + 3, 5)
        return iter([(n,) for n in range(start["at"], end)]), {"at": end}

    def readBetweenOffsets(self, start, end):
        return iter([(n,) for n in range(start["at"], end["at"])])


class Counted(ds.WriterCommitMessage):
    def __init__(self, values):
        self.values = values


class Noting(ds.DataSourceStreamWriter):
    def __init__(self, path, overwrite):
        self.path, self.overwrite = path, overwrite

    def write(self, iterator):
        return Counted([row[0] for row in iterator])

    def commit(self, messages, batchId):
        with open(self.path, "a") as file:
            print(batchId, self.overwrite, sorted(n for each in messages for n in each.values), file=file)


class Numbers(ds.DataSource):
    def schema(self):
        return "n int"

    def streamReader(self, schema):
        return Limited()

    def streamWriter(self, schema, overwrite):
        return Noting(self.options["path"], overwrite)


class Simple(ds.DataSource):
    def schema(self):
        return "n int"

    def simpleStreamReader(self, schema):
        return Few()


spark.dataSource.register(Numbers)
spark.dataSource.register(Simple)
numbers = spark.readStream.format("Numbers").load()
batches("python", numbers)
batches("simple", spark.readStream.format("Simple").load())
for mode, frame in (("append", numbers), ("complete", numbers.groupBy().sum())):
    drain(frame.writeStream.format("Numbers").outputMode(mode).options(path=f"{top}/noted", checkpointLocation=f"{top}/{mode}"))
print(open(f"{top}/noted").read())
