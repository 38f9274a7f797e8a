"""JSON as a format of files."""

import codecs
import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from ....api.files.compression import codec_suffix, compressing
from ....api.files.paths import InputFile
from ....api.rdd import RDD
from ... import types as t
from ...context import Context
from ...errors import SparkRuntimeException, analysis_error
from ...expressions import Attribute, Expr
from ...functions.building import call, in_template
from ...functions.json_options import PERMISSIVE, json_options
from ...functions.json_records import has_other_keys
from ...functions.json_writing import JsonWriter
from ...functions.registry import Invocation
from ...plans import Plan
from ..arrow import rdd_plan
from ..file_format import Encoding, FileFormat, SplitReader
from ..file_splits import split_rdd
from ..file_table import FileProvider
from ..options import Options, bad_option
from ..providers import ReadRequest
from ..schemas import check_names, check_not_empty, unfit_column
from .inference import Findings, infer_from_splits, infer_from_texts
from .reading import Reading
from .texts import text_form

if TYPE_CHECKING:
    from ...execution.engine import Engine


class JsonFormat(FileFormat):
    name = "JSON"

    def __init__(self, context: Context, options: Options) -> None:
        super().__init__(context, options)
        self._json = json_options(context, options)
        self._form = text_form(options)
        self._variant_column = options.get("singlevariantcolumn")

    def schema(
        self, engine: "Engine", files: Sequence[InputFile], given: t.StructType | None
    ) -> t.StructType:
        if (known := self._known_schema(given)) is not None:
            return known
        infer = functools.partial(
            infer_from_splits, self._json, self._form, self.guard, self._stride()
        )
        return self._inferred(engine, split_rdd(engine, self, files).mapPartitions(infer))

    def is_splittable(self, file: InputFile) -> bool:
        return self._form.is_splittable(file)

    def reader(
        self, schema: t.StructType, positions: Sequence[int], filters: Sequence[Expr]
    ) -> SplitReader:
        # Spark has the bytes of a value only when it does no decoding of its own.
        spelled = self.options.keys().isdisjoint(("encoding", "charset"))
        reading = self._reading(schema, positions, spelled=spelled)
        return functools.partial(reading.split_batches, self._form)

    def encoding(self, columns: Sequence[Attribute]) -> Encoding:
        check_not_empty(self.name, t.StructType([t.StructField(c.name, c.type) for c in columns]))
        for column in columns:
            if t.contains(column.type, t.CalendarIntervalType):
                raise unfit_column(self.name, column.name, column.type)
        at, codec = Invocation("to_json", self.context), self.options.get("compression")
        writer = JsonWriter(at, self._json, keeps_microseconds=True)
        record = writer.record([column.name for column in columns], columns)
        line = call(
            at, f"{{0}} || {in_template(self._form.separator or chr(10))}", [record], t.STRING
        )
        write = functools.partial(_write_lines, codec, self._form.encoding)
        return Encoding(".json" + codec_suffix(codec), [line], write)

    def rdd_plan(self, engine: "Engine", rdd: RDD[Any], given: t.StructType | None) -> Plan:
        """The plan of an RDD whose elements are JSON texts."""
        texts, schema = rdd.map(_as_bytes), self._known_schema(given)
        if schema is None:
            infer = functools.partial(infer_from_texts, self._json, self._stride())
            schema = self._inferred(engine, texts.mapPartitions(infer))
        check_names(self.context, schema)
        reading = self._reading(t.as_stored(schema), range(len(schema)), spelled=False)
        return rdd_plan(texts.mapPartitionsWithIndex(reading.rdd_batches), schema)

    def _known_schema(self, given: t.StructType | None) -> t.StructType | None:
        self._json.check_reading_patterns()
        if self._variant_column is not None:
            schema = t.StructType([t.StructField(self._variant_column, t.VARIANT)])
            if given is not None and t.as_nullable(given) != schema:
                message = "With singleVariantColumn, the schema is that one VARIANT column."
                raise analysis_error("INVALID_SINGLE_VARIANT_COLUMN", message)
            return schema
        if given is None:
            return None
        if has_other_keys(given):
            message = "The keys of a map that is read from JSON must be strings."
            raise analysis_error("INVALID_JSON_SCHEMA_MAP_TYPE", message)
        self._json.corrupt_position(given)
        nullable = t.as_nullable(given)
        assert isinstance(nullable, t.StructType)
        return nullable

    def _stride(self) -> int:
        text = self.options.get("samplingratio", "1")
        with contextlib.suppress(ValueError, OverflowError):
            if float(text) > 0:
                return max(round(1 / float(text)), 1)
        raise bad_option("samplingRatio", text, "a number above 0")

    def _inferred(self, engine: "Engine", job: RDD[Findings]) -> t.StructType:
        findings = engine.run(job, self.context)
        return functools.reduce(Findings.add, findings, Findings(self._json)).schema()

    def _reading(self, schema: t.StructType, positions: Sequence[int], *, spelled: bool) -> Reading:
        options, corrupt = self._json, self._json.corrupt_position(schema)
        if self._variant_column is not None:
            return Reading(t.VARIANT, None, options, spelled)
        if corrupt is not None:
            options = options._replace(mode=options.mode or PERMISSIVE)
        if list(positions) == [corrupt]:  # Spark refuses this. A record is judged by all columns.
            return Reading(schema, positions, options, spelled)
        return Reading(t.StructType([schema[n] for n in positions]), None, options, spelled)


def _as_bytes(record: object) -> bytes:
    return str(record).encode(errors="replace")


def _write_lines(
    codec: str | None, encoding: str | None, file: BinaryIO, batches: Iterator[Any]
) -> None:
    encoder = codecs.getincrementalencoder(encoding)() if encoding else None
    with compressing(file, codec) as stream:
        for batch in filter(len, batches):
            lines = batch.column(0)
            _, offsets, data = lines.buffers()
            ends = memoryview(offsets).cast("B").cast("i")
            text = memoryview(data)[ends[lines.offset] : ends[lines.offset + len(lines)]]
            try:
                stream.write(encoder.encode(str(text, "utf-8")) if encoder else text)
            except UnicodeEncodeError as error:
                message = f"{error.object[error.start]!r} cannot be written in {encoding}."
                raise SparkRuntimeException("MALFORMED_CHARACTER_CODING", message) from None


provider = FileProvider(JsonFormat)


def read_rdd(request: ReadRequest, rdd: RDD[Any]) -> Plan:
    """What `read.json(rdd)` reads."""
    return JsonFormat(request.context, request.options).rdd_plan(
        request.engine, rdd, request.schema
    )
