"""The operations of a DataFrame that SQL has no words for, or that see more than SQL's do."""

from collections.abc import Mapping, Sequence
from typing import Any

from .. import plans, syntax
from ..depth import deep_recursion
from ..errors import analysis_error, script_origin, suggestion
from ..expressions import (
    TRUE,
    AggregateCall,
    Alias,
    Attribute,
    Expr,
    Has,
    Literal,
    Named,
    alias,
    new_id,
    references_of,
)
from ..parser.names import split_name
from ..plans import Plan
from ..types import STRING
from . import grouping, hints, self_joins
from .aggregate_calls import aggregates_in
from .analyzer import Analyzer
from .reach import below, exposing, hidden_columns, index_of
from .scope import Scope
from .select import SelectBlock, check_row_condition
from .select_list import Item
from .terms import Resolver
from .time_windows import windows_in
from .windows import extract_windows

NewColumn = tuple[str, syntax.Term, Mapping[str, Any] | None]


def column(analyzer: Analyzer, plan: Plan, name: str) -> syntax.Term:
    """`df[name]`: a column that stays tied to this DataFrame."""
    origin, scope = script_origin(), Scope(analyzer.context, plan)
    if name == "*":
        return syntax.Star(origin=origin, of=plan)
    if name.endswith(".*"):
        return syntax.Star(split_name(name[:-2]), origin=origin)
    spelled = syntax.Name(split_name(name), origin)
    found = scope.find(spelled)
    if found is None:
        raise scope.unresolved(spelled)
    if isinstance(found, Attribute):
        return syntax.BoundColumn(found, plan, origin)
    if found.has(Has.FILE):
        return spelled
    # A field: the column at its root is bound, and the rest of the name is looked up in that.
    root = next(node for node in found.walk() if isinstance(node, Attribute))
    term: syntax.Term = syntax.BoundColumn(root, plan, origin)
    for part in spelled.parts[spelled.parts.index(root.name) + 1 :]:
        term = syntax.Extract(term, Literal(part, STRING, text=part), origin)
    return syntax.Aliased(term, (spelled.parts[-1],))


@deep_recursion()
def select(analyzer: Analyzer, plan: Plan, items: Sequence[syntax.Term]) -> Plan:
    """A projection, or one row of aggregates."""
    return SelectBlock(analyzer, syntax.Select(tuple(items)), plan, positional=False).build()


@deep_recursion()
def aggregate(
    analyzer: Analyzer, plan: Plan, groups: syntax.Grouping, items: Sequence[syntax.Term]
) -> Plan:
    """One row for each group."""
    return SelectBlock(
        analyzer, syntax.Select(tuple(items), grouping=groups), plan, positional=False
    ).build()


def _reaching_down(analyzer: Analyzer, plan: Plan) -> Resolver:
    """A resolver that also finds columns that were dropped, and those under an aggregate."""

    def levels() -> list[Plan]:
        found, level = [], below(plan)
        while level is not None:
            found.append(level)
            level = below(level)
        return (
            [*found, found[-1].child] if found and isinstance(found[-1], plans.Aggregate) else found
        )

    def by_name(name: syntax.Name) -> Expr | None:
        return next(
            filter(None, (Scope(analyzer.context, level).find(name) for level in levels())), None
        )

    def by_id(bound: syntax.BoundColumn) -> list[Expr]:
        return list(
            next(filter(None, (self_joins.candidates(level, bound) for level in levels())), [])
        )

    resolver = Resolver(analyzer, plan, last=by_name)
    resolver.find_dropped = by_id
    return resolver


def _with_inputs(plan: Plan, exprs: list[Expr]) -> tuple[Plan, list[Expr]]:
    """The plan with all that some expressions need, and the expressions over it."""
    if any(expr.has(Has.AGGREGATE) for expr in exprs):
        plan, exprs = _with_aggregates(plan, exprs)
    needed = references_of(exprs)
    wider = exposing(plan, needed)
    for expr in exprs:
        for node in expr.walk() if not needed <= wider.ids else ():
            if isinstance(node, Attribute) and node.id not in wider.ids:
                names = suggestion(node.name, [each.name for each in plan.output])
                raise analysis_error(
                    "UNRESOLVED_COLUMN.WITH_SUGGESTION", f"There is no column `{node.name}`.{names}"
                )
    return wider, exprs


