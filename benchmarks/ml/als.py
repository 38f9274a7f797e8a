"""ALS of rank 10 on 5 million ratings of items of uneven popularity, with its held-out error."""

import os

from pyspark.ml.recommendation import ALS
from pyspark.sql import functions as F

RATINGS, HELD_OUT = 5_000_000, 250_000
USERS, ITEMS, TASTES = 50_000, 10_000, 6


def prepare(folder, scale):
    """Write the input."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    users, items = (random.normal(size=(int(n * scale), TASTES)) for n in (USERS, ITEMS))
    activity, popularity = random.lognormal(0, 1, len(users)), random.lognormal(0, 1.5, len(items))
    for name, full_size in (("train", RATINGS), ("test", HELD_OUT)):
        size = int(full_size * scale)
        user = random.choice(len(users), size, p=activity / activity.sum())
        item = random.choice(len(items), size, p=popularity / popularity.sum())
        liking = (users[user] * items[item]).sum(axis=1) / TASTES**0.5
        rating = 3.2 + 0.8 * liking + random.normal(0, 0.5, size)
        table = pa.table({"user": user, "item": item, "rating": rating.clip(1, 5).round()})
        pq.write_table(table, os.path.join(folder, f"{name}.parquet"), row_group_size=250_000)


def run(spark, folder):
    """Fit, and predict the ratings that were held out."""
    train, test = (spark.read.parquet(f"{folder}/{name}.parquet") for name in ("train", "test"))
    model = ALS(rank=10, maxIter=10, regParam=0.05, coldStartStrategy="drop", seed=1).fit(train)
    error = F.col("prediction") - F.col("rating")
    return {"RMSE": model.transform(test).agg(F.sqrt(F.avg(error * error))).first()[0]}
