"""ALS: its algebra against plain references, its checks, and its results under faults."""

import itertools
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import nnls

from minispark.errors import IllegalArgumentException, PySparkException
from minispark.ml.als import layout, solvers, training
from minispark.ml.recommendation import ALS, ALSModel
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.testing import ChaosCluster, Fault, JobFinished, TaskFinished

WHOLE = layout.Blocking(1, 1)


def random_ratings(count, users, items):
    random = np.random.default_rng(0)
    user, item = (random.integers(-3, n, count, dtype=np.int32) for n in (users, items))
    return layout.Ratings(user, item, random.integers(-1, 6, count).astype(np.float32))


def frame_of(spark, ratings):
    return spark.createDataFrame(pa.table(list(ratings), ["user", "item", "rating"]))


def factors(model):
    return dict(model.userFactors.collect()), dict(model.itemFactors.collect())


def solved(objective, ratings):
    """The ids and factors of the targets, and the random factor of each source."""
    sources = np.unique(ratings.sources)
    table = np.random.default_rng(1).standard_normal((len(sources) + 1, objective.rank), np.float32)
    table[-1] = 0
    (side,) = layout.lay_out(WHOLE, WHOLE, [ratings])
    exact = table.astype(float)
    gram = exact.T @ exact if objective.implicit else None
    return side.ids, solvers.solve(objective, side, table, gram), exact[:-1]


@pytest.mark.parametrize(
    ("rank", "implicit", "nonnegative"), list(itertools.product([1, 12], *[[False, True]] * 2))
)
def test_each_factor_minimizes_its_own_loss(rank, implicit, nonnegative, monkeypatch):
    monkeypatch.setattr(solvers, "_STACK_SIZE", 400)
    ratings = random_ratings(900, 60, 50)
    ratings.targets[:200] = 7
    ids, found, table = solved(solvers.Objective(rank, 0.1, implicit, 3.0, nonnegative), ratings)
    places = np.unique(ratings.sources, return_inverse=True)[1]
    for target, factor in zip(ids, found, strict=True):
        own = ratings.targets == target
        rows, values = table[places[own]], ratings.values[own]
        matrix, side, count = rows.T @ rows, rows.T @ values, len(values)
        if implicit:
            matrix = table.T @ table + rows.T @ (3 * abs(values)[:, None] * rows)
            side, count = rows.T @ ((1 + 3 * values) * (values > 0)), (values > 0).sum()
        root = np.linalg.cholesky(matrix + 0.1 * count * np.eye(rank))
        wanted = np.linalg.solve(root, side)
        expected = nnls(root.T, wanted)[0] if nonnegative else np.linalg.solve(root.T, wanted)
        np.testing.assert_allclose(factor, expected, atol=1e-5)


def test_nonnegative_solutions_of_badly_conditioned_problems_are_optimal():
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 25, 3)) @ random.normal(size=(300, 3, 20))
    rows += 0.01 * random.normal(size=rows.shape)
    wanted = random.normal(size=(300, 25))
    found = solvers.solve_nonnegative(rows.mT @ rows, (rows.mT @ wanted[:, :, None])[:, :, 0])
    errors = np.linalg.norm((rows @ found[:, :, None])[:, :, 0] - wanted, axis=1)
    assert found.min() >= 0
    np.testing.assert_allclose(errors, [nnls(*each)[1] for each in zip(rows, wanted, strict=True)])


def test_without_a_penalty_a_singular_problem_gets_its_shortest_solution():
    ratings = layout.Ratings(
        np.zeros(9, np.int32), np.arange(9, dtype=np.int32) % 2, np.ones(9, "f4")
    )
    _, found, table = solved(solvers.Objective(4, 0.0, False, 1.0, False), ratings)
    np.testing.assert_allclose(found[0], np.linalg.pinv(table) @ [1, 1], atol=1e-4)


