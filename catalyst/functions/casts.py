"""CAST and TRY_CAST: which are allowed, what they are called, and how nested types are walked."""

from collections.abc import Callable
from typing import Any

from ..codegen.values import duck_type
from ..context import Context
from ..errors import Origin, analysis_error
from ..expressions import Call, Expr, Lambda, Variable
from ..linalg_types import MATRIX
from ..types import (
    BINARY,
    BOOLEAN,
    BYTE,
    DATE,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    SHORT,
    STRING,
    TIMESTAMP,
    VARIANT,
    AnsiIntervalType,
    ArrayType,
    BinaryType,
    BooleanType,
    DataType,
    DatetimeType,
    DateType,
    DecimalType,
    DoubleType,
    FloatType,
    FractionalType,
    IntegralType,
    MapType,
    NullType,
    NumericType,
    StringType,
    StructField,
    StructType,
    TimestampNTZType,
    TimestampType,
    TimeType,
    as_nullable,
    inner_types,
)
from . import cast_clocks, cast_times
from .cast_numbers import between_numbers, fits_decimal
from .cast_parsing import from_string
from .cast_printing import Printer
from .cast_steps import Casting, Mode, Recipe
from .matrix_text import MATRIX_TEXT
from .registry import Invocation, function
from .special_dates import spelled_out

_Kinds = type | tuple[type, ...]
_Rule = tuple[_Kinds, _Kinds, Callable[[Casting], Recipe]]
# Beyond the depth of any lambda that a user writes.
_LAMBDA_DEPTH = 1000


def _to_string(cast: Casting) -> Recipe:
    if cast.source == MATRIX:
        return Recipe("{kernel}({0})", kernel=MATRIX_TEXT)
    printer = Printer(cast.context, plain=cast.mode is not Mode.LEGACY)
    folds = isinstance(cast.source, IntegralType | DateType)
    return Recipe(printer.text("{0}", cast.source), str if folds else None)


def _to_null(cast: Casting) -> Recipe:
    return Recipe(f"CASE WHEN {{0}} IS NULL THEN {cast.typed('NULL')} END")


def _integer_to_bytes(cast: Casting) -> Recipe:
    assert isinstance(cast.source, IntegralType)
    digits = f"right(lpad(hex(CAST({{0}} AS BIGINT)), 16, '0'), {cast.source.bits // 4})"
    return Recipe(f"unhex({digits})")


_EXACT_NUMBERS = (IntegralType, DecimalType)
_RULES: tuple[_Rule, ...] = (
    (NullType, DataType, _to_null),
    (DataType, StringType, _to_string),
    (
        StringType,
        (NumericType, BooleanType, BinaryType, DatetimeType, AnsiIntervalType),
        from_string,
    ),
    ((NumericType, BooleanType), (NumericType, BooleanType), between_numbers),
    ((StringType, TimeType, TimestampType, TimestampNTZType), TimeType, cast_clocks.to_time),
    (TimeType, _EXACT_NUMBERS, cast_clocks.time_to_number),
    (DatetimeType, DatetimeType, cast_times.between_datetimes),
    (NumericType, TimestampType, cast_times.number_to_timestamp),
    (TimestampType, NumericType, cast_times.timestamp_to_number),
    (AnsiIntervalType, _EXACT_NUMBERS, cast_times.interval_to_number),
    (_EXACT_NUMBERS, AnsiIntervalType, cast_times.number_to_interval),
)
_LEGACY_RULES: tuple[_Rule, ...] = (
    *_RULES,
    (IntegralType, BinaryType, _integer_to_bytes),
    (DateType, (NumericType, BooleanType), _to_null),
    (TimestampType, BooleanType, cast_times.timestamp_to_number),
    (BooleanType, TimestampType, cast_times.number_to_timestamp),
)


def _rule(source: DataType, target: DataType, mode: Mode) -> Callable[[Casting], Recipe] | None:
    if source == target:
        return lambda cast: Recipe(cast.plain, lambda value: value)
    if isinstance(source, AnsiIntervalType) and type(source) is type(target):
        return cast_times.between_intervals
    for sources, targets, rule in _LEGACY_RULES if mode is Mode.LEGACY else _RULES:
        if isinstance(source, sources) and isinstance(target, targets):
            return rule
    return None


