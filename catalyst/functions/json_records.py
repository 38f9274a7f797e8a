"""From one JSON text to values of a type, by Spark's rules for what does not fit."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .. import types as t
from .json_atoms import atom_rules
from .json_options import JsonOptions
from .json_text import Fraction, as_text, is_blank, parse
from .variant_values import variant_of_json


class Misfit(NamedTuple):
    """A value that is not of its column's type. The column of a whole record is ''."""

    column: str
    kind: t.DataType
    value: Any
    # Whether it was a field's whole value, so that nothing else has become null with it.
    is_alone: bool = False


# A misfit, or why the text is not JSON.
Fault = Misfit | ValueError
# Takes a JSON value, and a list to which it adds the misfits that it has replaced with nulls.
Converter = Callable[[Any, list[Fault]], Any]


class Parsed(NamedTuple):
    values: list[Any]
    faults: list[Fault]
    # The text after the first JSON value, which Spark ignores.
    rest: str = ""


class UnfitError(Exception):
    """The nearest field around a value becomes null."""

    def __init__(self, column: str, kind: t.DataType, value: Any) -> None:
        self.misfit = Misfit(column, kind, value)


class _NoSpellingError(Exception):
    """A string column wants the text of an object or an array, and the parser has not kept it."""


class RecordReader:
    """Structs come out as dicts by f0, f1, ..., and dates and timestamps as integers."""

    def __init__(
        self,
        kind: t.DataType,
        options: JsonOptions,
        *,
        as_rows: bool = False,
        spelled: bool = False,
    ) -> None:
        """`as_rows`: an array is a list of records. `spelled`: JSON as a string keeps its text."""
        self.kind = kind
        self.options = options
        self.corrupt = options.corrupt_position(kind)
        self._as_rows = as_rows and isinstance(kind, t.StructType)
        self._spelled = spelled
        self._convert = self.converter(kind, "")

    def read(self, text: str) -> Parsed:
        """The records of a text: none if it is blank, and one of nulls if nothing can be read."""
        try:
            parsed = self._read(text, spelled=False)
        except _NoSpellingError:
            parsed = self._read(text, spelled=True)
        if parsed.faults and self.corrupt is not None:
            for record in parsed.values:
                record[f"f{self.corrupt}"] = text
        return parsed

    def _read(self, text: str, *, spelled: bool) -> Parsed:
        kind, syntax = self.kind, self.options.syntax
        nothing: Any = {} if isinstance(kind, t.StructType) else None
        try:
            value, rest = parse(text, syntax, spelled=spelled)
        except ValueError as error:
            return Parsed([], []) if is_blank(text, syntax) else Parsed([nothing], [error])
        if isinstance(kind, t.ArrayType) and isinstance(kind.elementType, t.StructType):
            value = [value] if isinstance(value, tuple) else value
        records = value if self._as_rows and isinstance(value, list) else [value]
        faults: list[Fault] = []
        try:
            if None in records and kind != t.VARIANT:
                raise UnfitError("", kind, None)
            return Parsed([self._convert(record, faults) for record in records], faults, rest)
        except UnfitError as error:
            return Parsed([nothing], [error.misfit], rest)

    def converter(self, kind: t.DataType, column: str) -> Converter:
        """Reads values of a type, and raises an `UnfitError` for others."""
        match kind:
            case t.StringType():
                return self._string
            case t.VariantType():
                return _variant_converter(column)
            case t.StructType():
                return self._struct_converter(kind, column)
            case t.ArrayType() | t.MapType():
                return self._collection_converter(kind, column)
        rules = atom_rules(kind, self.options)

        def atom(value: Any, faults: list[Fault]) -> Any:
            rule = rules.get(type(value))
            result = rule(value) if rule else None
            if result is None and value is not None:
                raise UnfitError(column, kind, value)
            return result

        return atom

    def _string(self, value: Any, faults: list[Fault]) -> str | None:
        if self._spelled and type(value) is not str:
            if type(value) in (tuple, list):
                raise _NoSpellingError
            value = str(value) if type(value) is Fraction else getattr(value, "spelling", value)
        return None if value is None else as_text(value)

    def _struct_converter(self, kind: t.StructType, column: str) -> Converter:
        prefix = f"{column}." if column else ""
        fields = {
            field.name: (f"f{n}", self.converter(field.dataType, prefix + field.name))
            for n, field in enumerate(kind)
            if kind is not self.kind or n != self.corrupt
        }

        def struct(pairs: Any, faults: list[Fault]) -> Any:
            if pairs is None:
                return None
            if not isinstance(pairs, tuple):
                raise UnfitError(column, kind, pairs)
            row = {}
            for key, value in pairs:
                if field := fields.get(key):
                    try:
                        row[field[0]] = field[1](value, faults)
                    except UnfitError as error:
                        faults.append(error.misfit._replace(is_alone=error.misfit.value is value))
            return row

        return struct

    def _collection_converter(self, kind: t.ArrayType | t.MapType, column: str) -> Converter:
        part, is_map = self.converter(t.inner_types(kind)[-1], column), isinstance(kind, t.MapType)

        def collection(value: Any, faults: list[Fault]) -> Any:
            if value is None:
                return None
            if not isinstance(value, tuple if is_map else list):
                raise UnfitError(column, kind, value)
            if is_map:
                return {as_text(key): part(each, faults) for key, each in value}
            return [part(each, faults) for each in value]

        return collection


def _variant_converter(column: str) -> Converter:
    def variant(value: Any, faults: list[Fault]) -> str:
        try:
            return variant_of_json(value)
        except ValueError:
            raise UnfitError(column, t.VARIANT, value) from None

    return variant


def has_other_keys(kind: t.DataType) -> bool:
    """Whether a type has a map whose keys JSON cannot spell."""
    if isinstance(kind, t.MapType) and kind.keyType != t.STRING:
        return True
    return any(map(has_other_keys, t.inner_types(kind)))
