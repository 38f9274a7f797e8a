"""How a random forest of classes does."""

from ..linear.class_summaries import BinaryClassificationSummary, ClassificationSummary
from ..linear.summary import TrainingSummary


class RandomForestClassificationSummary(ClassificationSummary):
    """How a forest does on some rows."""


class RandomForestClassificationTrainingSummary(RandomForestClassificationSummary, TrainingSummary):
    """How a forest did on its training rows."""


class BinaryRandomForestClassificationSummary(
    RandomForestClassificationSummary, BinaryClassificationSummary
):
    """How a forest of two classes does on some rows."""


class BinaryRandomForestClassificationTrainingSummary(
    BinaryRandomForestClassificationSummary, RandomForestClassificationTrainingSummary
):
    """How a forest of two classes did on its training rows."""