def _with_aggregates(plan: Plan, exprs: list[Expr]) -> tuple[Plan, list[Expr]]:
    """Add the aggregates in some expressions to the aggregation that a plan ends with."""
    if isinstance(plan, plans.Aggregate):
        calls = {
            call: alias(call)
            for expr in exprs
            for call in aggregates_in(expr)
            if call.references <= plan.child.ids
        }
        columns: dict[Expr, Expr] = {call: named.attribute for call, named in calls.items()}
        return plan.changed(aggregates=(*plan.aggregates, *calls.values())), [
            expr.rewrite(columns.get) for expr in exprs
        ]
    if isinstance(plan, plans.Filter | plans.Sort) or (
        isinstance(plan, plans.Project) and not plan.sealed
    ):
        child, exprs = _with_aggregates(plan.child, exprs)
        return plan.with_children([child]), exprs
    return plan, exprs


def _narrowed(result: Plan, plan: Plan) -> Plan:
    return result if result.output is plan.output else plans.Project(plan.output, result)


@deep_recursion()
def where(analyzer: Analyzer, plan: Plan, condition: syntax.Term) -> Plan:
    """The rows that meet a condition."""
    wider, (resolved,) = _with_inputs(plan, [_reaching_down(analyzer, plan).condition(condition)])
    return _narrowed(plans.Filter(check_row_condition(resolved, "WHERE", condition), wider), plan)


@deep_recursion()
def sort(
    analyzer: Analyzer, plan: Plan, orderings: Sequence[syntax.Term], total: bool = True
) -> Plan:
    """The rows in order: all of them, or those of each partition."""
    resolver = _reaching_down(analyzer, plan)
    keys = [resolver.sort_key(ordering) for ordering in orderings]
    wider, values = extract_windows(*_with_inputs(plan, [key.child for key in keys]))
    keys = [
        key.changed(child=check_row_condition(value, "ORDER BY"))
        for key, value in zip(keys, values, strict=True)
    ]
    return _narrowed(plans.Sort(tuple(keys), wider, total), plan)


@deep_recursion()
def with_columns(analyzer: Analyzer, plan: Plan, columns: Sequence[NewColumn]) -> Plan:
    """Each column in place of those with its name, or else at the end."""
    key, index = analyzer.context.key, index_of(plan)
    terms = {key(name): syntax.Aliased(term, (name,), metadata) for name, term, metadata in columns}
    if len(terms) < len(columns):
        raise analysis_error("COLUMN_ALREADY_EXISTS", "The same column is given twice.")
    if (
        len(columns) == 1
        and columns[0][0].lower() not in index
        and (longer := _appended(analyzer, plan, columns[0]))
    ):
        return longer
    taken = {key(each.name) for each in plan.output}
    kept: list[syntax.Term] = [terms.get(key(each.name), each) for each in plan.output]
    return select(
        analyzer, plan, [*kept, *[term for name, term in terms.items() if name not in taken]]
    )


def _appended(analyzer: Analyzer, plan: Plan, column: NewColumn) -> Plan | None:
    """One plain new column, with no work for each column that is there already."""
    name, term, metadata = column
    if windows_in(term):
        return None
    value = Resolver(analyzer, plan).resolve(term)
    if value.flags & ~Has.VARIABLE or hidden_columns(plan) or self_joins.has_renames(plan):
        return None
    item = Item(name, value, None, metadata).defined_as(value)
    if (
        isinstance(plan, plans.Project)
        and any(plan.memo("extensible", list))
        and value.references <= plan.child.ids
    ):
        longer = plans.Project((*plan.items, item), plan.child)
    else:
        longer = plans.Project((*plan.output, item), plan)
    vars(longer)["_output"] = (*plan.output, item.attribute)
    longer.memo("index", lambda: {**index_of(plan), name.lower(): (item.attribute,)})
    longer.memo("extensible", lambda: [True])
    longer.memo("renames", bool)
    return longer


