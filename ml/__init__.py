"""Machine learning on DataFrames, with the API of `pyspark.ml`."""
