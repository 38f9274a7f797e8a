"""KMeans: its starts, its iterations against a plain loop, and its checks."""

import numpy as np
import pyarrow as pa
import pytest

from minispark.errors import PySparkException
from minispark.ml.clustering import KMeans, KMeansModel
from minispark.ml.linalg import Vectors
from minispark.sql import SparkSession


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[2]").getOrCreate() as session:
        yield session


def frame_of(spark, points, **columns):
    return spark.createDataFrame(pa.table({"features": list(points), **columns}))


def blobs(count, size):
    random = np.random.default_rng(0)
    centers = random.normal(0, 30, (count, size))
    return centers, centers[np.arange(40 * count) % count] + random.normal(size=(40 * count, size))


def squares(points, centers):
    return ((points[:, None] - np.array(centers)) ** 2).sum(axis=2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("offset", [0, 1e11])
def test_separate_clusters_are_all_found_however_far_from_zero(spark, seed, offset):
    centers, points = blobs(15, 6)
    model = KMeans(k=15, seed=seed).fit(frame_of(spark, points + offset).repartition(3))
    assert squares(centers + offset, model.clusterCenters()).min(axis=1).max() < 1
    assert model.summary.clusterSizes == [40] * 15


@pytest.mark.parametrize("measure", ["euclidean", "cosine"])
@pytest.mark.parametrize("sparse", [False, True])
def test_iterations_are_those_of_a_plain_loop(spark, measure, sparse):
    random = np.random.default_rng(0)
    points, weights = random.random((300, 8)), random.integers(0, 4, 300).astype(float)
    points[:, 1:] *= random.random((300, 7)) < 0.4
    vectors = [
        Vectors.sparse(8, row.nonzero()[0], row[row != 0]) if sparse else Vectors.dense(row)
        for row in points
    ]
    frame = spark.createDataFrame(zip(vectors, weights.tolist(), strict=True), ["features", "w"])
    kmeans = KMeans(k=5, distanceMeasure=measure, weightCol="w", tol=0, maxIter=0)
    centers = np.array(kmeans.fit(frame).clusterCenters())
    if measure == "cosine":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    for _ in range(2):
        distances = squares(points, centers) / (2 if measure == "cosine" else 1)
        members = (distances.argmin(axis=1) == np.arange(5)[:, None]) * weights
        centers = members @ points / members.sum(axis=1, keepdims=True)
        if measure == "cosine":
            centers /= np.linalg.norm(centers, axis=1, keepdims=True)
    model = kmeans.setMaxIter(2).fit(frame)
    np.testing.assert_allclose(model.clusterCenters(), centers, atol=1e-12)
    assert model.summary.trainingCost == pytest.approx(weights @ distances.min(axis=1))
    assert model.summary.numIter == 2
    expected = squares(points, centers).argmin(axis=1).tolist()
    assert [row.prediction for row in model.transform(frame).collect()] == expected
    assert list(map(model.predict, vectors[:9])) == expected[:9]


def test_there_are_as_many_centres_as_distinct_points_allow(spark):
    points = np.repeat([[0.1, 0.7], [50.3, 50.1], [50.3, 50.2]], [500, 500, 1], axis=0)
    model = KMeans(k=5, initSteps=1).fit(frame_of(spark, points))
    assert sorted(model.summary.clusterSizes) == [0, 0, 1, 500, 500]
    assert len(model.clusterCenters()) == 3


def test_a_random_start_takes_rows_that_depend_on_the_seed(spark):
    points = blobs(3, 2)[1]
    frame, kmeans = frame_of(spark, points), KMeans(k=4, initMode="random", maxIter=0)
    one, again, other = (kmeans.setSeed(n).fit(frame).clusterCenters() for n in (1, 1, 2))
    assert np.array_equal(one, again)
    assert not np.array_equal(one, other)
    assert (squares(points, one) == 0).sum() == 4


def test_a_loaded_model_has_the_centres_and_no_summary(spark, tmp_path):
    model = KMeans(k=3, distanceMeasure="cosine").fit(frame_of(spark, blobs(3, 2)[1]))
    model.save(str(tmp_path / "model"))
    loaded = KMeansModel.load(str(tmp_path / "model"))
    assert np.array_equal(loaded.clusterCenters(), model.clusterCenters())
    assert (repr(loaded), loaded.hasSummary) == (repr(model), False)
    with pytest.raises(PySparkException, match="`features` has a vector of size 1"):
        loaded.predict(Vectors.dense([1.0]))
    with pytest.raises(PySparkException, match="`features` has NaN"):
        loaded.predict(Vectors.dense([1.0, float("nan")]))


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([], {}, "`features` has no rows"),
        ([[1.0], None], {}, "`features` has a null"),
        ([[1.0], [float("nan")]], {}, "`features` has nan"),
        ([[1.0], [1e200]], {}, "`features` has .* longer than"),
        ([[1.0], [1.0, 2.0]], {}, "`features` has a vector of size 2"),
        ([[1.0], [0.0]], {"distanceMeasure": "cosine"}, "`features` has a vector of zeros"),
        ([[1.0]], {"weightCol": "zero"}, "`zero` has no weight above 0"),
        ([[1.0]], {"k": 1}, "`k` .* invalid value 1"),
    ],
)
def test_bad_input_is_named(spark, rows, settings, message):
    frame = spark.createDataFrame([(row, 0) for row in rows], "features array<double>, zero int")
    with pytest.raises(PySparkException, match=message):
        KMeans(**settings).fit(frame)
