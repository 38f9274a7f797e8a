"""The format `csv`. The driver imports this, so what needs Arrow is imported where it runs."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ....api.files.paths import InputFile
from ....api.rdd import RDD
from ... import types as t
from ...expressions import Attribute, Expr
from ...plans import Plan
from ..arrow import rdd_plan
from ..file_format import Encoding, FileFormat, FileSplit, SplitReader
from ..file_guards import FileGuard
from ..file_table import FileProvider, split_rdd
from ..providers import ReadRequest
from ..schemas import check_names, unfit_column
from .grammar import BLANKS, grammar_of
from .header import column_names, layout_of, read_head
from .options import Reading, is_field_type, reading
from .text import FileText
from .values import TypeRules

if TYPE_CHECKING:
    from ...execution.engine import Engine


class CsvFormat(FileFormat):
    name = "CSV"
    allows_repeated_names = True

    @functools.cached_property
    def _reading(self) -> Reading:
        return reading(self.context, self.options)

    def schema(
        self, engine: "Engine", files: Sequence[InputFile], given: t.StructType | None
    ) -> t.StructType:
        options = self._reading
        if given is not None:
            return checked_schema(given, options)
        names: list[str] = []
        for file in files:
            with self.guard.reading(file):
                first = read_head(FileText(file, options)).first
                names = column_names(first, options) if first else []
            if names:
                break
        if not (options.infers and names):
            return schema_of(names, [], options)
        infer = functools.partial(_types_of_splits, options, names, self.guard)
        types = split_rdd(engine, self, files).mapPartitions(infer)
        found = engine.run(types, self.context)
        return schema_of(names, found, options)

    def is_splittable(self, file: InputFile) -> bool:
        return FileText(file, self._reading).is_splittable

    def reader(
        self, schema: t.StructType, positions: Sequence[int], filters: Sequence[Expr]
    ) -> SplitReader:
        return functools.partial(_read_split, self._reading, schema, positions)

    def encoding(self, columns: Sequence[Attribute]) -> Encoding:
        from .writing import file_encoding

        return file_encoding(self.context, self.options, columns)


provider = FileProvider(CsvFormat)


def read_rdd(request: ReadRequest, lines: RDD[Any]) -> Plan:
    """The plan of an RDD that has a record in each string."""
    from .lines import batches_of_lines, types_of_lines

    options, schema = reading(request.context, request.options), request.schema
    comment = options.dialect.comment
    lines = lines.map(_as_text).filter(lambda line: line.strip(BLANKS) != "" and line[0] != comment)
    top = lines.take(1) if options.has_header or schema is None else []
    first = grammar_of(options.dialect).record(top[0]) if top else None
    if first and options.has_header:
        lines = lines.filter(first.text.__ne__)
    if schema is None:
        names = column_names(first, options) if first else []
        infer = functools.partial(types_of_lines, options, names)
        found = lines.mapPartitions(infer).collect() if options.infers else []
        schema = schema_of(names, found, options)
    check_names(request.context, schema)
    schema = checked_schema(schema, options)
    stored = [name for name in schema.names if name != options.corrupt_column]
    layout = layout_of("the RDD", first, stored, options)
    read = functools.partial(batches_of_lines, options, schema, layout)
    return rdd_plan(lines.mapPartitionsWithIndex(read), schema)


def checked_schema(schema: t.StructType, options: Reading) -> t.StructType:
    """A schema that the user gave, if CSV can have it, with all columns nullable."""
    options.check_corrupt_column(schema)
    for field in schema:
        if not is_field_type(field.dataType):
            raise unfit_column("CSV", field.name, field.dataType)
    return t.StructType([t.StructField(f.name, f.dataType, True, f.metadata) for f in schema])


def schema_of(
    names: Sequence[str], found: Sequence[Sequence[t.DataType]], options: Reading
) -> t.StructType:
    """The columns, from the types that each task has found. One without values is a string."""
    merged, fields = TypeRules(options.spelling, options.prefers_date).merged, []
    for n, name in enumerate(names):
        kinds: list[t.DataType] = [t.NULL, *(types[n] for types in found)]
        kind = functools.reduce(merged, kinds)
        fields.append(t.StructField(name, t.STRING if kind == t.NULL else kind))
    return t.StructType(fields)


def _as_text(line: object) -> str:
    return line.decode() if isinstance(line, bytes) else str(line)


def _read_split(
    options: Reading, schema: t.StructType, positions: Sequence[int], split: FileSplit
) -> Iterator[Any]:
    from .rows import RowReader

    return RowReader(options, schema, positions).of_split(split)


def _types_of_splits(
    options: Reading, names: Sequence[str], guard: FileGuard, splits: Iterable[FileSplit]
) -> list[list[t.DataType]]:
    from .inference import Inference

    inference = Inference(options, names)
    for split in splits:
        with guard.reading(split.file):
            inference.add_split(split)
    return [inference.types]
