"""Linear models take Spark's steps to Spark's coefficients, whatever form the rows have.

`linear_answers.jsonl` has what PySpark 4.3 fitted to the rows of `examples`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from minispark import SparkContext
from minispark.errors import IllegalArgumentException, PySparkException
from minispark.ml.classification import LinearSVC, LogisticRegression, NaiveBayes, OneVsRest
from minispark.ml.linalg import Matrices, Vectors
from minispark.ml.regression import LinearRegression
from minispark.ml.tuning import ParamGridBuilder
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.testing import ChaosCluster, Fault, JobFinished

ESTIMATORS = {each.__name__: each for each in (LogisticRegression, LinearRegression, LinearSVC)}
ANSWERS = [
    json.loads(line)
    for line in Path(__file__).with_name("linear_answers.jsonl").read_text().splitlines()
]


def examples(spark, vector=Vectors.dense, partitions=1):
    """Features of unlike scales, one constant and one mostly zero, and five kinds of label."""
    random, count = np.random.default_rng(1), 120
    X = random.normal(size=(count, 6)) * [1, 10, 0.1, 3, 0, 1] + [0, 50, 1, -2, 2.5, 0]
    X[:, 5] = np.where(random.random(count) < 0.3, X[:, 5] + X[:, 0], 0)
    score = X @ [1, 0.1, -5, 0.3, 0, 1]
    number = score + random.normal(size=count) * 2 + 3
    binary = score + random.logistic(size=count) > 0
    three = np.digitize(score + random.logistic(size=count), [-1.5, 0.7])
    weights = random.integers(0, 5, count) * 0.7
    table = np.column_stack([number, binary, three, weights]).tolist()
    rows = [(*labels, 3.0, 0.0, vector(row)) for labels, row in zip(table, X, strict=True)]
    rdd = spark.sparkContext.parallelize(rows, partitions)
    return spark.createDataFrame(rdd, [*"ybmwcz", "features"]).cache()


def numbers(model):
    if hasattr(model, "theta"):
        return model.theta.toArray(), model.pi.toArray()
    if hasattr(model, "coefficientMatrix"):
        return model.coefficientMatrix.toArray(), model.interceptVector.toArray()
    return model.coefficients.toArray(), model.intercept


def as_param(name, value):
    if name.endswith("OnCoefficients"):
        return Matrices.dense(*np.shape(value), np.ravel(value, "F"))
    return value


def test_losing_a_worker_changes_no_bit_of_the_coefficients():
    estimator = LogisticRegression(labelCol="m", maxIter=8, regParam=0.01)
    with ChaosCluster(workers=2) as cluster:
        # Cached, the rows could all lie with the executor that started first, and the blocks too.
        frame = examples(SparkSession(cluster.context), partitions=7).unpersist()
        expected = estimator.fit(frame)
        crash = cluster.inject(Fault.KILL_WORKER, at=JobFinished(count=5))
        assert estimator.fit(frame).coefficientMatrix == expected.coefficientMatrix
        assert crash.lost_blocks


class TestInOneSession:
    @pytest.fixture(scope="class")
    @staticmethod
    def spark():
        with SparkContext("local[2]") as context:
            yield SparkSession(context)

    @pytest.fixture(scope="class")
    @staticmethod
    def frame(spark):
        return examples(spark)

    @pytest.mark.parametrize(
        "answer",
        [
            pytest.param(each, marks=[pytest.mark.slow] if number % 5 else [], id=str(number))
            for number, each in enumerate(ANSWERS)
        ],
    )
    def test_a_fit_takes_the_steps_that_spark_took(self, frame, answer):
        params = {name: as_param(name, value) for name, value in answer["params"].items()}
        model = ESTIMATORS[answer["estimator"]](**params).fit(frame)
        coefficients, intercept = numbers(model)
        np.testing.assert_allclose(coefficients, answer["coefficients"], rtol=0, atol=1e-4)
        np.testing.assert_allclose(intercept, answer["intercept"], rtol=0, atol=1e-4)
        history = (model.summary() if callable(model.summary) else model.summary).objectiveHistory
        # Late iterations differ by rounding, which depends on the machine's BLAS.
        assert history[:15] == pytest.approx(answer["history"][:15], rel=1e-7)

    def test_a_million_sparse_features_give_the_model_of_those_that_occur(self, spark, frame):
        places = np.arange(6) * 199_999
        wide = examples(
            spark, lambda row: Vectors.sparse(10**6, places[row != 0], row[row != 0]), 3
        )
        for estimator in (
            LogisticRegression(labelCol="m", maxIter=6, regParam=0.01, elasticNetParam=0.5),
            LinearRegression(labelCol="y", maxIter=6, solver="l-bfgs"),
        ):
            estimator.setWeightCol("w")
            expected, model = estimator.fit(frame), estimator.fit(wide)
            coefficients, intercept = numbers(model)
            assert np.count_nonzero(coefficients) == np.count_nonzero(numbers(expected)[0])
            np.testing.assert_allclose(coefficients[..., places], numbers(expected)[0], atol=1e-9)
            np.testing.assert_allclose(intercept, numbers(expected)[1], atol=1e-9)
            assert model.transform(wide).first().prediction == pytest.approx(
                expected.predict(frame.first().features)
            )

    @pytest.mark.parametrize(
        "estimator",
        [
            LinearRegression(labelCol="y", regParam=0.1, weightCol="w"),
            NaiveBayes(labelCol="m", modelType="gaussian", weightCol="w"),
        ],
        ids=["normal", "gaussian"],
    )
    def test_sparse_rows_in_many_partitions_give_the_model_of_dense_ones(self, spark, estimator):
        dense = examples(spark, lambda row: Vectors.dense(*row, *[0] * 24))
        sparse = examples(spark, lambda row: Vectors.sparse(30, row.nonzero()[0], row[row != 0]), 7)
        expected, model = estimator.fit(dense), estimator.fit(sparse)
        for found, wanted in zip(numbers(model), numbers(expected), strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-9)
        assert [row.prediction for row in model.transform(sparse).collect()] == pytest.approx(
            [row.prediction for row in expected.transform(dense).collect()]
        )

    def test_a_large_mean_costs_the_normal_solver_no_digits(self, spark):
        rows = [(3.0 * second + second % 2, Vectors.dense(1.7e9 + second)) for second in range(50)]
        model = LinearRegression().fit(spark.createDataFrame(rows, ["label", "features"]))
        slope, _ = np.polyfit(range(50), [label for label, _ in rows], 1)
        assert model.coefficients[0] == pytest.approx(slope, rel=1e-9)

    def test_copies_of_a_feature_share_its_coefficient_and_have_no_standard_errors(self, spark):
        rows = [(4.0 * x + 1, Vectors.dense(x, x)) for x in range(9)]
        model = LinearRegression().fit(spark.createDataFrame(rows, ["label", "features"]))
        assert [*model.coefficients, model.intercept] == pytest.approx([2, 2, 1])
        with pytest.raises(PySparkException, match="follows from the others"):
            _ = model.summary.pValues

    @pytest.mark.parametrize("kind", ["multinomial", "bernoulli"])
    def test_naive_bayes_without_smoothing_rules_classes_out(self, spark, kind):
        rows = [
            (0, Vectors.dense(1, 0, 1)),
            (0, Vectors.dense(1, 0, 0)),
            (1, Vectors.dense(0, 1, 1)),
        ]
        frame = spark.createDataFrame(rows, ["label", "features"])
        model = NaiveBayes(smoothing=0, modelType=kind).fit(frame)
        chances = [list(row.probability) for row in model.transform(frame).collect()]
        assert chances == [[1, 0], [1, 0], [0, 1]]

    def test_a_grid_reaches_the_classifier_of_one_vs_rest(self, frame):
        inner = LogisticRegression(maxIter=2)
        [values] = ParamGridBuilder().addGrid(inner.regParam, [0.3]).build()
        model = OneVsRest(classifier=inner, labelCol="m", parallelism=2).fit(frame, values)
        assert [each.getRegParam() for each in model.models] == [0.3] * 3
        assert inner.getRegParam() == 0

    @pytest.mark.parametrize(
        "estimator",
        [
            LogisticRegression(labelCol="m", maxIter=2, thresholds=[0.1, 0.5, 0.4]),
            LogisticRegression(labelCol="z"),
            LinearRegression(labelCol="y", loss="huber", maxIter=2),
            NaiveBayes(labelCol="m", modelType="gaussian"),
            OneVsRest(labelCol="m", classifier=LinearSVC(maxIter=1)),
        ],
        ids=["multinomial", "constant", "huber", "gaussian", "one_vs_rest"],
    )
    def test_a_loaded_model_predicts_as_the_saved_one(self, frame, estimator, tmp_path):
        model = estimator.fit(frame)
        model.save(str(tmp_path / "model"))
        loaded = type(model).load(str(tmp_path / "model"))
        assert loaded.transform(frame).collect() == model.transform(frame).collect()
        assert not getattr(loaded, "hasSummary", False)

    @pytest.mark.parametrize(
        ("estimator", "message"),
        [
            (LogisticRegression(labelCol="y"), "`y` has .* labels are integers"),
            (LogisticRegression(labelCol="m", family="binomial"), "`m` has 3 classes"),
            (LogisticRegression(labelCol="b", weightCol="z"), "`z` has no weight above 0"),
            (LogisticRegression(labelCol="b", thresholds=[1, 1, 1]), "3 thresholds for 2 classes"),
            (LogisticRegression(labelCol="b", probabilityCol="c"), "`c` already exists"),
            (LogisticRegression(labelCol="b", upperBoundsOnIntercepts=[1, 1]), "The shape of"),
            (
                LogisticRegression(upperBoundsOnIntercepts=[1], elasticNetParam=1),
                "L2 alone",
            ),
            (
                LinearRegression(labelCol="c", fitIntercept=False, regParam=1),
                "label `c` is constant",
            ),
            (LinearRegression(labelCol="y", loss="huber", solver="normal"), "normal solver"),
            (LinearSVC(labelCol="m"), "`m` has 3 classes"),
            (NaiveBayes(labelCol="b"), "`features` has .* nonnegative"),
            (NaiveBayes(labelCol="b", modelType="bernoulli"), "are 0 or 1"),
            (OneVsRest(labelCol="m", classifier=LinearRegression()), "The classifier of"),
        ],
        ids=lambda value: value if isinstance(value, str) else "",
    )
    def test_what_cannot_be_fitted_is_refused_with_its_cause(self, frame, estimator, message):
        with pytest.raises(IllegalArgumentException, match=message):
            estimator.fit(frame)

    def test_missing_labels_and_rows_are_refused(self, frame):
        for estimator in (LogisticRegression(), LinearRegression(), NaiveBayes()):
            with pytest.raises(IllegalArgumentException, match="`label` has a null"):
                estimator.fit(frame.withColumn("label", F.when(F.col("b") > 0, 1.0)))
            with pytest.raises(IllegalArgumentException, match="empty"):
                estimator.fit(frame.withColumn("label", F.col("b")).where("b > 1"))

    def test_a_label_that_no_row_has_is_a_class_if_the_metadata_names_it(self, frame):
        declared = F.col("b").alias(
            "label", metadata={"ml_attr": {"type": "nominal", "num_vals": 3}}
        )
        model = LogisticRegression(maxIter=2).fit(frame.select("features", declared))
        assert (model.numClasses, model.coefficientMatrix.numRows) == (3, 3)
