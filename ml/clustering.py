"""Clustering."""

from .kmeans.stages import ClusteringSummary, KMeans, KMeansModel, KMeansSummary
from .refusals import refusals_of

__all__ = ["ClusteringSummary", "KMeans", "KMeansModel", "KMeansSummary"]
__getattr__ = refusals_of(__name__)
