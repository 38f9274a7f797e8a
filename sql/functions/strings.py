"""Functions of text and bytes. Positions are counted from 1."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
    name_or_value,
    optional,
    with_defaults,
)
from .basics import lit


def ascii(col: ColumnOrName) -> Column:
    """The code of the first character."""
    return call("ascii", col)


def base64(col: ColumnOrName) -> Column:
    """Bytes as Base64 text."""
    return call("base64", col)


def bit_length(col: ColumnOrName) -> Column:
    """The size in bits."""
    return call("bit_length", col)


def btrim(str: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The text without spaces, or the characters of `trim`, at either end."""
    return call("btrim", str, trim)


def char(col: ColumnOrName) -> Column:
    """The character with a code below 256."""
    return call("char", col)


def char_length(str: ColumnOrName) -> Column:
    """The number of characters."""
    return call("char_length", str)


def character_length(str: ColumnOrName) -> Column:
    """The number of characters."""
    return call("character_length", str)


def concat(*cols: ColumnOrName) -> Column:
    """Texts, bytes or arrays end to end. NULL if any is."""
    return call("concat", *cols)


def concat_ws(sep: str, *cols: ColumnOrName) -> Column:
    """The values that are not NULL, with a separator between them."""
    return call("concat_ws", lit(sep), *cols)


def contains(left: ColumnOrName, right: ColumnOrName) -> Column:
    """Whether `left` has `right` in it."""
    return call("contains", left, right)


def decode(col: ColumnOrName, charset: str) -> Column:
    """Bytes as text."""
    return call("decode", col, lit(charset))


def elt(*inputs: ColumnOrName) -> Column:
    """The value at the position that the first argument gives among the others."""
    return call("elt", *inputs)


def encode(col: ColumnOrName, charset: str) -> Column:
    """Text as bytes."""
    return call("encode", col, lit(charset))


def endswith(str: ColumnOrName, suffix: ColumnOrName) -> Column:
    """Whether the text ends with another."""
    return call("endswith", str, suffix)


def find_in_set(str: ColumnOrName, str_array: ColumnOrName) -> Column:
    """The position of an item in a list with commas, or 0."""
    return call("find_in_set", str, str_array)


def format_number(col: ColumnOrName, d: int) -> Column:
    """A number with `d` places and commas between thousands."""
    return call("format_number", col, lit(d))


def format_string(format: str, *cols: ColumnOrName) -> Column:
    """Values put into a format of `printf`."""
    return call("format_string", lit(format), *cols)


def initcap(col: ColumnOrName) -> Column:
    """The text with a capital at the start of each word, and no other."""
    return call("initcap", col)


def instr(
    str: ColumnOrName,
    substr: Column | str,
    start: Column | int | None = None,
    occurrence: Column | int | None = None,
) -> Column:
    """The position of a piece of text, or 0."""
    return call("instr", str, lit(substr), optional(start), optional(occurrence))


def is_valid_utf8(str: ColumnOrName) -> Column:
    """Whether the text is valid UTF-8."""
    return call("is_valid_utf8", str)


def lcase(str: ColumnOrName) -> Column:
    """The text in lower case."""
    return call("lcase", str)


def left(str: ColumnOrName, len: ColumnOrName) -> Column:
    """The first characters."""
    return call("left", str, len)


def length(col: ColumnOrName) -> Column:
    """The number of characters, or of bytes."""
    return call("length", col)


def levenshtein(left: ColumnOrName, right: ColumnOrName, threshold: int | None = None) -> Column:
    """How many edits make one text the other, or -1 if over `threshold`."""
    return call("levenshtein", left, right, optional(threshold))


def locate(substr: str, str: ColumnOrName, pos: int = 1) -> Column:
    """The position of a piece of text, from `pos` on, or 0."""
    return call("locate", lit(substr), str, lit(pos))


def lower(col: ColumnOrName) -> Column:
    """The text in lower case."""
    return call("lower", col)


def lpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """The text filled at its start, or cut, to a length."""
    return call("lpad", col, lit(len), lit(pad))


def make_valid_utf8(str: ColumnOrName) -> Column:
    """The text with invalid bytes replaced."""
    return call("make_valid_utf8", str)


def octet_length(col: ColumnOrName) -> Column:
    """The size in bytes."""
    return call("octet_length", col)


def overlay(
    src: ColumnOrName, replace: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int = -1
) -> Column:
    """The text with another written over it from `pos` on."""
    return call("overlay", src, replace, name_or_value(pos), name_or_value(len))


def position(substr: ColumnOrName, str: ColumnOrName, start: ColumnOrName | None = None) -> Column:
    """The position of a piece of text, from `start` on, or 0."""
    return call("position", substr, str, start)


def printf(format: ColumnOrName, *cols: ColumnOrName) -> Column:
    """Values put into a format."""
    return call("printf", format, *cols)


def quote(col: ColumnOrName) -> Column:
    """The text as a literal of SQL."""
    return call("quote", col)


def repeat(col: ColumnOrName, n: ColumnOrName | int) -> Column:
    """The text `n` times."""
    return call("repeat", col, name_or_value(n))


def replace(src: ColumnOrName, search: ColumnOrName, replace: ColumnOrName | None = None) -> Column:
    """The text with each `search` replaced, or removed."""
    return call("replace", src, search, replace)


