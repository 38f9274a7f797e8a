"""Trees on data so small that nothing is sampled: every split, and every digit of every leaf."""

import random

from pyspark.ml.classification import DecisionTreeClassifier, GBTClassifier, RandomForestClassifier
from pyspark.ml.linalg import Vectors, VectorUDT
from pyspark.ml.regression import DecisionTreeRegressor, GBTRegressor, RandomForestRegressor
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
draw = random.Random(5)
rows = []
for n in range(300):
    few, many = draw.randrange(4), draw.randrange(9)
    x = [draw.uniform(-3, 3), draw.choice([0, 0, 0, -1, 2.5]), few, many, draw.random() / 1e4, 7]
    y = x[0] * x[1] + (few == 2) * 3 + many * 5 % 9 / 2 + x[4] * 3e4 + draw.uniform(-1, 1)
    vector = Vectors.dense(x) if n % 2 else Vectors.sparse(6, {i: v for i, v in enumerate(x) if v})
    rows.append((n, vector, y, float(y > 4), float(int(abs(y)) % 3), draw.uniform(0, 2), n % 4 == 0))
frame = spark.createDataFrame(rows, "n features y two three w held".split()).coalesce(1)
nominal = [{"idx": 2, "num_vals": 4}, {"idx": 3, "num_vals": 10}]
described = {"ml_attr": {"num_attrs": 6, "attrs": {"nominal": nominal}}}
frame = frame.withMetadata("features", described).cache()
# The last three have values that are no categories.
probes = [rows[0][1], rows[1][1]] + [Vectors.dense(1, 0, c, c * 3, 0, 7) for c in (4, 0.5, -1)]


def rounded(value):
    if isinstance(value, float):
        return round(value, 9) + 0.0
    return [rounded(float(each)) for each in value]


def show(estimator):
    model = estimator.setLeafCol("leaf").fit(frame)
    print(model.toDebugString.replace(model.uid, "UID"))
    print("importances", model.featureImportances.indices, rounded(model.featureImportances.values))
    print("predict", [rounded(model.predict(each)) for each in probes])
    print("leaves", [rounded(model.predictLeaf(each)) for each in probes])
    if model.hasParam("thresholds"):
        print("raw", rounded(model.predictRaw(probes[0])), rounded(model.predictProbability(probes[0])))
    added = model.transform(frame).drop(*frame.columns)
    print([(f.name, f.dataType.simpleString(), f.dataType == VectorUDT() or f.nullable) for f in added.schema])
    for row in added.take(3):
        print([rounded(value) for value in row])
    return model


show(DecisionTreeClassifier(labelCol="two", maxDepth=4).setThresholds([0.2, 0.8]))
show(DecisionTreeClassifier(labelCol="three", maxDepth=3, impurity="entropy", weightCol="w"))
show(DecisionTreeClassifier(labelCol="three", maxBins=10, minInstancesPerNode=25))
show(DecisionTreeClassifier(labelCol="three", maxDepth=0))
show(DecisionTreeClassifier(labelCol="two", maxDepth=3, pruneTree=False))
show(DecisionTreeRegressor(labelCol="y", maxDepth=3, varianceCol="variance"))
show(DecisionTreeRegressor(labelCol="y", weightCol="w", minWeightFractionPerNode=0.1, maxBins=400))
show(DecisionTreeRegressor(labelCol="y", minInfoGain=1.5))

whole = dict(numTrees=2, maxDepth=2, bootstrap=False, featureSubsetStrategy="all")
show(RandomForestRegressor(labelCol="y", **whole))
forest = show(RandomForestClassifier(labelCol="two", weightCol="w", **whole))
print(forest.getNumTrees, forest.totalNumNodes, forest.treeWeights, forest.trees[1].depth)
for summary in (forest.summary, forest.evaluate(frame.where("held"))):
    print(type(summary).__name__, rounded(summary.accuracy), rounded(summary.areaUnderROC))
    print(rounded(summary.precisionByLabel), rounded(summary.weightedFMeasure()))
print(forest.summary.objectiveHistory, forest.summary.totalIterations)
print(type(RandomForestClassifier(labelCol="three", **whole).fit(frame).summary).__name__)

boosted = show(GBTClassifier(labelCol="two", maxIter=3, maxDepth=2, weightCol="w"))
print(rounded(boosted.evaluateEachIteration(frame)))
for loss in ("squared", "absolute"):
    boosted = show(GBTRegressor(labelCol="y", maxIter=3, maxDepth=2, lossType=loss, stepSize=0.3))
    print(rounded(boosted.evaluateEachIteration(frame, loss)), boosted.treeWeights)
for tolerance in (0.0, 0.03):
    stopping = GBTRegressor(labelCol="y", maxDepth=2, stepSize=0.1, validationIndicatorCol="held")
    boosted = stopping.setParams(validationTol=tolerance).fit(frame)
    print(boosted.getNumTrees, rounded(boosted.evaluateEachIteration(frame.where(F.col("held")), "squared")))