@pytest.mark.parametrize("implicit", [False, True])
def test_rank_200_and_a_very_popular_item_take_little_memory(implicit):
    ratings = random_ratings(40_000, 100, 500)
    ratings.targets[2000:] = 0
    tracemalloc.start()
    solved(solvers.Objective(200, 0.1, implicit, 1.0, False), ratings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The item's gathered factors would take 60 MB, and the matrices of all targets 33 MB.
    assert peak < 12e6


def test_a_partition_is_sent_only_the_rows_that_it_needs():
    ratings, thirds = random_ratings(60, 30, 30), layout.Blocking(3, 3)
    (side,) = layout.lay_out(WHOLE, thirds, [ratings])
    sent = {partition: set(side.ids[rows]) for partition, rows in side.routes}
    assert sent == {n: set(ratings.targets[ratings.sources % 3 == n]) for n in range(3)}


class TestWithOneSession:
    @pytest.fixture(scope="class")
    @staticmethod
    def spark():
        with SparkSession.builder.master("local[2]").getOrCreate() as session:
            yield session

    @pytest.fixture(scope="class")
    @staticmethod
    def ratings(spark):
        return frame_of(spark, random_ratings(4000, 40, 700))

    @pytest.fixture(scope="class")
    @staticmethod
    def model(ratings):
        return ALS(rank=4, maxIter=2, implicitPrefs=True).fit(ratings)

    def test_neither_partitions_nor_the_order_of_rows_change_a_bit(
        self, ratings, model, monkeypatch
    ):
        monkeypatch.setattr(training, "_PARTITION_BYTES", 80_000)
        shuffled = ratings.orderBy(F.rand(1)).repartition(3)
        other = ALS(rank=4, maxIter=2, implicitPrefs=True).fit(shuffled)
        assert factors(other) == factors(model)

    def test_blocks_may_be_empty(self, spark, monkeypatch):
        monkeypatch.setattr(training, "_PARTITION_BYTES", 50)
        one = spark.createDataFrame([(2**31 - 1, -(2**31))], "user long, item long")
        model = ALS(maxIter=2, implicitPrefs=True, ratingCol="").fit(one)
        assert model.transform(one).first().prediction > 0.8

    @pytest.mark.parametrize(("count", "block_size"), [(3, 4096), (3, 150), (1000, 64)])
    def test_recommendations_are_the_highest_scores_in_order(self, model, count, block_size):
        users, items = factors(model)
        best = model.copy().setBlockSize(block_size).recommendForAllUsers(count).collect()
        assert sorted(row.user for row in best) == sorted(users)
        for user, found in best:
            scores = dict(zip(items, np.dot(list(items.values()), users[user]), strict=True))
            expected = sorted(scores.values(), reverse=True)[:count]
            assert len({each.item for each in found}) == len(expected)
            np.testing.assert_allclose([each.rating for each in found], expected, atol=1e-5)
            np.testing.assert_allclose([scores[each.item] for each in found], expected, atol=1e-5)

    def test_a_subset_of_unknown_users_gets_no_rows(self, spark, model):
        assert model.recommendForUserSubset(spark.sql("SELECT 999 AS user"), 2).collect() == []

    def test_a_loaded_model_has_the_same_factors_and_params(self, model, ratings, tmp_path):
        model.copy().setPredictionCol("score").save(str(tmp_path / "model"))
        loaded = ALSModel.load(str(tmp_path / "model"))
        assert (repr(loaded), factors(loaded)) == (repr(model), factors(model))
        both = loaded.transform(model.transform(ratings))
        assert both.where("score = prediction").count() == ratings.count()
        ours, theirs = (sorted(each.recommendForAllItems(2).collect()) for each in (loaded, model))
        assert ours == theirs

    @pytest.mark.parametrize(
        ("column", "value", "message"),
        [
            ("user", "CAST(NULL AS INT)", "`user` has a null"),
            ("user", "1.5", "whole numbers .* `user` has 1.5"),
            ("item", "3000000000", "fit an integer, .* `item` has 3000000000"),
            ("item", "double('nan')", "`item` has NaN"),
            ("item", "'a'", "`item` has the type string"),
            ("rating", "double('nan')", "`rating` has NaN"),
            ("rating", "CAST(NULL AS INT)", "`rating` has a null"),
            ("rating", "1e300", "`rating` has 1.0E300"),
        ],
    )
    def test_a_bad_value_is_named_with_its_column(self, ratings, model, column, value, message):
        bad = ratings.withColumn(column, F.expr(value))
        with pytest.raises(PySparkException, match=message):
            ALS().fit(bad)
        if column != "rating":
            with pytest.raises(PySparkException, match=message):
                model.transform(bad).collect()

    def test_no_ratings_are_refused(self, ratings):
        with pytest.raises(IllegalArgumentException, match="no ratings"):
            ALS().fit(ratings.limit(0))


@pytest.mark.slow
def test_losing_a_worker_changes_no_bit_of_the_factors(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "_PARTITION_BYTES", 80_000)
    als = ALS(rank=4, maxIter=6, implicitPrefs=True)
    with ChaosCluster(workers=3) as cluster:
        ratings = frame_of(SparkSession(cluster.context), random_ratings(4000, 300, 200))
        expected = factors(als.fit(ratings))

        crash = cluster.inject(Fault.KILL_WORKER, at=TaskFinished(count=50))
        assert factors(als.setCheckpointInterval(-1).fit(ratings)) == expected
        assert crash.lost_blocks

        cluster.context.setCheckpointDir(str(tmp_path))
        crash = cluster.inject(Fault.KILL_WORKER, at=JobFinished(count=8))
        assert factors(als.setCheckpointInterval(2).fit(ratings)) == expected
        assert crash.lost_blocks


@pytest.mark.slow
def test_a_fitted_and_a_loaded_model_outlive_two_of_three_workers(tmp_path):
    with ChaosCluster(workers=3) as cluster:
        ratings = frame_of(SparkSession(cluster.context), random_ratings(400, 30, 20))
        model = ALS(rank=2, maxIter=2).fit(ratings)
        model.save(tmp_path / "model")
        loaded, expected = ALSModel.load(tmp_path / "model"), factors(model)
        for _ in range(2):
            cluster.inject(Fault.KILL_WORKER)
        assert factors(model) == factors(loaded) == expected
