"""The names of `graphframes.lib`."""

from .messages import AggregateMessages
from .pregel import Pregel

__all__ = ["AggregateMessages", "Pregel"]
