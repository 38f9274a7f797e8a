"""A random forest of 20 trees of depth 8 on decision_tree.py's rows, with its held-out accuracy."""

from decision_tree import fitted
from decision_tree import prepare as prepare
from pyspark.ml.classification import RandomForestClassifier


def run(spark, folder):
    """Fit, and predict the held-out rows."""
    return {"accuracy": fitted(RandomForestClassifier(maxDepth=8, seed=1), spark, folder)}
