"""Collaborative filtering."""

from .als.stages import ALS, ALSModel

__all__ = ["ALS", "ALSModel"]
