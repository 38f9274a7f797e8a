"""The held-out quality of each tree estimator on three kinds of data, as the mean over seeds.

There are enough rows that thresholds come from a sample. The figure is the accuracy of a
classifier, and the root mean square error of a regressor.
"""

import statistics

import numpy as np
from decision_tree import examples, quality, read, write
from pyspark.ml.classification import DecisionTreeClassifier, GBTClassifier, RandomForestClassifier
from pyspark.ml.regression import DecisionTreeRegressor, GBTRegressor, RandomForestRegressor

ROWS, SEEDS, CATEGORIES = 15_000, 3, (3, 5, 12, 30)


def estimators():
    return [
        DecisionTreeClassifier(maxDepth=7),
        RandomForestClassifier(numTrees=50, maxDepth=6),
        GBTClassifier(maxIter=10, subsamplingRate=0.7),
        DecisionTreeRegressor(labelCol="y", maxDepth=7),
        RandomForestRegressor(labelCol="y", numTrees=50, maxDepth=6),
        GBTRegressor(labelCol="y", maxIter=10, subsamplingRate=0.7),
    ]


def smooth(random, rows):
    return examples(random, rows, 10)[:2]


def categorical(random, rows):
    codes = [random.integers(count, size=rows) for count in CATEGORIES]
    effects = [random.normal(size=n)[code] for n, code in zip(CATEGORIES, codes, strict=True)]
    x = random.lognormal(size=rows)
    y = sum(effects) + effects[0] * effects[2] + np.log(x) + random.normal(size=rows)
    return np.column_stack([*codes, x]), y


def counts(random, rows):
    X = random.poisson(1 / np.arange(1, 41), (rows, 40)).astype(float)
    return X, X @ random.normal(size=40) + random.normal(size=rows)


KINDS = (smooth, categorical, counts)


def prepare(folder, scale):
    """Write the input, whose size does not follow the scale."""
    for kind in KINDS:
        X, y = kind(np.random.default_rng(0), 2 * ROWS)
        label = (y > np.median(y)).astype(float)
        for name, rows in (("train", slice(ROWS)), ("test", slice(ROWS, None))):
            write(f"{folder}/{kind.__name__}/{name}", X[rows], y=y[rows], label=label[rows])


def run(spark, folder):
    """Fit every estimator with every seed to every kind."""
    figures = {}
    for kind in KINDS:
        train, test = (
            read(spark, f"{folder}/{kind.__name__}/{name}") for name in ("train", "test")
        )
        if kind is categorical:
            nominal = [{"idx": at, "num_vals": count} for at, count in enumerate(CATEGORIES)]
            described = {"num_attrs": len(CATEGORIES) + 1, "attrs": {"nominal": nominal}}
            train = train.withMetadata("features", {"ml_attr": described})
        train, test = train.cache(), test.cache()
        for estimator in estimators():
            each = [quality(estimator.setSeed(seed), train, test) for seed in range(SEEDS)]
            figures[f"{kind.__name__} {type(estimator).__name__}"] = statistics.mean(each)
    return figures
