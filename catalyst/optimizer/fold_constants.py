"""Computes what does not depend on the rows, and drops conditions that are always true."""

from operator import eq, ge, gt, le, lt

from .. import plans
from ..expressions import FALSE, TRUE, Call, Expr, Literal
from ..functions.constants import fold_one
from ..plans import Plan
from ..predicates import all_of, any_of
from ..types import BOOLEAN
from .rules import rule

_COMPARISONS = {"=": eq, "<": lt, "<=": le, ">": gt, ">=": ge}


@rule()
def fold_constants(plan: Plan) -> Plan:
    """A filter that nothing can pass becomes an empty table."""
    plan = plan.map_expressions(_simplified)
    if isinstance(plan, plans.Filter) and isinstance(plan.condition, Literal):
        return plan.child if plan.condition.value else plans.Values(plan.output, ())
    if isinstance(plan, plans.Join) and plan.condition == TRUE:
        return plan.changed(condition=None)
    return plan


def _simplified(expr: Expr) -> Expr:
    if expr.size == 1 and not isinstance(expr, Call):
        return expr
    expr = fold_one(expr.map_children(_simplified))
    if not isinstance(expr, Call):
        return expr
    if expr.operator in ("and", "or"):
        neutral, decisive, connect = (
            (TRUE, FALSE, all_of) if expr.operator == "and" else (FALSE, TRUE, any_of)
        )
        if decisive in expr.args:
            return decisive
        if neutral in expr.args:
            rest = [arg for arg in expr.args if arg != neutral]
            # A lone operand stays whole: taken apart, it would lose its short circuit.
            return rest[0] if len(rest) == 1 else connect(rest)
    elif expr.operator in _COMPARISONS:
        left, right = (arg.value if isinstance(arg, Literal) else None for arg in expr.args)
        # Not floats, whose NaN Python orders in another way.
        if isinstance(left, int | str) and isinstance(right, type(left)):
            return Literal(_COMPARISONS[expr.operator](left, right), BOOLEAN, text=expr.text)
    elif expr.operator == "not":
        (inner,) = expr.args
        if isinstance(inner, Literal):
            return inner if inner.value is None else Literal(not inner.value, BOOLEAN)
        if isinstance(inner, Call) and inner.operator == "not":
            return inner.args[0]
    return expr
