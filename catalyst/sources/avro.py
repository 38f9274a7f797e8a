"""Avro container files, which fastavro decodes and encodes a record at a time."""

import contextlib
import functools
import io
import itertools
import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import pyarrow as pa

from ...api.files.lines import _next_line
from ...api.files.opening import open_file
from ...api.files.paths import InputFile
from ...configs import sql_table as sql
from ...errors import PySparkException
from .. import types as t
from ..context import Context
from ..errors import SparkRuntimeException, UnreadableInputError, analysis_error
from ..expressions import Attribute, Expr
from .arrow_columns import ArrowColumns
from .arrow_files import named_schema, renamed
from .file_format import Encoding, FileFormat, FileSplit, SplitReader
from .file_guards import DamagedFileError
from .file_table import FileProvider
from .julian_days import from_julian, has_julian_times
from .options import IDLE_OPTIONS, Options, bad_option, check_options, codec_choice, flag
from .schemas import schema_of, schema_of_files

try:
    import fastavro

    from .avro_types import AvroMeaning, avro_record, check_fits, plain_schema
except ImportError:
    _INSTALL = "Avro needs more packages: pip install fastavro cramjam backports.zstd."
    raise analysis_error("DATA_SOURCE_NOT_FOUND", _INSTALL) from None

if TYPE_CHECKING:
    from ..execution.engine import Engine

_OPTIONS = IDLE_OPTIONS | {"avroschema", "recordname", "recordnamespace"}
_FIXED_OPTIONS = {
    "datetimerebasemode": "corrected",
    "enablestableidentifiersforuniontype": "false",
    "ignoreextension": "true",
    "positionalfieldmatching": "false",
}
_CODECS = ("uncompressed", "deflate", "snappy", "bzip2", "xz", "zstandard")
_SYNC_BYTES = 16
_BATCH_ROWS = 8 * 1024
# Decoding in Python is slow, so small files are worth several tasks too.
_EXPANSION = 4
# From 3 on, dates are Gregorian.
_VERSION = "org.apache.spark.version"


class AvroFormat(FileFormat):
    """With the option avroSchema, files are read by Avro's rules of schema evolution."""

    name = "Avro"

    def __init__(self, context: Context, options: Options) -> None:
        super().__init__(context, options)
        check_options(self.name, options, _OPTIONS, _FIXED_OPTIONS)
        self._own_schema = options.get("avroschema")
        if self._own_schema is not None:
            try:
                _meaning(self._own_schema)
            except PySparkException:
                raise
            except Exception as error:  # fastavro has no one class for a bad schema.
                wanted = f"an Avro schema ({error!r})"
                raise bad_option("avroSchema", self._own_schema, wanted) from None

    def schema(
        self, engine: "Engine", files: Sequence[InputFile], given: t.StructType | None
    ) -> t.StructType:
        if given is not None:
            return given
        if self._own_schema:
            return _meaning(self._own_schema).schema
        return schema_of_files(self, files, _file_schema, flag(self.options, "mergeSchema"))

    def is_splittable(self, file: InputFile) -> bool:
        return True

    def decoded_bytes(self, file: InputFile) -> float:
        return file.size * _EXPANSION

    def reader(
        self, schema: t.StructType, positions: Sequence[int], filters: Sequence[Expr]
    ) -> SplitReader:
        fields = [schema[n] for n in positions]
        return _AvroReader(Context(self.context.settings), fields, self._own_schema).batches

    def encoding(self, columns: Sequence[Attribute]) -> Encoding:
        options, schema = self.options, t.as_stored(schema_of(columns))
        name = options.get("compression", self.context.settings[sql.AVRO_CODEC])
        codec = codec_choice(name, _CODECS).replace("uncompressed", "null")
        if self._own_schema:
            check_fits(schema, _meaning(self._own_schema).schema, "")
            avro, named = json.loads(self._own_schema), named_schema(schema)
        else:
            record = options.get("recordname", "topLevelRecord")
            avro = avro_record(schema, record, options.get("recordnamespace", ""))
            named = named_schema(_as_numbers(schema))
        suffix = ".avro" if codec == "null" else f".{codec}.avro"
        return Encoding(suffix, columns, functools.partial(_write, named, avro, codec))


@functools.lru_cache(maxsize=64)
def _meaning(text: str) -> AvroMeaning:
    return AvroMeaning(json.loads(text))


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    """Damage surfaces in fastavro and its codecs as almost any exception."""
    try:
        yield
    except fastavro.read.SchemaResolutionError as error:
        raise _UnfitError(error) from None
    except Exception as error:
        if isinstance(error, PySparkException) or getattr(error, "errno", None):
            raise
        raise DamagedFileError(f"it is damaged, or is not an Avro file. {error!r}") from None


class _UnfitError(Exception):
    """A file is sound, but avroSchema does not describe it."""


def _file_schema(file: InputFile) -> t.StructType | None:
    if not file.size:
        return None
    with open_file(file) as source, _decoding():
        return _meaning(fastavro.reader(source).metadata["avro.schema"]).schema


