"""Paths into JSON text, as `get_json_object` follows them."""

import functools
import re
from typing import Any

from .json_text import MALFORMED, as_text, parse_or_malformed, written

_STEP = re.compile(r"\s*(?:\[(\*|\d+)\]|\.\s*([^.\[]+)|\['([^']+)'\])")

# A field's name, an index, or None for every element.
Step = str | int | None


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
    return [_Quoted(each) if type(each) is str else each for each in together]


class _Quoted(str):
    __slots__ = ()


def at_path(text: str | None, path: str | None) -> str | None:
    """What `get_json_object` gives."""
    steps = None if path is None else path_steps(path)
    if text is None or steps is None or (value := parse_or_malformed(text)) is MALFORMED:
        return None
    found = _matches(value, steps, nested=False, flat=False)
    return (
        ",".join(as_text(written(v) if isinstance(v, _Quoted) else v) for v in found)
        if found
        else None
    )
