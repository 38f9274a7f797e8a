"""The rules for names, literals and parameters."""

import functools
from collections.abc import Mapping

from .. import types
from ..errors import analysis_error
from ..expressions import Literal
from ..syntax import Function, Term, TypedLiteral
from . import intervals
from .cursor import BYTES, NUMERAL, QUOTED, STRING, Cursor
from .literals import binary_literal, number_literal, string_literal
from .type_strings import read_type

_DATETIMES = {
    "DATE": types.DATE,
    "TIME": types.TIME,
    "TIMESTAMP": types.TIMESTAMP,
    "TIMESTAMP_LTZ": types.TIMESTAMP,
    "TIMESTAMP_NTZ": types.TIMESTAMP_NTZ,
}


class AtomRules(Cursor):
    def term(self) -> Term:
        """Any expression."""
        raise NotImplementedError

    def name(self) -> str:
        """One identifier."""
        start = self.start
        first, *more = self._name_parts()
        if more:
            message = "This name cannot have several parts."
            raise self.error("IDENTIFIER_TOO_MANY_NAME_PARTS", message, start)
        return first

    def dotted_name(self) -> tuple[str, ...]:
        """Identifiers with dots between them."""
        parts = self._name_parts()
        while self.word == "." and self.is_name(1):
            self.take()
            parts += self._name_parts()
        return parts

    def _name_parts(self) -> tuple[str, ...]:
        if self.accept(QUOTED):
            return (self._prev.text,)
        if not self.is_name():
            raise self.syntax_error("a name")
        if self.word == "IDENTIFIER" and self.peek() == "(":
            self.take()
            inner = AtomRules(self._constant_text(self.wrapped(self.term)))
            parts = inner.dotted_name()
            inner.expect_end()
            return parts
        start, name = self.start, self.take_written()
        if not name.isascii():
            raise self.error("INVALID_IDENTIFIER", f"Put backticks around {name}.", start)
        return (name,)

    def _constant_text(self, term: Term) -> str:
        if isinstance(term, Literal) and isinstance(term.value, str):
            return term.value
        if isinstance(term, Function) and term.name in ("||", "concat"):
            return "".join(map(self._constant_text, term.args))
        raise self.refusal("IDENTIFIER() of anything but strings and their concatenation")

    def data_type(self, *, lengths: bool = False) -> types.DataType:
        """A type. `lengths` keeps CHAR and VARCHAR."""
        data_type, end = read_type(self.sql, self.start, lengths=lengths)
        while self.start < end:
            self.take()
        if self._prev.end + 1 != end:
            raise self.error("PARSE_SYNTAX_ERROR", "Put a space after the type.", self._prev.start)
        return data_type

    def string(self) -> str:
        """Adjacent strings are one. Two quotes with nothing between them are a quote."""
        if self.word in (":", "?"):
            return self._constant_text(self.parameter())
        if self.word != STRING:
            raise self.syntax_error("a string")
        value = ""
        while self.accept(STRING):
            token = self._prev
            value += token.text
            quote = self.sql[token.start]
            if quote in "'\"" and self.sql.startswith(quote, token.end + 1):
                value += quote
        return value

    def is_number(self, ahead: int = 0) -> bool:
        """Whether a number without a sign starts at some token."""
        word = self.peek(ahead)
        return word == NUMERAL or (word == "." and self.peek(ahead + 1) == NUMERAL)

    def _number_text(self) -> str:
        point = "." if self.accept(".") else ""
        if self.word != NUMERAL or (point and "." in self._curr.text):
            raise self.syntax_error("a number")
        return point + self.take_written()

    def number(self) -> Literal:
        """A number, perhaps negative."""
        return number_literal(("-" if self.accept("-") else "") + self._number_text())

    def whole_number(self) -> int:
        """An integer, perhaps negative."""
        start, value = self.start, self.number().value
        if not isinstance(value, int):
            raise self.error("PARSE_SYNTAX_ERROR", "Expected a whole number.", start)
        return value

    def binary(self) -> Literal:
        """`X'..'`."""
        self.expect(BYTES)
        return binary_literal(self._prev.text)

    def typed_literal(self) -> Term:
        """A word and then a string."""
        start, word = self.start, self.take()
        text = self.string()
        if word in _DATETIMES:
            return TypedLiteral(text, _DATETIMES[word], self.span(start))
        if word == "X":
            return binary_literal(text)
        message = f"There are no literals of the type {word}."
        raise self.error("UNSUPPORTED_TYPED_LITERAL", message, start)

    def _is_amount(self, ahead: int) -> bool:
        """Whether an amount and its unit start at some token."""
        ahead += self.peek(ahead) in ("+", "-")
        ahead += self.peek(ahead) in (".", ":")
        is_value = self.peek(ahead) in (NUMERAL, STRING, "?") or self.peek(ahead - 1) == ":"
        return is_value and self.peek(ahead + 1) in intervals.UNIT_WORDS

    def interval(self) -> Literal | None:
        """An interval, or None if the word INTERVAL is a name here."""
        if not self._is_amount(1):
            if self.peek() != STRING:
                return None
            self.take()
            return intervals.interval_of_text(self.string())
        self.take()
        amounts: list[tuple[str, str]] = []
        while self._is_amount(0):
            negated = self.word in ("+", "-") and self.take() == "-"
            is_number = self.is_number()
            amount = self._number_text() if is_number else self.string().strip()
            unit = self.take()
            if self.accept("TO"):
                if self.word not in intervals.UNIT_WORDS:
                    raise self.syntax_error("a unit")
                last = self.take()
                if is_number or amounts or self._is_amount(0):
                    message = "An interval with TO takes one string, as in '1 02' DAY TO HOUR."
                    raise self.error("_LEGACY_ERROR_TEMP_0027", message)
                return intervals.interval_of_range(amount, unit, last, negated)
            if negated:
                amount = amount[1:] if amount.startswith("-") else f"-{amount}"
            amounts.append((amount, unit))
        return intervals.interval_of_units(amounts)

    @functools.cached_property
    def _marker_numbers(self) -> dict[int, int]:
        indexes = [index for index, word in enumerate(self.words) if word == "?"]
        return {index: number for number, index in enumerate(indexes)}

    def parameter(self) -> Term:
        """The value that was given for `?` or `:name`."""
        start, index, given = self.start, self._index, self.parameters
        if self.take() == ":":
            name = self.name()
            if self._marker_numbers:
                message = "A statement cannot have both `?` and named parameters."
                raise analysis_error("INVALID_QUERY_MIXED_QUERY_PARAMETERS", message)
            if isinstance(given, Mapping) and name in given:
                return given[name]
        elif given and not isinstance(given, Mapping) and self._marker_numbers[index] < len(given):
            return given[self._marker_numbers[index]]
        message = "This parameter has no value. Give it one in `args`."
        raise analysis_error("UNBOUND_SQL_PARAMETER", message, self.span(start))

    def string_term(self) -> Literal:
        """A string, as a literal."""
        return string_literal(self.string())
