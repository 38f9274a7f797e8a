"""The entry point of analysis: from the syntax of a query to its plan."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import assert_never

from .. import plans, syntax
from ..context import Context
from ..depth import deep_recursion
from ..errors import AnalysisException, analysis_error
from ..expressions import Expr, Literal
from ..functions.registry import apply
from ..plans import Plan
from ..predicates import compare
from ..types import DOUBLE, LONG
from . import relations, reshaping, set_operations
from .common_tables import BEING_DEFINED, stopping_after, with_tables
from .grouping import distinct
from .hints import hinted, strategies_by_table
from .joins import resolve_join
from .select import SelectBlock
from .subqueries import Correlation
from .terms import OuterColumnNeeded, Resolver

__all__ = ["Analyzer", "OuterColumnNeeded"]


@dataclass(frozen=True)
class Analyzer:
    """Analysis is eager: a plan is typed and checked as soon as it is built, and never again."""

    context: Context
    common_tables: Mapping[str, Plan] = field(default_factory=dict)
    # In a subquery, finds the columns of the query around it.
    outer: Correlation | None = None

    def inside(self, outer: Correlation) -> "Analyzer":
        """The analyzer of a subquery."""
        return dataclasses.replace(self, outer=outer)

    def knowing(self, name: str, plan: Plan) -> "Analyzer":
        """An analyzer with one more common table."""
        return dataclasses.replace(
            self, common_tables={**self.common_tables, self.context.key(name): plan}
        )

    def resolve(self, plan: Plan, term: syntax.Term) -> Expr:
        """An expression over the columns of a plan."""
        with deep_recursion():
            return Resolver(self, plan).resolve(term)

    def query(self, query: syntax.Query) -> Plan:
        """The plan of a query."""
        with deep_recursion():
            return self._plan(query, {})

    def _plan(self, query: syntax.Query, strategies: Mapping[str, str]) -> Plan:
        """`strategies` has the join hints of the SELECT whose FROM this is, by table."""
        match query:
            case syntax.Analyzed(plan):
                return plan
            case syntax.Deferred(build):
                return build(self)
            case syntax.Table():
                return self._with_strategy(self._table(query), query.parts[-1], strategies)
            case syntax.TableAlias(inner, name, columns, origin):
                plan = relations.named(self._plan(inner, {}), name, columns, origin, type(inner))
                return self._with_strategy(plan, name, strategies)
            case syntax.Select():
                return self._select(query, None)
            case syntax.Arranged():
                return self._arranged(query)
            case syntax.JoinClause():
                left = self._plan(query.left, strategies)
                return resolve_join(
                    self,
                    query,
                    left,
                    None if query.lateral else self._plan(query.right, strategies),
                )
            case syntax.SetOperation():
                return self._set_operation(query)
            case syntax.With():
                return with_tables(self, query)._plan(query.query, strategies)
            case syntax.Rows():
                return relations.inline_table(self, query)
            case syntax.TableFunction(call):
                return relations.table_function(self, call)
            case syntax.LateralView():
                return reshaping.generated(self, query, self._plan(query.child, strategies))
            case syntax.Pivot():
                return reshaping.pivot(self, query, self._plan(query.child, strategies))
            case syntax.Unpivot():
                return reshaping.unpivot(self, query, self._plan(query.child, strategies))
            case syntax.Sampled(child, fraction, seed):
                draw = apply(
                    self.context,
                    "rand",
                    *([] if seed is None else [Literal(seed, LONG, text=str(seed))]),
                )
                return plans.Filter(
                    compare("<", draw, Literal(float(fraction), DOUBLE, text=str(fraction))),
                    self._plan(child, strategies),
                )
            case _:
                assert_never(query)

    def _table(self, table: syntax.Table) -> Plan:
        plan = (
            self.common_tables.get(self.context.key(table.parts[0]))
            if len(table.parts) == 1
            else None
        )
        if plan is BEING_DEFINED:
            message = f"`{table.parts[0]}` can use itself only after its last UNION ALL."
            raise analysis_error("INVALID_RECURSIVE_CTE", message, table.origin)
        if len(table.parts) > 3:
            message = "A table's name has at most a catalog and a schema before it."
            raise analysis_error("REQUIRES_SINGLE_PART_NAMESPACE", message, table.origin)
        try:
            plan = plan or self.context.view(table.parts)
        except AnalysisException as error:
            error.place = error.place or str(table.origin or "")
            raise
        # The columns of the catalog's tables come with their catalog and their database.
        own, name = plan.output[0].qualifier if plan.output else (), table.parts[-1]
        is_stored = len(own) == 3 and self.context.key(name) == own[2]
        return relations.named(plan, name, namespace=own[:2] if is_stored else table.parts[:-1])

    def _with_strategy(self, plan: Plan, name: str, strategies: Mapping[str, str]) -> Plan:
        strategy = strategies.get(self.context.key(name))
        return plans.Hinted(strategy, plan) if strategy else plan

    def _select(self, select: syntax.Select, arranged: syntax.Arranged | None) -> Plan:
        source: Plan = relations.ONE_ROW
        if select.source is not None:
            source = self._plan(select.source, strategies_by_table(self, select.hints))
        ordered_later = arranged and any(
            hint.name.startswith(("COALESCE", "RE")) for hint in select.hints
        )
        plan = SelectBlock(self, select, source, positional=True).build(
            None if ordered_later else arranged
        )
        for hint in reversed(select.hints):
            plan = hinted(self, plan, hint)
        return self._select(_all_of(syntax.Analyzed(plan)), arranged) if ordered_later else plan

    def _arranged(self, arranged: syntax.Arranged) -> Plan:
        inner = arranged.query
        if isinstance(inner, syntax.With):
            return self._plan(inner._replace(query=arranged._replace(query=inner.query)), {})
        if arranged.order or arranged.sort or arranged.distribute:
            plan = self._select(
                inner if isinstance(inner, syntax.Select) else _all_of(inner), arranged
            )
        else:
            plan = self._plan(inner, {})
        if arranged.limit is None and arranged.offset is None:
            return plan
        offset = relations.row_count(self, plan, arranged.offset, "OFFSET") or 0
        count = relations.row_count(self, plan, arranged.limit, "LIMIT")
        if count is None:
            return plans.Limit(None, plan, offset)
        if count + offset >= 2**31:
            message = "LIMIT and OFFSET must add up to an int."
            raise analysis_error("SUM_OF_LIMIT_AND_OFFSET_EXCEEDS_MAX_INT", message)
        return plans.Limit(count, stopping_after(plan, count + offset), offset)

    def _set_operation(self, operation: syntax.SetOperation) -> Plan:
        left, right = self._plan(operation.left, {}), self._plan(operation.right, {})
        keep, origin = operation.keep_duplicates, operation.origin
        if operation.operator is not syntax.SetOperator.UNION:
            return set_operations.compared(
                self.context, operation.operator, left, right, keep, origin
            )
        plan = set_operations.union(self.context, [left, right], origin)
        return plan if keep else distinct(plan)


def _all_of(source: syntax.Query) -> syntax.Select:
    return syntax.Select((syntax.Star(),), source)
