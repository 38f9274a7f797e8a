"""Plans as text, for `explain`."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ..configs.units import format_size
from . import plans, syntax
from .codegen.statements import generate
from .errors import IllegalArgumentException, Origin
from .expressions import (
    AggregateCall,
    Alias,
    Attribute,
    Call,
    Expr,
    Literal,
    SortKey,
    Subquery,
    WindowCall,
)
from .optimizer.estimates import estimate, estimated_bytes
from .physical.operators import Input
from .plans import Plan

MODES = ("simple", "extended", "codegen", "cost", "formatted")
_MAX_ITEMS = 25
_SUMMARY_DEPTH = 6
_INFIX = {"and", "or", "=", "<=>", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"}
_PHYSICAL_NAMES = {
    "Aggregate": "HashAggregate",
    "Deduplicate": "HashAggregate",
    "Values": "LocalTableScan",
    "Limit": "GlobalLimit",
}


def explain_text(mode: str, parsed: object, analyzed: Plan, optimized: Plan, physical: Plan) -> str:
    """The sections that a mode shows.

    A DataFrame has no parsed plan apart from its analyzed one.
    """
    if mode not in MODES:
        raise IllegalArgumentException(
            "INVALID_PARAMETER_VALUE", f"The mode of explain must be one of {', '.join(MODES)}."
        )
    if mode == "codegen":
        return _statements(physical)
    sections = {}
    if mode == "extended":
        sections["Parsed Logical Plan"] = (
            _tree(analyzed) if parsed is None else _draw(parsed, _syntax_line, _syntax_children)
        )
        columns = ", ".join(
            f"{column.name}: {column.type.simpleString()}" for column in analyzed.output
        )
        sections["Analyzed Logical Plan"] = f"{columns}\n{_tree(analyzed)}"
    if mode in ("extended", "cost"):
        sections["Optimized Logical Plan"] = _draw(
            optimized, _with_cost if mode == "cost" else _line, children_of
        )
    sections["Physical Plan"] = (
        _formatted(physical)
        if mode == "formatted"
        else _draw(physical, _physical_line, children_of)
    )
    return "\n".join(f"== {title} ==\n{text}\n" for title, text in sections.items())


def _tree(plan: Plan) -> str:
    return _draw(plan, _line, children_of)


def _draw(root: Any, line: Callable[[Any], str], children: Callable[[Any], Sequence[Any]]) -> str:
    lines, stack = [], [(root, "", "")]
    while stack:
        node, prefix, indent = stack.pop()
        lines.append(prefix + line(node))
        for number, child in enumerate(reversed(children(node))):
            stack.append(
                (
                    child,
                    indent + (":- " if number else "+- "),
                    indent + (":  " if number else "   "),
                )
            )
    return "\n".join(lines)


def children_of(plan: Plan) -> Sequence[Plan]:
    """What an operator takes rows from, through subqueries and exchanges."""
    inner = [
        node.plan for expr in plan.expressions for node in expr.walk() if isinstance(node, Subquery)
    ]
    return (*inner, *plan.children, *getattr(plan, "sources", ()))


def show(expr: Expr, depth: float = math.inf) -> str:
    """An expression as the optimizer has left it, with the id of each column."""
    if depth <= 0 and expr.children:
        return "..."
    depth -= 1
    match expr:
        case Attribute():
            return f"{expr.name}#{expr.id}"
        case Alias():
            return f"{show(expr.child, depth)} AS {show(expr.attribute)}"
        case Literal():
            return (
                "null"
                if expr.value is None
                else str(expr.value).lower()
                if isinstance(expr.value, bool)
                else str(expr.value)
            )
        case SortKey():
            return f"{show(expr.child, depth)} {expr.direction}"
        case Call() if expr.operator in _INFIX and len(expr.args) > 1:
            return f"({f' {expr.operator.upper()} '.join([show(arg, depth) for arg in expr.args])})"
        case Call():
            target = f" as {expr.type.simpleString()}" if expr.operator == "cast" else ""
            return f"{expr.operator}({_listed(expr.args, depth)}{target})"
        case AggregateCall():
            return f"{expr.function}({'distinct ' * expr.distinct}{_listed(expr.children, depth)})"
        case WindowCall():
            return (
                f"{show(expr.call, depth)} over ({_listed((*expr.partition, *expr.order), depth)})"
            )
    return expr.text or type(expr).__name__.lower()


def _listed(exprs: Sequence[Expr], depth: float = math.inf) -> str:
    more = f", ... {len(exprs) - _MAX_ITEMS} more" if len(exprs) > _MAX_ITEMS else ""
    return ", ".join([show(expr, depth) for expr in exprs[:_MAX_ITEMS]]) + more


def _details(plan: Plan, depth: float = math.inf) -> str:
    listed = functools.partial(_listed, depth=depth)
    match plan:
        case plans.Scan(columns, source, _, filters):
            return f"{source.describe()} [{listed(columns)}]" + (
                f" PushedFilters: [{listed(filters)}]" if filters else ""
            )
        case Input():
            return ""
        case plans.Leaf(columns):
            return f"[{listed(columns)}]"
        case plans.Aggregate(keys, aggregates):
            return f"keys=[{listed(keys)}], functions=[{listed(aggregates)}]"
        case plans.Limit(count, _, offset):
            return f"{'all' if count is None else count}" + (f", offset {offset}" if offset else "")
        case plans.Python():
            return f"{plan.title} [{listed(plan.args)}] -> [{listed(plan.made)}]"
        case plans.Filter() | plans.Join():
            return listed(plan.expressions)
        case plans.Repartition(count, keys):
            return f"{count or ''} [{listed(keys)}]"
    return f"[{listed(plan.expressions)}]" if plan.expressions else getattr(plan, "strategy", "")


def _line(plan: Plan) -> str:
    kind = f" {plan.kind.value}," if isinstance(plan, plans.Join) else ""
    return f"{type(plan).__name__}{kind} {_details(plan)}".rstrip(", ")


def _with_cost(plan: Plan) -> str:
    return (
        f"{_line(plan)}, Statistics(sizeInBytes={format_size(estimated_bytes(plan))}, "
        f"rowCount={estimate(plan).rows:.0f})"
    )


def _physical_name(plan: Plan) -> str:
    name = type(plan).__name__
    return getattr(plan, "label", None) or _PHYSICAL_NAMES.get(name, name)


def _physical_line(plan: Plan) -> str:
    return f"{_physical_name(plan)} {_details(plan)}".rstrip()


def summary_of(plan: Plan) -> str:
    """A physical operator's line, without the depths of its expressions."""
    return f"{_physical_name(plan)} {_details(plan, _SUMMARY_DEPTH)}".rstrip()