def _is_nested(source: DataType, target: DataType) -> bool:
    return type(source) is type(target) and isinstance(source, ArrayType | MapType | StructType)


def inner_nullability(kind: DataType) -> list[bool]:
    """Whether each of a type's `inner_types` can be null."""
    if isinstance(kind, ArrayType):
        return [kind.containsNull]
    if isinstance(kind, MapType):
        return [False, kind.valueContainsNull]
    return [field.nullable for field in kind] if isinstance(kind, StructType) else []


def adds_nulls(source: DataType, target: DataType) -> bool:
    """Whether Spark calls the result of a cast nullable even if its input is not."""
    if isinstance(source, NullType) or isinstance(target, StringType) or source == target:
        return False
    if isinstance(source, StringType):
        return not isinstance(target, BinaryType)
    if isinstance(target, DateType):
        return not isinstance(source, TimestampType)
    if isinstance(source, DateType):
        return not isinstance(target, TimestampType)
    if isinstance(target, DecimalType):
        return not fits_decimal(source, target)
    if isinstance(target, TimestampType):
        return isinstance(source, FloatType | DoubleType)
    if isinstance(source, TimeType):
        return target in (BYTE, SHORT)
    if isinstance(source, TimestampType):
        return isinstance(target, IntegralType) and target != LONG
    return isinstance(source, FractionalType) and isinstance(target, IntegralType)


def _crosses_variant(source: DataType, target: DataType) -> bool:
    return VARIANT in (source, target) and source not in (target, NullType())


def is_allowed(source: DataType, target: DataType, mode: Mode) -> bool:
    """Whether there is a cast between two types."""
    if _crosses_variant(source, target):
        from .variant_casts import is_variant_cast

        return is_variant_cast(source, target)
    if not _is_nested(source, target):
        return _rule(source, target, mode) is not None
    sources, targets = inner_types(source), inner_types(target)
    nullability = inner_nullability(source), inner_nullability(target)
    return len(sources) == len(targets) and all(
        is_allowed(old, new, mode)
        and (can_be_null or not (is_null or (mode is not Mode.ANSI and adds_nulls(old, new))))
        for old, new, is_null, can_be_null in zip(sources, targets, *nullability, strict=True)
    )


def type_sql(kind: DataType) -> str:
    """A type as column names and messages spell it."""
    if isinstance(kind, StructType):
        return f"STRUCT<{', '.join(map(_field_sql, kind))}>"
    if inner := inner_types(kind):
        return f"{kind.typeName().upper()}<{', '.join(map(type_sql, inner))}>"
    return kind.simpleString().upper()


def _field_sql(field: StructField) -> str:
    name = field.name if field.name.isidentifier() else f"`{field.name.replace('`', '``')}`"
    return f"{name}: {type_sql(field.dataType)}{'' if field.nullable else ' NOT NULL'}"


def _refusal(source: DataType, target: DataType, mode: Mode) -> tuple[str, str]:
    if mode is Mode.LEGACY:
        return "CAST_WITHOUT_SUGGESTION", ""
    if isinstance(source, NumericType) and isinstance(target, DateType):
        return "CAST_WITH_FUNC_SUGGESTION", " Use `date_from_unix_date`."
    if isinstance(source, DateType) and isinstance(target, NumericType):
        return "CAST_WITH_FUNC_SUGGESTION", " Use `unix_date`."
    if mode is Mode.ANSI and is_allowed(source, target, Mode.LEGACY):
        return "CAST_WITH_CONF_SUGGESTION", " It is allowed with spark.sql.ansi.enabled=false."
    return "CAST_WITHOUT_SUGGESTION", ""


def mode_of(context: Context) -> Mode:
    """The mode of a session's casts."""
    return Mode.ANSI if context.ansi else Mode.LEGACY


