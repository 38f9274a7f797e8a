"""A function as it is now, to be run in later jobs."""

from collections.abc import Callable
from typing import Any

from ...api.engine.closures import collecting_references, dump_steps, note_reference
from ...api.engine.sites import call_site
from ...storage.batches import load_value, wrap_pickle
from ..refusals import wrong_type


class Frozen:
    """Unpickles as the function. As in PySpark, what that captures is fixed when it is first used.

    So the functions that a loop makes each keep their own value of its variable.
    """

    def __init__(self, function: object, operation: str) -> None:
        site = f"{operation} at {call_site().partition(' at ')[2]}"
        with collecting_references() as self._shared_variables:
            self._code = wrap_pickle(dump_steps([(operation, function, site)]))

    def __reduce__(self) -> tuple[Any, ...]:
        note_reference(self)
        return _thawed, (self._code,)


def _thawed(code: bytes) -> Any:
    ((_, function, _),) = load_value(code)
    return function


def frozen(function: Callable[..., Any], operation: str) -> Any:
    """What stands for a function among the arguments of a runner."""
    if not callable(function):
        raise wrong_type("func", "a function", function)
    return Frozen(function, operation)


def name_of(function: object) -> str:
    """The name of a function, or of the class of another callable."""
    return str(getattr(function, "__name__", type(function).__name__))
