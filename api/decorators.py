"""The decorators that users' own ML stages are written with."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..errors import PySparkTypeError

F = TypeVar("F", bound=Callable[..., Any])


def keyword_only(func: F) -> F:
    """Make a method take only keywords, and leave those that it got in `self._input_kwargs`."""

    @functools.wraps(func)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if args:
            raise PySparkTypeError(f"Method {func.__name__} forces keyword arguments.")
        self._input_kwargs = kwargs
        return func(self, **kwargs)

    return cast(F, method)


def since(version: str | float) -> Callable[[F], F]:
    """Note in a function's docstring which version added it."""

    def noted(func: F) -> F:
        func.__doc__ = f"{(func.__doc__ or '').rstrip()}\n\n.. versionadded:: {version}"
        return func

    return noted
