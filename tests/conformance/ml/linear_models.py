"""Linear models and naive Bayes, as a script sees them: columns, summaries and thresholds."""
import numpy as np
from pyspark.ml.classification import LinearSVC, LogisticRegression, NaiveBayes, OneVsRest
from pyspark.ml.linalg import Vectors
from pyspark.ml.regression import LinearRegression
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()


def show(name, value):
    value = value.toArray() if hasattr(value, "toArray") else value
    value = [tuple(row) for row in value.collect()] if hasattr(value, "collect") else value
    print(name, (np.round(np.array(value, float), 5) + 0.0).tolist())


def show_all(owner, names):
    for name in names.split():
        value = getattr(owner, name)
        show(name, value() if callable(value) else value)


def show_output(model):
    print(repr(model).replace(model.uid, "UID"))
    added = model.transform(frame).drop(*frame.columns)
    print([(f.name, f.dataType.simpleString()) for f in added.schema])
    rows = added.collect()
    show("predictions", [row.prediction for row in rows])
    for name in added.columns:
        show(name, rows[3][name])


def hashed(i):
    return Vectors.sparse(1000, {i % 3: 1.0 + i % 2, 10 + i % 4: 1.0, 500 + 7 * (i % 2): 1.0 + i // 9})


frame = spark.createDataFrame(
    [
        (i % 2, float(i % 3), i * 0.7 + i % 3, 0.5 * (i % 4), Vectors.dense(i % 5, i * 7 % 3 + i % 2, i // 6),
         Vectors.dense(i % 2, i % 3 > 0, i > 8), hashed(i))
        for i in range(16)
    ],
    ["label", "three", "y", "w", "features", "flags", "hashed"],
).coalesce(1).cache()
BY_LABEL = (
    "labels accuracy precisionByLabel recallByLabel truePositiveRateByLabel falsePositiveRateByLabel fMeasureByLabel "
    "weightedPrecision weightedRecall weightedTruePositiveRate weightedFalsePositiveRate weightedFMeasure"
)
point = Vectors.dense(1, 2, 1)

model = LogisticRegression(maxIter=4, regParam=0.05, weightCol="w").fit(frame)
show_output(model)
print(model.coefficientMatrix.__repr__(), repr(model.coefficients), model.intercept.__round__(6))
print([(f.name, f.nullable, sorted(f.metadata["ml_attr"].items())) for f in model.transform(frame).schema[-3:]])
show_all(model.summary, f"{BY_LABEL} objectiveHistory totalIterations areaUnderROC roc pr fMeasureByThreshold")
show_all(model.evaluate(frame.where("y > 3")), "accuracy areaUnderROC precisionByThreshold recallByThreshold")
show("one", [model.predict(point), *model.predictRaw(point), *model.predictProbability(point)])
show_output(model.setThreshold(0.7))
show_output(LogisticRegression(maxIter=2, thresholds=[0.6, 0.4], rawPredictionCol="").fit(frame))

model = LogisticRegression(maxIter=5, labelCol="three", regParam=0.1, elasticNetParam=0.8).fit(frame)
show_output(model)
show_all(model, "coefficientMatrix interceptVector")
show_all(model.summary, BY_LABEL)
show_output(model.setThresholds([0.2, 0.6, 0.3]))

model = LogisticRegression(maxIter=3, regParam=0.01, featuresCol="hashed").fit(frame)
print(repr(model.coefficients), repr(model.coefficientMatrix))

for label, family in ((0, "auto"), (1, "auto"), (2, "auto"), (1, "multinomial")):
    model = LogisticRegression(family=family).fit(frame.withColumn("label", frame.label * 0 + label))
    print(model.numClasses, repr(model.coefficientMatrix), repr(model.interceptVector), model.summary.objectiveHistory)
    show("one", [model.predict(point), *model.predictProbability(point)])

for params in ({}, {"weightCol": "w", "regParam": 0.3}, {"weightCol": "w", "fitIntercept": False}):
    model = LinearRegression(labelCol="y", **params).fit(frame)
    show_all(model, "coefficients intercept scale")
    show_all(
        model.summary,
        "coefficientStandardErrors tValues pValues r2 r2adj explainedVariance meanAbsoluteError meanSquaredError "
        "rootMeanSquaredError devianceResiduals numInstances degreesOfFreedom objectiveHistory totalIterations",
    )
show_output(model)
show_all(model.evaluate(frame.where("y > 3")), "r2 rootMeanSquaredError residuals")
show("hashed", LinearRegression(labelCol="y", featuresCol="hashed", regParam=0.1).fit(frame).coefficients.toArray()[:14])

for kind, features in (("multinomial", "features"), ("complement", "features"), ("gaussian", "features"), ("bernoulli", "flags")):
    model = NaiveBayes(modelType=kind, featuresCol=features, labelCol="three", weightCol="w", smoothing=0.5).fit(frame)
    show_all(model, "pi theta sigma")
    show_output(model)
show_output(NaiveBayes(featuresCol="hashed", thresholds=[0.1, 0.9]).fit(frame))
show_output(NaiveBayes().fit(frame.withColumn("label", frame.label * 2 + 1)))

model = LinearSVC(maxIter=4, regParam=0.1, threshold=0.2).fit(frame)
show_output(model)
show_all(model.summary(), "accuracy areaUnderROC totalIterations")
print(type(LinearSVC(maxIter=1, featuresCol="hashed").fit(frame).coefficients).__name__)
print(repr(LinearRegression().fit(frame.withColumn("label", frame.label * 0 + 2)).coefficients))

model = OneVsRest(classifier=LogisticRegression(maxIter=3), labelCol="three", weightCol="w").fit(frame)
show_output(model)
show("intercepts", [each.intercept for each in model.models])

for size in (4, 5, 6, 7):
    rows = [(n % 2, Vectors.sparse(size, {0: n + 1.0})) for n in range(4)]
    model = LogisticRegression(maxIter=1).fit(spark.createDataFrame(rows, ["label", "features"]))
    print(size, type(model.coefficients).__name__, type(model.coefficientMatrix).__name__)