def reverse(col: ColumnOrName) -> Column:
    """Text or an array backwards."""
    return call("reverse", col)


def right(str: ColumnOrName, len: ColumnOrName) -> Column:
    """The last characters."""
    return call("right", str, len)


def rpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """The text filled at its end, or cut, to a length."""
    return call("rpad", col, lit(len), lit(pad))


def soundex(col: ColumnOrName) -> Column:
    """The code of how an English name sounds."""
    return call("soundex", col)


def split_part(src: ColumnOrName, delimiter: ColumnOrName, partNum: ColumnOrName) -> Column:
    """One of the parts between delimiters. A negative number counts from the end."""
    return call("split_part", src, delimiter, partNum)


def startswith(str: ColumnOrName, prefix: ColumnOrName) -> Column:
    """Whether the text starts with another."""
    return call("startswith", str, prefix)


def substr(str: ColumnOrName, pos: ColumnOrName, len: ColumnOrName | None = None) -> Column:
    """The characters from a position on. A negative one counts from the end."""
    return call("substr", str, pos, len)


def substring(str: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int) -> Column:
    """Some characters from a position on. A negative one counts from the end."""
    return call("substring", str, name_or_value(pos), name_or_value(len))


def substring_index(str: ColumnOrName, delim: str, count: int) -> Column:
    """The text before the n-th delimiter, or after it if counted from the end."""
    return call("substring_index", str, lit(delim), lit(count))


def to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The bytes that text spells in hex, base64 or utf-8."""
    return call("to_binary", col, format)


def to_char(col: ColumnOrName, format: ColumnOrName) -> Column:
    """A number, a time or bytes as text in a format."""
    return call("to_char", col, format)


def to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    """The decimal that text spells in a format."""
    return call("to_number", col, format)


def to_varchar(col: ColumnOrName, format: ColumnOrName) -> Column:
    """A number, a time or bytes as text in a format."""
    return call("to_varchar", col, format)


def translate(srcCol: ColumnOrName, matching: str, replace: str) -> Column:
    """The text with each character of `matching` changed to the same one of `replace`."""
    return call("translate", srcCol, lit(matching), lit(replace))


def try_to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """`to_binary`, with NULL for invalid text."""
    return call("try_to_binary", col, format)


def try_to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    """`to_number`, with NULL for invalid text."""
    return call("try_to_number", col, format)


def try_validate_utf8(str: ColumnOrName) -> Column:
    """The text, or NULL if it is not valid UTF-8."""
    return call("try_validate_utf8", str)


def ucase(str: ColumnOrName) -> Column:
    """The text in upper case."""
    return call("ucase", str)


def unbase64(col: ColumnOrName) -> Column:
    """The bytes that Base64 text spells."""
    return call("unbase64", col)


def unhex(col: ColumnOrName) -> Column:
    """The bytes that hexadecimal digits spell, or null if there is another character."""
    return call("unhex", col)


def upper(col: ColumnOrName) -> Column:
    """The text in upper case."""
    return call("upper", col)


def validate_utf8(str: ColumnOrName) -> Column:
    """The text, which must be valid UTF-8."""
    return call("validate_utf8", str)


def trim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """Without spaces, or the characters of `trim`, at either end."""
    return call("trim", *([] if trim is None else [trim]), col)


def ltrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """Without spaces, or the characters of `trim`, at the start."""
    return call("ltrim", *([] if trim is None else [trim]), col)


def rtrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """Without spaces, or the characters of `trim`, at the end."""
    return call("rtrim", *([] if trim is None else [trim]), col)


def mask(
    col: ColumnOrName,
    upperChar: ColumnOrName | None = None,
    lowerChar: ColumnOrName | None = None,
    digitChar: ColumnOrName | None = None,
    otherChar: ColumnOrName | None = None,
) -> Column:
    """The text with its letters and digits hidden."""
    return call(
        "mask",
        col,
        *with_defaults((upperChar, "X"), (lowerChar, "x"), (digitChar, "n"), (otherChar, None)),
    )


def chr(n: ColumnOrName) -> Column:
    """The character with a code below 256."""
    return call("chr", n)


def to_base32(col: ColumnOrName) -> Column:
    """Bytes as Base32 text."""
    return call("to_base32", col)


def from_base32(col: ColumnOrName) -> Column:
    """The bytes that Base32 text spells."""
    return call("from_base32", col)


def jaro_winkler_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    """How alike two texts are, from 0 to 1."""
    return call("jaro_winkler_similarity", left, right)


def randstr(length: Column | int, seed: Column | int | None = None) -> Column:
    """Random letters and digits."""
    return call("randstr", lit(length), optional(seed))


def sentences(
    string: ColumnOrName, language: ColumnOrName | None = None, country: ColumnOrName | None = None
) -> Column:
    """The words of each sentence."""
    return call("sentences", string, *with_defaults((language, ""), (country, "")))


def collate(col: ColumnOrName, collation: str) -> Column:
    """The text under a collation, to be compared, searched or sorted at once."""
    return call("collate", col, lit(collation))


def collation(col: ColumnOrName) -> Column:
    """The name of the text's collation."""
    return call("collation", col)
