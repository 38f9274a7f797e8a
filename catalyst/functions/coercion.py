"""The casts that Spark adds by itself, with ANSI mode on and off."""

from collections.abc import Callable, Iterable, Sequence

from ..context import Context
from ..errors import AnalysisException, analysis_error
from ..expressions import Call, Expr, Literal
from ..types import (
    BOOLEAN,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    NULL,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    AnsiIntervalType,
    ArrayType,
    AtomicType,
    BinaryType,
    BooleanType,
    CalendarIntervalType,
    DataType,
    DatetimeType,
    DecimalType,
    FractionalType,
    IntegralType,
    MapType,
    NullType,
    NumericType,
    StringType,
    StructField,
    StructType,
    TimeType,
    VariantType,
    as_stored,
    contains,
    inner_types,
)
from .casts import adds_nulls, converted, inner_nullability, mode_of, type_sql
from .constants import fold_one
from .numeric import MAX_PRECISION, as_decimal, whole_digits
from .registry import Invocation

Wanted = DataType | type[DataType]
_Widen = Callable[[Context, DataType, DataType], DataType | None]
# The type that a NULL takes where any of a class of types will do.
_DEFAULTS: dict[type, DataType] = {
    NumericType: DOUBLE,
    FractionalType: DOUBLE,
    IntegralType: INT,
    DecimalType: DecimalType(38, 18),
    DatetimeType: TIMESTAMP,
    TimeType: TimeType(),
    ArrayType: ArrayType(NULL),
    MapType: MapType(NULL, NULL),
}


def coerce(context: Context, expr: Expr, to: DataType) -> Expr:
    """A cast that is known to be allowed. It leaves no trace in the column's name."""
    if expr.type == to:
        return expr
    if isinstance(expr, Literal) and expr.value is None:
        return Literal(None, to, text=expr.text)
    result = converted(context, expr, to, mode_of(context)).changed(text=expr.text)
    literal = fold_one(result)
    return literal if literal.nullable == result.nullable else result


def mismatch(kind: str, message: str, at: Invocation | None = None) -> AnalysisException:
    """One of the DATATYPE_MISMATCH errors."""
    return analysis_error(f"DATATYPE_MISMATCH.{kind}", message, at.origin if at else None)


def same_shape(left: DataType, right: DataType) -> bool:
    """Whether two types differ at most in the names of fields and in nullability."""
    if not isinstance(left, ArrayType | MapType | StructType):
        return left == right
    lefts, rights = inner_types(left), inner_types(right)
    return (
        type(left) is type(right)
        and len(lefts) == len(rights)
        and all(map(same_shape, lefts, rights))
    )


def _merged(
    context: Context, left: DataType, right: DataType, widen: _Widen, *, by_name: bool = True
) -> DataType | None:
    """Two nested types, widened part by part."""
    lefts, rights = inner_types(left), inner_types(right)
    if type(left) is not type(right) or len(lefts) != len(rights):
        return None
    parts: list[tuple[DataType, bool]] = []
    nullability = inner_nullability(left), inner_nullability(right)
    for one, other, *nulls in zip(lefts, rights, *nullability, strict=True):
        wider = widen(context, one, other)
        if wider is None:
            return None
        parts.append((wider, any(nulls) or adds_nulls(one, wider) or adds_nulls(other, wider)))
    if isinstance(left, ArrayType):
        return ArrayType(*parts[0])
    if isinstance(left, MapType):
        return None if parts[0][1] else MapType(parts[0][0], *parts[1])
    if not isinstance(left, StructType) or not isinstance(right, StructType):
        return None
    if by_name and list(map(context.key, left.names)) != list(map(context.key, right.names)):
        return None
    return StructType([StructField(n, *part) for n, part in zip(left.names, parts, strict=True)])


def wider_decimal(left: DecimalType, right: DecimalType) -> DecimalType:
    """The type that holds both. Past 38 digits it gives up those after the point."""
    whole = max(whole_digits(left), whole_digits(right))
    scale = min(max(left.scale, right.scale), MAX_PRECISION - whole)
    return DecimalType(whole + scale, scale)


