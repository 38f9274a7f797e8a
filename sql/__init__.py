"""SparkSession, DataFrame and Column."""
