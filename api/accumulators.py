"""Values that tasks add to and the driver reads.

A task's additions count once, when it first succeeds for its partition: never for a failed
attempt, a speculative twin or a recomputation. Those made while computing a cached partition
count once for as long as the RDD stays persisted.
"""

import copy
import itertools
import threading
import weakref
from collections import deque
from typing import Any, Generic, TypeVar

from ..errors import PySparkRuntimeError
from ..storage.batches import dump_value, read_records
from .engine.closures import note_reference

T = TypeVar("T")

_ids = itertools.count()
_on_driver: "weakref.WeakValueDictionary[int, Accumulator[Any]]" = weakref.WeakValueDictionary()
_merging = threading.RLock()
# In a slot: the additions of the running task, then of each cached partition that it is inside.
_scopes: list[dict[int, Any]] = []


class AccumulatorParam(Generic[T]):
    """Says how values of some type add up."""

    def zero(self, value: T) -> T:
        """The value that adding changes nothing by, shaped like `value`."""
        raise NotImplementedError

    def addInPlace(self, value1: T, value2: T) -> T:
        """The sum of two values. It may change the first."""
        raise NotImplementedError


class AddingAccumulatorParam(AccumulatorParam[T]):
    """For any type with a `+=`."""

    def __init__(self, zero_value: T) -> None:
        self.zero_value = zero_value

    def zero(self, value: T) -> T:
        return self.zero_value

    def addInPlace(self, value1: T, value2: T) -> T:
        value1 += value2  # type: ignore[operator]
        return value1


class Accumulator(Generic[T]):
    """Made by `SparkContext.accumulator`."""

    def __init__(self, aid: int, value: T, accum_param: AccumulatorParam[T]) -> None:
        self.aid = aid
        self.accum_param = accum_param
        # In a task this is the zero, and the additions are kept in a scope.
        self._value = value
        self._waiting: deque[bytes] | None = None

    @property
    def value(self) -> T:
        """The sum so far. Only the driver can read or set it."""
        self._catch_up()
        return self._value

    @value.setter
    def value(self, value: T) -> None:
        with _merging:
            self._catch_up()
            self._value = value

    def add(self, term: T) -> None:
        """Add a term."""
        if self._waiting is None:
            scope = _scopes[-1]
            so_far = scope[self.aid] if self.aid in scope else copy.deepcopy(self._value)
            scope[self.aid] = self.accum_param.addInPlace(so_far, term)
        else:
            with _merging:
                self._value = self.accum_param.addInPlace(self._value, term)

    def __iadd__(self, term: T) -> "Accumulator[T]":
        self.add(term)
        return self

    def __str__(self) -> str:
        return str(self._value if self._waiting is None else self.value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        note_reference(self)
        return _restore, (self.aid, self.accum_param.zero(self._value), self.accum_param)

    def _catch_up(self) -> None:
        if self._waiting is None:
            raise PySparkRuntimeError(
                "A task can add to an accumulator, but cannot read or set it."
            )
        merge_updates(self._waiting)


def _restore(aid: int, zero: T, param: AccumulatorParam[T]) -> Accumulator[T]:
    return _on_driver.get(aid) or Accumulator(aid, zero, param)


def new_accumulator(value: T, param: AccumulatorParam[T], waiting: deque[bytes]) -> Accumulator[T]:
    """An accumulator on the driver, whose updates arrive in `waiting`."""
    accumulator = Accumulator(next(_ids), value, param)
    accumulator._waiting = waiting
    _on_driver[accumulator.aid] = accumulator
    return accumulator


def merge_updates(waiting: deque[bytes]) -> None:
    """Apply the updates that have arrived. It runs user code, so it is for the user's threads."""
    with _merging:
        while waiting:
            for aid, term in read_records([waiting.popleft()]):
                if accumulator := _on_driver.get(aid):
                    accumulator.add(term)


def open_scope() -> None:
    """Collect additions apart from those made so far."""
    _scopes.append({})


def close_scope(*, keep: bool) -> bytes:
    """The additions since `open_scope`, encoded. Encodings can be joined."""
    scope = _scopes.pop()
    return dump_value(list(scope.items())) if scope and keep else b""
