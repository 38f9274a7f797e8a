"""The rules, in the order in which they run."""

import time
from collections.abc import Callable, Sequence

from ...configs.sql_table import EXCLUDED_RULES
from ...configs.units import comma_list
from ..context import Context
from ..errors import analysis_error
from ..plans import Plan
from .combine_moments import combine_moments
from .decorrelate import decorrelate
from .drop_sorts import drop_sorts
from .extract_python import extract_python
from .factor_disjunctions import factor_disjunctions
from .flatten_unions import flatten_unions
from .fold_constants import fold_constants
from .merge_projections import merge_projections
from .prune_columns import prune_columns
from .push_filters import push_filters
from .push_limits import push_limits
from .push_semi_joins import push_semi_joins
from .read_clock import read_clock
from .read_file_facts import read_file_facts
from .renumbering import renumbered
from .reorder_joins import reorder_joins
from .restrict_aggregates import restrict_aggregates
from .row_order import in_order, number_rows
from .rules import Rule

_SIMPLIFYING: tuple[Rule, ...] = (flatten_unions, prune_columns, merge_projections, fold_constants)
_RESHAPING: tuple[Rule, ...] = (
    factor_disjunctions,
    push_filters,
    drop_sorts,
    restrict_aggregates,
    reorder_joins,
    push_semi_joins,
    combine_moments,
    prune_columns,
    merge_projections,
    push_limits,
)
_MAX_ROUNDS = 100


def optimize(
    plan: Plan,
    context: Context,
    user_rules: Sequence[Rule] = (),
    replace: Callable[[Plan], Plan] = lambda plan: plan,
) -> Plan:
    """A plan that can be run, whose columns are those of `plan` by position."""
    excluded = comma_list(context.settings[EXCLUDED_RULES])

    def run(rules: Sequence[Rule], plan: Plan) -> Plan:
        for each in rules:
            if "*" not in excluded and each.__name__ not in excluded:
                plan = each(plan)
        return plan

    # No plan can run without these, so they cannot be excluded.
    plan = renumbered(plan, lambda part: read_file_facts(replace(part), replace))
    plan = in_order(plan) or plan  # Not sooner: a plan that is rebuilt no longer finds its cache.
    plan = read_clock(decorrelate(number_rows(plan)), time.time_ns() // 1000)
    plan = extract_python(run(_SIMPLIFYING, plan))
    return run(_RESHAPING, _to_fixed_point(user_rules, plan))


def _to_fixed_point(rules: Sequence[Rule], plan: Plan) -> Plan:
    for _ in range(_MAX_ROUNDS):
        before = plan
        for each in rules:
            plan = each(plan)
            if not isinstance(plan, Plan) or [c.type for c in plan.output] != [
                c.type for c in before.output
            ]:
                name = getattr(each, "__name__", repr(each))
                raise analysis_error(
                    "PLAN_VALIDATION_FAILED_RULE_IN_BATCH",
                    f"The rule {name} must return a plan with the same columns.",
                )
        if plan is before:
            break
    return plan
