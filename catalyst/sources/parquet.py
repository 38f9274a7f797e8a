"""Parquet: the driver reads footers, DuckDB reads rows, and Arrow writes them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...api.files.paths import InputFile
from ...configs import sql_table as sql
from .. import types as t
from ..context import Context
from ..expressions import Attribute, Expr
from .file_format import Encoding, FileFormat, SplitReader
from .file_scan import FileScan
from .file_table import FileProvider
from .options import IDLE_OPTIONS, Options, check_options, codec_choice, flag
from .parquet_footers import Footers
from .parquet_groups import GroupReader
from .parquet_parts import ParquetEncoder
from .parquet_scan import ParquetScan
from .partition_folders import Partitioning
from .schemas import check_types, schema_of, schema_of_files

if TYPE_CHECKING:
    from ..execution.engine import Engine

_OPTIONS = IDLE_OPTIONS | {"parquet.compression", "parquet.block.size", "parquet.page.size"}
_FIXED_OPTIONS = {"datetimerebasemode": "corrected", "int96rebasemode": "corrected"}
# Each of Spark's codecs: pyarrow's name for it, and its part of a file's name.
_CODECS = {
    "none": ("none", ""),
    "uncompressed": ("none", ""),
    "snappy": ("snappy", ".snappy"),
    "gzip": ("gzip", ".gz"),
    "brotli": ("brotli", ".br"),
    "lz4": ("lz4", ".lz4raw"),
    "lz4_raw": ("lz4", ".lz4raw"),
    "zstd": ("zstd", ".zstd"),
}
_COMPRESSION_RATIO = 3
_UNFIT = (t.VariantType, t.CalendarIntervalType)


class ParquetFormat(FileFormat):
    """Each footer is read once by the driver, when it is first needed."""

    name = "Parquet"

    def __init__(self, context: Context, options: Options) -> None:
        super().__init__(context, options)
        check_options(self.name, options, _OPTIONS, _FIXED_OPTIONS)
        self._footers = Footers(Context(context.settings))

    def schema(
        self, engine: "Engine", files: Sequence[InputFile], given: t.StructType | None
    ) -> t.StructType:
        merges = flag(self.options, "mergeSchema", self.context.settings[sql.PARQUET_MERGE_SCHEMA])
        if given is not None:
            check_types(self.name, given, _UNFIT)
            return given
        return schema_of_files(self, files, lambda f: self._footers.of(f).layout.schema, merges)

    def is_splittable(self, file: InputFile) -> bool:
        return True

    def decoded_bytes(self, file: InputFile) -> float:
        return file.size * _COMPRESSION_RATIO

    def scan(
        self, schema: t.StructType, files: Sequence[InputFile], partitioning: Partitioning
    ) -> FileScan:
        return ParquetScan(self, schema, files, partitioning, self._footers)

    def reader(
        self, schema: t.StructType, positions: Sequence[int], filters: Sequence[Expr]
    ) -> SplitReader:
        fields = [schema[n] if n < len(schema) else None for n in positions]
        return GroupReader(Context(self.context.settings), fields, filters)

    def encoding(self, columns: Sequence[Attribute]) -> Encoding:
        check_types(self.name, schema_of(columns), _UNFIT)
        name = (
            self.options.get("compression")
            or self.options.get("parquet.compression")
            or self.context.settings[sql.PARQUET_CODEC]
        )
        codec, suffix = _CODECS[codec_choice(name, _CODECS)]
        return Encoding(
            f"{suffix}.parquet", columns, ParquetEncoder(schema_of(columns), codec).write
        )


provider = FileProvider(ParquetFormat)
