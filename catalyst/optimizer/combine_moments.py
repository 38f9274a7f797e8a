"""Combines the moments of vectors a batch at a time, so that no group's vectors are gathered."""

import functools
from collections.abc import Iterator
from typing import Any

from .. import plans
from ..execution import python
from ..expressions import Alias, Call, Expr, SortKey, alias
from ..functions.vector_summaries import MOMENTS
from ..phases import call_of
from ..physical.exchanges import sort_key_bytes
from ..plans import Plan
from ..predicates import conjuncts
from .rules import rule

_BATCH_ROWS = 8192


@rule()
def combine_moments(plan: Plan) -> Plan:
    """One row of each group in a batch gets the moments of all, and the others get null."""
    if not isinstance(plan, plans.Aggregate):
        return plan
    keys = [key.child if isinstance(key, Alias) else key for key in plan.keys]
    child, aggregates = plan.child, []
    for aggregate in plan.aggregates:
        call = call_of(aggregate)
        moments = call.args[0] if call.args else None
        if isinstance(moments, Call) and moments.operator == MOMENTS and moments.kernel:
            # A pivot keeps only some rows, which must not be combined with the others.
            tests = [each for each in conjuncts(call.filter) if moments not in each.walk()]
            column = alias(moments).attribute
            run = functools.partial(_of_batches, *moments.kernel.constants)
            order = [SortKey(each) for each in (*keys, *tests)]
            args = (*moments.args, sort_key_bytes(order)) if order else moments.args
            child = plans.Python(
                "CombineMoments",
                functools.partial(python.for_each_row, run, len(args)),
                args,
                (column,),
                child,
                passed=child.output,
                yields=plans.Yields.ONE_FOR_EACH,
                deterministic=False,
            )
            computed: dict[Expr, Expr] = {moments: column}
            aggregate = Alias(call.rewrite(computed.get), aggregate.attribute)
        aggregates.append(aggregate)
    return plan if child is plan.child else plan.changed(child=child, aggregates=tuple(aggregates))


def _of_batches(names: tuple[str, str], batches: Iterator[Any]) -> Iterator[Any]:
    import numpy as np

    from ..vector_moments import partial_moments

    for batch in python.resized(batches, _BATCH_ROWS):
        vectors, weights, *keys = batch.columns
        groups = np.zeros(batch.num_rows, np.int32)
        if keys:
            groups = np.from_dlpack(keys[0].dictionary_encode().indices)
        yield partial_moments(names, vectors, weights, groups)