class _OldCalendarColumns(ArrowColumns):
    """Those of a file from Spark 2."""

    def _prepared(self, array: Any, wanted: t.DataType) -> Any:
        if pa.types.is_timestamp(array.type) and has_julian_times(array):
            message = f"{self._path} has an early timestamp in the calendar of Spark 2."
            raise SparkRuntimeException("UNSUPPORTED_FEATURE", message)
        return from_julian(array) if pa.types.is_date(array.type) else array


class _Part:
    """A file of its own: a header, and then the bytes of `source` up to `stop`."""

    def __init__(self, notes: dict[str, str], marker: bytes, source: BinaryIO, stop: int) -> None:
        self._header = io.BytesIO()
        schema, codec = plain_schema(notes["avro.schema"]), notes.get("avro.codec", "null")
        fastavro.writer(self._header, schema, [], codec, sync_marker=marker)
        self._header.seek(0)
        self._source = source
        self._stop = stop

    def read(self, size: int) -> bytes:
        left = self._stop - self._source.tell()
        return self._header.read(size) or self._source.read(max(min(size, left), 0))


class _AvroReader(NamedTuple):
    context: Context
    fields: Sequence[t.StructField]
    own_schema: str | None

    def batches(self, split: FileSplit) -> Iterator[Any]:
        try:
            for columns, meaning, records in self._records(split):
                yield self._batch(columns, meaning, records)
        except _UnfitError as error:
            message = f"{split.file.path} cannot be read with the option avroSchema: {error}"
            raise UnreadableInputError("FAILED_READ_FILE.NO_HINT", message) from None

    def _records(self, split: FileSplit) -> Iterator[tuple[ArrowColumns, AvroMeaning, list[Any]]]:
        """A split has the blocks that follow the sync markers which end in it."""
        with open_file(split.file) as source, _decoding():
            notes = fastavro.reader(source).metadata
            meaning = _meaning(self.own_schema or notes["avro.schema"])
            is_old = notes.get(_VERSION, "4") < "3" or "org.apache.spark.legacyDateTime" in notes
            columns = (_OldCalendarColumns if is_old else ArrowColumns)(
                self.context, split.file.path
            )
            first = source.seek(source.tell() - _SYNC_BYTES) + _SYNC_BYTES
            marker = source.read(_SYNC_BYTES)
            start = _next_line(source, split.start, marker) if split.start else first
            part: Any = _Part(notes, marker, source, _next_line(source, split.end, marker))
            source.seek(start)
            wanted = plain_schema(self.own_schema) if self.own_schema else None
            records = fastavro.reader(part, wanted, return_named_type=meaning.is_tagged)
            while some := list(itertools.islice(records, _BATCH_ROWS)):
                yield (
                    columns,
                    meaning,
                    list(map(meaning.convert, some)) if meaning.convert else some,
                )

    def _batch(self, columns: ArrowColumns, meaning: AvroMeaning, records: list[Any]) -> Any:
        stored, arrays = named_schema(meaning.schema), []
        for field in self.fields:
            if (at := columns.find(stored.names, field.name)) is None:
                array = pa.nulls(len(records))
            else:
                name, kind = stored.field(at).name, stored.field(at).type
                with _decoding():
                    array = pa.array([each[name] for each in records], kind, from_pandas=False)
            arrays.append(columns.converted(array, field.dataType, field.name))
        arrays = arrays or [pa.nulls(len(records))]
        return pa.RecordBatch.from_arrays(arrays, [f"c{n}" for n in range(len(arrays))])


def _as_numbers(kind: Any) -> Any:
    """A type in which times are the numbers that are written, which is faster."""
    match kind:
        case t.StructType():
            return t.StructType([t.StructField(f.name, _as_numbers(f.dataType)) for f in kind])
        case t.ArrayType() | t.MapType():
            return type(kind)(*map(_as_numbers, t.inner_types(kind)))
    return {t.DATE: t.INT, t.TIMESTAMP: t.LONG, t.TIMESTAMP_NTZ: t.LONG}.get(kind, kind)


def _write(named: Any, avro: Any, codec: str, file: BinaryIO, batches: Iterator[Any]) -> None:
    writer = fastavro.write.Writer(
        file, avro, codec, sync_interval=64_000, metadata={_VERSION: "4.0.0"}
    )
    for batch in batches:
        for start in range(0, batch.num_rows, _BATCH_ROWS):
            part = renamed(batch.slice(start, _BATCH_ROWS), named, pa.Array.cast)
            try:
                for record in part.to_pylist(maps_as_pydicts="strict"):
                    writer.write(record)
            except (TypeError, ValueError, OverflowError) as error:
                message = f"A row does not fit the Avro schema: {error}"
                raise SparkRuntimeException("TASK_WRITE_FAILED", message) from None
    writer.flush()


provider = FileProvider(AvroFormat)
