"""Text files, as one string column with a row for each line or for each file."""

import codecs
import functools
import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ...api.files.compression import codec_suffix, compressing, is_compressed, open_decompressed
from ...api.files.lines import line_blocks
from ...api.files.paths import InputFile
from ...configs.units import MIB
from .. import types as t
from ..context import Context
from ..errors import UnreadableInputError, analysis_error, unsupported
from ..expressions import Attribute, Call, Expr, Literal
from .arrow_files import MAX_VALUE_BYTES, one_value
from .file_format import Encoding, FileFormat, FileSplit, SplitReader
from .file_table import FileProvider
from .options import IDLE_OPTIONS, Options, bad_option, check_options, flag
from .schemas import schema_of, unfit_column

if TYPE_CHECKING:
    from ..execution.engine import Engine

_OPTIONS = IDLE_OPTIONS | {"wholetext", "linesep"}
_BLOCK_BYTES = 1 * MIB


class TextFormat(FileFormat):
    """Without lineSep, each of LF, CRLF and CR ends a line."""

    name = "text"
    has_fixed_schema = True

    def __init__(self, context: Context, options: Options) -> None:
        super().__init__(context, options)
        check_options(self.name, options, _OPTIONS)
        self._is_whole = flag(options, "wholetext")
        self._separator = options.get("linesep")
        if self._separator == "":
            raise bad_option("lineSep", "", "at least one character")
        try:
            self._charset = codecs.lookup(options.get("encoding", "utf-8")).name
        except LookupError:
            raise bad_option("encoding", options["encoding"], "a character set") from None

    def schema(
        self, engine: "Engine", files: Sequence[InputFile], given: t.StructType | None
    ) -> t.StructType:
        return _checked(
            t.StructType([t.StructField("value", t.STRING)]) if given is None else given
        )

    def is_splittable(self, file: InputFile) -> bool:
        return not (self._is_whole or is_compressed(file)) and self._charset == "utf-8"

    def reader(
        self, schema: t.StructType, positions: Sequence[int], filters: Sequence[Expr]
    ) -> SplitReader:
        reader = TextReader(self._separator, self._charset)
        return reader.whole if self._is_whole else reader.lines

    def encoding(self, columns: Sequence[Attribute]) -> Encoding:
        _checked(schema_of(columns))
        if self._charset != "utf-8":
            raise unsupported(f"writing text files in {self._charset}")
        codec, end = self.options.get("compression"), Literal(self._separator or "\n", t.STRING)
        line = Call("line", (columns[0], end), t.STRING, False, "concat({0}, {1})")
        return Encoding(f".txt{codec_suffix(codec)}", [line], functools.partial(write_lines, codec))


def _checked(schema: t.StructType) -> t.StructType:
    for field in schema:
        if field.dataType != t.STRING:
            raise unfit_column("A text file", field.name, field.dataType)
    if len(schema) != 1:
        message = f"A text file holds one column, not {len(schema)}."
        raise analysis_error("_LEGACY_ERROR_TEMP_1290", message)
    return schema


class TextReader(NamedTuple):
    """Gives batches of one string column."""

    separator: str | None
    charset: str

    def whole(self, split: FileSplit) -> Iterator[Any]:
        with open_decompressed(split.file) as source:
            data = source.read(MAX_VALUE_BYTES + 1)
        if self.charset != "utf-8":
            data = self._decoded(data, split.file).encode()
        yield self._batch(one_value(data.removeprefix(codecs.BOM_UTF8), split.file), split.file)

    def lines(self, split: FileSplit) -> Iterator[Any]:
        end = (self.separator or "\n").encode()
        for block in self._blocks(split):
            if self.separator is None and b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            lines = pc.split_pattern(one_value(block, split.file), end).values
            yield self._batch(lines if lines[-1].as_py() else lines[:-1], split.file)

    def _blocks(self, split: FileSplit) -> Iterator[bytes]:
        """Whole lines, in UTF-8."""
        if self.charset == "utf-8":
            delimiter = self.separator.encode() if self.separator else None
            yield from line_blocks(*split, delimiter, _BLOCK_BYTES)
            return
        with io.TextIOWrapper(open_decompressed(split.file), self.charset, newline="") as source:
            try:
                # With a separator of its own, a line break is no place to cut.
                while lines := source.readlines(-1 if self.separator else _BLOCK_BYTES):
                    yield "".join(lines).encode().removeprefix(codecs.BOM_UTF8)
            except UnicodeError as error:
                raise self._undecodable(split.file, error) from None

    def _batch(self, values: Any, file: InputFile) -> Any:
        try:
            return pa.RecordBatch.from_arrays([values.cast(pa.string())], ["c0"])
        except pa.ArrowInvalid:
            for value in values.to_pylist():
                self._decoded(value, file)
            raise

    def _decoded(self, data: bytes, file: InputFile) -> str:
        try:
            return data.decode(self.charset)
        except UnicodeError as error:
            raise self._undecodable(file, error) from None

    def _undecodable(self, file: InputFile, error: UnicodeError) -> Exception:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            near = f" near {error.object[max(error.start - 30, 0) : error.end + 30]!r}"
        return UnreadableInputError(
            "FAILED_READ_FILE.NO_HINT",
            f"{file.path} is not {self.charset.upper()}{near}. Name its character set in the "
            "option encoding, such as windows-1252 or UTF-16, or use the format binaryFile.",
        )


def write_lines(codec: str | None, file: BinaryIO, batches: Iterator[Any]) -> None:
    """Write a column of strings, which have their line ends."""
    with compressing(file, codec) as sink:
        for batch in batches:
            lines = batch.column(0)
            _, offsets, data = lines.buffers()
            places = memoryview(offsets).cast("B").cast("i")
            sink.write(memoryview(data)[places[lines.offset] : places[lines.offset + len(lines)]])


provider = FileProvider(TextFormat)
