"""ALS starts where Spark does, so even its factors agree. KMeans agrees up to the clusters' order."""
import random

from pyspark.ml.clustering import KMeans
from pyspark.ml.linalg import Vectors
from pyspark.ml.recommendation import ALS
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
draw = random.Random(0)


def rounded(values):
    return [round(float(value), 2) + 0.0 for value in values]


def ranked(frame):
    return [(row[0], [best[0] for best in row[1]], rounded(best[1] for best in row[1])) for row in sorted(frame.collect())]


rows = [(draw.randrange(-3, 14), draw.randrange(12), float(draw.randint(-1, 5))) for _ in range(90)]
ratings = spark.createDataFrame(rows, "user long, item int, rating double")
for settings in (
    dict(implicitPrefs=True, alpha=4.0, numUserBlocks=3, numItemBlocks=2),
    dict(nonnegative=True, seed=-5),
    dict(nonnegative=True, implicitPrefs=True, seed=2**40),
    dict(rank=7, regParam=0.3, seed=1),
):
    model = ALS(**{"rank": 3, "maxIter": 3, **settings}).fit(ratings)
    print(settings, model.rank)
    for factors in (model.userFactors, model.itemFactors):
        print([(row.id, rounded(row.features)) for row in sorted(factors.collect())[:4]])

pairs = spark.createDataFrame([(0, 1, "a"), (0, 1, "b"), (99, 1, "c"), (2, 99, "d")], "user long, item int, note string")
for strategy in ("nan", "drop"):
    predicted = model.setColdStartStrategy(strategy).transform(pairs)
    print([(*row[:3], *rounded(row[3:])) for row in sorted(predicted.collect())])
best = [model.recommendForAllUsers(2), model.recommendForAllItems(2), model.recommendForUserSubset(pairs, 20), model.recommendForItemSubset(pairs, 3)]
for frame in best:
    print(ranked(frame))
for frame in (model.userFactors, predicted, *best):
    print(frame.schema)

points = [
    (Vectors.dense([x + draw.random(), y + draw.random(), 0]), draw.choice([0.5, 1.0, 3.0]))
    for x, y in [(20, 1), (1, 20), (-20, -20)]
    for _ in range(20 + x // 2)
]
points.append((Vectors.sparse(3, {0: 21.0}), 2.0))
table = spark.createDataFrame(points, ["features", "weight"])
for settings in ({}, dict(weightCol="weight"), dict(distanceMeasure="cosine", weightCol="weight")):
    model = KMeans(k=3, seed=1, tol=0.0, **settings).fit(table)
    summary = model.summary
    print(sorted(map(rounded, model.clusterCenters())), round(summary.trainingCost, 4))
    print(summary.k, sorted(summary.clusterSizes), summary.cluster.columns, summary.featuresCol, repr(model).split(", ")[1:])
    print(rounded(model.clusterCenters()[model.predict(Vectors.dense([2, 30, 0]))]))
print(model.transform(table).schema["prediction"].jsonValue() == summary.predictions.schema[-1].jsonValue())
print(summary.cluster.schema, summary.cluster.schema[0].metadata == {"ml_attr": {"type": "nominal", "num_vals": 3}})
