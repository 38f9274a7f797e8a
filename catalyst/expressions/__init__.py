"""Typed expressions: immutable trees that compare by meaning, not by spelling."""

# ruff: noqa: F403
from .aggregates import *
from .scalars import *
from .subqueries import *
from .tree import *