def tightest_type(context: Context, left: DataType, right: DataType) -> DataType | None:
    """The common type within one family, short of making a new decimal type."""
    if left == right or isinstance(right, NullType):
        return left
    if isinstance(left, NullType):
        return right
    if isinstance(left, NumericType) and isinstance(right, NumericType):
        return _tightest_number(context, left, right)
    if isinstance(left, DatetimeType) and isinstance(right, DatetimeType):
        return TIMESTAMP if TIMESTAMP in (left, right) else TIMESTAMP_NTZ
    if isinstance(left, TimeType) and isinstance(right, TimeType):
        return TimeType(max(left.precision, right.precision))
    if isinstance(left, AnsiIntervalType) and isinstance(right, type(left)):
        return type(left)(
            min(left.startField, right.startField), max(left.endField, right.endField)
        )
    return _merged(context, left, right, tightest_type)


def _tightest_number(context: Context, left: NumericType, right: NumericType) -> DataType | None:
    if isinstance(left, IntegralType) and isinstance(right, IntegralType):
        return left if left.bits > right.bits else right
    for one, other in ((left, right), (right, left)):
        if isinstance(one, DecimalType):
            holds = whole_digits(one) >= whole_digits(as_decimal(other))
            return one if holds and isinstance(other, IntegralType) else None
    return DOUBLE if context.ansi or DOUBLE in (left, right) else FLOAT


def wider_without_strings(context: Context, left: DataType, right: DataType) -> DataType | None:
    """The common type of two, if no string has to change or be made."""
    tightest = tightest_type(context, left, right)
    if tightest is not None:
        return tightest
    if isinstance(left, NumericType) and isinstance(right, NumericType):
        if {left, right} & {FLOAT, DOUBLE}:
            return DOUBLE
        return wider_decimal(as_decimal(left), as_decimal(right))
    return _merged(context, left, right, wider_without_strings)


def string_read_as(other: DataType) -> DataType | None:
    """In ANSI mode, the type in which a string meets another type."""
    if isinstance(other, NumericType):
        return LONG if isinstance(other, IntegralType) else DOUBLE
    is_plain = isinstance(other, AtomicType) and not isinstance(other, AnsiIntervalType)
    return other if is_plain else None


def _wider(context: Context, left: DataType, right: DataType) -> DataType | None:
    wider = wider_without_strings(context, left, right)
    if wider is not None:
        return wider
    if STRING not in (left, right):
        return _merged(context, left, right, _wider)
    other = right if left == STRING else left
    if context.ansi:
        return string_read_as(other)
    prints = isinstance(other, AtomicType) and not isinstance(other, BinaryType | BooleanType)
    return STRING if prints else None


def _wider_by_position(context: Context, left: DataType, right: DataType) -> DataType | None:
    wider = _wider(context, left, right)
    if wider is None and same_shape(left, right):
        return _merged(context, left, right, _wider_by_position, by_name=False)
    return wider


def _widest(context: Context, types: Iterable[DataType], widen: _Widen) -> DataType | None:
    if not context.ansi:  # A string draws in types that have nothing else in common.
        types = sorted(types, key=lambda kind: not contains(kind, StringType))
    widest: DataType | None = NULL
    for kind in types:
        widest = None if widest is None else widen(context, widest, kind)
    return widest


def common_type(context: Context, types: Iterable[DataType]) -> DataType | None:
    """The type that all can be widened to. Structs that differ only in names take the first's."""
    return _widest(context, types, _wider_by_position)


def common_type_without_strings(context: Context, types: Iterable[DataType]) -> DataType | None:
    """The same, where a string goes only with strings."""
    return _widest(context, types, wider_without_strings)


def unify(at: Invocation, exprs: Sequence[Expr], *, strings: bool = True) -> list[Expr]:
    """All in their common type. Without `strings`, a string goes only with strings."""
    types = [expr.type for expr in exprs]
    kind = _widest(at.context, types, _wider if strings else wider_without_strings)
    if kind is None:
        raise different_types(at, types)
    return [coerce(at.context, expr, kind) for expr in exprs]


def different_types(at: Invocation, types: Iterable[DataType]) -> AnalysisException:
    """The error for arguments that have no common type."""
    listed = ", ".join(f'"{type_sql(kind)}"' for kind in types)
    return mismatch("DATA_DIFF_TYPES", f"`{at.name}` needs values of one type, not {listed}.", at)


