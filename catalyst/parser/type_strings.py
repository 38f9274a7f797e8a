"""Types as SQL writes them. The DataFrame API needs these, so sqlglot is not loaded for them."""

import re
from collections.abc import Callable

from .. import types
from ..errors import Origin, ParseException, unsupported
from ..types import DataType, StructField, StructType

MAX_PRECISION = 38

_TOKEN = re.compile(
    r"""(?:\s|--[^\n]*|/\*.*?\*/)*
    (\w+ | `(?:[^`]|``)*` | '(?:[^'\\]|\\.|'')*' | "(?:[^"\\]|\\.|"")*" | . | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_PLAIN: dict[str, DataType] = {
    name: data_type
    for names, data_type in (
        ("VOID", types.NULL),
        ("BOOLEAN", types.BOOLEAN),
        ("TINYINT BYTE", types.BYTE),
        ("SMALLINT SHORT", types.SHORT),
        ("INT INTEGER", types.INT),
        ("BIGINT LONG", types.LONG),
        ("FLOAT REAL", types.FLOAT),
        ("DOUBLE", types.DOUBLE),
        ("STRING", types.STRING),
        ("BINARY", types.BINARY),
        ("VARIANT", types.VARIANT),
        ("DATE", types.DATE),
        ("TIMESTAMP TIMESTAMP_LTZ", types.TIMESTAMP),
        ("TIMESTAMP_NTZ", types.TIMESTAMP_NTZ),
    )
    for name in names.split()
}
_MISSING = frozenset({"GEOMETRY", "GEOGRAPHY"})


def parse_type(text: str, *, lengths: bool = False) -> DataType:
    """The type that text such as `array<decimal(5,2)>` names. `lengths` keeps CHAR and VARCHAR."""
    reader = _Reader(text, 0, lengths)
    return reader.whole(reader.data_type)


def parse_schema_or_type(text: str) -> DataType:
    """A list of fields, such as `a INT NOT NULL, b: string`, as a struct; or else a type."""
    try:
        return parse_type(text)
    except ParseException:
        reader = _Reader(text, 0)
        reader.take()
        if reader.word in ("", "<", "("):
            raise
    reader = _Reader(text, 0)
    return reader.whole(reader.fields)


def read_type(text: str, start: int, *, lengths: bool = False) -> tuple[DataType, int]:
    """The type that begins at some place in a statement, and where it ends."""
    reader = _Reader(text, start, lengths)
    return reader.data_type(), reader.end


class _Reader:
    def __init__(self, text: str, start: int, lengths: bool = False) -> None:
        self._lengths = lengths
        self._text = text
        self._look(start)

    def _look(self, position: int) -> None:
        token = _TOKEN.match(self._text, position)
        assert token
        self.end, self._token, self.word = position, token, token[1].upper()

    def take(self) -> str:
        taken = self._token[1]
        self._look(self._token.end())
        return taken

    def _accept(self, word: str) -> bool:
        return self.word == word and bool(self.take())

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            raise self._syntax_error(f"`{word}`")

    def _origin(self) -> Origin:
        return Origin(self._text, *self._token.span(1))

    def _error(self, condition: str, message: str) -> ParseException:
        return ParseException(condition, message, str(self._origin()))

    def _syntax_error(self, wanted: str) -> ParseException:
        found = f"`{self._token[1]}`" if self.word else "the end of the text"
        return self._error("PARSE_SYNTAX_ERROR", f"Expected {wanted}, but found {found}.")

    def whole(self, read: Callable[[], DataType]) -> DataType:
        result = read()
        if self.word:
            raise self._syntax_error("the end of the type")
        return result

    def data_type(self) -> DataType:
        name = self.word
        if not name.isidentifier():
            raise self._syntax_error("a type")
        if name in _MISSING:
            raise unsupported(f"the type {name}", self._origin())
        read = _PARAMETERIZED.get(name)
        if not read and name not in _PLAIN:
            raise self._error("UNSUPPORTED_DATATYPE", f"There is no type `{name}`.")
        self.take()
        if name in ("ARRAY", "MAP", "STRUCT") and not self._accept("<"):
            message = f"{name} needs the types of its parts, in angle brackets."
            raise self._error(f"INCOMPLETE_TYPE_DEFINITION.{name}", message)
        if not read and self.word == "(":
            raise self._error("UNSUPPORTED_DATATYPE", f"{name} takes no size.")
        result = read(self) if read else _PLAIN[name]
        if self._accept("COLLATE") and not self._accept("UTF8_BINARY"):
            raise unsupported("collations", self._origin())
        if name == "TIMESTAMP" and self._accept("WITHOUT"):
            self._expect("TIME")
            self._expect("ZONE")
            return types.TIMESTAMP_NTZ
        return result

    def _size(self) -> int:
        if not self.word.isdecimal():
            raise self._syntax_error("a whole number")
        return int(self.take())

    def decimal(self) -> DataType:
        precision, scale = 10, 0
        if self._accept("("):
            precision = self._size()
            scale = self._size() if self._accept(",") else 0
            self._expect(")")
        if scale > precision:
            message = f"The scale {scale} is larger than the precision {precision}."
            raise self._error("DECIMAL_SCALE_EXCEEDS_PRECISION", message)
        if precision > MAX_PRECISION:
            message = f"A decimal has at most {MAX_PRECISION} digits, not {precision}."
            raise self._error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message)
        return types.DecimalType(precision, scale)

    def time(self) -> DataType:
        precision = types.TIME.precision
        if self._accept("("):
            precision = self._size()
            self._expect(")")
        if precision > types.TIME.precision:
            raise unsupported("a TIME that is finer than microseconds", self._origin())
        if self._accept("WITHOUT"):
            self._expect("TIME")
            self._expect("ZONE")
        return types.TimeType(precision)

    def sized_string(self, kind: type[types.SizedStringType] = types.CharType) -> DataType:
        """Spark ignores the length everywhere but in the tables of a catalog."""
        if not self._accept("("):
            raise self._error("DATATYPE_MISSING_SIZE", "This type needs a length, or use STRING.")
        length = self._size()
        self._expect(")")
        return kind(length) if self._lengths else types.STRING

    def interval(self) -> DataType:
        for kind in (types.YearMonthIntervalType, types.DayTimeIntervalType):
            names = [name.upper() for name in kind.field_names]
            if self.word in names:
                start = end = names.index(self.take().upper())
                if self._accept("TO"):
                    if self.word not in names[start + 1 :]:
                        raise self._syntax_error("a smaller unit of the same kind")
                    end = names.index(self.take().upper())
                return kind(start, end)
        raise unsupported("the type INTERVAL without units", self._origin())

    def array(self) -> DataType:
        element = self.data_type()
        self._expect(">")
        return types.ArrayType(element)

    def map(self) -> DataType:
        key = self.data_type()
        self._expect(",")
        value = self.data_type()
        self._expect(">")
        return types.MapType(key, value)

    def struct(self) -> DataType:
        result = StructType() if self.word == ">" else self.fields()
        self._expect(">")
        return result

    def fields(self) -> DataType:
        fields = [self._field()]
        while self._accept(","):
            fields.append(self._field())
        return StructType(fields)

    def _field(self) -> StructField:
        if not re.fullmatch(r"\w*[^\W\d]\w*|`.*`", self.word, re.DOTALL):
            raise self._syntax_error("the name of a field")
        name = self.take()
        if name.startswith("`"):
            name = name[1:-1].replace("``", "`")
        self._accept(":")
        field = StructField(name, self.data_type())
        if self._accept("NOT"):
            self._expect("NULL")
            field.nullable = False
        if self._accept("COMMENT"):
            if len(self.word) < 2 or self.word[0] not in "'\"":
                raise self._syntax_error("a string")
            from .statements import parse_string

            field.metadata = {"comment": parse_string(self.take())}
        return field


_PARAMETERIZED: dict[str, Callable[[_Reader], DataType]] = {
    **dict.fromkeys(("DECIMAL", "DEC", "NUMERIC"), _Reader.decimal),
    **dict.fromkeys(("CHAR", "CHARACTER"), _Reader.sized_string),
    "VARCHAR": lambda reader: reader.sized_string(types.VarcharType),
    "TIME": _Reader.time,
    "INTERVAL": _Reader.interval,
    "ARRAY": _Reader.array,
    "MAP": _Reader.map,
    "STRUCT": _Reader.struct,
}
