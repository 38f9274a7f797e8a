"""Expressions for the JSON of values. DuckDB computes them."""

import dataclasses
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from .. import types as t
from ..errors import unsupported
from ..expressions import Expr, Lambda, Literal, Variable
from .access import field_at
from .building import call, in_template
from .cast_steps import Mode
from .casts import converted, type_sql
from .coercion import coerce
from .json_atoms import time_pattern
from .json_options import JsonOptions
from .json_shapes import java_order
from .json_text import Fraction, written
from .nested import UNUSED_DEPTH, slots, unless_null
from .python_values import python_call
from .registry import Invocation, apply
from .user_types import unwrapped
from .variant_values import JSON_OF
from .zones import fixed_offset_us, to_wall_clock

_CLOCK = "yyyy-MM-dd'T'HH:mm:ss.SSS"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


@dataclasses.dataclass(frozen=True)
class JsonWriter:
    at: Invocation
    options: JsonOptions
    # Whether a timestamp without a pattern keeps what Spark's default pattern would drop.
    keeps_microseconds: bool = False

    def document(self, value: Expr) -> Expr:
        """The text of a value, which is null for a null."""
        return self._styled(self._value(value))

    def record(self, names: Sequence[str], values: Sequence[Expr]) -> Expr:
        """The text of an object with some fields."""
        return self._styled(self._object(names, values))

    def _styled(self, text: Expr) -> Expr:
        options = self.options
        style = options.pretty, options.sorts_keys, options.ascii_only
        return python_call(self.at, _restyled, [text], t.STRING, *style) if any(style) else text

    def _value(self, value: Expr) -> Expr:
        match value.type:
            case t.UserDefinedType():
                return self._value(unwrapped(value))
            case t.StructType():
                return self._struct(value, value.type)
            case t.ArrayType():
                return self._joined("[]", value, self._element)
            case t.MapType():
                return self._joined("{}", apply(self.at.context, "map_entries", value), self._entry)
            case t.VariantType():
                return self._text(JSON_OF, value)
            case t.FloatType() | t.DoubleType():
                sql = "CASE WHEN isfinite({0}) THEN {1} ELSE '\"' || {1} || '\"' END"
                return self._text(sql, value, self._plain(value))
            case t.NumericType() | t.BooleanType() | t.NullType():
                return self._plain(value)
            case t.BinaryType():
                return self._quoted(self._text("base64({0})", value))
            case t.DatetimeType():
                return self._quoted(self._time(value))
        return self._quoted(self._plain(value))

    def _text(self, sql: str, *args: Expr) -> Expr:
        return call(self.at, sql, args, t.STRING, nullable=True)

    def _plain(self, value: Expr) -> Expr:
        return converted(self.at.context, value, t.STRING, Mode.LEGACY)

    def _quoted(self, text: Expr) -> Expr:
        return self._text("to_json({0})", text)

    def _time(self, value: Expr) -> Expr:
        is_instant = value.type == t.TIMESTAMP
        context = dataclasses.replace(
            self.at.context, zone=self.options.zone if is_instant else "UTC"
        )
        instant = coerce(context, value, t.TIMESTAMP)

        def formatted(pattern: str, moment: Expr = instant, zone: str = context.zone) -> Expr:
            own = dataclasses.replace(context, zone=zone)
            return apply(
                own, "date_format", moment, Literal(pattern, t.STRING), origin=self.at.origin
            )

        def by_default(clock: str) -> Expr:
            pattern = clock + ("XXXXX" if self.keeps_microseconds else "XXX") * is_instant
            if fixed_offset_us(context.zone) is not None:
                return formatted(pattern)
            # An offset that varies would take every row to Python.
            wall = f"epoch_us({to_wall_clock(context, '{0}')})"
            on_wall = call(self.at, f"make_timestamptz({wall})", [instant], t.TIMESTAMP)
            ahead = call(self.at, f"({wall} - epoch_us({{0}})) // 1000000", [instant], t.LONG)
            return self._text(
                _WITH_OFFSET, formatted(clock, on_wall, "UTC"), ahead, formatted(pattern)
            )

        if (pattern := time_pattern(value.type, self.options)) is not None:
            return formatted(pattern)
        if value.type == t.DATE:
            return self._plain(value)
        if not self.keeps_microseconds:
            return by_default(_CLOCK)
        sql = "CASE WHEN epoch_us({0}) % 1000 = 0 THEN {1} ELSE {2} END"
        return self._text(sql, value, by_default(_CLOCK), by_default(_CLOCK + "SSS"))

    def _element(self, value: Expr) -> Expr:
        return self._text("coalesce({0}, 'null')", self._value(value))

    def _entry(self, entry: Expr) -> Expr:
        key = field_at(entry, 0)
        if isinstance(key.type, t.DatetimeType):  # Spark writes its count of days or microseconds.
            sql = "{0} - DATE '1970-01-01'" if key.type == t.DATE else "epoch_us({0})"
            key = call(self.at, sql, [key], t.LONG)
        if not isinstance(key.type, t.StringType | t.NumericType | t.BooleanType | t.NullType):
            raise unsupported(f"JSON of a map with {type_sql(key.type)} keys", self.at.origin)
        name = self._quoted(self._plain(key))
        return self._text("{0} || ':' || {1}", name, self._element(field_at(entry, 1)))

    def _joined(self, brackets: str, array: Expr, write: Callable[[Expr], Expr]) -> Expr:
        assert isinstance(array.type, t.ArrayType)
        element = Variable(UNUSED_DEPTH, 0, array.type.elementType)
        inside = "coalesce(list_aggregate(list_transform({0}, {1}), 'string_agg', ','), '')"
        sql = f"{in_template(brackets[0])} || {inside} || {in_template(brackets[1])}"
        return self._text(unless_null([array], sql), array, Lambda((element,), write(element)))

    def _struct(self, struct: Expr, kind: t.StructType) -> Expr:
        row = Variable(UNUSED_DEPTH, 0, kind)
        body = self._object(kind.names, [field_at(row, n) for n in range(len(kind))])
        return self._text(unless_null([struct], "invoke({1}, {0})"), struct, Lambda((row,), body))

    def _object(self, names: Sequence[str], values: Sequence[Expr]) -> Expr:
        write = self._value if self.options.omits_nulls else self._element
        members = [
            f"{in_template(written(name) + ':')} || {place}"
            for name, place in zip(names, slots(len(names)), strict=True)
        ]
        sql = f"concat('{{{{', concat_ws(',', {', '.join(members) or 'NULL'}), '}}}}')"
        return self._text(sql, *map(write, values))


