"""SparkContext, RDDs and shared variables."""
