"""Functions that choose among values, and those that raise on purpose."""

from collections.abc import Sequence

from .. import predicates
from ..errors import analysis_error
from ..expressions import TRUE, Expr, Literal
from ..types import BOOLEAN, DOUBLE, FLOAT, INT, NULL, STRING, as_stored, inner_types
from .building import call, fail, null_of
from .coercion import coerce, expect, orderable, require_ordering, unexpected, unify
from .comparisons import compare
from .registry import Invocation, apply, function

_ZERO = Literal(0, INT, text="0")


def _listed(count: int) -> str:
    return ", ".join(f"{{{position}}}" for position in range(count))


def _case_text(at: Invocation, args: Sequence[Expr]) -> str:
    branches = [f"WHEN {c.text} THEN {v.text}" for c, v in zip(args[::2], args[1::2], strict=False)]
    return f"CASE {' '.join(branches)}{f' ELSE {args[-1].text}' if len(args) % 2 else ''} END"


@function("case", "when", text=_case_text)
def case(at: Invocation, first: Expr, then: Expr, *rest: Expr) -> Expr:
    args = [first, then, *rest]
    tests = range(0, len(args) - 1, 2)
    results = [position for position in range(len(args)) if position not in tests]
    for position in tests:
        if args[position].type != BOOLEAN:
            raise unexpected(at, args[position], BOOLEAN)
    values = unify(at, [args[position] for position in results])
    for position, value in zip(results, values, strict=True):
        args[position] = value
    branches = " ".join(f"WHEN {{{position}}} THEN {{{position + 1}}}" for position in tests)
    has_else = len(args) % 2 == 1
    sql = f"CASE {branches}{f' ELSE {{{len(args) - 1}}}' if has_else else ''} END"
    certain = next((n for n, position in enumerate(tests) if args[position] == TRUE), None)
    reachable = values if certain is None else values[: certain + 1]
    nullable = (certain is None and not has_else) or any(value.nullable for value in reachable)
    return call(at, sql, args, values[0].type, nullable=nullable, exact=True, operator="case")


@function("if", text="(IF({0}, {1}, {2}))")
def if_else(at: Invocation, condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    if condition.type == NULL:
        condition = coerce(at.context, condition, BOOLEAN)
    return case(at, condition, then, otherwise)


@function("coalesce")
def coalesce(at: Invocation, first: Expr, *rest: Expr) -> Expr:
    values = unify(at, (first, *rest))
    nullable = all(value.nullable for value in values)
    sql = f"coalesce({_listed(len(values))})"
    return call(at, sql, values, values[0].type, nullable=nullable, exact=True, operator="coalesce")


@function("nvl", "ifnull")
def nvl(at: Invocation, value: Expr, otherwise: Expr) -> Expr:
    return coalesce(at, value, otherwise)


@function("zeroifnull")
def zero_if_null(at: Invocation, value: Expr) -> Expr:
    return coalesce(at, value, _ZERO)


@function("nvl2")
def nvl2(at: Invocation, tested: Expr, then: Expr, otherwise: Expr) -> Expr:
    return case(at, predicates.is_not_null(tested), then, otherwise)


@function("nullif")
def null_if(at: Invocation, value: Expr, other: Expr) -> Expr:
    test = compare(at, "=", value, other)
    if test.children[0] is not value:
        return case(at, test, null_of(value.type), value)
    # One mention of the value keeps nested calls from doubling at each level.
    sql = "CASE WHEN {0} = {1} THEN NULL ELSE {0} END"
    return call(at, sql, test.children, value.type, nullable=True, exact=True)


@function("nullifzero")
def null_if_zero(at: Invocation, value: Expr) -> Expr:
    return null_if(at, value, _ZERO)


@function("decode")
def decode(at: Invocation, value: Expr, second: Expr, *more: Expr) -> Expr:
    """`decode(value, search, result, ...[, default])`, in which null matches null."""
    if not more:  # Bytes and the name of a character set.
        return apply(at.context, "decode_bytes_", value, second, origin=at.origin)
    args = [second, *more]
    for position in range(0, len(args) - 1, 2):
        args[position] = compare(at, "<=>", value, args[position])
    return case(at, *args, *([] if len(args) % 2 else [null_of(STRING)]))


@function("isnan")
def is_nan(at: Invocation, value: Expr) -> Expr:
    value = expect(at, value, DOUBLE, FLOAT)
    return call(at, "coalesce(isnan({0}), false)", (value,), BOOLEAN, nullable=False, exact=True)


@function("nanvl")
def nanvl(at: Invocation, value: Expr, otherwise: Expr) -> Expr:
    kind = FLOAT if value.type == FLOAT and otherwise.type in (FLOAT, NULL) else DOUBLE
    args = [expect(at, each, kind) for each in (value, otherwise)]
    return call(at, "CASE WHEN isnan({0}) THEN {1} ELSE {0} END", args, kind, exact=True)


@function("greatest", "least")
def extreme(at: Invocation, *args: Expr) -> Expr:
    if len(args) < 2:
        message = f"`{at.name}` takes 2 or more arguments, not {len(args)}."
        raise analysis_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message, at.origin)
    values = unify(at, args, strings=False)
    kind, count = values[0].type, len(values)
    require_ordering(values[0])
    nullable = all(value.nullable for value in values)
    if not inner_types(kind):
        return call(at, f"{at.name}({_listed(count)})", values, kind, nullable=nullable)
    pairs = ", ".join(
        f"CASE WHEN {{{n}}} IS NOT NULL THEN struct_pack(f0 := {{{count + n}}}, f1 := {{{n}}}) END"
        for n in range(count)
    )
    sql = f"struct_extract({at.name}({pairs}), 'f1')"
    return call(at, sql, [*values, *map(orderable, values)], kind, nullable=nullable)


@function("typeof")
def type_of(at: Invocation, value: Expr) -> Expr:
    return Literal(as_stored(value.type).simpleString(), STRING)


def _raised(position: int) -> str:
    return fail("USER_RAISED_EXCEPTION", "%s", f"coalesce({{{position}}}, 'null')")


@function("raise_error", text="raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {0}))")
def raise_error(at: Invocation, message: Expr) -> Expr:
    return call(at, _raised(0), (expect(at, message, STRING),), NULL, nullable=True)


def _assertion_message(condition: Expr) -> Literal:
    text = f"'{condition.text}' is not true!"
    return Literal(text, STRING, text=text)


def _assertion_text(at: Invocation, args: Sequence[Expr]) -> str:
    message = args[1] if len(args) > 1 else _assertion_message(args[0])
    return f"assert_true({args[0].text}, {message.text})"


@function("assert_true", text=_assertion_text)
def assert_true(at: Invocation, condition: Expr, message: Expr | None = None) -> Expr:
    args = (
        expect(at, condition, BOOLEAN),
        expect(at, message or _assertion_message(condition), STRING),
    )
    return call(at, f"CASE WHEN {{0}} THEN NULL ELSE {_raised(1)} END", args, NULL, nullable=True)
