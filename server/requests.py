"""One statement as a PostgreSQL driver writes it, and the same in Spark's spelling."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..catalyst.parser.cursor import END, NUMERAL, QUOTED, STRING, Lexeme, scan
from ..catalyst.parser.scripts import Piece
from ..sql.terms import quoted
from .wire import NOT_SUPPORTED, SYNTAX_ERROR, SqlError

PARAMETER = "parameter"
_MAX_PARAMETERS = 65535
_HEX_BYTES = re.compile(r"\\x[0-9a-fA-F]*")
_CASTS = {
    "BOOL": "BOOLEAN",
    "BYTEA": "BINARY",
    "DOUBLE PRECISION": "DOUBLE",
    "FLOAT4": "FLOAT",
    "FLOAT8": "DOUBLE",
    "INT2": "SMALLINT",
    "INT4": "INT",
    "INT8": "BIGINT",
    "TEXT": "STRING",
    "TIME WITHOUT TIME ZONE": "TIME",
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMP",
    "TIMESTAMP WITHOUT TIME ZONE": "TIMESTAMP_NTZ",
    "TIMESTAMPTZ": "TIMESTAMP",
    "VARCHAR": "STRING",
}
# Spark has these two names for narrower types, which would round a driver's value.
_PARAMETER_CASTS = _CASTS | {"FLOAT": "DOUBLE", "NUMERIC": ""}


class Edit(NamedTuple):
    """Other text for a span."""

    start: int
    end: int
    text: str


def edited(text: str, edits: Sequence[Edit]) -> str:
    """Text after some edits, which are in order."""
    parts, done = [], 0
    for start, end, new in edits:
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


class Request:
    """`tokens` has `$1`, `E'...'` and, if `quoted_names`, `"name"` as one token each."""

    def __init__(self, piece: Piece, quoted_names: bool) -> None:
        self.text, self.offset = piece
        self._quoted_names = quoted_names
        self.tokens = list(self._merged(scan(self.text)[0]))
        self.words = [token.word for token in self.tokens] or [END]
        # For each marker in turn, the index of its value.
        self.markers = [_index(token.text) for token in self.tokens if token.word == PARAMETER]

    def starts(self, *words: str) -> bool:
        """Whether some words are its first."""
        return tuple(self.words[: len(words)]) == words

    def from_token(self, index: int) -> "Request":
        """The statement that starts at a token."""
        start = self.tokens[index].start
        return Request(Piece(self.text[start:], self.offset + start), self._quoted_names)

    def _merged(self, lexemes: list[Lexeme]) -> Iterator[Lexeme]:
        held = None
        for lexeme in lexemes:
            if self._quoted_names and lexeme.word == STRING and self.text[lexeme.start] == '"':
                lexeme = lexeme._replace(word=QUOTED)
            joined = held and held.end == lexeme.start and self._joined(held, lexeme)
            if held and not joined:
                yield held
            held = joined or lexeme
        if held:
            yield held

    def _joined(self, first: Lexeme, second: Lexeme) -> Lexeme | None:
        both = second._replace(start=first.start)
        if (first.word, second.word) == ("$", NUMERAL) and second.text.isdecimal():
            return both._replace(word=PARAMETER)
        if (first.word, second.word) == ("E", STRING):
            return both
        quote = self.text[second.start]
        is_doubled = first.word == second.word and self.text[first.end - 1] == quote
        if is_doubled and first.word in (STRING, QUOTED):
            return both._replace(text=first.text + quote + second.text)
        return None

    def spark_text(self) -> str:
        """The statement for Spark's parser."""
        return edited(self.text, list(self._edits()))

    def position(self, place: int) -> int:
        """Where in the client's message a place in `spark_text` is."""
        grown = 0
        for start, end, new in self._edits():
            if start + grown + len(new) > place:
                return self.offset + min(place - grown, start)
            grown += len(new) - (end - start)
        return self.offset + place - grown

    def _edits(self) -> Iterator[Edit]:
        if self.words[0] in ("SET", "RESET"):  # The value is free text.
            return
        for index, (word, text, start, end) in enumerate(self.tokens):
            written = self.text[start:end]
            if word == PARAMETER:
                yield Edit(start, end, "? ")
            elif word == "?":
                message = "Parameters are written as $1, $2 and so on."
                raise SqlError(SYNTAX_ERROR, message, P=str(self.offset + start + 1))
            elif word == STRING and self.words[index + 1 : index + 3] == ["::", "BYTEA"]:
                if not _HEX_BYTES.fullmatch(text):
                    raise SqlError(NOT_SUPPORTED, "Write these bytes as X'00FF'.")
                yield Edit(start, end, f" X'{text[2:]}'")
            elif word == STRING and written[0] in "Ee":
                yield Edit(start, start + 1, " ")
            elif word == QUOTED and written[0] == '"':
                if "\\" in written:  # To the driver it is a letter, and to Spark an escape.
                    raise SqlError(NOT_SUPPORTED, "Put a name that has a backslash in backticks.")
                yield Edit(start, end, quoted(text))
            elif word == "::" and index:
                yield from self._cast(index)

    def _cast(self, index: int) -> Iterator[Edit]:
        """Drivers put casts to PostgreSQL's types after the values that they are given."""
        known = _PARAMETER_CASTS if self.words[index - 1] == PARAMETER else _CASTS
        for count in (4, 2, 1):
            named, after = self.tokens[index + 1 : index + 1 + count], index + 1 + count
            new = known.get(" ".join(token.word for token in named))
            if new is not None and self.words[after : after + 1] != ["("]:
                yield Edit(self.tokens[index].start, named[-1].end, new and f"::{new}")
                return


def name_of(token: Lexeme) -> str:
    """A name or a value as PostgreSQL reads it: in lower case, unless it is in quotes."""
    return token.text if token.word in (QUOTED, STRING) else token.text.lower()


def _index(number: str) -> int:
    if len(number) > len(str(_MAX_PARAMETERS)) or not 1 <= int(number) <= _MAX_PARAMETERS:
        raise SqlError("42P02", f"Parameters go from $1 to ${_MAX_PARAMETERS}.")
    return int(number) - 1
