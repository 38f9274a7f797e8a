"""Call the methods of DataFrame, Column and GroupedData on a small table of pets."""
import warnings

from pyspark import StorageLevel
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

warnings.simplefilter("ignore")
spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 1).getOrCreate()
df = spark.createDataFrame(
    [(1, "cat", "Tom", 4.5, 3), (2, "dog", "Rex", 30.0, None), (3, "cat", None, None, 7), (4, "fish", "Bub", float("nan"), 1), (5, "dog", "Ace", 12.25, 7)],
    "id int, kind string, name string, kg double, age long",
).localCheckpoint()
food = spark.createDataFrame([("cat", 2), ("dog", 5), ("dog", 9), ("bird", 1)], "kind string, price int").localCheckpoint()
nested = df.select("id", F.struct("name", F.array(F.struct("kg", "age")).alias("visits")).alias("s"))
by_id = Window.orderBy("id")

ORDERED = {
    "sort": lambda: df.sort(["kind", "id"], ascending=[False, True]).select("id"),
    "sort by position": lambda: df.orderBy(-5, 1).select("id"),
    "nulls": lambda: df.orderBy(df.age.desc_nulls_first(), F.asc_nulls_last("name")).offset(1).limit(3)[["id"]],
    "sort by a dropped column": lambda: df.select("name").where(df.id > 1).sort(df.id.desc()),
    "index": lambda: df.sort(F.desc("id")).select("id").zipWithIndex(),
    "transpose": lambda: df.select("name", "id", "age").transpose(),
    "describe": lambda: df.describe("name", "age"),
    "summary": lambda: df.select("kind", "age").summary("count_distinct", "10%", "mean"),
}
UNORDERED = {
    "operators": lambda: df.select(df.id != 1, 10 - df.id, 7 % df.id, 2 ** df.id, df.id.bitwiseAND(1), df.id.bitwiseOR(8), df.id.bitwiseXOR(3), df[0] / 4, True & (df.id > 2)),
    "text": lambda: df.select(df.name.contains("e"), df.name.startswith("T"), df.name.like("_e%"), df.name.ilike("t%"), df.name.rlike("x$"), df.name[2:1], df.kg.isNaN()),
    "casts": lambda: df.select((df.id + 1).astype("long"), df.name.try_cast("int"), df.id.transform(lambda c: c * 2).name("twice")),
    "items": lambda: nested.select(nested.s.getField("name"), nested["s.visits"].getItem(0).kg, nested["s.name"]),
    "filter": lambda: df[df.kind.isin(["cat", "fish"])].filter("age > 1").drop("nothing", df.kg),
    "withColumns": lambda: df.withColumns({"ID": df.id + 1, "old": df.id}).withColumnRenamed("KIND", "k").withColumnsRenamed({"k": "j", "j": "i"}).select("ID", "i", "old"),
    "to": lambda: df.to(StructType.fromDDL("AGE int, id string, extra date")),
    "to nested": lambda: nested.to(StructType.fromDDL("s struct<visits: array<struct<age: int, n: int>>, name: string>")),
    "union nested": lambda: nested.limit(0).unionByName(df.select(F.struct(F.array(F.struct("age", "kg")).alias("visits"), "name").alias("s"), "id")),
    "alias": lambda: df.alias("a").join(df.alias("b"), F.col("a.age") == F.col("b.id")).select("a.id", "b.*"),
    "star of one side": lambda: df.join(food, df.kind == food.kind, "rightouter").select(food["*"], df.id),
    "scalar": lambda: df.alias("p").select("id", food.where(F.col("kind") == F.col("p.kind").outer()).select(F.max("price")).scalar().alias("top")),
    "exists": lambda: df.where(~food.where(F.col("price") == F.col("id").outer()).exists()).select("id"),
    "isin": lambda: df.where(df.kind.isin(food.select("kind"))).select("id"),
    "lateral": lambda: df.select("id").lateralJoin(food.where(F.col("price") < F.col("id").outer()).select("price"), how="left"),
    "rollup": lambda: df.rollup("kind", "age").agg(F.count("*"), F.grouping_id()),
    "cube": lambda: df.cube("kind", (df.id > 2).alias("late")).sum("id"),
    "sets": lambda: df.groupingSets([["kind"], ["age"], []], "kind", "age").agg(F.max("id"), F.grouping("kind")),
    "shortcuts": lambda: df.drop("kg").groupBy(2).max(),
    "dict": lambda: df.groupby("kind").agg({"*": "count", "id": "mean", "age": "max", "name": "min"}),
    "long dict": lambda: df.agg({"*": "count", "id": "mean", "age": "max", "name": "min", "kg": "min", "kind": "max"}),
    "pivot": lambda: df.groupBy(df.id % 2).pivot("age").min("id"),
    "crosstab": lambda: df.stat.crosstab("kind", "age"),
    "freqItems": lambda: df.freqItems(["kind", "id"]).select(F.sort_array("kind_freqItems").alias("kinds"), F.size("id_freqItems").alias("n")),
    "fill": lambda: df.fillna(0).fillna("?", "name"),
    "fill by name": lambda: df.na.fill({"name": 1, "KG": "3"}),
    "replace": lambda: df.replace([7, 4.5], [8.9, 0]).replace("cat", None),
    "dropna": lambda: df.dropna(thresh=2, subset=("name", "kg", "age")).select("id"),
    "frames": lambda: df.select(F.sum("id").over(by_id.rowsBetween(-1, 1)).alias("a"), F.count("*").over(by_id.rangeBetween(1, Window.unboundedFollowing)).alias("b"), F.lag("id", 2, 0).over(by_id).alias("c")),
    "moved": lambda: df.repartition(3, "kind").sortWithinPartitions("id").repartitionByRange(2, F.desc("id")).coalesce(1).hint("repartition", 2).select("id"),
    "samples": lambda: df.sample(1.0).union(df.sample(fraction=0.0, seed=1)).sampleBy("kind", {"cat": 1.0}, 3).select("id"),
    "seeded sample": lambda: spark.range(0, 20, 1, 1).sample(0.4, 7),
    "seeded split": lambda: spark.range(0, 20, 1, 1).randomSplit([1.0, 2.0], 7)[0],
    "checkpoint": lambda: df.localCheckpoint().select("id").transform(lambda d, n: d.where(d.id > n), 3),
    "no columns": lambda: food.select(),
}
for cases, arrange in ((ORDERED, list), (UNORDERED, sorted)):
    for name, build in cases.items():
        result = build()
        print(f"{name}: {result.schema.toDDL()}\n   ", *arrange(repr(tuple(row)) for row in result.collect()))

