"""Splits text into statements, at the semicolons that are outside strings and comments."""

from typing import NamedTuple

from .cursor import scan


class Piece(NamedTuple):
    """A statement without its semicolon, and where it starts in its script."""

    text: str
    start: int


def split_script(script: str) -> tuple[list[Piece], Piece | None]:
    """The statements that a semicolon ends, and one that is left open after them.

    After a quote or a comment that is not closed, everything belongs to the open one.
    """
    pieces = []
    first: int | None = None
    lexemes, unread = scan(script)
    for lexeme in lexemes:
        if lexeme.word != ";":
            first = lexeme.start if first is None else first
        elif first is not None:
            pieces.append(Piece(script[first : lexeme.start], first))
            first = None
    first = unread if first is None else first
    return pieces, None if first is None else Piece(script[first:].rstrip(), first)


def statements_of(script: str) -> list[Piece]:
    """All the statements of a whole script. The last needs no semicolon."""
    pieces, last = split_script(script)
    return [*pieces, last] if last else pieces
