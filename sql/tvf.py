"""`spark.tvf`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..catalyst import syntax
from ..catalyst.errors import script_origin
from .column import Column, value_term
from .refusals import refused, value_error

if TYPE_CHECKING:
    from .dataframe import DataFrame
    from .session import SparkSession


class TableValuedFunction:
    """The functions that can stand in FROM. With `Column.outer()` they serve in `lateralJoin`."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self._session = sparkSession

    def _call(self, name: str, *args: Column) -> DataFrame:
        call = syntax.Function(name, tuple(map(value_term, args)), script_origin())
        return self._session.range(0)._from(syntax.TableFunction(call))

    def range(
        self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None
    ) -> DataFrame:
        """As `spark.range`."""
        return self._session.range(start, end, step, numPartitions)

    def explode(self, collection: Column) -> DataFrame:
        """A row for each element of an array, or each entry of a map."""
        return self._call("explode", collection)

    def explode_outer(self, collection: Column) -> DataFrame:
        """As `explode`, with a row of nulls in place of no rows."""
        return self._call("explode_outer", collection)

    def posexplode(self, collection: Column) -> DataFrame:
        """As `explode`, with each element's position."""
        return self._call("posexplode", collection)

    def posexplode_outer(self, collection: Column) -> DataFrame:
        """As `posexplode`, with a row of nulls in place of no rows."""
        return self._call("posexplode_outer", collection)

    def inline(self, input: Column) -> DataFrame:
        """A row for each struct of an array."""
        return self._call("inline", input)

    def inline_outer(self, input: Column) -> DataFrame:
        """As `inline`, with a row of nulls in place of no rows."""
        return self._call("inline_outer", input)

    def json_tuple(self, input: Column, *fields: Column) -> DataFrame:
        """One row, with some fields of a JSON object as text."""
        if not fields:
            raise value_error("CANNOT_BE_EMPTY", "`json_tuple` needs at least one field.")
        return self._call("json_tuple", input, *fields)

    def stack(self, n: Column, *fields: Column) -> DataFrame:
        """Some values, dealt into `n` rows."""
        return self._call("stack", n, *fields)

    def variant_explode(self, input: Column) -> DataFrame:
        """A row for each field of a variant object, or each element of a variant array."""
        return self._call("variant_explode", input)

    def variant_explode_outer(self, input: Column) -> DataFrame:
        """As `variant_explode`, with a row of nulls in place of no rows."""
        return self._call("variant_explode_outer", input)

    collations = refused("collations", "collations")
    sql_keywords = refused("sql_keywords", "a list of keywords")
    python_worker_logs = refused("python_worker_logs", "logs as a table")
