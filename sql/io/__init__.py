"""The reader and the writer of DataFrames."""
