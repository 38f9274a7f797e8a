"""KMeans with 20 centres on 2 million rows of 50 features, with its held-out cost.

The clusters overlap and outnumber the centres, so both engines run all 20 iterations.
"""

import os

import numpy as np
from pyspark.ml.clustering import KMeans
from pyspark.ml.functions import array_to_vector

ROWS, HELD_OUT, FEATURES, CLUSTERS = 2_000_000, 10_000, 50, 100
ROWS_PER_FILE = 100_000


def prepare(folder, scale):
    """Write the input."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    centers = random.normal(0, 0.5, (CLUSTERS, FEATURES))

    def points(count):
        return centers[random.integers(CLUSTERS, size=count)] + random.normal(
            size=(count, FEATURES)
        )

    os.mkdir(f"{folder}/train")
    rows = int(ROWS * scale)
    for start in range(0, rows, ROWS_PER_FILE):
        values = points(min(ROWS_PER_FILE, rows - start)).ravel()
        offsets = np.arange(0, len(values) + 1, FEATURES, dtype=np.int32)
        table = pa.table({"values": pa.ListArray.from_arrays(offsets, values)})
        pq.write_table(table, f"{folder}/train/{start:08}.parquet", use_dictionary=False)
    np.save(f"{folder}/test.npy", points(HELD_OUT))


def run(spark, folder):
    """Fit, and measure the mean squared distance of held-out points from their centres."""
    train = spark.read.parquet(f"{folder}/train").select(
        array_to_vector("values").alias("features")
    )
    model = KMeans(k=20, maxIter=20, seed=1).fit(train)
    test = np.load(f"{folder}/test.npy")
    distances = [((test - center) ** 2).sum(axis=1) for center in model.clusterCenters()]
    return {"cost": float(np.min(distances, axis=0).mean()), "iterations": model.summary.numIter}
