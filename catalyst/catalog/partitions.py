"""The partitions of a table, which are known by the names of their folders."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from ..sources.listing import is_hidden
from ..sources.partition_folders import folder_name
from ..types import IntegralType
from .records import Table

# The values of some partition columns, as text, by the columns' names in the table.
Values = Mapping[str, str | None]
_WHOLE = re.compile(r"[+-]?[0-9]+")


def folder_of(table: Table, values: Values) -> str:
    """The folder for a value of each partition column."""
    return "/".join(folder_name(name, values[name]) for name in table.partition_by)


def values_of(table: Table, folder: str) -> Values | None:
    """What a folder stands for, or None if it is not named as a partition of the table."""
    levels, values = folder.split("/"), dict[str, str | None]()
    if len(levels) != len(table.partition_by):
        return None
    for column, level in zip(table.partition_columns, levels, strict=True):
        name, _, text = map(unquote, level.partition("="))
        if name.lower() != column.name.lower() or not text:
            return None
        if isinstance(column.dataType, IntegralType) and _WHOLE.fullmatch(text):
            text = str(int(text))  # Another writer may have made `month=01`.
        values[column.name] = None if level.endswith(folder_name("", None)) else text
    return values


def matching(table: Table, wanted: Values) -> list[str]:
    """The folders of the partitions that have some values."""
    return [
        folder
        for folder in table.partitions
        if not wanted or wanted.items() <= (values_of(table, folder) or {}).items()
    ]


def folders_with_rows(root: str, files: Iterable[str]) -> set[str]:
    """The folders that hold visible files, relative to a root that all are below."""
    names = (file[len(root) + 1 :] for file in files)
    return {posixpath.dirname(name) for name in names if not any(map(is_hidden, name.split("/")))}


def found_in(table: Table, root: str, files: Iterable[str]) -> list[str]:
    """The partitions that some files below a root belong to."""
    return sorted(each for each in folders_with_rows(root, files) if values_of(table, each))
