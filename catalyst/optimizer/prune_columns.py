"""Drops every column that nothing above it reads, down to the scans."""

from .. import plans
from ..expressions import Attribute, references_of
from ..plans import Plan


def prune_columns(plan: Plan) -> Plan:
    """One pass, from the top."""
    return exactly(_pruned(plan, plan.ids), plan.output)


def exactly(plan: Plan, columns: tuple[Attribute, ...]) -> Plan:
    """A plan that gives just these of its columns, in this order."""
    return plan if plan.output == columns else plans.Project(columns, plan)


def _pruned(plan: Plan, wanted: frozenset[int]) -> Plan:
    """The plan with at least the wanted columns."""
    match plan:
        case plans.Project(items):
            plan = plan.changed(
                items=tuple([item for item in items if item.attribute.id in wanted])
            )
            wanted = frozenset()
        case plans.Aggregate(keys, aggregates):
            plan = plan.changed(
                aggregates=tuple([each for each in aggregates if each.attribute.id in wanted])
            )
            if not keys and not plan.aggregates:
                return plans.Values((), ((),))
            wanted = frozenset()
        case plans.Window(calls):
            plan = plan.changed(
                calls=tuple([each for each in calls if each.attribute.id in wanted])
            )
            if not plan.calls:
                return _pruned(plan.child, wanted)
        case plans.Python(passed=passed, made=made):
            if plan.yields is plans.Yields.ONE_FOR_EACH and wanted.isdisjoint(references_of(made)):
                return _pruned(plan.child, wanted)
            plan = plan.changed(passed=tuple([each for each in passed if each.id in wanted]))
            wanted = frozenset()
        case plans.Numbered(ordinal, child) if ordinal.id not in wanted:
            return _pruned(child, wanted)
        case plans.Scan(columns, _, positions, filters):
            wanted |= references_of(filters)
            kept = [n for n, column in enumerate(columns) if column.id in wanted]
            return plan.changed(
                columns=tuple([columns[n] for n in kept]),
                positions=tuple([positions[n] for n in kept]),
            )
        case plans.Values(columns, rows):
            kept = [n for n, column in enumerate(columns) if column.id in wanted]
            return plans.Values(
                tuple([columns[n] for n in kept]),
                tuple([tuple([row[n] for n in kept]) for row in rows]),
            )
        case plans.Union(columns, inputs):
            kept = [n for n, column in enumerate(columns) if column.id in wanted]
            narrowed = [
                prune_columns(exactly(each, tuple([each.output[n] for n in kept])))
                for each in inputs
            ]
            return plans.Union(tuple([columns[n] for n in kept]), tuple(narrowed))
        case plans.Recursion():
            return plan.map_children(prune_columns)
    needed = wanted | references_of(plan.expressions)
    children = [_pruned(child, needed) for child in plan.children]
    if not isinstance(plan, plans.Project | plans.Filter):
        # Whatever reaches these operators may be shuffled, sorted or held in a table.
        children = [
            exactly(child, tuple([c for c in child.output if c.id in needed])) for child in children
        ]
    return plan.with_children(children)
