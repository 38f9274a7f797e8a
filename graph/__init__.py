"""Graphs of DataFrames, with the API of GraphFrames."""

from .graphframe import GraphFrame

__all__ = ["GraphFrame"]
