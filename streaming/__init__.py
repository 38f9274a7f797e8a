"""Structured Streaming: a plan that is run again and again, on the rows that are new."""
