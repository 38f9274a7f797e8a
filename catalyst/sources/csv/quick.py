"""The vectorised way to cut a block into fields: Arrow's parser, where it agrees with ours."""

import functools
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .arrays import characters
from .grammar import BLANKS, grammar_of
from .options import Dialect

# Stands in for a separator that Arrow cannot take.
_UNIT_SEPARATOR = "\x1f"


def _coded(text: str) -> str:
    return "".join(rf"\x{byte:02x}" for byte in text.encode())


def _has_match(block: bytes, pattern: str) -> bool:
    """RE2 goes through a block several times faster than `re`, and lets other threads run."""
    ends = pa.py_buffer(bytes(4) + len(block).to_bytes(4, "little"))
    whole = pa.Array.from_buffers(pa.binary(), 1, [None, ends, pa.py_buffer(block)])
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())


@functools.lru_cache(maxsize=64)
def _plain_forms(dialect: Dialect) -> list[tuple[str, str]]:
    """For each escape that Arrow can be given, a pattern for the blocks that it reads right."""
    sep, q, e = map(_coded, dialect[:3])
    breaks = r"\r\n" if dialect.multi_line is False else ""
    trims = dialect.trims_left or dialect.trims_right

    def block(bare: str, inner: str, ends: str = "") -> str:
        quoted = f"(?:[^{q}{e}{breaks}]|{inner})*"
        if trims:  # Arrow does not say which fields had quotes, so those must need no trimming.
            edge = rf"(?:[^{q}{e}\x00-\x20]|{ends or inner})"
            quoted = f"(?:{edge}(?:{quoted}{edge})?)?"
        field = rf"(?:{q}{quoted}{q}|{bare})"
        return rf"\A{field}(?:[{sep}\r\n]{field})*\z"

    # A quote inside a field without quotes is plain text.
    rest = "" if trims else rf"[^{sep}\r\n]*"
    bare = rf"(?:[^{sep}{q}\r\n]{rest}){'*' if trims else '?'}"
    doubled = q + q if dialect.doubles else r"[^\x00-\xff]"
    idle_escape = rf"|{e}[^{q}{e}\r\n]" if e else ""
    forms = [("", block(bare, doubled + idle_escape, doubled))]
    if e:
        forms.append((dialect.escape, block(rf"[^{sep}{q}{e}\r\n]*", f"{e}[{q}{e}]")))
    return forms


def well_formed_escape(block: bytes, dialect: Dialect) -> str | None:
    """The escape with which Arrow reads a block as we do, or "" for none; or else None."""
    marks = dialect.separator + dialect.quote + dialect.escape
    if len(dialect.separator) > 1 or not marks.isascii():
        return None
    if (comment := dialect.comment.encode()) and (
        block.startswith(comment) or b"\n" + comment in block or b"\r" + comment in block
    ):
        return None
    if not dialect.quote or dialect.quote.encode() not in block:
        return ""
    return next((e for e, pattern in _plain_forms(dialect) if _has_match(block, pattern)), None)


def _with_plain_marks(block: bytes, dialect: Dialect) -> tuple[bytes, Dialect] | None:
    """The block with a separator of one byte, and with the usual line ends."""
    if line_end := dialect.line_end:
        has_quotes = dialect.quote and dialect.quote.encode() in block
        block, ends = block.replace(line_end.encode(), b"\n"), block.count(line_end.encode())
        if b"\r" in block or block.count(b"\n") != ends:
            return None
        dialect = dialect._replace(line_end=None)
        if has_quotes and line_end != "\n":
            dialect = dialect._replace(multi_line=False)
    if len(separator := dialect.separator.encode()) > 1:
        if _UNIT_SEPARATOR.encode() in block or not dialect.separator.strip(BLANKS):
            return None
        block = block.replace(separator, _UNIT_SEPARATOR.encode())
        dialect = dialect._replace(separator=_UNIT_SEPARATOR)
    return block, dialect


def quick_fields(
    block: bytes, dialect: Dialect, wanted: Iterable[int], first_extra: int, *, skips_empty: bool
) -> tuple[int, dict[int, Any]] | None:
    """The width of all records, and their first, `wanted` and extra fields; or None if unsure."""
    plain = _with_plain_marks(block, dialect)
    if plain is None or block.startswith(b"\xef\xbb\xbf"):
        return None
    block, marks = plain
    if (escape := well_formed_escape(block, marks)) is None:
        return None
    sample = block[: block.find(b"\n", 2048) + 1 or None].decode()
    if (first := next(grammar_of(marks).records(sample), None)) is None:
        return None
    width = len(first.fields)
    positions = sorted({0, *(n for n in wanted if n < width), *range(first_extra, width)})
    try:
        table = _parsed(block, marks, escape, width, positions)
    except pa.ArrowInvalid:
        return None
    columns = dict(zip(positions, (each.chunk(0) for each in table.columns), strict=True))
    if _may_have_blank_rows(block, marks, columns[0], skips_empty):
        return None
    for position, texts in columns.items():
        if marks.separator != dialect.separator and b"\x1f" in characters(texts).to_pybytes():
            texts = pc.replace_substring(texts, _UNIT_SEPARATOR, dialect.separator)
        columns[position] = _trimmed(texts, dialect)
    return width, columns


def _parsed(block: bytes, dialect: Dialect, escape: str, width: int, positions: list[int]) -> Any:
    names = [str(n) for n in positions]
    return pyarrow.csv.read_csv(
        pa.py_buffer(block),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(width)))
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            escape_char=escape or False,
            newlines_in_values=True,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=names,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    ).combine_chunks()


def _may_have_blank_rows(block: bytes, dialect: Dialect, first: Any, skips_empty: bool) -> bool:
    if not first.null_count and pc.min(first).as_py() > "!":
        return False
    marks = _coded(dialect.separator) * skips_empty
    return _has_match(block, rf"(?:\A|[\r\n])[\x00-\x09\x0b\x0c\x0e-\x20{marks}]+(?:[\r\n]|\z)")


def _trimmed(texts: Any, dialect: Dialect) -> Any:
    if not (dialect.trims_left or dialect.trims_right):
        return texts
    trimmed = pc.ascii_ltrim(texts, BLANKS) if dialect.trims_left else texts
    trimmed = pc.ascii_rtrim(trimmed, BLANKS) if dialect.trims_right else trimmed
    was_filled, is_filled = (pc.binary_length(each).cast(pa.bool_()) for each in (texts, trimmed))
    return pc.if_else(pc.and_not(was_filled, is_filled), pa.nulls(len(texts), texts.type), trimmed)
