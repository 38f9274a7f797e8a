"""Spark's rules for storing a value in a table's column, which are stricter than CAST."""

from typing import NamedTuple

from ...configs.sql_table import STORE_ASSIGNMENT
from .. import types as t
from ..codegen.values import duck_type
from ..context import Context
from ..errors import AnalysisException, analysis_error
from ..expressions import Call, Expr, Lambda, Literal, Variable
from ..functions.access import field_at
from ..functions.building import fail
from ..functions.cast_steps import Mode
from ..functions.casts import converted, is_allowed, type_sql
from ..functions.numeric import as_decimal

# Beyond the depth of any lambda that a user writes, or that a cast makes.
_LAMBDA_DEPTH = 2000
_NUMBERS = (t.BYTE, t.SHORT, t.INT, t.LONG, t.FLOAT, t.DOUBLE)


class Assignment(NamedTuple):
    """`table` is its name for errors. With `by_name`, the fields of structs are matched by name."""

    context: Context
    table: str
    by_name: bool = False

    def incompatible(self, problem: str, message: str) -> AnalysisException:
        """The error for data that does not fit the table."""
        condition = f"INCOMPATIBLE_DATA_FOR_TABLE.{problem}"
        return analysis_error(condition, f"Cannot write to {self.table}: {message}")

    def stored(self, value: Expr, field: t.StructField) -> Expr:
        """A value as a column holds it."""
        return self._value(value, field.dataType, (field.name,))

    def _value(self, value: Expr, to: t.DataType, path: tuple[str, ...]) -> Expr:
        source, plain = value.type, t.as_nullable(t.without_lengths(to))
        if source == t.NULL:
            return Literal(None, plain)
        if source.simpleString() == to.simpleString():
            return value
        if isinstance(source, t.StructType) and isinstance(to, t.StructType):
            return self._struct(value, source, to, path)
        if type(source) is not type(to) or not isinstance(to, t.ArrayType | t.MapType):
            cast = self._cast(value, plain, ".".join(path))
            return _within_length(cast, to) if isinstance(to, t.SizedStringType) else cast
        is_array, lambdas = isinstance(to, t.ArrayType), []
        labels = ("element",) if is_array else ("key", "value")
        for old, new, label in zip(t.inner_types(source), t.inner_types(to), labels, strict=True):
            part = Variable(_LAMBDA_DEPTH + len(path), 0, old)
            lambdas.append(Lambda((part,), self._value(part, new, (*path, label))))
        sql = "map(list_transform(map_keys({0}), {1}), list_transform(map_values({0}), {2}))"
        sql = f"CAST({'list_transform({0}, {1})' if is_array else sql} AS {duck_type(plain)})"
        return Call("convert", (value, *lambdas), plain, value.nullable, sql)

    def _struct(
        self, value: Expr, source: t.StructType, to: t.StructType, path: tuple[str, ...]
    ) -> Expr:
        name, positions = ".".join(path), list(range(len(source)))
        if self.by_name:
            places = {self.context.key(each): n for n, each in enumerate(source.names)}
            if lacking := [each for each in to.names if self.context.key(each) not in places]:
                message = f"there is no data for `{name}.{lacking[0]}`."
                raise self.incompatible("CANNOT_FIND_DATA", message)
            positions = [places[self.context.key(each)] for each in to.names]
        if len(source) != len(to):
            problem = "EXTRA_STRUCT_FIELDS" if len(source) > len(to) else "STRUCT_MISSING_FIELDS"
            raise self.incompatible(problem, f"`{name}` has {len(to)} fields, not {len(source)}.")
        fields = [
            self._value(field_at(value, position), field.dataType, (*path, field.name))
            for position, field in zip(positions, to, strict=True)
        ]
        packed = ", ".join(f"f{n} := {{{n + 1}}}" for n in range(len(fields)))
        sql = f"CASE WHEN {{0}} IS NOT NULL THEN struct_pack({packed}) END"
        plain = t.as_nullable(t.without_lengths(to))
        return Call("convert", (value, *fields), plain, value.nullable, sql)

    def _cast(self, value: Expr, to: t.DataType, name: str) -> Expr:
        source, policy = value.type, self.context.settings[STORE_ASSIGNMENT].upper()
        if source == to:
            return value
        mode = Mode.LEGACY if policy == "LEGACY" else Mode.ANSI
        is_safe = {"ANSI": _is_assignable, "STRICT": _loses_nothing}.get(policy)
        if not is_allowed(source, to, mode) or (is_safe and not is_safe(source, to)):
            message = f'`{name}` is "{type_sql(to)}", and its data "{type_sql(source)}". Cast it.'
            raise self.incompatible("CANNOT_SAFELY_CAST", message)
        can_overflow = isinstance(source, t.NumericType) and not _loses_nothing(source, to)
        if mode is Mode.LEGACY or not (
            can_overflow and isinstance(to, t.IntegralType | t.DecimalType)
        ):
            return converted(self.context, value, to, mode)
        message = f'%s does not fit the "{type_sql(to)}" column `{name.replace("%", "")}`.'
        overflow = fail("CAST_OVERFLOW_IN_TABLE_INSERT", message, "{0}")
        sql = f"CASE WHEN {{1}} IS NULL AND {{0}} IS NOT NULL THEN {overflow} ELSE {{1}} END"
        tried = converted(self.context, value, to, Mode.TRY)
        return Call("convert", (value, tried), to, value.nullable, sql)


def _is_assignable(source: t.DataType, to: t.DataType) -> bool:
    families = (t.NumericType, t.DatetimeType, t.DayTimeIntervalType, t.YearMonthIntervalType)
    if any(isinstance(source, family) and isinstance(to, family) for family in families):
        return True
    return isinstance(source, t.AtomicType) and to == t.STRING


def _loses_nothing(source: t.DataType, to: t.DataType) -> bool:
    if source in _NUMBERS and to in _NUMBERS:
        return _NUMBERS.index(source) <= _NUMBERS.index(to)
    exact = t.IntegralType | t.DecimalType
    if isinstance(source, exact) and isinstance(to, exact):
        old, new = as_decimal(source), as_decimal(to)
        # An integer type cannot hold every number of as many digits as its largest has.
        room = new.precision - new.scale - isinstance(to, t.IntegralType)
        return old.scale <= new.scale and old.precision - old.scale <= room
    widens = isinstance(source, t.DatetimeType) and isinstance(to, t.DatetimeType) and to != t.DATE
    return widens or (isinstance(source, t.AtomicType) and to == t.STRING)


def _within_length(text: Expr, kind: t.SizedStringType) -> Expr:
    """Only spaces may be cut off."""
    length = kind.length
    too_long = fail("EXCEED_LIMIT_LENGTH", f"'%s' is too long for {type_sql(kind)}.", "{0}")
    fitted = (
        f"rpad({{0}}, {length}, ' ')" if isinstance(kind, t.CharType) else f"left({{0}}, {length})"
    )
    sql = f"CASE WHEN length(rtrim({{0}}, ' ')) > {length} THEN {too_long} ELSE {fitted} END"
    return Call("convert", (text,), t.STRING, text.nullable, sql)