def _converts(context: Context, source: DataType, target: DataType) -> bool:
    if source == target or isinstance(source, NullType):
        return True
    if isinstance(source, StringType):
        readable = AtomicType if context.ansi else (NumericType, DatetimeType, BinaryType)
        return isinstance(target, readable)
    if isinstance(target, StringType):
        return isinstance(source, AtomicType)
    if isinstance(source, AtomicType):
        family = next(
            (k for k in (NumericType, DatetimeType) if isinstance(source, k)), type(source)
        )
        return isinstance(target, family)
    sources, targets = inner_types(source), inner_types(target)
    return (
        type(source) is type(target)
        and len(sources) == len(targets)
        and all(_converts(context, *pair) for pair in zip(sources, targets, strict=True))
    )


def _implicit_type(context: Context, source: DataType, wanted: Wanted) -> DataType | None:
    if isinstance(wanted, DataType):
        return wanted if _converts(context, source, wanted) else None
    if wanted is DecimalType and isinstance(source, NumericType):
        return as_decimal(source)
    if wanted in _DEFAULTS:
        reads = source == STRING and wanted in (NumericType, DecimalType, DatetimeType, TimeType)
        return _DEFAULTS[wanted] if reads or source == NULL else None
    if wanted in (AtomicType, AnsiIntervalType, StructType):
        return None
    return _implicit_type(context, source, wanted())


def expect(at: Invocation, expr: Expr, *wanted: Wanted) -> Expr:
    """An argument in one of some types or classes of types: the first that it can be cast to."""
    source = expr.type
    for each in wanted:
        if same_shape(source, each) if isinstance(each, DataType) else isinstance(source, each):
            return expr
    for each in wanted:
        target = _implicit_type(at.context, source, each)
        if target is not None:
            return coerce(at.context, expr, target)
    raise unexpected(at, expr, *wanted)


def unexpected(at: Invocation, expr: Expr, *wanted: Wanted) -> AnalysisException:
    """The error for an argument of the wrong type."""
    names = [type_sql(w) if isinstance(w, DataType) else w.typeName().upper() for w in wanted]
    message = (
        f'`{at.name}` needs {" or ".join(names)}, but `{expr.text}` is "{type_sql(expr.type)}".'
    )
    return mismatch("UNEXPECTED_INPUT_TYPE", message, at)


def _sort_form(sql: str, kind: DataType, depth: int) -> tuple[str, DataType]:
    """DuckDB puts nested nulls last, so each part gets a flag before it that says it is there."""

    def flagged(value: str, part: DataType) -> tuple[str, DataType]:
        text, form = _sort_form(value, part, depth + 1)
        fields = [StructField("present", BOOLEAN), StructField("value", form)]
        return f"struct_pack(f0 := {value} IS NOT NULL, f1 := {text})", StructType(fields)

    if isinstance(kind, ArrayType):
        text, form = flagged(f"part{depth}_", kind.elementType)
        return f"list_transform({sql}, lambda part{depth}_: {text})", ArrayType(form)
    if isinstance(kind, StructType) and kind.fields:
        parts = [flagged(f"struct_extract({sql}, 'f{n}')", f.dataType) for n, f in enumerate(kind)]
        packed = ", ".join(f"f{n} := {text}" for n, (text, _) in enumerate(parts))
        form = StructType([StructField(f"f{n}", form) for n, (_, form) in enumerate(parts)])
        return f"CASE WHEN {sql} IS NOT NULL THEN struct_pack({packed}) END", form
    return sql, kind


def require_ordering(expr: Expr) -> None:
    """Refuse a value that cannot be compared."""
    if contains(expr.type, (MapType, CalendarIntervalType, VariantType)):
        message = f'`{expr.text}` is "{type_sql(expr.type)}", which cannot be compared or sorted.'
        raise mismatch("INVALID_ORDERING_TYPE", message)


def orderable(expr: Expr) -> Expr:
    """A value that DuckDB orders as Spark orders this one."""
    require_ordering(expr)
    if not inner_types(stored := as_stored(expr.type)):
        return expr
    sql, form = _sort_form("{0}", stored, 0)
    return Call("orderable", (expr,), form, expr.nullable, sql, text=expr.text)
