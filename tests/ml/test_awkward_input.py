"""What all stages must agree on: odd column names, empty input, and what a fit leaves behind."""

import gc
import os

import pytest
from support import wait_for

from minispark.errors import AnalysisException, IllegalArgumentException, SparkException
from minispark.ml import classification, feature, regression
from minispark.ml.clustering import KMeans
from minispark.ml.evaluation import RegressionEvaluator
from minispark.ml.recommendation import ALS, ALSModel
from minispark.ml.tuning import CrossValidator
from minispark.sql import SparkSession

VECTORS = {"inputCol": "v.x y", "outputCol": "o.o"}
LABELLED = {"featuresCol": "v.x y", "labelCol": "LABEL", "predictionCol": "p.q"}
ESTIMATORS = [
    classification.LogisticRegression(maxIter=1, **LABELLED),
    classification.NaiveBayes(**LABELLED),
    regression.LinearRegression(**LABELLED),
    regression.DecisionTreeRegressor(maxDepth=1, **LABELLED),
    KMeans(featuresCol="v.x y", maxIter=1),
    feature.StandardScaler(**VECTORS),
    feature.IDF(**VECTORS),
    feature.PCA(k=1, **VECTORS),
]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def rows(scratch):
    builder = SparkSession.builder.master("local[1]").config("spark.local.dir", str(scratch))
    with builder.getOrCreate() as spark:
        plain = spark.range(0, 40, 1, 2).selectExpr(
            "id", "id % 7 AS user", "id % 3 AS item", "id % 2 AS Label", "1d + id % 5 AS rating"
        )
        yield feature.VectorAssembler(inputCols=["user", "item"], outputCol="v.x y").transform(
            plain
        )


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_an_empty_partition_is_taken_and_empty_input_is_refused_by_name(rows, estimator):
    assert len(estimator.fit(rows.where("id > 30")).transform(rows).collect()) == 40
    with pytest.raises(IllegalArgumentException, match=r"`v\.x y`"):
        estimator.fit(rows.where("id < 0"))


def test_an_output_replaces_the_column_whose_name_differs_only_in_case(rows):
    indexed = feature.StringIndexer(inputCol="Label", outputCol="label").fit(rows).transform(rows)
    assert indexed.dtypes[3:5] == [("label", "double"), ("rating", "double")]
    assert indexed.select("label").first() == (0.0,)


def test_an_assembler_keeps_that_column(rows):
    assembled = feature.VectorAssembler(inputCols=["id"], outputCol="RATING").transform(rows)
    assert assembled.columns == [*rows.columns, "RATING"]


def test_no_rows_give_no_categories(rows):
    assert feature.VectorIndexer(**VECTORS).fit(rows.where("id < 0")).categoryMaps == {}


def test_a_summary_finds_its_weights_in_any_case(rows):
    exact, other = (
        regression.LinearRegression(weightCol=name, **LABELLED).fit(rows).summary.meanSquaredError
        for name in ("rating", "RATING")
    )
    assert other == exact


def test_an_ambiguous_input_is_not_taken_for_a_missing_one(rows):
    model = feature.StringIndexerModel.from_labels(["0"], "label", "index")
    with pytest.raises(AnalysisException, match="AMBIGUOUS"):
        model.transform(rows.selectExpr("id AS Label", "id AS LABEL"))


def test_a_bad_label_is_also_a_failed_job_as_in_spark(rows):
    with pytest.raises(SparkException, match=r"`half` has 0\.5"):
        classification.NaiveBayes(featuresCol="v.x y", labelCol="half").fit(
            rows.selectExpr("*", "0.5d AS half")
        )


def test_a_loaded_recommender_outlives_a_save_to_its_own_folder(rows, tmp_path):
    model = ALS(rank=2, maxIter=1).fit(rows)
    model.save(path := tmp_path / "model")
    loaded = ALSModel.load(path)
    loaded.write().overwrite().save(path)
    for each in (loaded, ALSModel.load(path)):
        assert sorted(each.userFactors.collect()) == sorted(model.userFactors.collect())


def test_tuning_leaves_no_files_of_the_models_that_lost(rows, scratch):
    def files():
        gc.collect()
        return sum(len(names) for _, _, names in os.walk(scratch))

    als = ALS(rank=2, maxIter=1, checkpointInterval=1, coldStartStrategy="drop")
    best = als.fit(rows)
    of_one = files()
    del best
    evaluator = RegressionEvaluator(labelCol="rating")
    tuner = CrossValidator(estimator=als, estimatorParamMaps=[{}, {}], evaluator=evaluator)
    tuner.fit(rows)
    gc.collect()
    best = als.fit(rows)
    wait_for(lambda: files() <= of_one)
    assert best.userFactors.count() == 7
