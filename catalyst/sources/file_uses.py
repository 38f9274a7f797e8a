"""The tables of files that a plan reads."""

from collections.abc import Iterator

from ..plans import Plan
from .file_facts import file_url
from .file_table import FileTable
from .source import sources_in


def file_tables(plan: Plan) -> Iterator[FileTable]:
    """Those of its subqueries too."""
    return (source for source in sources_in(plan) if isinstance(source, FileTable))


def file_urls(*plans: Plan) -> list[str]:
    """Each file of some plans, once."""
    tables = dict.fromkeys(table for plan in plans for table in file_tables(plan))
    return list({file_url(file.path): None for table in tables for file in table.current.files})
