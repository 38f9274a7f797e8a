"""Spark's data types. They are the public classes of `minispark.sql.types` too."""

# ruff: noqa: F403
from .nested import *
from .scalar import *
from .walks import *