def cast(
    context: Context,
    expr: Expr,
    to: DataType,
    *,
    lenient: bool = False,
    origin: Origin | None = None,
) -> Expr:
    """CAST as a user writes it, or TRY_CAST if `lenient`."""
    mode = Mode.TRY if lenient else mode_of(context)
    to = as_nullable(to) if lenient else to
    if not is_allowed(expr.type, to, mode):
        condition, advice = _refusal(expr.type, to, mode)
        message = f'`{expr.text}` cannot be cast from "{type_sql(expr.type)}" to "{type_sql(to)}".'
        raise analysis_error(f"DATATYPE_MISMATCH.{condition}", message + advice, origin)
    text = f"{'TRY_' if lenient else ''}CAST({expr.text} AS {type_sql(to)})"
    return converted(context, expr, to, mode, origin).changed(
        text=expr.text if inner_types(to) else text
    )


def converted(
    context: Context, expr: Expr, to: DataType, mode: Mode, origin: Origin | None = None
) -> Call:
    """A cast that is allowed. Its operator is `cast` only if it is DuckDB's own and cannot fail."""
    if _crosses_variant(expr.type, to):
        from .variant_casts import variant_cast  # It builds on the other casts.

        return variant_cast(context, expr, to, mode, origin)
    casting = Casting(context, expr.type, to, mode)
    args: tuple[Expr, ...] = (spelled_out(context, expr, to),)
    if _is_nested(expr.type, to):
        recipe, lambdas = _nested(casting, origin)
        args += lambdas
    else:
        rule = _rule(expr.type, to, mode)
        assert rule, f"{expr.type} cannot be cast to {to}"
        recipe = rule(casting)
    is_plain = recipe.sql == casting.plain
    widens = is_plain or to == STRING or (expr.type, to) in ((DATE, TIMESTAMP), (TIMESTAMP, LONG))
    nullable = expr.nullable or adds_nulls(expr.type, to) or (mode is Mode.TRY and not widens)

    def fold(value: Any) -> Any:
        result = None if value is None or recipe.fold is None else recipe.fold(value)
        if result is None and value is not None:
            raise ValueError("This value is left to DuckDB.")
        return result

    operator = "cast" if is_plain else "convert"
    return Call(
        operator, args, to, nullable, recipe.sql, recipe.kernel, fold, origin=origin or expr.origin
    )


def _nested(cast: Casting, origin: Origin | None) -> tuple[Recipe, tuple[Lambda, ...]]:
    """Each part is cast by a lambda. Its body reads nothing else, so one name serves all depths."""
    lambdas, are_plain = [], True
    for source, target in zip(inner_types(cast.source), inner_types(cast.target), strict=True):
        part = Variable(_LAMBDA_DEPTH, 0, source)
        body = converted(cast.context, part, target, cast.mode, origin)
        are_plain &= body.operator == "cast" or (source == NullType() and target == INT)
        lambdas.append(Lambda((part,), body))
    if are_plain:
        return Recipe(cast.plain), ()
    if isinstance(cast.source, ArrayType):
        sql = "list_transform({0}, {1})"
    elif isinstance(cast.source, MapType):
        sql = "map(list_transform(map_keys({0}), {1}), list_transform(map_values({0}), {2}))"
    else:
        fields = [
            f"f{n} := invoke({{{n + 1}}}, struct_extract({{0}}, 'f{n}'))"
            for n in range(len(lambdas))
        ]
        sql = f"CASE WHEN {{0}} IS NOT NULL THEN struct_pack({', '.join(fields)}) END"
    return Recipe(f"CAST({sql} AS {duck_type(cast.target)})"), tuple(lambdas)


def shown(context: Context, expr: Expr) -> Expr:
    """The text that `show()` prints for a value. It is never null."""
    if expr.type == MATRIX:
        expr = converted(context, expr, STRING, Mode.ANSI).changed(text=expr.text)
    sql = Printer(context, for_show=True).never_null("{0}", expr.type)
    return Call("shown", (expr,), STRING, False, sql, text=expr.text)


def _register(name: str, kind: DataType) -> None:
    @function(name, text="{0}")
    def cast_function(at: Invocation, value: Expr) -> Expr:
        return cast(at.context, value, kind, origin=at.origin)


for _kind in (BOOLEAN, BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, DATE, TIMESTAMP, BINARY, STRING):
    _register(_kind.simpleString(), _kind)
_register("decimal", DecimalType())
_register("time", TimeType())
