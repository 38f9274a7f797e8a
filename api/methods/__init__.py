"""The methods of RDD, one family a file."""
