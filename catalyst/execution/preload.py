"""Imports the parts of the query engine that start no thread, before slots are forked."""

from . import recipes, shuffling, stored_columns

_MODULES = (recipes, shuffling, stored_columns)


def preload() -> None:
    """Importing this module has done the work."""
