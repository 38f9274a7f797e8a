"""Hints. As in Spark, one that is not known is ignored."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import analysis_error
from ..expressions import Literal
from ..plans import Plan
from .select import check_row_condition
from .terms import Resolver

if TYPE_CHECKING:
    from .analyzer import Analyzer

JOIN_STRATEGIES = {
    "BROADCAST": "BROADCAST",
    "BROADCASTJOIN": "BROADCAST",
    "MAPJOIN": "BROADCAST",
    "MERGE": "MERGE",
    "MERGEJOIN": "MERGE",
    "SHUFFLE_MERGE": "MERGE",
    "SHUFFLE_HASH": "SHUFFLE_HASH",
    "SHUFFLE_REPLICATE_NL": "SHUFFLE_REPLICATE_NL",
}


def strategies_by_table(analyzer: "Analyzer", hints: Sequence[syntax.Hint]) -> dict[str, str]:
    """The join strategy that the hints of a SELECT ask for each table that they name."""
    return {
        analyzer.context.key(arg.parts[-1]): JOIN_STRATEGIES[hint.name]
        for hint in reversed(hints)
        for arg in hint.args
        if hint.name in JOIN_STRATEGIES and isinstance(arg, syntax.Name)
    }


def hinted(analyzer: "Analyzer", plan: Plan, hint: syntax.Hint) -> Plan:
    """A plan with a hint that is about all of it."""
    if hint.name in JOIN_STRATEGIES:
        return plan if hint.args else plans.Hinted(JOIN_STRATEGIES[hint.name], plan)
    if hint.name not in ("COALESCE", "REPARTITION", "REPARTITION_BY_RANGE", "REBALANCE"):
        return plan
    args = list(hint.args)
    count = (
        first.value
        if args and isinstance(first := args[0], Literal) and isinstance(first.value, int)
        else None
    )
    terms = args[count is not None :]
    if hint.name == "COALESCE":
        if count is None or terms:
            raise analysis_error("_LEGACY_ERROR_TEMP_1048", "The COALESCE hint takes one number.")
        return repartitioned(analyzer, plan, count, [], shuffle=False)
    terms = [
        syntax.Name((t.value,)) if isinstance(t, Literal) and isinstance(t.value, str) else t
        for t in terms
    ]
    if hint.name == "REPARTITION_BY_RANGE":
        terms = [
            term if isinstance(term, syntax.Ordering) else syntax.Ordering(term) for term in terms
        ]
    return repartitioned(analyzer, plan, count, terms)


def repartitioned(
    analyzer: "Analyzer",
    plan: Plan,
    count: int | None,
    terms: Sequence[syntax.Term],
    *,
    shuffle: bool = True,
) -> Plan:
    """A plan in other partitions: by range if any term is an ordering."""
    if count is not None and count < 1:
        raise analysis_error(
            "INVALID_PARTITION_COUNT", f"The number of partitions must be positive, not {count}."
        )
    resolver = Resolver(analyzer, plan)
    by_range = any(isinstance(term, syntax.Ordering) for term in terms)
    keys = [resolver.sort_key(term) if by_range else resolver.resolve(term) for term in terms]
    return plans.Repartition(
        count, tuple([check_row_condition(key, "repartition") for key in keys]), plan, shuffle
    )
