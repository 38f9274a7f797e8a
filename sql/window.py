"""Windows: the rows from which `Column.over` computes a value for each row."""

from ..catalyst import syntax
from .column import ColumnOrName, column_terms
from .literals import literal
from .terms import as_ordering

_FARTHEST = 2**63 - 1


class WindowSpec:
    """A partitioning, an order and a frame. Each method gives a new one."""

    def __init__(self, spec: syntax.WindowSpec) -> None:
        self._spec = spec

    def partitionBy(self, *cols: ColumnOrName | list[ColumnOrName]) -> "WindowSpec":
        """Only rows that agree in these columns share a window."""
        return WindowSpec(self._spec._replace(partition=column_terms(cols)))

    def orderBy(self, *cols: ColumnOrName | list[ColumnOrName]) -> "WindowSpec":
        """The order of the rows in each partition."""
        return WindowSpec(self._spec._replace(order=tuple(map(as_ordering, column_terms(cols)))))

    def rowsBetween(self, start: int, end: int) -> "WindowSpec":
        """The frame as distances in rows from the current one. Both ends are included."""
        frame = syntax.FrameSpec(True, _bound(start), _bound(end))
        return WindowSpec(self._spec._replace(frame=frame))

    def rangeBetween(self, start: int, end: int) -> "WindowSpec":
        """The frame as distances from the current row's value in the order."""
        frame = syntax.FrameSpec(False, _bound(start), _bound(end))
        return WindowSpec(self._spec._replace(frame=frame))


def _bound(distance: int) -> syntax.FrameBound:
    if 0 < abs(distance) < _FARTHEST:
        # As in Spark's column names, two rows back is -2 FOLLOWING.
        return syntax.FrameBound(1, literal(distance))
    return syntax.FrameBound((distance > 0) - (distance < 0))


class Window:
    """Starts a `WindowSpec`."""

    unboundedPreceding = -_FARTHEST - 1
    unboundedFollowing = _FARTHEST
    currentRow = 0

    _everything = WindowSpec(syntax.WindowSpec())
    partitionBy = _everything.partitionBy
    orderBy = _everything.orderBy
    rowsBetween = _everything.rowsBetween
    rangeBetween = _everything.rangeBetween
