"""Trees at sizes where Spark samples, and on bad input. conformance/ml/trees.py has exact ones."""

import numpy as np
import pyarrow as pa
import pytest

from minispark.errors import IllegalArgumentException
from minispark.ml.classification import (
    DecisionTreeClassifier,
    GBTClassifier,
    RandomForestClassifier,
)
from minispark.ml.functions import array_to_vector
from minispark.ml.linalg import Vectors
from minispark.ml.regression import DecisionTreeRegressor, GBTRegressor, RandomForestRegressor
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.testing import Fault, JobStarted

ESTIMATORS = [
    DecisionTreeClassifier(),
    RandomForestClassifier(numTrees=3),
    GBTClassifier(maxIter=3),
    DecisionTreeRegressor(varianceCol="variance"),
    RandomForestRegressor(numTrees=3),
    GBTRegressor(maxIter=3),
]


def frame_of(spark, X, **columns):
    values = pa.FixedSizeListArray.from_arrays(X.ravel(), X.shape[1]).cast(pa.list_(pa.float64()))
    frame = spark.createDataFrame(pa.table({"features": values, **columns}))
    return frame.withColumn("features", array_to_vector("features"))


def examples(spark, rows, seed=0, features=6):
    """Feature 0 has 20 categories. The labels depend on it and on the next two."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    X[:, 0] = random.integers(20, size=rows)
    y = X[:, 0] % 3 - 1 + X[:, 1] + np.abs(X[:, 2]) + random.normal(0, 0.1, rows)
    frame = frame_of(spark, X, y=y, label=(y > 0.8) * 1.0, w=random.random(rows))
    described = {"num_attrs": features, "attrs": {"nominal": [{"idx": 0, "num_vals": 20}]}}
    return frame.withMetadata("features", {"ml_attr": described})


def text(model):
    return model.toDebugString.replace(model.uid, "")


def splits(model):
    return [line for line in text(model).splitlines() if "Predict" not in line]


def mean_error(model, frame):
    error = F.abs(F.col("prediction") - F.col(model.getLabelCol()))
    return model.transform(frame).select(F.avg(error)).first()[0]


class TestOneSession:
    @pytest.fixture(scope="class")
    @staticmethod
    def spark():
        with SparkSession.builder.master("local[2]").getOrCreate() as session:
            yield session

    @pytest.fixture(scope="class")
    @staticmethod
    def small(spark):
        return examples(spark, 500).cache()

    @pytest.fixture(scope="class")
    @staticmethod
    def large(spark):
        return examples(spark, 90_000).repartition(3).cache()

    @pytest.mark.parametrize("weight", ["", "w"])
    def test_a_leaf_has_the_mean_and_variance_of_the_rows_that_reach_it(self, large, weight):
        tree = DecisionTreeRegressor(labelCol="y", weightCol=weight, leafCol="leaf", maxDepth=7)
        model = tree.setVarianceCol("v").fit(large)
        y, w = F.col("y"), F.col(weight) if weight else F.lit(1.0)
        mean, square = F.sum(w * y) / F.sum(w), F.sum(w * y * y) / F.sum(w)
        leaves = model.transform(large).groupBy("leaf", "prediction", "v")
        found = np.array(sorted(leaves.agg(mean, square - mean * mean).collect()))
        assert found[:, 0].tolist() == list(range((model.numNodes + 1) // 2))
        assert found[:, 1:3] == pytest.approx(found[:, 3:], abs=1e-9)
        assert model.depth == 7

    @pytest.mark.parametrize(
        ("estimator", "most"),
        [
            (DecisionTreeClassifier(maxDepth=8), 0.12),
            (RandomForestClassifier(maxDepth=8, numTrees=8), 0.15),
            (GBTClassifier(maxIter=8, subsamplingRate=0.5, featureSubsetStrategy="0.7"), 0.15),
            (RandomForestRegressor(labelCol="y", numTrees=4, featureSubsetStrategy="4"), 0.6),
        ],
    )
    def test_it_predicts_new_rows_from_the_features_that_matter(
        self, spark, large, estimator, most
    ):
        model = estimator.fit(large)
        assert mean_error(model, examples(spark, 2000, seed=1)) < most
        assert model.featureImportances.toArray()[:3].sum() == pytest.approx(1, abs=0.02)

    @pytest.mark.slow
    @pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
    def test_the_memory_bound_changes_no_split(self, large, kind):
        """The large histograms are shuffled, and the small ones are added on the driver."""
        forest = kind(numTrees=2, maxDepth=7, maxBins=4000, featureSubsetStrategy="5")
        assert text(forest.fit(large)) == text(forest.setMaxMemoryInMB(8).fit(large))

    def test_the_seed_decides_the_forest(self, small):
        one, again, other = (RandomForestRegressor(seed=n).fit(small) for n in (-1, -1, 2))
        assert text(one) == text(again) != text(other)
        assert len({text(tree) for tree in one.trees}) == 20

    @pytest.mark.parametrize("bootstrap", [True, False])
    def test_each_tree_sees_the_subsampled_share_of_the_rows(self, large, bootstrap):
        forest = RandomForestClassifier(maxDepth=0, subsamplingRate=0.4, bootstrap=bootstrap)
        trees = forest.setNumTrees(3).fit(large).trees
        seen = [tree.predictRaw(Vectors.zeros(6)).toArray().sum() for tree in trees]
        assert seen == pytest.approx([36_000] * 3, rel=0.02)
        assert len(set(seen)) == 3

    @pytest.mark.parametrize(
        "estimator",
        [
            DecisionTreeClassifier(maxDepth=8),
            RandomForestClassifier(numTrees=3, featureSubsetStrategy="onethird", bootstrap=False),
            GBTRegressor(maxIter=2, maxDepth=2, labelCol="y", minInstancesPerNode=5),
        ],
    )
    def test_wide_sparse_vectors_give_the_trees_of_dense_ones(self, spark, estimator):
        random = np.random.default_rng(0)
        X = random.integers(-2, 4, (2200, 2000)) * (random.random((2200, 2000)) < 0.01)
        X[:, :4] = random.integers(-2, 3, (2200, 4))
        y = X[:, :4].sum(axis=1) + 3 * X[:, 4:].sum(axis=1) + random.random(2200)
        rows = [
            (Vectors.sparse(2000, x.nonzero()[0], x[x != 0]), each, float(each > 30))
            for x, each in zip(X, y.tolist(), strict=True)
        ]
        sparse = spark.createDataFrame(rows, ["features", "y", "label"])
        dense = frame_of(spark, X.astype(float), y=y, label=(y > 30) * 1.0)
        model = estimator.fit(sparse)
        twin = estimator.fit(dense)
        assert splits(model) == splits(twin)
        assert mean_error(model, sparse) == pytest.approx(mean_error(twin, dense))

    @pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
    def test_a_loaded_model_is_the_saved_one(self, small, estimator, tmp_path):
        model = estimator.fit(small, {estimator.leafCol: "leaf"})
        model.save(str(tmp_path / "model"))
        loaded = type(model).load(str(tmp_path / "model"))
        assert loaded.toDebugString == model.toDebugString
        assert loaded.featureImportances == model.featureImportances
        rows = loaded.transform(small).collect()
        assert rows == model.transform(small).collect()
        for row in rows[:5]:
            assert loaded.predict(row.features) == row.prediction
            assert loaded.predictLeaf(row.features) == row.leaf

    def test_constant_features_give_a_leaf(self, spark):
        frame = frame_of(spark, np.ones((4, 2)), label=[1.0, 2.0, 3.0, 6.0])
        for estimator in (DecisionTreeRegressor(), RandomForestRegressor(bootstrap=False)):
            model = estimator.fit(frame)
            assert model.predict(Vectors.dense(0, 9)) == 3
            assert model.featureImportances == Vectors.sparse(2, {})

    def test_nan_goes_right_when_predicting(self, spark):
        frame = frame_of(spark, np.array([[0.0], [1.0]]), label=[5.0, 7.0])
        assert DecisionTreeRegressor().fit(frame).predict(Vectors.dense([np.nan])) == 7

    @pytest.mark.parametrize(
        ("estimator", "change", "message"),
        [
            (DecisionTreeClassifier(labelCol="y"), None, "`y` has .* integers"),
            (DecisionTreeClassifier(), ("label", "label * 200"), "`label` imply 201 classes"),
            (GBTClassifier(), ("label", "label * 2"), r"`label`.*\[0, 2\)"),
            (GBTRegressor(), ("label", "double('nan')"), "`label`.*NaN"),
            (DecisionTreeRegressor(weightCol="w"), ("w", "0"), "`w` has no weight above 0"),
            (DecisionTreeRegressor(maxBins=19), None, "Feature 0 .* has 20 categories"),
            (DecisionTreeRegressor(maxDepth=31), None, "maxDepth"),
            (RandomForestRegressor(featureSubsetStrategy="1.5"), None, "featureSubsetStrategy"),
            (RandomForestClassifier(thresholds=[0.5]), None, "thresholds"),
            (GBTRegressor(validationIndicatorCol="w"), None, "`w` .* boolean is needed"),
            (GBTRegressor(validationIndicatorCol="w"), ("w", "false"), "`w` is true in no row"),
            (GBTRegressor(validationIndicatorCol="w"), ("w", "true"), "`features` has no rows"),
        ],
    )
    def test_bad_input_is_refused_by_name(self, small, estimator, change, message):
        frame = small.withColumn(change[0], F.expr(change[1])) if change else small
        with pytest.raises(Exception, match=message):
            estimator.fit(frame)

    def test_a_value_that_is_no_category_is_refused_in_training(self, small):
        described = {"num_attrs": 6, "attrs": {"nominal": [{"idx": 0, "num_vals": 19}]}}
        with pytest.raises(Exception, match=r"Feature 0 of the column `features`.* 19\.0"):
            DecisionTreeClassifier().fit(small.withMetadata("features", {"ml_attr": described}))

    def test_a_vector_of_another_size_is_refused(self, small):
        with pytest.raises(IllegalArgumentException, match="size 6"):
            DecisionTreeClassifier().fit(small).predict(Vectors.zeros(5))


@pytest.mark.slow
def test_losing_a_worker_while_boosting_changes_no_tree(cluster, spark):
    frame = examples(spark, 90_000).repartition(3).cache()
    boosted = GBTRegressor(labelCol="y", maxIter=6, maxDepth=3, subsamplingRate=0.8)
    expected = text(boosted.setCheckpointInterval(3).fit(frame))
    strike = cluster.inject(Fault.KILL_WORKER, at=JobStarted(count=21))
    assert text(boosted.fit(frame)) == expected
    assert strike.struck
