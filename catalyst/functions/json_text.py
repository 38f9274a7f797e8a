"""JSON as Spark reads and rewrites it.

An object is a tuple of pairs, since keys may repeat. A number with a fraction is a Decimal.
"""

import functools
import json
import math
import re
from decimal import Decimal
from typing import Any

# What `parse` gives for text that is not JSON.
MALFORMED = object()
_STRINGS = re.compile(r""""(?:[^"\\]|\\.)*"|'((?:[^'\\]|\\.)*)'""", re.DOTALL)
_IN_QUOTES = re.compile(r'\\.|"', re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u00(..)|.)")
_STEP = re.compile(r"\s*(?:\[(\*|\d+)\]|\.\s*([^.\[]+)|\['([^']+)'\])")
BLANKS = " \t\r\n"

# A field's name, an index, or None for every element.
Step = str | int | None


def _refuse(word: str) -> float:
    raise ValueError(word)


@functools.cache
def _decoder(for_records: bool) -> json.JSONDecoder:
    return json.JSONDecoder(
        object_pairs_hook=tuple,
        parse_float=Decimal,
        parse_constant=float if for_records else _refuse,
        strict=for_records,
    )


def _double_quoted(string: re.Match[str]) -> str:
    if string[1] is None:
        return string[0]
    swaps = {'"': '\\"', "\\'": "'"}
    return '"' + _IN_QUOTES.sub(lambda part: swaps.get(part[0], part[0]), string[1]) + '"'


def parse(text: str, *, for_records: bool = False, single_quotes: bool = True) -> Any:
    """The first value in a text. `from_json` allows NaN, the others raw control characters."""
    try:
        return _decoder(for_records).raw_decode(text.lstrip(BLANKS))[0]
    except (ValueError, ArithmeticError, RecursionError):
        if single_quotes and "'" in text:
            requoted = _STRINGS.sub(_double_quoted, text)
            return parse(requoted, for_records=for_records, single_quotes=False)
        return MALFORMED


def _java_double(value: float) -> str:
    if not math.isfinite(value):
        return f'"{json.dumps(value)}"'
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, exponent = format(Decimal(repr(value)).normalize(), "e").split("e")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"


def written(value: Any) -> str:
    """A value as compact JSON."""
    match value:
        case tuple():
            return "{" + ",".join(f"{written(key)}:{written(part)}" for key, part in value) + "}"
        case list():
            return f"[{','.join(map(written, value))}]"
        case Decimal() | float():
            return _java_double(float(value))
    text = json.dumps(value, ensure_ascii=False)
    return _ESCAPE.sub(lambda found: f"\\u00{found[1].upper()}" if found[1] else found[0], text)


def as_text(value: Any) -> str:
    """A string itself, and anything else as JSON. Half of a surrogate pair becomes `?`."""
    text = value if isinstance(value, str) else written(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


@functools.lru_cache(maxsize=256)
def path_steps(path: str) -> tuple[Step, ...] | None:
    """The steps of a path such as `$.a[0]`, or None if it can match nothing."""
    if not path.startswith("$"):
        return None
    steps: list[Step] = []
    position = 1
    while position < len(path):
        found = _STEP.match(path, position)
        if not found or (name := found[2] or found[3]) == "*":
            return None
        steps.append(name or (None if found[1] == "*" else int(found[1])))
        position = found.end()
    return tuple(steps)


def _flattened(value: Any) -> list[Any]:
    return (
        [leaf for each in value for leaf in _flattened(each)]
        if isinstance(value, list)
        else [value]
    )


def _matches(value: Any, steps: tuple[Step, ...], *, nested: bool, flat: bool) -> list[Any]:
    """What a path leads to. A `nested` wildcard keeps its brackets around a single match."""
    if not steps:
        return _flattened(value) if flat else [value]
    step, rest = steps[0], steps[1:]
    if isinstance(step, str):
        fields = value if isinstance(value, tuple) else ()
        named = (part for key, part in fields if key == step and part is not None)
        return next(filter(None, (_matches(p, rest, nested=nested, flat=flat) for p in named)), [])
    if not isinstance(value, list):
        return []
    before_wildcard = rest[:1] == (None,)
    if step is not None:
        nested, flat = nested or before_wildcard, flat and not before_wildcard
        return _matches(value[step], rest, nested=nested, flat=flat) if step < len(value) else []
    if before_wildcard:
        rest, nested, flat = rest[1:], True, True
    groups = [
        found for each in value if (found := _matches(each, rest, nested=not flat, flat=flat))
    ]
    together = [each for group in groups for each in group]
    if len(groups) > 1 or (groups and nested):
        return [together]
    # A string that a wildcard finds keeps its quotes.
    return [_Quoted(each) if isinstance(each, str) else each for each in together]


class _Quoted(str):
    __slots__ = ()


def at_path(text: str | None, path: str | None) -> str | None:
    """What `get_json_object` gives."""
    steps = None if path is None else path_steps(path)
    if text is None or steps is None or (value := parse(text)) is MALFORMED:
        return None
    found = _matches(value, steps, nested=False, flat=False)
    return (
        ",".join(as_text(written(v) if isinstance(v, _Quoted) else v) for v in found)
        if found
        else None
    )
