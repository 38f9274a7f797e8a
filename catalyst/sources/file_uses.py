"""The tables of files that a plan reads."""

from collections.abc import Iterator

from ..expressions import Has, Subquery
from ..plans import Plan, Scan
from .file_facts import file_url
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


def file_urls(*plans: Plan) -> list[str]:
    """Each file of some plans, once."""
    tables = dict.fromkeys(table for plan in plans for table in file_tables(plan))
    return list({file_url(file.path): None for table in tables for file in table.current.files})
