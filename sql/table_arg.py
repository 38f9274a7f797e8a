"""A DataFrame as the argument of a table function."""

from __future__ import annotations

from ..catalyst import syntax
from ..catalyst.errors import IllegalArgumentException
from .column import ColumnOrName, column_terms
from .terms import as_ordering


class TableArg:
    """What `DataFrame.asTable` gives."""

    def __init__(self, term: syntax.TableArgument) -> None:
        self._term = term

    def partitionBy(self, *cols: ColumnOrName) -> TableArg:
        """Give the rows of each group to an object of their own."""
        self._check(partitioned=False)
        return TableArg(self._term._replace(partition=column_terms(cols)))

    def withSinglePartition(self) -> TableArg:
        """Give all the rows to one object."""
        self._check(partitioned=False)
        return TableArg(self._term._replace(single_partition=True))

    def orderBy(self, *cols: ColumnOrName) -> TableArg:
        """Give the rows of each partition in an order."""
        self._check(partitioned=True)
        return TableArg(self._term._replace(order=tuple(map(as_ordering, column_terms(cols)))))

    def _check(self, *, partitioned: bool) -> None:
        if bool(self._term.partition or self._term.single_partition) != partitioned:
            message = "Call one of partitionBy and withSinglePartition, once, and before orderBy."
            raise IllegalArgumentException("INVALID_PARAMETER_VALUE", message)
