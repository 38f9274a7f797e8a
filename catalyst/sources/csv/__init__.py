"""CSV: files, RDDs of lines, and what `from_csv` and `to_csv` share with them."""
