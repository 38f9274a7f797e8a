"""Checks and unions of the schemas of files."""

import functools
from collections.abc import Callable, Sequence

from ...api.files.paths import InputFile
from .. import types as t
from ..context import Context
from ..errors import UnreadableInputError, analysis_error
from ..expressions import Attribute
from .file_format import FileFormat


def find_field(context: Context, fields: Sequence[t.StructField], name: str) -> list[int]:
    """The positions of the fields that have a name."""
    key = context.key(name)
    return [n for n, field in enumerate(fields) if context.key(field.name) == key]


def _merged(context: Context, left: t.DataType, right: t.DataType, name: str = "") -> t.DataType:
    """A type with the fields of both. `name` is the column's, with a dot in front."""
    if isinstance(left, t.StructType) and isinstance(right, t.StructType):
        others = {context.key(field.name): field for field in right}
        fields = []
        for field in left:
            other = others.pop(context.key(field.name), field)
            kind = _merged(context, field.dataType, other.dataType, f"{name}.{field.name}")
            fields.append(t.StructField(field.name, kind, True, field.metadata))
        return t.StructType([*fields, *others.values()])
    if isinstance(left, t.ArrayType) and isinstance(right, t.ArrayType):
        return t.ArrayType(_merged(context, left.elementType, right.elementType, name))
    if isinstance(left, t.MapType) and isinstance(right, t.MapType):
        keys = _merged(context, left.keyType, right.keyType, name)
        return t.MapType(keys, _merged(context, left.valueType, right.valueType, name))
    if isinstance(left, t.DecimalType) and isinstance(right, t.DecimalType):
        if left.scale == right.scale:
            return t.DecimalType(max(left.precision, right.precision), left.scale)
    elif left == right:
        return left
    if t.NULL in (left, right):
        return right if left == t.NULL else left
    raise UnreadableInputError(
        "CANNOT_MERGE_SCHEMAS",
        f"`{name[1:]}` is {left.simpleString()} in one file and {right.simpleString()} in another.",
    )


def check_names(context: Context, kind: t.DataType) -> None:
    """Raise if two columns, or two fields of a struct, have one name."""
    seen = set()
    for name in kind.names if isinstance(kind, t.StructType) else ():
        if context.key(name) in seen:
            message = f"The column `{context.key(name)}` is there twice. Rename one of them."
            raise analysis_error("COLUMN_ALREADY_EXISTS", message)
        seen.add(context.key(name))
    for inner in t.inner_types(kind):
        check_names(context, inner)


def check_not_empty(format_name: str, kind: t.DataType) -> None:
    """Raise for a table without columns, or a struct without fields."""
    if isinstance(kind, t.StructType) and not kind.fields:
        raise analysis_error(
            "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE",
            f"{format_name} cannot hold a table without columns, or a struct without fields.",
        )
    for inner in t.inner_types(kind):
        check_not_empty(format_name, inner)


def unfit_column(format_name: str, name: str, kind: t.DataType) -> Exception:
    """The error for a column of a type that a format does not have."""
    return analysis_error(
        "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
        f"{format_name} cannot hold the column `{name}`, which is {kind.simpleString()}.",
    )


def schema_of(columns: Sequence[Attribute]) -> t.StructType:
    """Some columns as a type."""
    return t.StructType(
        [t.StructField(c.name, c.type, c.nullable, dict(c.metadata or {})) for c in columns]
    )


def schema_of_files(
    file_format: FileFormat,
    files: Sequence[InputFile],
    read: Callable[[InputFile], t.StructType | None],
    merges: bool,
) -> t.StructType:
    """The schema of the first file that has one, or the columns of all, as they first appear."""
    found: dict[int, t.DataType] = {}
    for file in files:
        with file_format.guard.reading(file):
            if (schema := read(file)) is not None:
                found[id(schema)] = schema
        if found and not merges:
            break
    if not found:
        message = f"None of the {file_format.name} files, such as {files[0].path}, has a schema."
        raise analysis_error("UNABLE_TO_INFER_SCHEMA", message)
    for kind in found.values():
        check_names(file_format.context, kind)
    whole = functools.reduce(functools.partial(_merged, file_format.context), found.values())
    assert isinstance(whole, t.StructType)
    return whole


def check_types(format_name: str, schema: t.StructType, unfit: tuple[type, ...]) -> None:
    """Raise if any column has, at any depth, one of some types."""
    for field in schema:
        if t.contains(field.dataType, unfit):
            raise unfit_column(format_name, field.name, field.dataType)


def only_match(path: str, name: str, positions: Sequence[int]) -> int | None:
    """The position of a column in a file, from those of the names that match."""
    if len(positions) > 1:
        raise UnreadableInputError(
            "FAILED_READ_FILE.NO_HINT",
            f"{path} has several columns that match `{name}`. "
            "Set spark.sql.caseSensitive if they differ in letter case.",
        )
    return positions[0] if positions else None
