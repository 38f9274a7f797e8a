"""Has scans give the name of each row's file, and the like, to the expressions that ask for it."""

from collections.abc import Callable, Sequence

from .. import plans
from ..errors import analysis_error
from ..expressions import Attribute, Expr, Has, Literal, alias, new_column
from ..functions.input_files import FileFact
from ..plans import Plan
from ..sources.file_facts import FACTS, Fact
from ..types import STRING

Replace = Callable[[Plan], Plan]
_Widened = tuple[Plan, Sequence[Attribute]]


def read_file_facts(plan: Plan, replace: Replace) -> Plan:
    """One operator, without such expressions. `replace` gives the plan of a catalog's table."""
    asking = [expr for expr in plan.expressions if expr.flags & Has.FILE]
    if not asking:
        return plan
    found = (node.fact for expr in asking for node in expr.walk() if isinstance(node, FileFact))
    facts = list(dict.fromkeys(found))
    widened = _over_widened(plan, facts, replace)
    result, columns = widened or (plan, ())
    values = dict(zip(facts, columns or map(_without_file, facts), strict=True))

    def supplied(node: Expr) -> Expr | None:
        return values[node.fact] if isinstance(node, FileFact) else None

    result = result.map_expressions(lambda expr: expr.rewrite(supplied))
    return result if result.ids == plan.ids else plans.Project(plan.output, result)


def _without_file(fact: Fact) -> Expr:
    return Literal("" if fact.type == STRING else -1, fact.type)


def _over_widened(plan: Plan, facts: Sequence[Fact], replace: Replace) -> _Widened | None:
    """An operator, with the facts as more columns of the child that reads files."""
    found = [_widened(child, facts, replace) for child in plan.children]
    reading = [each for each in found if each]
    if len(reading) > 1:
        raise analysis_error(
            "MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION",
            "Both sides of a join are files. Ask for a row's file before the join.",
        )
    children = [new[0] if new else old for new, old in zip(found, plan.children, strict=True)]
    return (plan.with_children(children), reading[0][1]) if reading else None


def _widened(plan: Plan, facts: Sequence[Fact], replace: Replace) -> _Widened | None:
    """A plan that gives the facts too, if its rows are from files."""
    if isinstance(plan, plans.Scan):
        return _widened_scan(plan, facts, replace)
    if isinstance(plan, plans.Union):
        return _widened_union(plan, facts, replace)
    if isinstance(plan, plans.Aggregate | plans.Recursion):
        return None
    if not (widened := _over_widened(plan, facts, replace)):
        return None
    result, columns = widened
    if isinstance(result, plans.Project):
        result = result.changed(items=(*result.items, *columns))
    return (result, columns) if columns[0].id in result.ids else None


def _new_columns(facts: Sequence[Fact]) -> list[Attribute]:
    return [new_column(fact.name, fact.type, False) for fact in facts]


def _widened_scan(scan: plans.Scan, facts: Sequence[Fact], replace: Replace) -> _Widened | None:
    from ..sources.file_table import FileTable

    if not isinstance(scan.source, FileTable):
        own = replace(scan)
        return None if own is scan else _widened(own, facts, lambda plan: plan)
    columns = _new_columns(facts)
    positions = [len(scan.source.schema) + FACTS.index(fact) for fact in facts]
    wider = scan.changed(columns=(*scan.columns, *columns), positions=(*scan.positions, *positions))
    return wider, columns


def _widened_union(union: plans.Union, facts: Sequence[Fact], replace: Replace) -> _Widened | None:
    found = [_widened(each, facts, replace) for each in union.inputs]
    if not any(found):
        return None
    inputs = [
        plans.Project((*old.output, *new[1]), new[0])
        if new
        else plans.Project((*old.output, *[alias(_without_file(fact)) for fact in facts]), old)
        for old, new in zip(union.inputs, found, strict=True)
    ]
    columns = _new_columns(facts)
    return plans.Union((*union.columns, *columns), tuple(inputs)), columns
