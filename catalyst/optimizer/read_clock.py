"""Puts the moment at which the query starts wherever it asks for the current time."""

from .. import plans
from ..expressions import Expr
from ..functions.query_clock import Now
from ..plans import Plan


def read_clock(plan: Plan, now_us: int) -> Plan:
    """Subqueries must have become joins already."""

    def read(expr: Expr) -> Expr:
        return expr.at(now_us) if isinstance(expr, Now) else expr.map_children(read)

    def visit(plan: Plan) -> Plan:
        if isinstance(plan, plans.Values):
            return plan.changed(rows=tuple(tuple(map(read, row)) for row in plan.rows))
        return plan.map_children(visit).map_expressions(read)

    return visit(plan)
