"""Pickling what the driver sends to tasks, and saying what is to blame when that fails."""

import contextlib
import copyreg
import functools
import io
import marshal
import threading
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import cloudpickle

from ...errors import PySparkException, PySparkPicklingError
from .sites import with_source
from .steps import Step

_MAX_SEARCH_DEPTH = 20
_MAX_SEARCH_ITEMS = 10_000
_local = threading.local()


@contextlib.contextmanager
def collecting_references() -> Iterator[list[object]]:
    """The shared variables that this thread pickles meanwhile. They must outlive the pickle."""
    outer = getattr(_local, "references", None)
    _local.references = found = []  # type: ignore[var-annotated]
    try:
        yield found
    finally:
        _local.references = outer


def note_reference(variable: object) -> None:
    """Called by a shared variable that is being pickled."""
    if (references := getattr(_local, "references", None)) is not None:
        references.append(variable)


def _reduce_code(code: types.CodeType) -> tuple[Any, ...]:
    return marshal.loads, (marshal.dumps(code),)


class _CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps the file names of functions, which cloudpickle drops and tracebacks need."""

    def __init__(self, file: io.BytesIO) -> None:
        self.dispatch_table = {
            **copyreg.dispatch_table,
            **cloudpickle.Pickler._dispatch_table,
            types.CodeType: _reduce_code,
        }
        super().__init__(file)


def dump_steps(steps: Sequence[Step]) -> bytes:
    """The steps in one pickle, so that their functions go on sharing their globals."""
    try:
        _CodePickler(buffer := io.BytesIO()).dump(steps)
        return buffer.getvalue()
    except Exception as error:
        for _, function, site in steps:
            if _fails(function):
                raise _closure_error(function, site) from None
        raise PySparkPicklingError(f"The job's functions cannot be pickled: {error}") from None


def data_error(value: object, what: str, error: Exception) -> PySparkPicklingError:
    """The error for data that cannot be sent."""
    path, culprit, problem = _culprit(value)
    if problem is None:
        return PySparkPicklingError(f"{what} cannot be pickled: {error}")
    where = f"It holds {path.lstrip('.')}," if path else "It is"
    return PySparkPicklingError(
        f"{what} cannot be sent to executors.\n  {where} {_type_name(culprit)}: {problem}"
    )


def _closure_error(function: object, site: str) -> PySparkPicklingError:
    path, culprit, problem = _culprit(function)
    advice = "Create it inside mapPartitions(), so that each task makes its own."
    if isinstance(problem, PySparkException):
        advice = str(problem)
    elif isinstance(problem.__cause__ if problem else None, RecursionError):
        advice = "It is nested too deeply."
    return PySparkPicklingError(
        f"The function given to {site.partition(' at ')[0]}() cannot be sent to executors.\n"
        f"  {with_source(site)}\n"
        f"  It captures {path.lstrip('.') or 'itself'}, {_type_name(culprit)}, which cannot be "
        "pickled.\n"
        f"  {advice}"
    )


def _type_name(value: object) -> str:
    kind = type(value)
    short = kind.__module__ in ("builtins", "__main__") or kind.__module__.startswith("minispark.")
    name = kind.__qualname__ if short else f"{kind.__module__}.{kind.__qualname__}"
    return f"an {name}" if name.lower().startswith((*"aeio", "rdd")) else f"a {name}"


def _fails(value: object) -> Exception | None:
    try:
        cloudpickle.dumps(value)
    except Exception as error:
        return error
    return None


def _culprit(root: object) -> tuple[str, object, Exception | None]:
    """Follow what cannot be pickled inwards, and return the way there."""
    path, value, problem = "", root, _fails(root)
    seen = {id(root)}
    for _ in range(_MAX_SEARCH_DEPTH):
        for name, part in islice(_parts(value), _MAX_SEARCH_ITEMS):
            if id(part) not in seen and (failure := _fails(part)):
                seen.add(id(part))
                # A variable's name is enough to find it, whichever function it is in.
                path = name if name[:1].isidentifier() else path + name
                value, problem = part, failure
                break
        else:
            break
    return path, value, problem


def _parts(value: Any) -> Iterable[tuple[str, object]]:
    if getattr(type(value), "_driver_only", False):
        return ()
    if isinstance(value, functools.partial):
        return [("", part) for part in (value.func, *value.args, *value.keywords.values())]
    if isinstance(value, types.MethodType):
        return [("self", value.__self__), ("", value.__func__)]
    if isinstance(value, types.BuiltinMethodType):
        return [("self", value.__self__)]
    if isinstance(value, types.FunctionType):
        return _variables(value)
    if isinstance(value, Mapping):
        return ((f"[{key!r:.40}]", item) for key, item in value.items())
    if isinstance(value, list | tuple | set | frozenset):
        return ((f"[{index}]", item) for index, item in enumerate(value))
    slots = [name for name in getattr(type(value), "__slots__", ()) if hasattr(value, name)]
    attributes = {
        **getattr(value, "__dict__", {}),
        **{name: getattr(value, name) for name in slots},
    }
    parts = [(f".{name}", item) for name, item in attributes.items() if name != "_abc_impl"]
    return [*parts, ("", type(value))]


def _variables(function: types.FunctionType) -> Iterator[tuple[str, object]]:
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # An empty cell.
            yield name, cell.cell_contents
    names = reversed(code.co_varnames[: code.co_argcount])
    yield from zip(names, reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    for name in cloudpickle.cloudpickle._extract_code_globals(code):
        if name in function.__globals__:
            yield name, function.__globals__[name]
