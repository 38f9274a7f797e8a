"""`sentences`, which finds the ends of sentences and of words where Java does.

Each character is replaced by a letter for its class, and patterns are matched against those.
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterator

from ..errors import unsupported
from ..expressions import Expr, Literal
from ..types import STRING, ArrayType
from .python_values import python_call
from .registry import Invocation, function
from .text_calls import text_of, with_defaults

_EMPTY = Literal("", STRING)
_IGNORED = "i"

# a: a small letter, A: another letter, 0: a digit, x: a symbol, |: a danda, P: a paragraph's end.
_AFTER_PERIOD = """[.)"]*(?:  +(?=a)| +(?=A)| *(?=[("x]+[aA]))"""
# If only symbols follow the last period, Java makes a sentence of it alone.
_SYMBOLS_TO_END = r"""[.)"]*+(?:[(x]| [("x])[("x]*\Z"""
_SENTENCE_END = re.compile(
    rf"""![!.)"]* *P?|\| *|P|\.(?:{_AFTER_PERIOD}|(?={_SYMBOLS_TO_END}))"""
    rf"|[^.](?=\.{_SYMBOLS_TO_END})"
)
_IN_SENTENCES = {
    **dict.fromkeys("!?\u3002\uff01\uff1f", "!"),
    **dict.fromkeys(".\uff0e", "."),
    **dict.fromkeys("\"'", '"'),
    **dict.fromkeys("\t\r\f\n\u2028", " "),
    **dict.fromkeys("\u0964\u0965", "|"),
    ",": ",",
    "\u2029": "P",
    "Ll": "a",
    "L": "A",
    "N": "0",
    "Zs": " ",
    "Ps": "(",
    "Pi": "(",
    "Pe": ")",
    "Pf": ")",
    **dict.fromkeys(("Mn", "Me", "Cf"), _IGNORED),
}

# a: a letter, 0: a digit, m: a mark, K, k, h: kanji, katakana and hiragana, v: a sign of kana.
_LETTERS = r"""(?:am*)+(?:[-".](?:am*)+)*\|?"""
_DIGITS = r"""(?:0m*)+(?:[",.](?:0m*)+)*"""
_TAIL = f"(?:{_DIGITS}{_LETTERS})*(?:{_DIGITS}%?)?"
_WORD = re.compile(f"(?:{_LETTERS}|[$.](?!m)|(?=0)){_TAIL}|v*k[kv]*|v*h[hv]*|v+|K+|.m*")
_IN_WORDS = {
    **dict.fromkeys("\"'", '"'),
    **dict.fromkeys("\u00ad\u2027", "-"),
    **dict.fromkeys(",\u066b", ","),
    **dict.fromkeys("%&\u00a2\u066a\u2030\u2031", "%"),
    **dict.fromkeys("\u0964\u0965", "|"),
    ".": ".",
    "#": "$",
    "L": "a",
    "Mc": "a",
    "N": "0",
    "Mn": "m",
    "Me": "m",
    "Pd": "-",
    "Pc": "-",
    "Sc": "$",
    "Cf": _IGNORED,
}
_JAPANESE = re.compile(
    "(?P<K>[\u3005\u4e00-\u9fa5\uf900-\ufa2d])|(?P<k>[\u30a1-\u30fa\u30fd\u30fe])"
    "|(?P<h>[\u3041-\u3094\u309d\u309e])|(?P<v>[\u3099-\u309c\u30fb\u30fc])"
)


def _class_in(classes: dict[str, str], character: str) -> str:
    category = unicodedata.category(character)
    major = classes.get(category[0]) if category[0] in "LN" else None
    return (
        (character not in "LN" and classes.get(character)) or classes.get(category) or major or "x"
    )


@functools.lru_cache(maxsize=4096)
def _in_sentences(character: str) -> str:
    return _class_in(_IN_SENTENCES, character)


@functools.lru_cache(maxsize=4096)
def _in_words(character: str) -> str:
    script = _JAPANESE.match(character)
    return (script and script.lastgroup) or _class_in(_IN_WORDS, character)


def _pieces(text: str, class_of: Callable[[str], str], pattern: re.Pattern[str]) -> Iterator[str]:
    """The text, cut at the end of each match."""
    places = [place for place, each in enumerate(text) if class_of(each) != _IGNORED]
    classes, start = "".join([class_of(text[place]) for place in places]), 0
    for found in pattern.finditer(classes):
        if found.end() < len(places):
            yield text[start : (start := places[found.end()])]
    if text:
        yield text[start:]


def _is_word(piece: str) -> bool:
    return piece[0] <= "\uffff" and (piece[0].isalpha() or piece[0].isdecimal())


def _sentences(text: str | None, language: str | None) -> list[list[str]] | None:
    if text is None:
        return None
    if (language or "").lower() == "th":
        raise unsupported("`sentences` in Thai, which needs a dictionary")
    return [
        list(filter(_is_word, _pieces(sentence, _in_words, _WORD)))
        for sentence in _pieces(text, _in_sentences, _SENTENCE_END)
    ]


@function("sentences", text=with_defaults(None, "", ""))
def sentences(at: Invocation, text: Expr, language: Expr = _EMPTY, country: Expr = _EMPTY) -> Expr:
    args = [text_of(at, each) for each in (text, language, country)]
    return python_call(at, _sentences, args[:2], ArrayType(ArrayType(STRING, False), False))
