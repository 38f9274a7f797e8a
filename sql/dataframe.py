"""The DataFrame."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..catalyst.plans import Plan
from ..catalyst.types import StructType
from .convert.to_python import rows_of
from .row import Row

if TYPE_CHECKING:
    from .session import SparkSession


class DataFrame:
    """Rows with named and typed columns, computed when an action needs them."""

    def __init__(self, session: SparkSession, plan: Plan) -> None:
        self.sparkSession = session
        self._plan = plan

    @property
    def schema(self) -> StructType:
        """The names and types of the columns."""
        return self._plan.schema

    def collect(self) -> list[Row]:
        """All the rows."""
        table = self.sparkSession._engine.collect(self._plan, self.sparkSession._context())
        return [row for batch in table.to_batches() for row in rows_of(batch, self.schema)]
