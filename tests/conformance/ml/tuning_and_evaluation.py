"""Params, users' own stages, pipelines, tuning, saving, and every metric of every evaluator."""
import random

from pyspark import keyword_only
from pyspark.ml import Estimator, Model, Pipeline, PipelineModel, Transformer, UnaryTransformer
from pyspark.ml.evaluation import (
    BinaryClassificationEvaluator, ClusteringEvaluator, MulticlassClassificationEvaluator,
    MultilabelClassificationEvaluator, RankingEvaluator, RegressionEvaluator,
)
from pyspark.ml.linalg import Vectors
from pyspark.ml.param.shared import HasInputCol, HasOutputCol, HasRegParam, Param, Params, TypeConverters
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder, TrainValidationSplit, TrainValidationSplitModel
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import SparkSession, functions as F
from pyspark.sql.types import DoubleType

spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 1).getOrCreate()
draw = random.Random(7)


def frame(rows, schema):
    return spark.createDataFrame(spark.sparkContext.parallelize(rows, 1), schema).cache()


def show(title, action):
    try:
        value = action()
    except Exception as error:
        kinds = [kind.__name__ for kind in (TypeError, KeyError, AttributeError) if isinstance(error, kind)]
        value = ["refused", *kinds]
    print(title, round(value, 9) + 0.0 if isinstance(value, float) else value)


def metrics(evaluator, data, names, **params):
    for name in names.split():
        each = evaluator(metricName=name, **params)
        show(f"{name} {params} {each.isLargerBetter()}", lambda: each.evaluate(data))


for kind in (RegressionEvaluator, BinaryClassificationEvaluator, MulticlassClassificationEvaluator,
             MultilabelClassificationEvaluator, RankingEvaluator, ClusteringEvaluator,
             CrossValidator, TrainValidationSplit, Pipeline):
    made = kind()
    print(kind.__name__, [(p.name, made.getOrDefault(p) if made.isDefined(p) else None) for p in made.params])

rows = []
for n in range(300):
    label = draw.randrange(3)
    odds = [draw.random() + (each == label) * 0.5 for each in range(3)]
    odds = [each / sum(odds) for each in odds]
    y = draw.gauss(5, 2)
    point = [draw.gauss(label, 0.7), draw.gauss(2 - label, 0.7), float(n % 2)]
    rows.append((
        float(label), float(odds.index(max(odds))), Vectors.dense(odds), float(label == 1), round(odds[1], 1),
        y, y + draw.gauss(0.3, 1), draw.choice([0.0, 0.5, 1.0, 3.0]), label,
        Vectors.dense(point) if n % 3 else Vectors.sparse(3, dict(enumerate(point))), n % 3,
    ))
data = frame(rows, "label prediction probability positive coarse y guess w cluster features fold".split())

for weights in ({}, {"weightCol": "w"}):
    for origin in (False, True):
        metrics(RegressionEvaluator, data, "r2" if origin else "rmse mse r2 mae var",
                labelCol="y", predictionCol="guess", throughOrigin=origin, **weights)
    for score, bins in (("probability", 1000), ("probability", 7), ("coarse", 0), ("coarse", 3)):
        metrics(BinaryClassificationEvaluator, data, "areaUnderROC areaUnderPR",
                labelCol="positive", rawPredictionCol=score, numBins=bins, **weights)
    metrics(MulticlassClassificationEvaluator, data,
            "f1 accuracy weightedPrecision weightedRecall weightedTruePositiveRate weightedFalsePositiveRate "
            "weightedFMeasure truePositiveRateByLabel falsePositiveRateByLabel precisionByLabel recallByLabel "
            "fMeasureByLabel logLoss hammingLoss", metricLabel=1.0, beta=2.0, eps=0.2, **weights)
    for measure in ("squaredEuclidean", "cosine"):
        metrics(ClusteringEvaluator, data, "silhouette", predictionCol="cluster", distanceMeasure=measure, **weights)
