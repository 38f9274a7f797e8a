"""Functions that give a changed copy of a variant."""

from collections.abc import Sequence
from typing import Any

from .. import types as t
from ..errors import SparkRuntimeException
from ..expressions import TRUE, Expr
from .casts import cast
from .coercion import expect
from .nested import exactly
from .python_values import python_call
from .registry import Invocation, function
from .variant_values import decode, encode, has_part, path_steps

# An index past an array's end fills the gap with nulls.
_MAX_GAP = 1 << 24


def _steps(path: str, *, may_be_root: bool = False) -> list[int | str]:
    steps = path_steps(path)
    if steps is None or not (steps or may_be_root):
        message = f"`{path}` is not a path to a part of a variant, such as `$.a[0]`."
        raise SparkRuntimeException("INVALID_VARIANT_PATH", message)
    return steps


def _require(value: Any, kind: type, path: str) -> None:
    if not isinstance(value, kind):
        message = f"`{path}` needs an {'array' if kind is list else 'object'} where there is none."
        raise SparkRuntimeException("VARIANT_PATH_TYPE_MISMATCH", message)


def _add(parent: Any, steps: Sequence[int | str], part: Any) -> None:
    """Make a path that is missing from its first step on."""
    first, *rest = steps
    if rest:
        inner: Any = [] if isinstance(rest[0], int) else {}
        _add(inner, rest, part)
        part = inner
    if isinstance(first, str):
        parent[first] = part
    elif first - len(parent) > _MAX_GAP:
        raise SparkRuntimeException("VARIANT_SIZE_LIMIT", f"The index {first} is too large.")
    else:
        parent += [None] * (first - len(parent)) + [part]


def _edit(action: str, root: Any, path: str, steps: list[Any], part: Any, creates: bool) -> None:
    parent = value = root
    for depth, step in enumerate(steps):
        _require(value, list if isinstance(step, int) else dict, path)
        if not has_part(value, step):
            if creates and action != "array_append":
                _add(value, steps[depth:], part)
            return
        parent, value = value, value[step]
    if action == "array_append":
        _require(value, list, path)
        value.append(part)
    elif action == "set":
        parent[steps[-1]] = part
    elif isinstance(parent, list):
        parent.insert(steps[-1], part)
    else:
        raise SparkRuntimeException("VARIANT_DUPLICATE_KEY", f"There is a value at `{path}`.")


def _edited(name: str, *row: Any) -> str | None:
    if None in row:
        return None
    (variant, path, part, creates), action = row, name.partition("variant_")[2]
    root, steps = decode(variant), _steps(path, may_be_root=action == "array_append")
    try:
        _edit(action, root, path, steps, decode(part), creates)
    except SparkRuntimeException:
        if name.startswith("try_"):
            return None
        raise
    return encode(root)


def _with_flag(count: int) -> Any:
    def text(at: Invocation, args: Sequence[Expr]) -> str:
        return f"{at.name}({', '.join([arg.text for arg in (*args, TRUE)[:count]])})"

    return text


@function("variant_set", "try_variant_set", text=_with_flag(4))
def _set(at: Invocation, value: Expr, path: Expr, part: Expr, creates: Expr = TRUE) -> Expr:
    args = [
        exactly(at, value, t.VARIANT),
        expect(at, path, t.STRING),
        cast(at.context, part, t.VARIANT, origin=at.origin),
        exactly(at, creates, t.BOOLEAN),
    ]
    return python_call(at, _edited, args, t.VARIANT, at.name)


@function(
    "variant_insert", "try_variant_insert", "variant_array_append", "try_variant_array_append"
)
def _insert(at: Invocation, value: Expr, path: Expr, part: Expr) -> Expr:
    return _set(at, value, path, part)


def _without(variant: str | None, *paths: str | None) -> str | None:
    if variant is None:
        return None
    root = decode(variant)
    for *steps, last in [_steps(path) for path in paths if path is not None]:
        parent = root
        for step in steps:
            parent = parent[step] if has_part(parent, step) else None
        if has_part(parent, last):
            del parent[last]
    return encode(root)


@function("variant_delete")
def _delete(at: Invocation, value: Expr, path: Expr, *more: Expr) -> Expr:
    paths = [expect(at, each, t.STRING) for each in (path, *more)]
    return python_call(at, _without, [exactly(at, value, t.VARIANT), *paths], t.VARIANT)


def _without_nulls(variant: str | None, in_arrays: bool | None) -> str | None:
    def stripped(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: stripped(part) for key, part in value.items() if part is not None}
        if isinstance(value, list):
            return [stripped(each) for each in value if each is not None or not in_arrays]
        return value

    return None if variant is None or in_arrays is None else encode(stripped(decode(variant)))


@function("variant_strip_nulls", text=_with_flag(2))
def _strip_nulls(at: Invocation, value: Expr, in_arrays: Expr = TRUE) -> Expr:
    args = [exactly(at, value, t.VARIANT), exactly(at, in_arrays, t.BOOLEAN)]
    return python_call(at, _without_nulls, args, t.VARIANT)
