"""Metrics over many partitions, and their bad input. Spark's own values are in conformance/ml."""

import numpy as np
import pyarrow as pa
import pytest

from minispark.errors import IllegalArgumentException
from minispark.ml.evaluation import (
    BinaryClassificationEvaluator,
    ClusteringEvaluator,
    MulticlassClassificationEvaluator,
    MultilabelClassificationEvaluator,
    RankingEvaluator,
    RegressionEvaluator,
)
from minispark.ml.functions import array_to_vector
from minispark.sql import SparkSession

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(0, 2, 500).astype(float)
SCORES = (LABELS + RANDOM.normal(size=500)).round(2)
WEIGHTS = RANDOM.integers(0, 4, 500).astype(float)
POINTS = LABELS[:, None] + RANDOM.normal(size=(500, 3))


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[2]").getOrCreate() as session:
        yield session


@pytest.fixture(scope="module")
def rows(spark):
    table = {
        "label": LABELS,
        "rawPrediction": SCORES,
        "prediction": (SCORES > 0.5) * 1.0,
        "w": WEIGHTS,
        "features": list(POINTS),
        "guesses": list(POINTS.round()),
        "answers": list(POINTS[::-1, :2].round() + 0.0),
    }
    return spark.createDataFrame(pa.table(table)).cache()


@pytest.fixture
def scattered(spark, rows):
    """Many partitions of many batches, after a shuffle too."""
    settings = {
        "spark.sql.execution.arrow.maxRecordsPerBatch": 17,
        "spark.sql.adaptive.coalescePartitions.enabled": False,
        "spark.sql.shuffle.partitions": 4,
    }

    def evaluate(evaluator):
        for key, value in settings.items():
            spark.conf.set(key, value)
        try:
            return evaluator.evaluate(rows.repartition(3))
        finally:
            for key in settings:
                spark.conf.unset(key)

    return evaluate


LISTS = {"predictionCol": "guesses", "labelCol": "answers"}


@pytest.mark.parametrize(
    "evaluator",
    [
        RegressionEvaluator(metricName="r2", predictionCol="rawPrediction", weightCol="w"),
        RegressionEvaluator(metricName="var", predictionCol="rawPrediction"),
        BinaryClassificationEvaluator(numBins=9, weightCol="w"),
        BinaryClassificationEvaluator(metricName="areaUnderPR", numBins=0),
        MulticlassClassificationEvaluator(weightCol="w"),
        RankingEvaluator(metricName="ndcgAtK", k=2, **LISTS),
        MultilabelClassificationEvaluator(metricName="hammingLoss", **LISTS),
        ClusteringEvaluator(distanceMeasure="cosine", weightCol="w"),
    ],
    ids=lambda evaluator: evaluator.getMetricName(),
)
def test_a_metric_does_not_depend_on_partitions_or_batches(rows, scattered, evaluator):
    assert scattered(evaluator) == pytest.approx(evaluator.evaluate(rows.coalesce(1)), rel=1e-12)


def test_the_area_under_roc_is_the_chance_that_a_positive_outranks_a_negative(scattered):
    ones, zeros = LABELS == 1, LABELS == 0
    wins = (np.sign(SCORES[ones, None] - SCORES[zeros]) + 1) / 2
    expected = np.average(wins, weights=np.outer(WEIGHTS[ones], WEIGHTS[zeros]))
    evaluator = BinaryClassificationEvaluator(numBins=0, weightCol="w")
    assert scattered(evaluator) == pytest.approx(expected)


def test_the_silhouette_is_that_of_comparing_every_pair(scattered):
    distances = ((POINTS[:, None] - POINTS) ** 2).sum(axis=2)
    same = LABELS[:, None] == LABELS
    inside = (distances * same).sum(axis=1) / (same.sum(axis=1) - 1)
    outside = (distances * ~same).sum(axis=1) / (~same).sum(axis=1)
    expected = np.mean((outside - inside) / np.maximum(inside, outside))
    assert scattered(ClusteringEvaluator(predictionCol="label")) == pytest.approx(expected)


def test_labels_far_from_zero_lose_no_precision(rows):
    r2 = RegressionEvaluator(metricName="r2")
    far = rows.selectExpr("label + 1e9 AS label", "prediction + 1e9 AS prediction").repartition(3)
    assert r2.evaluate(far) == pytest.approx(r2.evaluate(rows), rel=1e-6)


def test_empty_input_and_nan_scores_give_sparks_values(spark, rows):
    empty = rows.where("label > 1")
    assert BinaryClassificationEvaluator().evaluate(empty) == 0.5
    assert MulticlassClassificationEvaluator().evaluate(empty) == 0
    assert np.isnan(MulticlassClassificationEvaluator(metricName="accuracy").evaluate(empty))
    assert RankingEvaluator(**LISTS).evaluate(empty) == 0
    odd = [(np.nan, 1.0), (0.2, 0.0), (0.7, 1.0), (0.9, 0.0)]
    scores = spark.createDataFrame(odd, "rawPrediction double, label double")
    assert BinaryClassificationEvaluator().evaluate(scores) == 0.75


@pytest.mark.parametrize(
    ("evaluator", "column", "value", "message"),
    [
        (RegressionEvaluator(), "label", "nullif(label, 1)", "`label` has a null"),
        (RegressionEvaluator(weightCol="w"), "w", "0", "`w` has no weight above 0"),
        (RegressionEvaluator(), "label", "'1'", "`label` has the type string"),
        (BinaryClassificationEvaluator(weightCol="w"), "w", "w - 1", "`w` has -1.0"),
        (BinaryClassificationEvaluator(), "rawPrediction", "1", "`rawPrediction` has the type int"),
        (MulticlassClassificationEvaluator(), "label", "double('NaN')", "nan is not .* `label`"),
        (MulticlassClassificationEvaluator(metricName="logLoss"), "label", "3", "`label` has 3.0"),
        (RankingEvaluator(**LISTS), "answers", "if(w > 0, answers, NULL)", "`answers` has a null"),
        (ClusteringEvaluator(), "prediction", "1", "`prediction` has 1"),
    ],
)
def test_bad_input_is_refused_with_the_columns_name(rows, evaluator, column, value, message):
    scored = rows.withColumn("probability", array_to_vector("features"))
    with pytest.raises(IllegalArgumentException, match=message):
        evaluator.evaluate(scored.selectExpr(f"* EXCEPT ({column})", f"{value} AS {column}"))
