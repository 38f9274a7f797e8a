"""Graphs of DataFrames, with the API of GraphFrames."""
