"""Graphs of DataFrames, with the API of GraphFrames."""

from . import lib as lib
from .graphframe import GraphFrame

__all__ = ["GraphFrame"]
