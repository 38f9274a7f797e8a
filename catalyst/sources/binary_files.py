"""Files of any kind, each as one row with its bytes."""

import functools
import struct
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ...api.files.opening import open_file
from ...api.files.paths import InputFile, url_of
from .. import types as t
from ..context import Context
from ..errors import analysis_error, unsupported
from ..expressions import Attribute, Expr
from .arrow_files import check_value_size, one_value
from .file_bounds import Bound, bounds_of
from .file_facts import modified_us
from .file_format import Encoding, FileFormat, FileSplit, SplitReader
from .file_table import FileProvider
from .options import IDLE_OPTIONS, Options, check_options

if TYPE_CHECKING:
    from ..execution.engine import Engine

_COLUMNS = {
    "path": t.STRING,
    "modificationTime": t.TIMESTAMP,
    "length": t.LONG,
    "content": t.BINARY,
}


class BinaryFileFormat(FileFormat):
    """A file is opened only if its content is wanted, and its length and time may pass."""

    name = "binaryFile"
    has_fixed_schema = True

    def __init__(self, context: Context, options: Options) -> None:
        super().__init__(context, options)
        check_options(self.name, options, IDLE_OPTIONS)

    def schema(
        self, engine: "Engine", files: Sequence[InputFile], given: t.StructType | None
    ) -> t.StructType:
        whole = t.StructType([t.StructField(name, kind) for name, kind in _COLUMNS.items()])
        if any(_COLUMNS.get(field.name) != field.dataType for field in given or ()):
            message = f"The columns of binaryFile are those of {whole.simpleString()}."
            raise analysis_error("UNSUPPORTED_DATA_SOURCE_SCHEMA", message)
        return whole if given is None else given

    def decoded_bytes(self, file: InputFile) -> float:
        return file.size

    def reader(
        self, schema: t.StructType, positions: Sequence[int], filters: Sequence[Expr]
    ) -> SplitReader:
        return functools.partial(_row, [schema[n].name for n in positions], bounds_of(filters))

    def encoding(self, columns: Sequence[Attribute]) -> Encoding:
        raise unsupported("writing the format binaryFile")


def _row(names: Sequence[str], bounds: Sequence[Bound], split: FileSplit) -> Iterator[Any]:
    file = split.file
    numbers = {"length": file.size, "modificationTime": modified_us(file.modified_ns)}
    if any(b.name in numbers and b.excludes(numbers[b.name], numbers[b.name]) for b in bounds):
        return

    def column(name: str) -> Any:
        if name in numbers:
            data = pa.py_buffer(struct.pack("q", numbers[name]))
            return pa.Array.from_buffers(pa.int64(), 1, [None, data])
        if name == "path":
            return one_value(url_of(file.path).encode(), file)
        check_value_size(file.size, file)
        with open_file(file) as opened:
            return one_value(opened.read(), file)

    wanted = names or ["length"]
    yield pa.RecordBatch.from_arrays(list(map(column, wanted)), list(wanted))


provider = FileProvider(BinaryFileFormat)
