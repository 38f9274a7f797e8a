"""Imports what tasks need before slots are forked, so that no slot pays for it."""

from ..files import readers
from ..methods import actions, joins, pairs, transformations
from . import keyed, range_sort, tasks

_MODULES = (actions, joins, keyed, pairs, range_sort, tasks, readers, transformations)


def preload() -> None:
    """Importing this module has done the work."""
