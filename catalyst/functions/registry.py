"""The one table of functions. SQL names and the wrappers in `sql.functions` both end here."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..context import Context
from ..errors import Origin, analysis_error, suggestion
from ..expressions import Expr, Generator, Lambda, SortKey
from ..types import DataType
from .absent import why_absent


@dataclass(frozen=True, eq=False, repr=False)
class OpenLambda(Expr):
    """A lambda as a higher-order function receives it: its body is analyzed by `bind`.

    `bind` takes the type and the nullability of each parameter that the function can offer.
    """

    parameter_count: int
    bind: Callable[[Sequence[tuple[DataType, bool]]], Lambda]

    def _key(self) -> tuple[object, ...]:
        return (self.bind,)


@dataclass(frozen=True)
class Invocation:
    """Everything about a call but its arguments."""

    name: str
    context: Context
    origin: Origin | None = None
    distinct: bool = False
    ignore_nulls: bool | None = None
    within_group: tuple[SortKey, ...] = ()

    @property
    def ansi(self) -> bool:
        """Whether invalid input is an error."""
        return self.context.ansi


# Takes an `Invocation` and then the arguments, and gives the typed result.
Builder = Callable[..., Expr]
# Takes the invocation and the arguments, and gives the default column name.
Namer = Callable[[Invocation, Sequence[Expr]], str]
# As a `text`: the builder names its result itself.
OWN_TEXT = ""
B = TypeVar("B", bound=Builder)


@dataclass(frozen=True)
class Entry:
    build: Builder
    text: str | Namer | None
    fewest: int
    most: int | None
    options: frozenset[str]


_ENTRIES: dict[str, Entry] = {}


def function(
    *names: str, text: str | Namer | None = None, options: Sequence[str] = ()
) -> Callable[[B], B]:
    """Register a builder under some names. Its parameters say how many arguments it takes.

    `text` is the default column name, as a function or as a format string of the arguments' names;
    without it, that is the call as written. `options` lists which of `distinct`, `ignore_nulls`
    and `within_group` the builder heeds. Any other is refused.
    """

    def register(build: B) -> B:
        code = build.__code__
        most = code.co_argcount - 1
        fewest = most - len(build.__defaults__ or ())
        entry = Entry(
            build, text, fewest, None if code.co_flags & 0x04 else most, frozenset(options)
        )
        for name in names:
            assert name not in _ENTRIES, f"{name} is registered twice"
            _ENTRIES[name] = entry
        return build

    return register


@functools.cache
def entries() -> dict[str, Entry]:
    """All the functions. Each module of this package registers its own."""
    for module in pkgutil.iter_modules(importlib.import_module(__package__).__path__):
        importlib.import_module(f"{__package__}.{module.name}")
    return _ENTRIES


def invoke(invocation: Invocation, args: Sequence[Expr]) -> Expr:
    """The typed expression for a call, with the name that Spark gives it."""
    name = invocation.name
    entry = entries().get(name)
    if entry is None:
        near = why_absent(name) or suggestion(name, filter(str.isidentifier, entries()))
        raise analysis_error("UNRESOLVED_ROUTINE", f"minispark has no function `{name}`.{near}")
    if len(args) < entry.fewest or (entry.most is not None and len(args) > entry.most):
        counts = "or more" if entry.most is None else f"to {entry.most}"
        wanted = entry.fewest if entry.fewest == entry.most else f"{entry.fewest} {counts}"
        message = f"`{name}` takes {wanted} arguments, not {len(args)}."
        raise analysis_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
    given = {
        "distinct": invocation.distinct,
        "ignore_nulls": invocation.ignore_nulls is not None,
        "within_group": bool(invocation.within_group),
    }
    for option, is_given in given.items():
        if is_given and option not in entry.options:
            message = f"`{name}` cannot be used with {option.replace('_', ' ').upper()}."
            raise analysis_error("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message)
    if any(isinstance(arg, Generator) for arg in args):
        message = f"`{name}` cannot take a generator. Give that a column of its own first."
        raise analysis_error("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS", message)
    result = entry.build(invocation, *args)
    if entry.text == OWN_TEXT:
        return result
    return result.changed(text=_text(entry, invocation, args))


def _text(entry: Entry, invocation: Invocation, args: Sequence[Expr]) -> str:
    if callable(entry.text):
        return entry.text(invocation, args)
    texts = [arg.text for arg in args]
    if entry.text is not None:
        return entry.text.format(*texts)
    return f"{invocation.name}({'DISTINCT ' if invocation.distinct else ''}{', '.join(texts)})"


def apply(context: Context, name: str, *args: Expr, origin: Origin | None = None) -> Expr:
    """A plain call of any function or operator."""
    return invoke(Invocation(name, context, origin), args)
