"""The operations of a DataFrame, one family a file."""
