"""A Param in one line, from which its getter, setter, default and check follow.

    class _KMeansParams(HasMaxIter, HasSeed):
        k = param(INT, "the number of clusters (> 1).", 2, above(1))
        initMode = param(STRING, "how to start.", "k-means||", one_of("k-means||", "random"))
        _param_defaults = {"maxIter": 20}

A default may be a function of the object. Declare an inherited Param again to give it another
check. A `getK` or `setK` that is written out is kept. `self.getOrDefault(self.k)` is typed, and
`self._optional(self.weightCol)` gives None for what is unset or empty. As in Spark, a type is
checked when it is set, and a value when it is used: by `fit`, `transform`, `evaluate` or `save`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from .converters import TypeConverters
from .params import NO_DEFAULT, Param, Params

T = TypeVar("T")

ANY: Callable[[Any], Any] = TypeConverters.identity
BOOL = TypeConverters.toBoolean
INT, INTS = TypeConverters.toInt, TypeConverters.toListInt
FLOAT, FLOATS = TypeConverters.toFloat, TypeConverters.toListFloat
FLOAT_LISTS = TypeConverters.toListListFloat
STRING, STRINGS = TypeConverters.toString, TypeConverters.toListString
VECTOR, MATRIX = TypeConverters.toVector, TypeConverters.toMatrix


class Check(NamedTuple):
    """Which values are valid. `wanted` completes "It must be ..."."""

    wanted: str
    accepts: Callable[[Any], bool]


def at_least(low: float) -> Check:
    """`low` or more."""
    return Check(f"at least {low}", lambda value: value >= low)


def above(low: float) -> Check:
    """More than `low`."""
    return Check(f"above {low}", lambda value: value > low)


def between(low: float, high: float, ends: str = "[]") -> Check:
    """In an interval, which `ends` such as "(]" can open."""
    left_out = [end for end, mark in zip((low, high), ends, strict=True) if mark in "()"]
    return Check(
        f"in {ends[0]}{low}, {high}{ends[1]}",
        lambda value: low <= value <= high and value not in left_out,
    )


def one_of(*choices: str, any_case: bool = False) -> Check:
    """One of some words. With `any_case`, the value keeps the case that it was given in."""
    fold = str.lower if any_case else str
    return Check(f"one of {', '.join(choices)}", lambda value: fold(value) in map(fold, choices))


class DeclaredParam(Param[T]):
    """Takes its name from the class that it is declared in, and gives that class its methods."""

    check: Check | None = None

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

        def get(self: Params) -> Any:
            return self.getOrDefault(name)

        def set(self: Params, value: Any) -> Params:
            return self._set(**{name: value})

        for method in (get, set):
            verb = method.__name__
            method.__doc__ = f"{verb.title()} `{name}`: {self.doc}"
            method.__name__ = verb + name[0].upper() + name[1:]
            method.__qualname__ = f"{owner.__qualname__}.{method.__name__}"
            if not hasattr(owner, method.__name__):
                setattr(owner, method.__name__, method)


def param(
    kind: Callable[[Any], T], doc: str, default: Any = NO_DEFAULT, check: Check | None = None
) -> Param[T]:
    """Declare a Param in the body of a class."""
    declared = DeclaredParam(Params._dummy(), "", doc, kind)
    declared.default, declared.check = default, check
    return declared
