"""Recommend artists from play counts, with tuned settings. Usage: recommender.py [PATH]

PATH has lines of `user artist plays`. Without it, listeners of a few genres are made up.
"""

import random
import sys

from pyspark.ml.evaluation import RankingEvaluator
from pyspark.ml.recommendation import ALS
from pyspark.ml.tuning import ParamGridBuilder
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

SCHEMA = "user INT, artist INT, plays INT"
USERS, ARTISTS, GENRES = 300, 120, 6
TOP = 5


def made_up_plays():
    """An id's remainder is its genre. Everyone plays their own genre a lot, and strays a little."""
    draw = random.Random(0)
    for user in range(USERS):
        for artist in range(ARTISTS):
            is_liked = user % GENRES == artist % GENRES
            if draw.random() < (0.6 if is_liked else 0.03):
                yield user, artist, draw.randint(3, 40) if is_liked else 1


def artists_by_user(plays, name):
    return plays.groupBy("user").agg(F.collect_list("artist").alias(name))


def new_artists(model, heard):
    """Each user's best artists among those that they have not played."""
    most_heard = heard.agg(F.max(F.size("heard"))).first()[0]
    best = model.recommendForAllUsers(TOP + most_heard).join(heard, "user")
    unheard = F.array_except("recommendations.artist", "heard")
    return best.select("user", F.slice(unheard, 1, TOP).alias("artists"))


def quality(model, heard, held_out):
    """How near the top the artists come that were hidden from the model."""
    lists = new_artists(model, heard).join(held_out, "user")
    doubles = lists.select(
        F.col("artists").cast("array<double>").alias("prediction"),
        F.col("hidden").cast("array<double>").alias("label"),
    )
    return RankingEvaluator(metricName="ndcgAtK", k=TOP).evaluate(doubles)


with SparkSession.builder.appName("recommender").getOrCreate() as spark:
    if len(sys.argv) > 1:
        plays = spark.read.csv(sys.argv[1], SCHEMA, sep=" ")
    else:
        plays = spark.createDataFrame(made_up_plays(), SCHEMA)
    is_hidden = F.pmod(F.hash("user", "artist"), F.lit(5)) == 0
    train = plays.where(~is_hidden).cache()
    heard = artists_by_user(train, "heard").cache()
    held_out = artists_by_user(plays.where(is_hidden), "hidden").cache()

    als = ALS(itemCol="artist", ratingCol="plays", implicitPrefs=True, maxIter=5, seed=1)
    grid = (
        ParamGridBuilder()
        .addGrid(als.rank, [2, 6])
        .addGrid(als.regParam, [0.01, 1.0])
        .addGrid(als.alpha, [1.0, 20.0])
        .build()
    )
    scores = [quality(als.fit(train, settings), heard, held_out) for settings in grid]
    best = grid[scores.index(max(scores))]
    print(*(f"{param.name}={value}" for param, value in best.items()), f"NDCG={max(scores):.2f}")

    recommended = new_artists(als.fit(plays, best), artists_by_user(plays, "heard"))
    for user, artists in recommended.orderBy("user").take(3):
        print(f"user {user}:", *artists)
