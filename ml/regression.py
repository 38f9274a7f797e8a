"""Regression."""

from .linear.regression import LinearRegression, LinearRegressionModel
from .linear.regression_summaries import LinearRegressionSummary, LinearRegressionTrainingSummary
from .prediction import RegressionModel, Regressor
from .refusals import refusals_of

__all__ = [
    "LinearRegression",
    "LinearRegressionModel",
    "LinearRegressionSummary",
    "LinearRegressionTrainingSummary",
    "RegressionModel",
    "Regressor",
]
__getattr__ = refusals_of(__name__)