def _all_nodes(root: Plan) -> list[Plan]:
    """Children before their parents, through exchanges."""
    found, stack = [], [root]
    while stack:
        found.append(stack.pop())
        stack += children_of(found[-1])
    return list(dict.fromkeys(reversed(found)))


def _formatted(root: Plan) -> str:
    numbers = {plan: number for number, plan in enumerate(_all_nodes(root), 1)}
    outline = _draw(
        root,
        lambda plan: f"{_physical_name(plan).partition(' [')[0]} ({numbers[plan]})",
        children_of,
    )
    details = [
        f"({number}) {_physical_line(plan)}\nOutput [{len(plan.output)}]: [{_listed(plan.output)}]"
        for plan, number in numbers.items()
    ]
    return "\n\n".join([outline, *details])


def _statements(root: Plan) -> str:
    stages = [
        *[source for plan in _all_nodes(root) for source in getattr(plan, "sources", ())],
        root,
    ]
    parts = [f"Found {len(stages)} WholeStageCodegen subtrees."]
    for number, stage in enumerate(stages, 1):
        statement, inputs = generate(stage)
        names = [
            leaf.feed[0] if isinstance(leaf.feed, tuple) else f"input{n}"
            for n, leaf in enumerate(inputs)
        ]
        tree = _draw(stage, _physical_line, lambda plan: plan.children)
        parts.append(
            f"== Subtree {number} / {len(stages)} ==\n{tree}\n\nGenerated "
            f"code:\n{statement.filled(names, 0)}\n"
        )
    return "\n".join(parts)


def _is_query(value: object) -> bool:
    return isinstance(value, syntax.Query | syntax.CommonTable)


def _syntax_children(node: Any) -> list[Any]:
    if not isinstance(node, tuple):
        return list(children_of(node))
    fields = [each for value in node for each in (value if type(value) is tuple else (value,))]
    return [each for each in fields if _is_query(each) or isinstance(each, Plan)]


def _syntax_line(node: Any) -> str:
    if isinstance(node, Plan):
        return _line(node)
    shown = [
        f"{name}={_syntax_text(value)}"
        for name, value in node._asdict().items()
        if _is_shown(value)
    ]
    return f"'{type(node).__name__} {', '.join(shown)}".rstrip()


def _is_shown(value: Any) -> bool:
    first = value[0] if type(value) is tuple and value else value
    return bool(value) and not _is_query(first) and not isinstance(first, Origin | Plan)


def _syntax_text(value: Any) -> str:
    match value:
        case syntax.Name(parts):
            return "'" + ".".join(parts)
        case syntax.Function(name, args):
            return f"'{name}({', '.join(map(_syntax_text, args))})"
        case Expr():
            return show(value)
        case tuple() if type(value) is tuple:
            return f"[{', '.join(map(_syntax_text, value[:_MAX_ITEMS]))}]"
        case tuple():
            shown = [_syntax_text(each) for each in value if _is_shown(each)]
            return f"{type(value).__name__}({', '.join(shown)})"
    return str(getattr(value, "name", value))
