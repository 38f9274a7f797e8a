"""ORC files, which Arrow decodes and encodes. A split is some of a file's stripes."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import pyarrow as pa
from pyarrow import orc

from ...api.files.paths import InputFile, is_remote
from ...configs import sql_table as sql
from ...configs.units import MIB
from .. import types as t
from ..context import Context
from ..expressions import Attribute, Expr
from ..zones import machine_zone
from .arrow_files import arrow_file, renamed
from .file_format import Encoding, FileFormat, FileSplit, SplitReader
from .file_table import FileProvider
from .options import IDLE_OPTIONS, Options, check_options, codec_choice, flag, whole_number
from .orc_columns import OrcColumns, orc_field, orc_values, spark_type
from .orc_far_times import far_batches
from .orc_zeros import check_stripes
from .schemas import check_types, schema_of, schema_of_files

if TYPE_CHECKING:
    from ..execution.engine import Engine

_OPTIONS = IDLE_OPTIONS | {"orc.compress", "orc.stripe.size"}
# These change only a file's size, or how soon it is read.
_OPTIONS |= {"orc.bloom.filter.columns", "orc.bloom.filter.fpp", "orc.dictionary.key.threshold"}
_OPTIONS |= {"orc.column.encoding.direct", "orc.compress.size", "orc.row.index.stride"}
_CODECS = ("none", "uncompressed", "snappy", "zlib", "lz4", "zstd")
_UNFIT = (t.NullType, t.VariantType, t.TimeType, t.CalendarIntervalType)
# Old versions of Hive kept the names of columns only in their catalog.
_NAMELESS = re.compile(r"_col\d+")
_BATCH_ROWS = 64 * 1024
_STRIPE_BYTES = 32 * MIB
_DICTIONARY_THRESHOLD = 0.8
_COMPRESSION_RATIO = 4


class OrcFormat(FileFormat):
    """Arrow shows no statistics of stripes, so filters skip none."""

    name = "ORC"

    def __init__(self, context: Context, options: Options) -> None:
        super().__init__(context, options)
        check_options(self.name, options, _OPTIONS)

    def schema(
        self, engine: "Engine", files: Sequence[InputFile], given: t.StructType | None
    ) -> t.StructType:
        merges = flag(self.options, "mergeSchema", self.context.settings[sql.ORC_MERGE_SCHEMA])
        if given is None:
            return schema_of_files(self, files, _file_schema, merges)
        check_types(self.name, given, _UNFIT)
        return given

    def is_splittable(self, file: InputFile) -> bool:
        return True

    def decoded_bytes(self, file: InputFile) -> float:
        return file.size * _COMPRESSION_RATIO

    def reader(
        self, schema: t.StructType, positions: Sequence[int], filters: Sequence[Expr]
    ) -> SplitReader:
        fields = {position: schema[position] for position in positions}
        return _OrcReader(Context(self.context.settings), fields, machine_zone()).batches

    def encoding(self, columns: Sequence[Attribute]) -> Encoding:
        options, zone = self.options, machine_zone()
        check_types(self.name, schema_of(columns), _UNFIT)
        name = options.get("compression") or options.get("orc.compress")
        codec = codec_choice(name or self.context.settings[sql.ORC_CODEC], _CODECS)
        codec = codec.replace("none", "uncompressed")
        schema = pa.schema([orc_field(c.name, t.as_stored(c.type), zone) for c in columns])
        writer = _OrcWriter(schema, codec, whole_number(options, "orc.stripe.size", _STRIPE_BYTES))
        return Encoding(
            ".orc" if codec == "uncompressed" else f".{codec}.orc", columns, writer.write
        )


def _file_schema(file: InputFile) -> t.StructType | None:
    """Hive writes files with no bytes, or with no columns, for empty buckets."""
    if not file.size:
        return None
    with arrow_file(file, "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER") as opened:
        stored = orc.ORCFile(opened).schema
    return t.StructType([t.StructField(f.name, spark_type(f)) for f in stored]) or None


def _stripe_batches(file: InputFile, reader: Any, names: list[str], stripe: int) -> Iterator[Any]:
    given = 0
    try:
        for batch in reader.iter_batches(_BATCH_ROWS, [stripe], names):
            given += batch.num_rows
            yield batch
    except pa.ArrowInvalid as error:
        if "nanosecond resolution" not in str(error):
            raise
        yield from far_batches(file, reader.schema, names, stripe, given)


class _OrcReader(NamedTuple):
    context: Context
    # The wanted ones, by their positions in the table.
    fields: dict[int, t.StructField]
    zone: str

    def batches(self, split: FileSplit) -> Iterator[Any]:
        file = split.file
        columns = OrcColumns(self.context, file.path, self.zone)
        with arrow_file(file) as opened:
            reader = orc.ORCFile(opened)
            names = self._stored_names(columns, reader.schema.names)
            count = reader.nstripes
            middles = [file.size * (2 * n + 1) // (2 * count) for n in range(count)]
            stripes = [n for n, at in enumerate(middles) if split.start <= at < split.end]
            if not is_remote(file.path):  # On a store, each header would cost a request.
                check_stripes(opened, reader, stripes)
            wanted = [name for name in names if name is not None]
            for stripe in stripes:
                for batch in _stripe_batches(file, reader, wanted, stripe):
                    yield self._converted(columns, names, batch)

    def _stored_names(self, columns: OrcColumns, names: list[str]) -> list[str | None]:
        places = [columns.find(names, field.name) for field in self.fields.values()]
        if all(map(_NAMELESS.fullmatch, names)) and set(places) == {None}:
            places = [n if n < len(names) else None for n in self.fields]
        return [None if n is None else names[n] for n in places]

    def _converted(self, columns: OrcColumns, names: list[str | None], batch: Any) -> Any:
        nulls = pa.nulls(batch.num_rows)
        arrays = [
            columns.converted(nulls if name is None else batch[name], field.dataType, field.name)
            for name, field in zip(names, self.fields.values(), strict=True)
        ] or [nulls]
        return pa.RecordBatch.from_arrays(arrays, [f"c{n}" for n in range(len(arrays))])


class _OrcWriter(NamedTuple):
    schema: Any
    codec: str
    stripe_bytes: int

    def write(self, file: BinaryIO, batches: Iterator[Any]) -> None:
        with orc.ORCWriter(
            file,
            compression=self.codec,
            stripe_size=self.stripe_bytes,
            dictionary_key_size_threshold=_DICTIONARY_THRESHOLD,
        ) as writer:
            writer.write(pa.Table.from_batches([], self.schema))
            for batch in batches:
                writer.write(pa.Table.from_batches([renamed(batch, self.schema, orc_values)]))


provider = FileProvider(OrcFormat)