# From a wall clock's text, the seconds that it is ahead, and the whole text for odd offsets.
_WITH_OFFSET = (
    "CASE WHEN {1} = 0 THEN {0} || 'Z' WHEN {1} % 60 != 0 THEN {2} ELSE {0} || "
    "printf('%s%02d:%02d', if({1} < 0, '-', '+'), abs({1}) // 3600, abs({1}) // 60 % 60) END"
)
_KEEPING_NUMBERS = json.JSONDecoder(object_pairs_hook=tuple, parse_float=Fraction)


def _restyled(pretty: bool, sorts_keys: bool, ascii_only: bool, text: str | None) -> str | None:
    def laid_out(value: Any, margin: str) -> str:
        if isinstance(value, list):
            elements = [laid_out(each, margin) for each in value]
            if pretty:
                return f"[ {', '.join(elements)} ]" if elements else "[ ]"
            return f"[{','.join(elements)}]"
        if not isinstance(value, tuple):
            return value if isinstance(value, Fraction) else written(value)
        pairs = sorted(value, key=lambda pair: java_order(pair[0])) if sorts_keys else value
        inner, colon = (margin + "  ", " : ") if pretty else ("", ":")
        members = [inner + written(key) + colon + laid_out(part, inner) for key, part in pairs]
        return f"{{{','.join(members)}{margin if members else ' ' * pretty}}}"

    if text is None:
        return None
    text = laid_out(_KEEPING_NUMBERS.decode(text), "\n" * pretty)
    return _NOT_ASCII.sub(_escaped, text) if ascii_only else text


def _escaped(found: re.Match[str]) -> str:
    return json.dumps(found[0])[1:-1].upper().replace("U", "u")
