"""One statement as a PostgreSQL driver writes it, and the same in Spark's spelling."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..catalyst.parser.cursor import END, NUMERAL, QUOTED, STRING, Lexeme, scan
from ..catalyst.parser.scripts import Piece
from ..sql.terms import quoted
from .wire import NOT_SUPPORTED, SYNTAX_ERROR, SqlError

PARAMETER = "parameter"
_MAX_PARAMETERS = 65535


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
        """Each token keeps its place where it can, so that errors point into the client's text."""
        if self.words[0] in ("SET", "RESET"):  # The value is free text.
            return self.text
        edits = []
        for word, text, start, end in self.tokens:
            written = self.text[start:end]
            if word == PARAMETER:
                edits.append(Edit(start, end, "?".ljust(end - start)))
            elif word == "?":
                message = "Parameters are written as $1, $2 and so on."
                raise SqlError(SYNTAX_ERROR, message, P=str(self.offset + start + 1))
            elif word == STRING and written[0] in "Ee":
                edits.append(Edit(start, start + 1, " "))
            elif word == QUOTED and written[0] == '"':
                if "\\" in written:  # To the driver it is a letter, and to Spark an escape.
                    raise SqlError(NOT_SUPPORTED, "Put a name that has a backslash in backticks.")
                edits.append(Edit(start, end, quoted(text).ljust(end - start)))
        return edited(self.text, edits)


def name_of(token: Lexeme) -> str:
    """A name or a value as PostgreSQL reads it: in lower case, unless it is in quotes."""
    return token.text if token.word in (QUOTED, STRING) else token.text.lower()


def _index(number: str) -> int:
    if len(number) > len(str(_MAX_PARAMETERS)) or not 1 <= int(number) <= _MAX_PARAMETERS:
        raise SqlError("42P02", f"Parameters go from $1 to ${_MAX_PARAMETERS}.")
    return int(number) - 1
