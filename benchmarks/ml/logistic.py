"""Logistic regression on 2 million rows of 50 features, with its held-out log loss.

The features are correlated and of unlike scales, as real ones are, so a fit takes many iterations.
"""

import os

import numpy as np
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import VectorAssembler

ROWS, HELD_OUT, FEATURES, FACTORS = 2_000_000, 50_000, 50, 10
ROWS_PER_FILE = 100_000
NAMES = [f"x{number}" for number in range(FEATURES)]


def prepare(folder, scale):
    """Write the input."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    loadings = random.normal(0, 0.5, (FACTORS, FEATURES))
    truth, units = random.normal(0, 0.2, FEATURES), random.lognormal(0, 1, FEATURES)

    def examples(count):
        X = random.normal(size=(count, FEATURES)) + random.normal(size=(count, FACTORS)) @ loadings
        return (X + 1) * units, (X @ truth + random.logistic(size=count) > 0.5).astype(float)

    os.mkdir(f"{folder}/train")
    rows = int(ROWS * scale)
    for start in range(0, rows, ROWS_PER_FILE):
        X, y = examples(min(ROWS_PER_FILE, rows - start))
        table = pa.table({"label": y, **dict(zip(NAMES, X.T, strict=True))})
        pq.write_table(table, f"{folder}/train/{start:08}.parquet", use_dictionary=False)
    np.savez(f"{folder}/test.npz", *examples(HELD_OUT))


def run(spark, folder):
    """Assemble the columns, fit, and measure the mean log loss of held-out rows."""
    assembler = VectorAssembler(inputCols=NAMES, outputCol="features")
    train = assembler.transform(spark.read.parquet(f"{folder}/train"))
    model = LogisticRegression(regParam=0.001).fit(train)
    X, y = np.load(f"{folder}/test.npz").values()
    margins = X @ model.coefficients.toArray() + model.intercept
    loss = np.logaddexp(0, margins * (1 - 2 * y)).mean()
    return {"log loss": float(loss), "iterations": model.summary.totalIterations}
