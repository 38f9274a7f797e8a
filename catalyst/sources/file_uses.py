"""The tables of files that a plan reads."""

from collections.abc import Iterator

from ..expressions import Has, Subquery
from ..plans import Plan, Scan
from .file_table import FileTable


def file_tables(plan: Plan) -> Iterator[FileTable]:
    """Those of its subqueries too."""
    for node in plan.walk():
        if isinstance(node, Scan) and isinstance(node.source, FileTable):
            yield node.source
        for expr in node.expressions:
            for part in expr.walk() if expr.has(Has.SUBQUERY) else ():
                if isinstance(part, Subquery):
                    yield from file_tables(part.plan)