def drop(analyzer: Analyzer, plan: Plan, columns: Sequence[str | syntax.Term]) -> Plan:
    """Without some columns. One that is not there is no error."""
    key = analyzer.context.key
    names = {key(each) for each in columns if isinstance(each, str)}
    unwanted: set[Expr | None] = set()
    for term in columns:
        if isinstance(term, syntax.BoundColumn):
            unwanted.update(self_joins.candidates(plan, term)[:1])
        elif isinstance(term, syntax.Name):
            unwanted.add(Scope(analyzer.context, plan).find(term))
    kept = tuple(
        [each for each in plan.output if key(each.name) not in names and each not in unwanted]
    )
    return plan if len(kept) == len(plan.output) else plans.Project(kept, plan)


def rename(analyzer: Analyzer, plan: Plan, names: Sequence[str]) -> Plan:
    """The columns under new names, one for each."""
    if len(names) != len(plan.output):
        message = f"There are {len(plan.output)} columns, but {len(names)} names for them."
        raise analysis_error("ASSIGNMENT_ARITY_MISMATCH", message)
    items: list[Named] = [
        each
        if each.name == name
        else Alias(each, each.changed(id=new_id(), name=name, text=name, qualifier=()))
        for each, name in zip(plan.output, names, strict=True)
    ]
    return plans.Project(tuple(items), plan)


def drop_duplicates(
    analyzer: Analyzer, plan: Plan, names: Sequence[str] | None, within_watermark: bool = False
) -> Plan:
    """The first row for each combination of some columns, or of all."""
    result = grouping.distinct(plan) if names is None else _firsts(analyzer, plan, names)
    (grouped,) = result.children
    assert isinstance(grouped, plans.Aggregate)
    marked = plans.Deduplicate(grouped.keys, grouped.aggregates, plan, within_watermark)
    return result.with_children([marked])


def _firsts(analyzer: Analyzer, plan: Plan, names: Sequence[str]) -> Plan:
    key = analyzer.context.key
    keys: dict[Attribute, Named] = {}
    for name in names:
        matches = [each for each in plan.output if key(each.name) == key(name)]
        if not matches:
            near = suggestion(name, [each.name for each in plan.output])
            raise analysis_error(
                "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", f"There is no column `{name}`.{near}"
            )
        keys |= {each: grouping.group_key(each) for each in matches}
    others = list(dict.fromkeys(each for each in plan.output if each not in keys))
    firsts = {
        each: alias(
            AggregateCall(
                "first",
                (each,),
                each.type,
                each.nullable,
                follows_input=True,
                text=f"first({each.name})",
            )
        )
        for each in others
    }
    # Without a key, there would be a row even for no rows.
    grouped = plans.Aggregate(tuple(keys.values()) or (alias(TRUE),), tuple(firsts.values()), plan)
    values = {each: named.attribute for each, named in (keys | firsts).items()}
    return plans.Project(
        tuple([grouping.keeping(each, values[each]) for each in plan.output]), grouped, sealed=True
    )


def repartition(
    analyzer: Analyzer, plan: Plan, count: int | None, terms: Sequence[syntax.Term]
) -> Plan:
    """The rows in other partitions: evenly, by hash, or by range if the terms are orderings."""
    return hints.repartitioned(analyzer, plan, count, terms)


def coalesce(analyzer: Analyzer, plan: Plan, count: int) -> Plan:
    """At most `count` partitions, with no shuffle."""
    return hints.repartitioned(analyzer, plan, count, [], shuffle=False)


def hint(analyzer: Analyzer, plan: Plan, given: syntax.Hint) -> Plan:
    """The plan with a hint."""
    return hints.hinted(analyzer, plan, given)