metrics(ClusteringEvaluator, data.withColumn("prediction", F.when(F.col("y") == rows[0][5], 9).otherwise(F.col("cluster"))), "silhouette")
metrics(ClusteringEvaluator, data.where("prediction = 1"), "silhouette")
metrics(MulticlassClassificationEvaluator, data, "precisionByLabel recallByLabel", metricLabel=7.0)
metrics(MulticlassClassificationEvaluator, data.where("label = 0"), "f1 weightedFalsePositiveRate")
metrics(MulticlassClassificationEvaluator, data.where("prediction < 2"), "f1 weightedPrecision")
for where in ("positive = 1", "positive = 0"):
    metrics(BinaryClassificationEvaluator, data.where(where), "areaUnderROC areaUnderPR", labelCol="positive", rawPredictionCol="coarse")

PAIRS = "prediction double, label double"
for title, pairs in (("nan", [(float("nan"), 1.0), (1.0, 2.0), (0.0, 0.0)]), ("null", [(None, 1.0), (1.0, 2.0)]),
                     ("constant", [(1.0, 1.0), (2.0, 1.0)]), ("one", [(1.0, 1.0)])):
    print(title)
    odd = frame(pairs, PAIRS)
    metrics(RegressionEvaluator, odd, "rmse r2")
    metrics(MulticlassClassificationEvaluator, odd, "accuracy")
metrics(RegressionEvaluator, data, "rmse", predictionCol="cluster")
metrics(RegressionEvaluator, data, "rmse", labelCol="absent")
metrics(RegressionEvaluator, data.withColumn("w", F.lit(-1.0)), "rmse", weightCol="w")
show("unknown metric", lambda: RegressionEvaluator(metricName="RMS").evaluate(data))
show("override", lambda: (e := RegressionEvaluator()).evaluate(data, {e.metricName: "mae"}))


def some(least):
    return [float(draw.randrange(8)) for _ in range(draw.randrange(least, 7))]


LISTS = "prediction array<double>, label array<double>"
ranked = frame([(some(0), some(0)) for _ in range(80)], LISTS)
for k in (3, 10):
    metrics(RankingEvaluator, ranked, "meanAveragePrecision meanAveragePrecisionAtK precisionAtK ndcgAtK recallAtK", k=k)
sets = frame([(some(0), some(1)) for _ in range(80)] + [([1.0, 2.0], [1.0, 2.0]), ([1.0, 2.0], [2.0, 1.0])], LISTS)
metrics(MultilabelClassificationEvaluator, sets,
        "subsetAccuracy accuracy hammingLoss precision recall f1Measure precisionByLabel recallByLabel "
        "f1MeasureByLabel microPrecision microRecall microF1Measure", metricLabel=2.0)
metrics(MultilabelClassificationEvaluator, ranked, "accuracy precision recall f1Measure")


class Shift(Transformer, HasInputCol, HasOutputCol, DefaultParamsReadable, DefaultParamsWritable):
    by = Param(Params._dummy(), "by", "what to add", typeConverter=TypeConverters.toFloat)

    @keyword_only
    def __init__(self, inputCol=None, outputCol=None, by=None):
        super().__init__()
        self._setDefault(by=1)
        self._set(**self._input_kwargs)

    def _transform(self, dataset):
        return dataset.withColumn(self.getOutputCol(), F.col(self.getInputCol()) + self.getOrDefault(self.by))


class Shrunk(HasInputCol, HasRegParam, DefaultParamsReadable, DefaultParamsWritable):
    offset = Param(Params._dummy(), "offset", "what was learned", typeConverter=TypeConverters.toFloat)


class Offset(Estimator, Shrunk):
    def _fit(self, dataset):
        gap = dataset.agg(F.avg(F.col("y") - F.col(self.getInputCol()))).first()[0]
        return self._copyValues(OffsetModel())._set(offset=gap / (1 + self.getRegParam()))


