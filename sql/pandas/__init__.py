"""The modules in which PySpark keeps its functions of pandas and Arrow data."""
