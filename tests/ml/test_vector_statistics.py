"""Summaries, correlations and the chi-square test equal numpy's and scipy's."""

import numpy as np
import pytest
import scipy.stats

from minispark.errors import PySparkException
from minispark.ml.functions import array_to_vector
from minispark.ml.linalg import Vectors
from minispark.ml.stat import ChiSquareTest, Correlation, Summarizer
from minispark.sql import SparkSession
from minispark.sql import functions as F

RANDOM = np.random.default_rng(5)
ROWS = 600
X = RANDOM.integers(-2, 4, (ROWS, 5)) * (RANDOM.random((ROWS, 5)) < [0.2, 0.4, 0.6, 0.9, 1]) + 0.0
X[:, 4] += 1e8  # Sums of squares would lose its variance.
GROUPS, WEIGHTS = RANDOM.integers(0, 3, ROWS), RANDOM.integers(0, 4, ROWS) / 2


@pytest.fixture(scope="module")
def session():
    builder = SparkSession.builder.master("local[2]").config("spark.task.maxFailures", 1)
    with builder.getOrCreate() as spark:
        yield spark


@pytest.fixture(scope="module", params=["dense", "mixed"])
def frame(session, request):
    vectors = [
        Vectors.sparse(5, x.nonzero()[0], x[x != 0])
        if request.param == "mixed" and n % 3
        else Vectors.dense(x)
        for n, x in enumerate(X)
    ]
    rows = zip(vectors, GROUPS.tolist(), WEIGHTS.tolist(), strict=True)
    return session.createDataFrame(rows, ["v", "g", "w"]).repartition(3)


def test_summaries_of_groups_equal_numpy(frame):
    names = ["mean", "sum", "variance", "count", "numNonZeros", "max", "min", "normL2", "normL1"]
    summary = Summarizer.metrics(*names).summary(frame.v, frame.w)
    found = frame.groupBy(F.col("g").cast("string")).agg(summary, F.count("*")).collect()
    assert len(found) == 3
    for group, metrics, count in found:
        own = int(group) == GROUPS
        x, w = X[own & (WEIGHTS > 0)], WEIGHTS[own & (WEIGHTS > 0)]
        wanted = [w @ x / w.sum(), w @ x, np.cov(x.T, aweights=w).diagonal(), len(x)]
        wanted += [(x != 0).sum(0), x.max(0), x.min(0), np.sqrt(w @ x**2), w @ abs(x)]
        assert count == own.sum()
        for name, value in zip(names, wanted, strict=True):
            np.testing.assert_allclose(np.array(metrics[name]), value, 1e-7, 1e-12, err_msg=name)


def test_a_summary_gathers_moments_and_not_vectors(session, capsys):
    frame = session.range(50_000).select(array_to_vector(F.array("id", F.lit(1))).alias("v"))
    mean = frame.select(Summarizer.mean(frame.v))
    assert mean.first()[0] == Vectors.dense(24_999.5, 1)
    mean.explain()
    assert "CombineMoments" in capsys.readouterr().out


def test_each_group_may_have_a_size_of_its_own(session):
    rows = [(1, Vectors.dense(1)), (2, Vectors.dense(1, 2)), (2, Vectors.sparse(2, {}))]
    frame = session.createDataFrame(rows, ["g", "v"])
    found = frame.groupBy(frame.g.cast("int")).agg(Summarizer.sum(frame.v)).orderBy("g").collect()
    assert [list(row[1]) for row in found] == [[1], [1, 2]]
    with pytest.raises(PySparkException, match="`v` has vectors of the sizes 1 and 2"):
        frame.select(Summarizer.sum(frame.v)).collect()


def test_a_pivot_keeps_its_columns_apart(frame):
    pivoted = frame.groupBy().pivot("g", [0, 2]).agg(Summarizer.metrics("sum").summary(frame.v))
    found = [list(each.sum) for each in pivoted.first()]
    assert found == [X[group == GROUPS].sum(axis=0).tolist() for group in (0, 2)]


def test_a_summary_of_bad_input_names_the_column(frame):
    with pytest.raises(PySparkException, match="`v` has no row"):
        frame.limit(0).select(Summarizer.mean(frame.v)).collect()
    with pytest.raises(PySparkException, match=r"`\(w - 1\)` has -"):
        frame.select(Summarizer.mean(frame.v, frame.w - 1)).collect()


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_correlations_equal_scipy(frame, method):
    wanted = np.corrcoef(X.T) if method == "pearson" else scipy.stats.spearmanr(X).statistic
    found = Correlation.corr(frame, "v", method).first()[0].toArray()
    np.testing.assert_allclose(found, wanted, atol=1e-7)


def test_chi_square_equals_scipy(frame):
    for row in ChiSquareTest.test(frame, "v", "g", flatten=True).collect():
        table = scipy.stats.contingency.crosstab(X[:, row.featureIndex], GROUPS).count
        wanted = scipy.stats.chi2_contingency(table, correction=False)
        assert row[1:] == pytest.approx((wanted.pvalue, wanted.dof, wanted.statistic))


def test_chi_square_refuses_a_continuous_feature(session):
    frame = session.range(10_002).select(array_to_vector(F.array("id")).alias("v"), F.lit(1))
    with pytest.raises(PySparkException, match="feature 0 of `v` has more than 10,000"):
        ChiSquareTest.test(frame, "v", "1")
