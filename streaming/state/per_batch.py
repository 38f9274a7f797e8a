"""Expressions whose value depends on the batch: the current time, and random numbers."""

import hashlib

from ...catalyst.expressions import Call, Expr, Literal, Ordinal
from ...catalyst.functions.query_clock import Now
from ...catalyst.plans import Plan
from ...catalyst.types import LONG
from .operators import Clock


def for_batch(node: Plan, clock: Clock) -> Plan:
    """An operator with the batch's time, which a replay has too, and random numbers of its own."""
    salt = int.from_bytes(hashlib.sha256(str(clock.batch_id).encode()).digest()[:7])

    def fixed(expr: Expr) -> Expr | None:
        if isinstance(expr, Now):
            return expr.at(clock.time_ms * 1000)
        if not isinstance(expr, Call) or expr.operator == "spark_partition_id":
            return None
        if not any(isinstance(arg, Ordinal) for arg in expr.args):
            return None
        if expr.kernel:
            seed, *others = expr.kernel.constants
            return expr.changed(kernel=expr.kernel._replace(constants=(seed ^ salt, *others)))
        salted = Call("xor", (Ordinal(), Literal(salt, LONG)), LONG, False, "xor({0}, {1})")
        return expr.changed(args=tuple([salted if a == Ordinal() else a for a in expr.args]))

    return node.map_expressions(lambda expr: expr.rewrite(fixed))
