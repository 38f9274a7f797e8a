"""What the parts of CAST share: the request, and the recipe that answers it."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

from ..codegen.values import duck_type
from ..context import Context
from ..expressions import Kernel
from ..types import DataType
from .building import fail


class Mode(enum.Enum):
    """What becomes of a value that does not fit."""

    ANSI = "it is an error"
    TRY = "it is null"
    LEGACY = "it wraps around, or is null"


class Recipe(NamedTuple):
    """A template of one argument. `fold` is not given nulls, and gives None where it cannot say."""

    sql: str
    fold: Callable[[Any], Any] | None = None
    kernel: Kernel | None = None


class Casting(NamedTuple):
    context: Context
    source: DataType
    target: DataType
    mode: Mode

    @property
    def plain(self) -> str:
        """DuckDB's own cast."""
        return self.typed("{0}")

    def typed(self, sql: str) -> str:
        """A template cast to the target by DuckDB."""
        return f"CAST({sql} AS {duck_type(self.target)})"

    def attempted(self, sql: str) -> str:
        """The same, giving null where DuckDB cannot."""
        return f"TRY_CAST({sql} AS {duck_type(self.target)})"

    def failure(self, condition: str) -> str:
        """A template that raises about the argument."""
        source, target = (kind.simpleString().upper() for kind in (self.source, self.target))
        problem = "is malformed for" if condition == "CAST_INVALID_INPUT" else "does not fit"
        message = (
            f'The value \'%s\' of the type "{source}" {problem} the type "{target}". '
            "Use `try_cast` to get NULL instead."
        )
        return fail(condition, message, "{0}")

    def checked(self, attempt: str, condition: str) -> str:
        """A template that gives null for a bad value, made to raise instead in ANSI mode."""
        return self.or_else(attempt, self.failure(condition))

    def or_else(self, attempt: str, failure: str) -> str:
        """The same, with any template to raise."""
        if self.mode is not Mode.ANSI:
            return attempt
        return f"coalesce({attempt}, CASE WHEN {{0}} IS NOT NULL THEN {failure} END)"


OVERFLOW = "CAST_OVERFLOW"
MALFORMED = "CAST_INVALID_INPUT"
OUT_OF_RANGE = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"
