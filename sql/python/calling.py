"""Calls of a user's function, and the note of its input that an exception takes along."""

import contextlib
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...catalyst.context import Context
from ...catalyst.routines import Argument
from ...catalyst.types import StructField, StructType
from ...configs.sql_table import ARROW_BATCH_ROWS
from ..refusals import type_error

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 120
_SHORT.maxtuple = 12
_ALL_ROWS = 2**31 - 1


class Call(NamedTuple):
    """A function, and what a task needs to know to call it."""

    function: Any
    name: str
    # The types of its arguments, or of the columns of its table.
    takes: StructType
    keywords: tuple[str | None, ...]
    zone: str
    batch_rows: int

    def by_position(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function that takes all the arguments by position, and passes on the named by name."""
        names = [name for name in self.keywords if name]
        if not names:
            return function
        cut = len(self.keywords) - len(names)
        return lambda *args: function(*args[:cut], **dict(zip(names, args[cut:], strict=True)))

    def note(self, error: BaseException, given: str) -> None:
        """Say in an exception what the function was given."""
        if not any(note.startswith("  The input of") for note in getattr(error, "__notes__", ())):
            error.add_note(f"  The input of {self.name} was {given}")

    def note_row(self, error: BaseException, values: Iterable[Any]) -> None:
        """The same, for the arguments of one row."""
        pairs = zip(self.keywords, map(shortened, values), strict=True)
        self.note(error, f"({', '.join(f'{k}={v}' if k else v for k, v in pairs)})")

    def describe_batch(self, batch: Any) -> str:
        """The size and the first row of some of its input."""
        from ..convert.to_python import rows_of

        text = f"{batch.num_rows:,} row{'s' * (batch.num_rows != 1)}"
        with contextlib.suppress(Exception):  # Not every type has Python values.
            text += f", starting with {shortened(tuple(rows_of(batch.slice(0, 1), self.takes)[0]))}"
        return text

    def iterated(self, result: object) -> Iterator[Any]:
        """What a function that must yield has returned."""
        if not isinstance(result, Iterable) or hasattr(result, "shape"):
            raise self.wrong_result("an iterator", result)
        return iter(result)

    def wrong_result(self, wanted: str, result: object) -> Exception:
        """The error for a result of the wrong class."""
        message = f"`{self.name}` must give {wanted}, not {type(result).__name__}."
        return type_error("UDF_RETURN_TYPE", message)


class Feed:
    """Batches for a function that pulls them. A block around it notes the latest in an error."""

    def __init__(self, call: Call, batches: Iterable[Any]) -> None:
        self._call = call
        self._batches = iter(batches)
        self._latest: Any = None
        self.rows = 0

    def __iter__(self) -> "Feed":
        return self

    def __next__(self) -> Any:
        latest, self._latest = self._latest, None  # An error from below is not the function's.
        self._latest = batch = next(self._batches, None)
        if batch is None:
            self._latest = latest
            raise StopIteration
        self.rows += batch.num_rows
        return batch

    def __enter__(self) -> "Feed":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception) and self._latest is not None:
            self._call.note(cause_of(error), self._call.describe_batch(self._latest))


def cause_of(error: Exception) -> BaseException:
    """The exception that will be reported: a generator turns StopIteration into another."""
    return error.__cause__ if isinstance(error.__cause__, StopIteration) else error


def shortened(value: object) -> str:
    """A value as text of a line or so."""
    return _SHORT.repr(value)


def call_of(
    context: Context, function: Any, name: str, takes: StructType | Sequence[Argument]
) -> Call:
    """A call in a query, with some arguments or with a table."""
    keywords: tuple[str | None, ...] = ()
    if not isinstance(takes, StructType):
        keywords = tuple([each.keyword for each in takes])
        takes = StructType([StructField(f"_{n}", each.value.type) for n, each in enumerate(takes)])
    rows = context.settings[ARROW_BATCH_ROWS]
    return Call(function, name, takes, keywords, context.zone, rows if rows > 0 else _ALL_ROWS)
