"""Tune and save a pipeline that finds a message's topic. Usage: text_classification.py FOLDER"""

import random
import sys

from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.feature import (
    IDF,
    CountVectorizer,
    IndexToString,
    RegexTokenizer,
    StopWordsRemover,
    StringIndexer,
)
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import SparkSession

if len(sys.argv) != 2:
    sys.exit(__doc__)

WORDS = {
    "cooking": "oven flour simmer garlic recipe butter pan bake",
    "football": "goal keeper penalty league striker match pitch referee",
    "space": "orbit rocket launch moon telescope comet planet crew",
}
FILLER = "the a of and was today very new after big"


def message(topic, draw):
    """Made-up text: a few words of the topic among words of any."""
    anything = " ".join([FILLER, FILLER, *WORDS.values()]).split()
    words = draw.choices(WORDS[topic].split(), k=3) + draw.choices(anything, k=6)
    return " ".join(draw.sample(words, len(words))).capitalize() + "."


with SparkSession.builder.appName("topics").getOrCreate() as spark:
    draw = random.Random(0)
    rows = [(topic, message(topic, draw)) for topic in list(WORDS) * 300]
    messages = spark.createDataFrame(rows, "topic string, text string")
    topics = StringIndexer(inputCol="topic", outputCol="label").fit(messages)
    training, test = topics.transform(messages).randomSplit([0.8, 0.2], seed=1)

    classifier = LogisticRegression(maxIter=20)
    pipeline = Pipeline(
        stages=[
            RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+"),
            StopWordsRemover(inputCol="words", outputCol="terms"),
            CountVectorizer(inputCol="terms", outputCol="counts"),
            IDF(inputCol="counts", outputCol="features"),
            classifier,
            IndexToString(inputCol="prediction", outputCol="guess", labels=topics.labels),
        ]
    )
    accuracy = MulticlassClassificationEvaluator(metricName="accuracy")
    grid = ParamGridBuilder().addGrid(classifier.regParam, [0.01, 1.0]).build()
    tuned = CrossValidator(
        estimator=pipeline, estimatorParamMaps=grid, evaluator=accuracy, parallelism=2, seed=1
    ).fit(training)
    print(f"accuracy on held-out messages: {accuracy.evaluate(tuned.transform(test)):.2f}")

    tuned.bestModel.write().overwrite().save(sys.argv[1])
    new = spark.createDataFrame([("The rocket is in orbit!",), ("Bake it with garlic.",)], ["text"])
    for row in PipelineModel.load(sys.argv[1]).transform(new).collect():
        print(f"{row.guess}: {row.text}")
