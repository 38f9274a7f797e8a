"""Imports the parts of the query engine that start no thread, before slots are forked."""

from . import recipes, shuffling

_MODULES = (recipes, shuffling)


def preload() -> None:
    """Importing this module has done the work."""