print(df.withMetadata("id", {"unit": "n"}).select("id", df.kg.alias("w", metadata={"a": 1})).schema.json())
print(df.head(), df.take(0), df.tail(2)[0].id, df.limit(0).first(), df.isEmpty(), df.isStreaming, "kg" in dir(df), df.rdd.map(lambda r: r.id).sum())
print(df.repartition(3).rdd.getNumPartitions(), df.toJSON().take(3))
print(df.is_cached, df.storageLevel, df.persist(StorageLevel.DISK_ONLY).storageLevel, df.count(), df.unpersist().storageLevel)
print(f"{df.corr('id', 'age'):.9f} {df.cov('id', 'age'):.9f}", df.limit(0).corr("id", "age"), df.approxQuantile(["kg", "age"], [0.5, 1.0], 0.01), df.limit(0).approxQuantile("id", [0.5], 0))
seen = spark.sparkContext.accumulator(0)
df.foreach(lambda row: seen.add(row.id))
df.foreachPartition(lambda rows: seen.add(len(list(rows))))
print(seen.value)
print([F.col("a") + 1, F.col("a").alias("b"), F.col("a").cast("int"), F.col("a").desc(), F.col("a")["b"], F.lit("x"), df.id, F.when(df.id > 1, 1)])
df.select().show(2)
df.show(0)
df.select(F.lit("a\\\x07\r😀 wide").alias("a\nb")).show(1, vertical=True)
df.select("id").limit(1).show(vertical=True)

for attempt in (
    lambda: df.nothing, lambda: df["nothing"], lambda: df.toDF("a"), lambda: df.join(food, "kind", "sideways"), lambda: df.limit(-1), lambda: df.orderBy(0),
    lambda: df.select(1), lambda: df.withColumn("a", 1), lambda: df.where(1), lambda: bool(df.id), lambda: df.fillna(1, ["nothing"]), lambda: df.replace("a", 1),
    lambda: df.to(StructType.fromDDL("name int")), lambda: df.to(StructType.fromDDL("id int not null")), lambda: df.unpivot("id", [], "k", "v"),
    lambda: df.join(food, df.kind == food.kind).select("kind"), lambda: df.transpose(), lambda: food.unionByName(df), lambda: df.select(F.transform("id", lambda: 1)),
):
    try:
        print("accepted", attempt())
    except Exception as error:
        print(type(error).__name__, error.getCondition())
spark.stop()
