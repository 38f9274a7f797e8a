"""Classification."""

from .linear.class_summaries import (
    BinaryLogisticRegressionSummary,
    BinaryLogisticRegressionTrainingSummary,
    LinearSVCSummary,
    LinearSVCTrainingSummary,
    LogisticRegressionSummary,
    LogisticRegressionTrainingSummary,
)
from .linear.logistic import LogisticRegression, LogisticRegressionModel
from .linear.naive_bayes import NaiveBayes, NaiveBayesModel
from .linear.svc import LinearSVC, LinearSVCModel
from .one_vs_rest import OneVsRest, OneVsRestModel
from .prediction import (
    ClassificationModel,
    Classifier,
    ProbabilisticClassificationModel,
    ProbabilisticClassifier,
)
from .refusals import refusals_of

__all__ = [
    "BinaryLogisticRegressionSummary",
    "BinaryLogisticRegressionTrainingSummary",
    "ClassificationModel",
    "Classifier",
    "LinearSVC",
    "LinearSVCModel",
    "LinearSVCSummary",
    "LinearSVCTrainingSummary",
    "LogisticRegression",
    "LogisticRegressionModel",
    "LogisticRegressionSummary",
    "LogisticRegressionTrainingSummary",
    "NaiveBayes",
    "NaiveBayesModel",
    "OneVsRest",
    "OneVsRestModel",
    "ProbabilisticClassificationModel",
    "ProbabilisticClassifier",
]
__getattr__ = refusals_of(__name__)
