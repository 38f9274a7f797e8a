"""Joins of streams, session windows, and functions with state. `state` runs them."""
