"""A decision tree of depth 10 on a million rows of 30 features, with its held-out accuracy."""

import os

import numpy as np
from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.functions import array_to_vector
from pyspark.sql import functions as F

ROWS, HELD_OUT, FEATURES = 1_000_000, 50_000, 30
ROWS_PER_FILE = 100_000


def write(path, X, **columns):
    """Write rows of features, and other columns."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    offsets = np.arange(0, X.size + 1, X.shape[1], dtype=np.int32)
    table = pa.table({"values": pa.ListArray.from_arrays(offsets, X.ravel()), **columns})
    os.makedirs(os.path.dirname(path), exist_ok=True)
    pq.write_table(table, path, use_dictionary=False)


def read(spark, path):
    """What `write` wrote."""
    return spark.read.parquet(path).withColumn("features", array_to_vector("values")).drop("values")


def examples(random, rows, features):
    """Friedman's function of five features among noise, and whether it is above its middle."""
    X = random.random((rows, features))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    y += 10 * X[:, 3] + 5 * X[:, 4] + random.normal(size=rows)
    return X, y, (y > 14.4).astype(float)


def prepare(folder, scale):
    """Write the input."""
    random, rows = np.random.default_rng(0), int(ROWS * scale)
    sizes = {f"train/{n:08}": min(ROWS_PER_FILE, rows - n) for n in range(0, rows, ROWS_PER_FILE)}
    for name, size in {**sizes, "test/0": HELD_OUT}.items():
        X, y, label = examples(random, size, FEATURES)
        write(f"{folder}/{name}.parquet", X, y=y, label=label)


def quality(estimator, train, test):
    """A classifier's held-out accuracy, or a regressor's root mean square error."""
    error = F.col("prediction") - F.col(estimator.getLabelCol())
    accuracy, rmse = F.avg((error == 0).cast("int")), F.sqrt(F.avg(error * error))
    figure = accuracy if estimator.hasParam("thresholds") else rmse
    return estimator.fit(train).transform(test).select(figure).first()[0]


def fitted(estimator, spark, folder):
    """The quality of an estimator on the input."""
    return quality(estimator, read(spark, f"{folder}/train"), read(spark, f"{folder}/test"))


def run(spark, folder):
    """Fit, and predict the held-out rows."""
    return {"accuracy": fitted(DecisionTreeClassifier(maxDepth=10, seed=1), spark, folder)}
