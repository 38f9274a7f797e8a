"""`(a AND b) OR (a AND c)` becomes `a AND (b OR c)`: `a` may be a join's only equality."""

from .. import plans
from ..expressions import Expr
from ..plans import Plan
from ..predicates import all_of, any_of, cannot_raise, conjuncts, disjuncts
from .rules import rule


@rule()
def factor_disjunctions(plan: Plan) -> Plan:
    """In the conditions of filters and joins."""
    return plan.map_expressions(_factored) if isinstance(plan, plans.Filter | plans.Join) else plan


def _factored(condition: Expr) -> Expr:
    result = []
    for conjunct in conjuncts(condition):
        branches = [conjuncts(branch) for branch in disjuncts(conjunct)]
        # A later term may count on the ones before it, so only those that cannot raise move ahead.
        common = [
            each
            for each in branches[0]
            if len(branches) > 1
            and cannot_raise(each)
            and all(each in branch for branch in branches[1:])
        ]
        if common:
            result += [
                *common,
                any_of(
                    [all_of([each for each in branch if each not in common]) for branch in branches]
                ),
            ]
        else:
            result.append(conjunct)
    return condition if result == conjuncts(condition) else all_of(result)
