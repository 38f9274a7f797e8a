"""20 boosted trees of depth 5 on decision_tree.py's rows, with their held-out error."""

from decision_tree import fitted
from decision_tree import prepare as prepare
from pyspark.ml.regression import GBTRegressor


def run(spark, folder):
    """Fit, and predict the held-out rows."""
    return {"rmse": fitted(GBTRegressor(labelCol="y", seed=1), spark, folder)}
