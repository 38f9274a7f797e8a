"""The narrow operations of a task, fused into as few loops as possible.

Runs of per-record steps are compiled into one generator. That saves a hand-over for each
record and step, and unlike the built-in `map`, a generator cannot mistake a `StopIteration`
from the user's function for the end of the data.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...actors.failures import blame
from ...storage.spill import spooled

if TYPE_CHECKING:
    from .evaluation import Evaluation

# The kind, the function and the call site. A plain tuple, since it is pickled for every stage.
Step = tuple[str, Any, str]

# One line of code for each per-record kind. A line that ends in a colon opens a loop.
_PER_RECORD = {
    "map": "x = {f}(x)",
    "filter": "if not {f}(x): continue",
    "flatMap": "for x in {f}(x):",
    "keyBy": "x = ({f}(x), x)",
    "keys": "x = x[0]",
    "values": "x = x[1]",
    "mapValues": "x = (x[0], {f}(x[1]))",
    "flatMapValues": "for x in zip(repeat(x[0]), {f}(x[1])):",
}
# The other kinds call their function once for each partition, with these arguments.
PARTITION = "partition"  # rows
INDEXED = "indexed"  # index, rows
OPERATOR = "operator"  # index, rows, evaluation

# Python allows twenty nested blocks.
_MAX_FUSED_STEPS = 16
# Generators nest on the C stack, so a longer chain is broken by finishing its first part.
MAX_NESTED_STEPS = 100
_FIRST_STEP_LINE = 4


def apply_steps(
    steps: Sequence[Step], index: int, rows: Iterator[Any], evaluation: "Evaluation"
) -> Iterator[Any]:
    """The rows after all the steps."""
    nested = 0
    for group in _groups(steps):
        if nested == MAX_NESTED_STEPS:
            rows, nested = iter(spooled(rows, evaluation.workspace)), 0
        nested += 1
        kinds, functions, sites = zip(*group, strict=True)
        if kinds[0] in _PER_RECORD:
            rows = _fused(kinds)(rows, sites, *functions)
        else:
            arguments = {
                PARTITION: (rows,),
                INDEXED: (index, rows),
                OPERATOR: (index, rows, evaluation),
            }
            rows = _call(functions[0], arguments[kinds[0]], sites[0])
    return rows


def _groups(steps: Sequence[Step]) -> Iterator[list[Step]]:
    for per_record, run in itertools.groupby(steps, lambda step: step[0] in _PER_RECORD):
        while group := list(itertools.islice(run, _MAX_FUSED_STEPS if per_record else 1)):
            yield group


def _call(
    function: Callable[..., Iterable[Any]], arguments: tuple[Any, ...], site: str
) -> Iterator[Any]:
    try:
        rows = function(*arguments)
        if rows is None:
            raise TypeError("the function returned None; it must yield rows, or return an iterable")
        yield from rows
    except GeneratorExit:
        raise
    except BaseException as error:
        blame(error, site)
        raise


def _blame_line(error: BaseException, sites: Sequence[str]) -> None:
    assert error.__traceback__ is not None
    step = error.__traceback__.tb_lineno - _FIRST_STEP_LINE
    if 0 <= step < len(sites):
        blame(error, sites[step])


@functools.lru_cache(maxsize=256)
def _fused(kinds: tuple[str, ...]) -> Callable[..., Iterator[Any]]:
    names = [f"f{number}" for number in range(len(kinds))]
    lines = [f"def fused(rows, sites, {', '.join(names)}):", " try:", "  for x in rows:"]
    indent = "   "
    for kind, name in zip(kinds, names, strict=True):
        lines.append(indent + _PER_RECORD[kind].format(f=name))
        indent += " " * lines[-1].endswith(":")
    lines += [
        f"{indent}yield x",
        " except BaseException as error:",
        "  blame_line(error, sites)",
        "  raise",
    ]
    scope: dict[str, Any] = {
        "__name__": __name__,
        "blame_line": _blame_line,
        "repeat": itertools.repeat,
    }
    exec("\n".join(lines), scope)
    return scope["fused"]  # type: ignore[no-any-return]
