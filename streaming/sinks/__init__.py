"""Where the output of streams goes."""
