"""The types in which the two sides of an operator meet."""

from ..context import Context
from ..errors import AnalysisException
from ..expressions import Expr, Literal
from ..types import BYTE, DOUBLE, FLOAT, NULL, STRING, DecimalType, IntegralType, NumericType
from .casts import type_sql
from .coercion import coerce, mismatch, string_read_as
from .numeric import as_decimal
from .registry import Invocation


def with_strings_read(context: Context, left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """The operands of arithmetic, once a string has become a number."""
    if STRING not in (left.type, right.type):
        return left, right
    if not context.ansi:
        left, right = (coerce(context, e, DOUBLE) if e.type == STRING else e for e in (left, right))
        return left, right
    other = right.type if left.type == STRING else left.type
    kind = STRING if other == NULL else string_read_as(other)
    if kind is None:
        return left, right
    return coerce(context, left, kind), coerce(context, right, kind)


def _decimal_type(expr: Expr, other: Expr) -> DecimalType:
    if expr.type == NULL:
        return as_decimal(other.type)
    is_whole = isinstance(expr.type, IntegralType) and expr.type != BYTE
    if is_whole and isinstance(expr, Literal) and expr.value is not None:
        return DecimalType(len(str(abs(expr.value))), 0)
    return as_decimal(expr.type)


def decimal_types(left: Expr, right: Expr) -> tuple[DecimalType, DecimalType] | None:
    """The operands' types if the operator works on decimals. A literal takes just its digits."""
    types = left.type, right.type
    if (
        any(isinstance(kind, DecimalType) for kind in types)
        and all(isinstance(kind, NumericType) or kind == NULL for kind in types)
        and not {FLOAT, DOUBLE} & set(types)
    ):
        return _decimal_type(left, right), _decimal_type(right, left)
    return None


def wrong_operands(at: Invocation, left: Expr, right: Expr) -> AnalysisException:
    """The error for an operator that does not take these types."""
    one, other = type_sql(left.type), type_sql(right.type)
    written = f"`{left.text} {at.name} {right.text}`"
    if one == other:
        return mismatch("BINARY_OP_WRONG_TYPE", f'{written} is not defined for "{one}".', at)
    return mismatch("BINARY_OP_DIFF_TYPES", f'{written} cannot combine "{one}" with "{other}".', at)
