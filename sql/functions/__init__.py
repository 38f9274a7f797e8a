"""The functions of `pyspark.sql.functions`."""
