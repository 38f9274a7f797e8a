"""Column names as terms, and terms as the text that `repr` shows."""

from ..catalyst import syntax
from ..catalyst.errors import script_origin
from ..catalyst.expressions import Expr, Literal
from ..catalyst.parser.names import split_name
from ..catalyst.types import STRING


def quoted(name: str) -> str:
    """A name in backticks, so that its dots are no separators."""
    return "`" + name.replace("`", "``") + "`"


def name_term(name: str) -> syntax.Name | syntax.Star:
    """`a`, `t.a.b`, `*` or `t.*`."""
    origin = script_origin()
    if name == "*" or name.endswith(".*"):
        return syntax.Star(split_name(name[:-2]) if name != "*" else (), origin=origin)
    return syntax.Name(split_name(name), origin)


def as_ordering(term: syntax.Term) -> syntax.Ordering:
    """A term of a sort, ascending unless it says otherwise."""
    return term if isinstance(term, syntax.Ordering) else syntax.Ordering(term)


def describe(term: syntax.Term) -> str:
    """A term as it was built."""
    match term:
        case Literal() if term.type == STRING:
            return f"'{term.value}'"
        case Expr() | syntax.TypedLiteral():
            return term.text
        case syntax.Name(parts):
            return ".".join(parts)
        case syntax.BoundColumn(attribute):
            return attribute.name
        case syntax.Star(qualifier):
            return ".".join((*qualifier, "*"))
        case syntax.Function("case", args):
            pairs = zip(args[::2], args[1::2], strict=False)
            whens = "".join(f" WHEN {describe(test)} THEN {describe(then)}" for test, then in pairs)
            return f"CASE{whens}{f' ELSE {describe(args[-1])}' if len(args) % 2 else ''} END"
        case syntax.Function(name, args):
            name = {"not": "!", "isnull": "isNull", "isnotnull": "isNotNull"}.get(name, name)
            return f"{name}({'DISTINCT ' * term.distinct}{', '.join(map(describe, args))})"
        case syntax.Keyword(name, value):
            return f"{name} => {describe(value)}"
        case syntax.Cast(child, kind):
            return f"CAST({describe(child)} AS {kind.simpleString().upper()})"
        case syntax.Extract(child, key):
            return f"{describe(child)}[{describe(key)}]"
        case syntax.Aliased(child, names):
            label = names[0] if len(names) == 1 else f"({', '.join(names)})"
            return f"{describe(child)} AS {label}"
        case syntax.Ordering(child, ascending, nulls_first):
            nulls = "FIRST" if (ascending if nulls_first is None else nulls_first) else "LAST"
            return f"{describe(child)} {'ASC' if ascending else 'DESC'} NULLS {nulls}"
        case syntax.LambdaTerm(parameters, body):
            return f"({', '.join(parameters)}) -> {describe(body)}"
        case syntax.Over(function, window):
            clauses = {"PARTITION BY": window.partition, "ORDER BY": window.order}
            used = [f"{word} {', '.join(map(describe, by))}" for word, by in clauses.items() if by]
            return f"{describe(function)} OVER ({' '.join(used)})"
    return "(subquery)"
