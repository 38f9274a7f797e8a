"""Finding and replacing plain text in strings, and LIKE."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence

from ..errors import IllegalArgumentException, analysis_error, unsupported
from ..expressions import Expr, Literal
from ..types import BINARY, BOOLEAN, DOUBLE, INT, STRING
from .building import call, fail, in_template
from .constants import constant_value
from .nested import exactly
from .registry import Invocation, apply, function
from .text_calls import alike, by_row, int_of, known, not_ascii, text_of, with_defaults

_EMPTY = Literal("", STRING)
_TESTS: dict[str, tuple[str, Callable[[bytes, bytes], bool]]] = {
    "contains": ("contains", bytes.__contains__),
    "startswith": ("starts_with", bytes.startswith),
    "endswith": ("ends_with", bytes.endswith),
}


@function(*_TESTS)
def contains(at: Invocation, value: Expr, part: Expr) -> Expr:
    args = alike(at, value, part)
    name, of_bytes = _TESTS[at.name]
    if args[0].type == BINARY:
        return by_row(at, of_bytes, args, BOOLEAN, nullable=True)
    return call(at, f"{name}({{0}}, {{1}})", args, BOOLEAN, exact=True)


def _nth_position(value: str, part: str, start: int, occurrence: int) -> int:
    """A negative start counts from the end, and searches backwards. Occurrences can overlap."""
    if occurrence < 1:
        message = f"The occurrence for `instr` must be positive, not {occurrence}."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE.OCCURRENCE", message)
    if not start or not part:
        return int(start != 0)
    places = range(start - 1, len(value)) if start > 0 else range(len(value) + start, -1, -1)
    found = (place + 1 for place in places if value.startswith(part, place))
    return next(itertools.islice(found, occurrence - 1, None), 0)


def _instr_text(at: Invocation, args: Sequence[Expr]) -> str:
    return with_defaults(None, None, *([None, "1"] if args[2:] else []))(at, args)


@function("instr", text=_instr_text)
def instr(
    at: Invocation, value: Expr, part: Expr, start: Expr | None = None, nth: Expr | None = None
) -> Expr:
    args = [text_of(at, value), text_of(at, part)]
    if start is None:
        return call(at, "instr({0}, {1})", args, INT)
    return by_row(at, _nth_position, [*args, int_of(at, start), int_of(at, nth, 1)], INT)


@function("locate", "position", text=with_defaults(None, None, "1"))
def locate(at: Invocation, part: Expr, value: Expr, start: Expr | None = None) -> Expr:
    if start is None:
        return instr(at, value, part)
    args = [text_of(at, value), text_of(at, part), int_of(at, start)]
    sql = (
        "CASE WHEN {2} IS NULL THEN 0 WHEN {0} IS NULL OR {1} IS NULL THEN NULL "
        "WHEN {2} < 1 THEN 0 WHEN {1} = '' THEN 1 "
        "ELSE coalesce(nullif(instr(substring({0}, {2}), {1}), 0) + {2} - 1, 0) END"
    )
    return call(at, sql, args, INT, nullable=args[0].nullable or args[1].nullable)


@function("find_in_set")
def find_in_set(at: Invocation, part: Expr, value: Expr) -> Expr:
    found = "coalesce(list_position(string_split({1}, ','), {0}), 0)"
    sql = f"CASE WHEN {{0}} IS NOT NULL AND {{1}} IS NOT NULL THEN {found} END"
    return call(at, sql, [text_of(at, part), text_of(at, value)], INT)


@function("replace", text=with_defaults(None, None, ""))
def replace(at: Invocation, value: Expr, old: Expr, new: Expr = _EMPTY) -> Expr:
    return call(at, "replace({0}, {1}, {2})", [text_of(at, e) for e in (value, old, new)], STRING)


@function("translate")
def translate(at: Invocation, value: Expr, old: Expr, new: Expr) -> Expr:
    return call(at, "translate({0}, {1}, {2})", [text_of(at, e) for e in (value, old, new)], STRING)


def _substring_index(value: str, separator: str, count: int) -> str:
    """Occurrences of the separator can overlap."""
    if not separator or not count:
        return ""
    if count < 0:
        return _substring_index(value[::-1], separator[::-1], -count)[::-1]
    position = -1
    for _ in range(count):
        position = value.find(separator, position + 1)
        if position < 0:
            return value
    return value[:position]


@function("substring_index")
def substring_index(at: Invocation, value: Expr, separator: Expr, count: Expr) -> Expr:
    args = [text_of(at, value), text_of(at, separator), int_of(at, count)]
    between, parts, sql = known(args[1]), known(args[2]), None
    if between and len(between) == 1 and parts:
        kept = f"string_split({{0}}, {{1}})[{f'1:{parts}' if parts > 0 else f'{parts}:'}]"
        sql = f"array_to_string({kept}, {in_template(between)})"
    return by_row(at, _substring_index, args, STRING, sql=sql)


@function("split_part")
def split_part(at: Invocation, value: Expr, separator: Expr, index: Expr) -> Expr:
    args = [text_of(at, value), text_of(at, separator), int_of(at, index)]
    guards = ""
    if not known(args[2]):
        zero = fail("INVALID_INDEX_OF_ZERO", "The first part is 1, so there is none at 0.")
        guards += f"WHEN {{2}} = 0 THEN {zero} "
    if not known(args[1]):
        guards += "WHEN {1} = '' THEN CASE WHEN {2} IN (1, -1) THEN {0} ELSE '' END "
    sql = (
        "CASE WHEN {0} IS NULL OR {1} IS NULL OR {2} IS NULL THEN NULL "
        f"{guards}ELSE coalesce(string_split({{0}}, {{1}})[{{2}}], '') END"
    )
    return call(at, sql, args, STRING, nullable=True)


def _distance(left: str, right: str) -> int:
    row = list(range(len(right) + 1))
    for number, one in enumerate(left, 1):
        above, row = row, [number]
        for column, other in enumerate(right):
            row.append(min(above[column] + (one != other), above[column + 1] + 1, row[-1] + 1))
    return row[-1]


@function("levenshtein")
def levenshtein(at: Invocation, left: Expr, right: Expr, most: Expr | None = None) -> Expr:
    args = [text_of(at, left), text_of(at, right)]
    by_bytes = f"{not_ascii('{0}')} OR {not_ascii('{1}')}"
    distance = by_row(at, _distance, args, INT, sql="levenshtein({0}, {1})", unless=by_bytes)
    if most is None:
        return distance
    sql = "CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN -1 END"
    return call(at, sql, [distance, int_of(at, most)], INT)


def _jaro_winkler(first: str, second: str) -> float:
    """Java compares UTF-16 units."""
    left, right = (memoryview(text.encode("utf-16-le")).cast("H") for text in (first, second))
    if left == right:
        return 1.0
    reach = max(max(len(left), len(right)) // 2 - 1, 0)
    taken: dict[int, int] = {}
    for position, character in enumerate(left):
        near = range(max(position - reach, 0), min(position + reach + 1, len(right)))
        place = next((n for n in near if right[n] == character and n not in taken), None)
        if place is not None:
            taken[place] = character
    if not (count := len(taken)):
        return 0.0
    swaps = sum(right[a] != right[b] for a, b in zip(taken, sorted(taken), strict=True)) / 2
    jaro = (count / len(left) + count / len(right) + (count - swaps) / count) / 3
    prefix = sum(left[:size] == right[:size] for size in range(1, 5))
    return jaro + prefix * 0.1 * (1 - jaro)


@function("jaro_winkler_similarity")
def jaro_winkler_similarity(at: Invocation, left: Expr, right: Expr) -> Expr:
    return by_row(at, _jaro_winkler, [text_of(at, left), text_of(at, right)], DOUBLE, nullable=True)


@functools.lru_cache(maxsize=256)
def _like_runs(pattern: str, escape: str) -> list[re.Pattern[str]]:
    """The parts between the `%` signs. Each has a fixed length, so no search has to back up."""
    runs, characters = [""], iter(pattern)
    for character in characters:
        if character == escape:
            escaped = next(characters, None)
            if escaped not in ("_", "%", escape):
                problem = "ESC_IN_THE_MIDDLE" if escaped else "ESC_AT_THE_END"
                message = f"In the pattern '{pattern}', {escape} must come before _, % or itself."
                raise analysis_error(f"INVALID_FORMAT.{problem}", message)
            runs[-1] += re.escape(escaped)
        elif character == "%":
            runs.append("")
        else:
            runs[-1] += "." if character == "_" else re.escape(character)
    runs[-1] += r"\Z"
    return [re.compile(run, re.DOTALL) for run in runs]


def _like(value: str, pattern: str, escape: str) -> bool:
    first, *others = _like_runs(pattern, escape)
    found = first.match(value)
    for run in others:
        found = found and run.search(value, found.end())
    return found is not None


def _like_text(at: Invocation, args: Sequence[Expr]) -> str:
    if at.name == "ilike":
        return f"ilike({args[0].text}, {args[1].text})"
    escapes = "".join(f" ESCAPE '{arg.text}'" for arg in args[2:] if arg.text != "\\")
    return f"{args[0].text} LIKE {args[1].text}{escapes}"


@function("like", "ilike", text=_like_text)
def like(at: Invocation, value: Expr, pattern: Expr, escape: Expr | None = None) -> Expr:
    mark = "\\" if escape is None else constant_value(escape, "The escape character")
    if not isinstance(mark, str) or len(mark) != 1:
        raise analysis_error("INVALID_ESCAPE_CHAR", "The escape of LIKE must be one character.")
    args = [text_of(at, value), text_of(at, pattern)]
    if at.name == "ilike":
        args = [apply(at.context, "lower", arg) for arg in args]
    written = known(args[1])
    args.append(Literal(mark, STRING))
    if written is None:
        return by_row(at, _like, args, BOOLEAN, sql="{0} LIKE {1}", unless="contains({1}, {2})")
    _like_runs(written, mark)
    sql: str | None = f"{{0}} LIKE {in_template(written)}"
    if mark in written:
        sql = f"{sql} ESCAPE {in_template(mark)}" if mark.isascii() and mark not in "%_" else None
    return by_row(at, _like, args, BOOLEAN, sql=sql).changed(operator="like")


def _several_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"{at.name.removesuffix('_')}({args[0].text})"


@function("likeany_", "likeall_", "notlikeany_", "notlikeall_", text=_several_text)
def like_several(at: Invocation, value: Expr, *patterns: Expr) -> Expr:
    """LIKE ANY and LIKE ALL."""
    tests = [apply(at.context, "like", value, pattern, origin=at.origin) for pattern in patterns]
    negation = "NOT " if at.name.startswith("not") else ""
    operator = " OR " if at.name.endswith("any_") else " AND "
    sql = operator.join(f"{negation}{{{position}}}" for position in range(len(tests)))
    return call(at, sql, tests, BOOLEAN, nullable=True, exact=True)


@function("collate")
def collate(at: Invocation, value: Expr, name: Expr) -> Expr:
    raise unsupported("a collation here. Use it right in a comparison, a search or ORDER BY")


@function("collation")
def collation(at: Invocation, value: Expr) -> Expr:
    exactly(at, value, STRING)
    return Literal("SYSTEM.BUILTIN.UTF8_BINARY", STRING)
