"""Who runs the query, and on what."""

import getpass
import os

from ...version import SPARK_VERSION
from ..expressions import Expr, Literal
from ..types import STRING
from .registry import Invocation, function


@function("current_user", "session_user", "user")
def current_user(at: Invocation) -> Expr:
    return Literal(os.environ.get("SPARK_USER") or getpass.getuser(), STRING)


@function("version")
def version(at: Invocation) -> Expr:
    # The second word is the revision that Spark was built from.
    return Literal(f"{SPARK_VERSION} minispark", STRING)


@function("current_path")
def current_path(at: Invocation) -> Expr:
    return Literal(f"system.builtin,system.session,spark_catalog.{at.context.database}", STRING)
