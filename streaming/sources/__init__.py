"""Where the rows of streams come from."""
