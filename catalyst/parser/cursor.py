"""The tokens of a statement, from sqlglot's Spark dialect, and a place among them.

The subclasses of `Cursor` hold the grammar. sqlglot's parser cannot: it accepts what Spark rejects,
rewrites calls, literals and pipes, and takes no subclass where its compiled build is installed.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple, TypeVar

from sqlglot.dialects.spark import Spark
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from ..errors import AnalysisException, Origin, ParseException, unsupported
from ..syntax import Term
from .literals import NUMBER

T = TypeVar("T")
Parameters = Sequence[Term] | Mapping[str, Term] | None

# The words of tokens that are neither keywords nor operators. No keyword is in lower case.
END, STRING, BYTES, NUMERAL, QUOTED, HINT = "end", "string", "bytes", "numeral", "quoted", "hint"
_KINDS = {
    TokenType.STRING: STRING,
    TokenType.RAW_STRING: STRING,
    TokenType.NATIONAL_STRING: "unknown",
    TokenType.HEX_STRING: BYTES,
    TokenType.IDENTIFIER: QUOTED,
    TokenType.HINT: HINT,
}
_OPERATORS = ("<=>", "<=", ">=", "<>", "!=", "==", "!<", "!>", "<<", ">>", ">>>")
_PUNCTUATION = ("||", "|>", "::", "->", "=>")
_LOOKAHEAD = 6
_is_word = re.compile(r"\w+").fullmatch
_DIALECT = Spark()


class _Tokenizer(Spark.Tokenizer):
    """Spark reserves no word, so all words are alike, and a number keeps its suffix."""

    KEYWORDS: ClassVar[dict[str, TokenType]] = {
        **dict.fromkeys((*_OPERATORS, *_PUNCTUATION), TokenType.OPERATOR),
        "/*+": TokenType.HINT,
    }
    NUMERIC_LITERALS: ClassVar[dict[str, str]] = {}
    TOKENS_PRECEDING_HINT: ClassVar[set[TokenType]] = set(TokenType)


def _tokenize(text: str) -> list[Token]:
    try:
        return _Tokenizer(_DIALECT).tokenize(text)
    except TokenError:
        rest = text[scan(text)[1] :]
    place = str(Origin(text, len(text) - len(rest), len(text)))
    if rest.startswith("/*") and rest.count("/*") > rest.count("*/"):
        raise ParseException("UNCLOSED_BRACKETED_COMMENT", "A comment is not closed.", place)
    if rest.startswith(("x'", "X'")) and "'" in rest[2:]:
        raise ParseException("INVALID_TYPED_LITERAL", "This is not hexadecimal.", place)
    raise ParseException("PARSE_SYNTAX_ERROR", "A quote is not closed.", place)


def _word(token: Token, text: str) -> str:
    if text[token.start].isdigit():
        written = text[token.start : token.end + 1]
        return NUMERAL if NUMBER.fullmatch(written) else written.upper()
    return _KINDS.get(token.token_type) or token.text.upper()


class Lexeme(NamedTuple):
    """A token's word, its text without quotes or escapes, and its span."""

    word: str
    text: str
    start: int
    end: int


def scan(text: str) -> tuple[list[Lexeme], int | None]:
    """The tokens of any text, and where the part that has none starts, if there is such a part."""
    tokenizer, unread = _Tokenizer(_DIALECT), None
    try:
        tokenizer.tokenize(text)
    except TokenError:
        done = tokenizer.tokens[-1].end + 1 if tokenizer.tokens else 0
        unread = len(text) - len(text[done:].lstrip())
    return [Lexeme(_word(t, text), t.text, t.start, t.end + 1) for t in tokenizer.tokens], unread


class Cursor:
    """A place in a statement. `word` is the next token in upper case, or else its kind."""

    def __init__(self, text: str, parameters: Parameters = None) -> None:
        self.sql = text
        self.parameters = parameters
        self._tokens = _tokenize(text)
        self._tokens_size = len(self._tokens)
        self.words = [_word(token, text) for token in self._tokens] + [END] * _LOOKAHEAD
        self._tokens.append(Token(TokenType.UNKNOWN, "", start=len(text), end=len(text) - 1))
        self._move_to(0)

    def _move_to(self, index: int) -> None:
        self._index = index = min(index, self._tokens_size)
        self._prev, self._curr = self._tokens[index - 1], self._tokens[index]
        self.word = self.words[index]

    def _advance(self, count: int = 1) -> None:
        self._move_to(self._index + count)

    def peek(self, ahead: int = 1) -> str:
        """A word after the next."""
        return self.words[self._index + ahead]

    def take(self) -> str:
        """Pass a token, and give its word."""
        word = self.word
        self._advance()
        return word

    def take_written(self) -> str:
        """Pass a token, and give it as it was written."""
        self._advance()
        return self.sql[self._prev.start : self._prev.end + 1]

    def accept(self, first: str, *more: str) -> bool:
        """Pass some words, if they all come next."""
        if self.word != first:
            return False
        if more and tuple(self.words[self._index + 1 : self._index + 1 + len(more)]) != more:
            return False
        self._advance(1 + len(more))
        return True

    def expect(self, *words: str) -> None:
        """Pass some words, which must come next."""
        for word in words:
            if not self.accept(word):
                raise self.syntax_error(f"`{word}`")

    def expect_end(self) -> None:
        """Nothing may be left."""
        if self.word != END:
            raise self.syntax_error("the end of the statement")

    def listed(self, parse: Callable[[], T]) -> tuple[T, ...]:
        """One or more, with commas."""
        items = [parse()]
        while self.accept(","):
            items.append(parse())
        return tuple(items)

    def wrapped(self, parse: Callable[[], T]) -> T:
        """One, in parentheses."""
        self.expect("(")
        result = parse()
        self.expect(")")
        return result

    def wrapped_list(self, parse: Callable[[], T]) -> tuple[T, ...]:
        """One or more, with commas, in parentheses."""
        return self.wrapped(lambda: self.listed(parse))

    def after_parentheses(self, index: int) -> int:
        """The index of the token after the parenthesis that closes the one at `index`."""
        depth = 0
        for position in range(index, self._tokens_size):
            word = self.words[position]
            depth += (word == "(") - (word == ")")
            if not depth:
                return position + 1
        return self._tokens_size

    def is_name(self, ahead: int = 0) -> bool:
        """Whether a token can be an identifier."""
        word = self.peek(ahead)
        return word == QUOTED or bool(not word.islower() and _is_word(word))

    @property
    def start(self) -> int:
        """Where in the text the next token is."""
        return self._curr.start

    @property
    def last_start(self) -> int:
        """Where in the text the last token that was passed is."""
        return self._prev.start

    def span(self, start: int) -> Origin:
        """From some place to the end of the last token that was passed."""
        return Origin(self.sql, start, self._prev.end + 1)

    def here(self) -> Origin:
        """The next token."""
        return Origin(self.sql, self.start, self._curr.end + 1)

    def error(self, condition: str, message: str, start: int | None = None) -> ParseException:
        """An error at the next token, or in what was passed since `start`."""
        origin = self.here() if start is None else self.span(start)
        return ParseException(condition, message, str(origin))

    def syntax_error(self, wanted: str) -> ParseException:
        """The error for a next token that is not what the grammar wants."""
        written = self.sql[self.start : self._curr.end + 1]
        found = f"`{written}`" if written else "the end of the text"
        return self.error("PARSE_SYNTAX_ERROR", f"Expected {wanted}, but found {found}.")

    def refusal(self, what: str) -> AnalysisException:
        """The error for syntax of Spark's that is not supported."""
        return unsupported(what, self.here())
