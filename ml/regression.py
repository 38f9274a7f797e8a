"""Regression."""

from .linear.regression import LinearRegression, LinearRegressionModel
from .linear.regression_summaries import LinearRegressionSummary, LinearRegressionTrainingSummary
from .prediction import RegressionModel, Regressor
from .refusals import refusals_of
from .trees.regressors import (
    DecisionTreeRegressionModel,
    DecisionTreeRegressor,
    GBTRegressionModel,
    GBTRegressor,
    RandomForestRegressionModel,
    RandomForestRegressor,
)

__all__ = [
    "DecisionTreeRegressionModel",
    "DecisionTreeRegressor",
    "GBTRegressionModel",
    "GBTRegressor",
    "LinearRegression",
    "LinearRegressionModel",
    "LinearRegressionSummary",
    "LinearRegressionTrainingSummary",
    "RandomForestRegressionModel",
    "RandomForestRegressor",
    "RegressionModel",
    "Regressor",
]
__getattr__ = refusals_of(__name__)
