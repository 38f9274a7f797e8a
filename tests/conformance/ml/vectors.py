"""Vectors and matrices: as objects, as columns, in files and in statistics."""
import glob
import os
import tempfile

import numpy as np
from pyspark.ml.functions import array_to_vector, vector_to_array
from pyspark.ml.linalg import DenseMatrix, Matrices, SparseMatrix, Vectors, VectorUDT
from pyspark.ml.stat import ChiSquareTest, Correlation, Summarizer
from pyspark.sql import Row, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

spark = SparkSession.builder.getOrCreate()
folder = tempfile.TemporaryDirectory()
D, S = Vectors.dense, Vectors.sparse


def full(frame):
    frame.printSchema()
    frame.show(truncate=False)


def rounded(values):
    return (np.round(np.array(values, float), 8) + 0).tolist()


def saved(frame, kind):
    path = os.path.join(tempfile.mkdtemp(dir=folder.name), "out")
    frame.coalesce(1).write.format(kind).save(path)
    if kind in ("json", "libsvm"):
        print(open(glob.glob(path + "/part*")[0]).read())
    return path


for value in (
    D(1, 2.123456, 1e-7, 1e20, float("nan"), -0.0),
    S(4, [(3, 1.0), (1, 2.55555)]),
    DenseMatrix(2, 3, range(6), True),
    DenseMatrix(3, 6, range(18)).toSparse(),
    SparseMatrix(2, 2, [0, 2, 3], [0, 1, 1], [2, 3, 4], True),
):
    print(repr(value), value)
print(D(1, 2).dot(S(2, {1: 3})), S(2, {1: 3}).squared_distance(S(2, {0: 1})), S(2, {1: 3}).norm(1))
print(2 - D(1, 2), np.float64(2) * D(1, 2), D(0, 2) == S(2, {1: 2}), len({D(0, 2), S(2, {1: 2})}))

rows = [(1, 1.0, 2.0, D(1, 0, 1e-5)), (2, 0.0, 1.0, S(3, {1: 2.0})), (3, 0.0, 0.5, S(3, {})), (4, 1.0, 0.0, D(-1, 5, 3))]
df = spark.createDataFrame(rows, ["id", "label", "w", "v"])
gaps = spark.createDataFrame([(1, D(1, 2e10)), (2, None)], ["id", "v"])
full(df)
print(df.collect(), df.dtypes, df.schema.json(), df.schema.toDDL())
matrices = [Matrices.dense(2, 2, [1, 2.5, 3, 4]), SparseMatrix(2, 2, [0, 2, 3], [0, 1, 1], [2, 3, 4], True), DenseMatrix(3, 30, np.arange(90) / 7), None]
full(spark.createDataFrame([(each,) for each in matrices], ["m"]))
full(df.rdd.map(lambda row: Row(a=row.v, b=[row.v], c={"k": row.v})).toDF())
full(df.select(F.udf(lambda v: D(v.toArray() * 2), VectorUDT(), useArrow=False)("v").alias("twice")))
full(gaps.select(F.col("v").cast("string"), F.struct("v").cast("string").alias("s"), F.unwrap_udt("v")))
df.select(F.hash("v"), F.typeof("v"), F.to_json(F.struct("v")), F.to_csv(F.struct("v"))).show(truncate=False)
full(df.select(F.from_json(F.to_json(F.struct("v")), StructType().add("v", VectorUDT())).alias("x")))
full(df.agg(F.max("v"), F.min("v"), F.first("v"), F.collect_list("v"), F.countDistinct("v")))
df.union(df).groupBy("v").count().orderBy("v").show()
print(df.union(df).distinct().count(), df.join(df.select("v"), "v").count())
gaps.select(F.when(F.col("id") < 2, F.col("v")).alias("a"), F.coalesce("v", array_to_vector(F.array(F.lit(0.0)))).alias("b")).show()
full(df.select(vector_to_array("v"), vector_to_array("v", "float32").alias("f"), array_to_vector(F.array("id", "id")).alias("b")))

noted = df.withMetadata("v", {"ml_attr": {"num_attrs": 3}}).withMetadata("label", {"a": 1})
for frame in (
    noted.withColumn("z", F.lit(1)).filter("id > 1"),
    noted.join(gaps.select("id"), "id", "full").cache(),
    noted.randomSplit([1.0, 1.0])[0],
    noted.groupBy("label", "v").count(),
    noted.select(F.struct("label", "v").alias("s")).select("s.*"),
    noted.select(F.struct("label", "v").alias("s")).select("s.label", F.col("s.v").alias("v")),
    spark.read.parquet(saved(noted, "parquet")),
):
    print(frame.schema["label"].metadata, frame.schema["v"].metadata)
full(spark.read.parquet(saved(gaps, "parquet")))
full(spark.read.schema(gaps.schema).json(saved(gaps, "json")))
path = saved(df.select("label", "v"), "libsvm")
full(sparse := spark.read.format("libsvm").load(path))
print(sorted(sparse.schema["features"].metadata.items()))
spark.read.format("libsvm").options(numFeatures=4, vectorType="dense").load(path).show()

names = "mean sum variance std count numNonZeros max min normL2 normL1".split()
summary = df.select(Summarizer.metrics(*names).summary(df.v, df.w))
summary.printSchema()
print([rounded(each) for each in summary.first()[0]])
singles = df.select([getattr(Summarizer, name)(df.v) for name in names])
print(singles.schema.simpleString(), [rounded(each) for each in singles.first()])
df.rollup("label").agg(Summarizer.max(df.v, df.w), F.count("*")).orderBy("label").show()
df.select("id", Summarizer.metrics("min").summary(df.v).over(Window.partitionBy("label")).alias("x")).orderBy("id").show()
constant = spark.createDataFrame([(D(1, 1, 0, float("nan")),), (D(1, 2, 5, 1),), (D(1, 2, 3, 2),)], ["v"])
for frame in (df, constant):
    for method in ("pearson", "spearman"):
        result = Correlation.corr(frame, "v", method)
        print(result.schema, rounded(result.head()[0].toArray()))
for result in (ChiSquareTest.test(df, "v", "label"), ChiSquareTest.test(df, "v", "id", True)):
    print(result.schema, [[rounded(each) for each in row] for row in result.collect()])
folder.cleanup()