class OffsetModel(Model, Shrunk):
    def _transform(self, dataset):
        return dataset.withColumn("prediction", F.col(self.getInputCol()) + self.getOrDefault("offset"))


class Half(UnaryTransformer):
    def createTransformFunc(self):
        return lambda value: value / 2

    def outputDataType(self):
        return DoubleType()

    def validateInputType(self, inputType):
        if inputType != DoubleType():
            raise TypeError(inputType)


shift = Shift(inputCol="guess", outputCol="shifted")
print(shift.explainParam("by"), shift.copy({shift.by: 2}).explainParam(shift.by), Offset().explainParam("offset"))
print(shift.isSet("by"), shift.hasDefault("by"), shift.hasParam("no"), shift.copy().uid == shift.uid, len(shift.uid))
print(sorted((p.name, str(v).replace(shift.uid, "")) for p, v in shift.extractParamMap({shift.by: 5}).items()), repr(Shift.by))
show("positional", lambda: Shift("a"))
show("wrong type", lambda: Shift(by="a"))
show("unknown keyword", lambda: RegressionEvaluator(metric="a"))
show("unset", lambda: Shift().getInputCol())
show("no such param", lambda: shift.getParam("no"))
show("another's param", lambda: shift.getOrDefault(Shift().by))
show("unary", lambda: Half().setInputCol("y").setOutputCol("h").transform(data).first().h)
show("unary type", lambda: Half().setInputCol("fold").transform(data))
show("no stage", lambda: Pipeline(stages=[1]).fit(data))
print(Pipeline(stages=[]).fit(data).transform(data).columns == data.columns)

few = data.select("y", "guess", "fold")
offset = Offset()._set(inputCol="shifted", regParam=0.0)
pipeline = Pipeline(stages=[Pipeline(stages=[shift]), offset])
grid = ParamGridBuilder().baseOn({offset.inputCol: "shifted"}).addGrid(shift.by, [0, 3]).addGrid(offset.regParam, [2, 0.1]).build()
print([[(p.name, v) for p, v in each.items()] for each in grid])
print([round(each.stages[1].getOrDefault("offset"), 9) for each in pipeline.fit(few, grid)])


def rounded(values):
    return [round(float(each), 9) for each in values]


given = dict(estimator=pipeline, estimatorParamMaps=grid, evaluator=RegressionEvaluator(labelCol="y"))
for more in ({"foldCol": "fold", "parallelism": 3}, {"seed": 5, "numFolds": 2, "collectSubModels": True}):
    tuned = CrossValidator(**given, **more).fit(few)
    print(rounded(tuned.avgMetrics), rounded(tuned.stdMetrics), tuned.subModels and [len(each) for each in tuned.subModels])
    print(tuned.bestModel.stages[1].getRegParam(), tuned.transform(few).columns, [p.name for p in tuned.params])
show("fold out of range", lambda: CrossValidator(**given, foldCol="fold", numFolds=2).fit(few))
show("empty fold", lambda: CrossValidator(**given, foldCol="fold", numFolds=4).fit(few))
split = TrainValidationSplit(**given, trainRatio=0.6).fit(few)
print(rounded(split.validationMetrics), split.subModels, split.getTrainRatio(), [p.name for p in split.params])

split.save("split")
show("taken", lambda: split.save("split"))
split.write().overwrite().save("split")
back = TrainValidationSplitModel.load("split")
print(back.uid == split.uid, rounded(back.validationMetrics), back.getEvaluator().getLabelCol(), back.getEstimatorParamMaps() == grid)
print(round(back.transform(few).first().prediction, 9), [type(each).__name__ for each in back.bestModel.stages])
show("no sub-models", lambda: split.write().option("persistSubModels", "true").save("none"))
show("unsaveable", lambda: Pipeline(stages=[Half()]).save("half"))
show("absent", lambda: PipelineModel.load("absent"))
