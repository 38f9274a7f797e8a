"""LIBSVM files: on each line a label, then `index:value` pairs whose indices ascend from 1."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...api.files.compression import codec_suffix, is_compressed
from ...api.files.paths import InputFile
from .. import types as t
from ..context import Context
from ..errors import IllegalArgumentException
from ..expressions import Attribute, Call, Expr
from ..functions.building import fail
from ..functions.cast_printing import Printer
from ..linalg_types import VECTOR
from ..vector_columns import ENGINE_FIELDS, Stored, column_of, flattened, numbers_of, offsets_of
from .file_format import Encoding, FileFormat, FileSplit, SplitReader
from .file_guards import DamagedFileError, FileGuard
from .file_splits import split_rdd
from .file_table import FileProvider
from .options import IDLE_OPTIONS, Options, check_options, choice, whole_number
from .schemas import schema_of
from .text import TextReader, write_lines

if TYPE_CHECKING:
    from ..execution.engine import Engine

_OPTIONS = IDLE_OPTIONS - {"encoding"} | {"numfeatures", "vectortype"}
_MAX_SIZE = 2**31 - 1
# Dense vectors are made so many numbers at a time.
_DENSE_VALUES = 2**22


class LibsvmFormat(FileFormat):
    """Without the option numFeatures, a job finds the largest index first."""

    name = "libsvm"

    def __init__(self, context: Context, options: Options) -> None:
        super().__init__(context, options)
        check_options(self.name, options, _OPTIONS)
        self._size = max(whole_number(options, "numFeatures", 0), 0)
        self._is_dense = choice(options, "vectorType", ("sparse", "dense"), "sparse") == "dense"

    def schema(
        self, engine: "Engine", files: Sequence[InputFile], given: t.StructType | None
    ) -> t.StructType:
        if given is None:
            given = t.StructType().add("label", t.DOUBLE).add("features", VECTOR)
        _check(given)
        label, features = given
        size = self._size or features.metadata.get("numFeatures")
        if not size:
            job = split_rdd(engine, self, files).map(functools.partial(_largest_index, self.guard))
            size = max([1, *engine.run(job, self.context)])
        metadata = {**features.metadata, "numFeatures": size, "ml_attr": {"num_attrs": size}}
        return t.StructType([label, t.StructField(features.name, VECTOR, True, metadata)])

    def is_splittable(self, file: InputFile) -> bool:
        return not is_compressed(file)

    def reader(
        self, schema: t.StructType, positions: Sequence[int], filters: Sequence[Expr]
    ) -> SplitReader:
        size = schema[1].metadata["numFeatures"]
        return functools.partial(_batches, size, self._is_dense, list(positions) or [0])

    def encoding(self, columns: Sequence[Attribute]) -> Encoding:
        _check(schema_of(columns))
        text, codec = Printer(self.context).text, self.options.get("compression")
        index = "coalesce(struct_extract({1}, 'f2')[place_] + 1, place_)"
        pair = f"lambda value_, place_: ' ' || {index} || ':' || {text('value_', t.DOUBLE)}"
        pairs = f"array_to_string(list_transform(struct_extract({{1}}, 'f3'), {pair}), '')"
        failure = fail("NOT_NULL_ASSERT_VIOLATION", "LIBSVM cannot hold a null label or vector.")
        sql = f"coalesce({text('{0}', t.DOUBLE)} || {pairs} || chr(10), {failure})"
        line = Call("line", tuple(columns), t.STRING, False, sql)
        write = functools.partial(write_lines, codec)
        return Encoding(f".libsvm{codec_suffix(codec)}", [line], write)


def _check(schema: t.StructType) -> None:
    if [field.dataType for field in schema] != [t.DOUBLE, VECTOR]:
        message = f"LIBSVM holds a double and then a vector, not {schema.simpleString()}."
        raise IllegalArgumentException("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message)


class _Parsed(NamedTuple):
    labels: Any
    counts: Any
    # From 0.
    indices: Any
    values: Any


def _parse(lines: Any, size: int) -> _Parsed:
    """Raises a ValueError that says what is wrong with some line."""
    if b"#" in (lines.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
        lines = pc.replace_substring_regex(lines, "#.*", "")
    lines = pc.ascii_trim_whitespace(lines)
    words = pc.ascii_split_whitespace(lines.filter(pc.binary_length(lines).cast(pa.bool_())))
    counts, words = flattened(words)
    is_label = np.zeros(len(words), np.bool_)
    is_label[offsets_of(counts)[:-1]] = True
    labels = numbers_of(words.filter(column_of(is_label)), "")
    halves, parts = flattened(pc.split_pattern(words.filter(column_of(~is_label)), ":"))
    if (halves != 2).any():
        raise ValueError("A label must be followed by pairs such as 3:0.5")
    is_index = np.arange(len(parts)) % 2 == 0
    indices = np.from_dlpack(parts.filter(column_of(is_index)).cast(pa.int32()))
    before = np.append(0, indices)
    before[offsets_of(counts - 1)] = 0
    if (indices <= before[:-1]).any():
        raise ValueError("Indices must start from 1 and increase")
    if indices.max(initial=0) > size:
        raise ValueError(f"The index {indices.max()} is past numFeatures, which is {size}")
    return _Parsed(
        labels, counts - 1, indices - 1, numbers_of(parts.filter(column_of(~is_index)), "")
    )


def _parsed(split: FileSplit, size: int) -> Iterator[_Parsed]:
    for batch in TextReader(None, "utf-8").lines(split):
        lines = batch.column(0)
        try:
            yield _parse(lines, size)
        except ValueError:
            raise _first_fault(lines, size) from None


def _first_fault(lines: Any, size: int) -> Exception:
    """Halves some lines, of which one is bad, until just that one is left."""
    while True:
        half = lines[: (len(lines) + 1) // 2]
        try:
            _parse(half, size)
            lines = lines[len(half) :]
        except ValueError as error:
            if len(lines := half) == 1:
                return DamagedFileError(f"{error}, in the line {lines[0].as_py()[:200]!r}.")


def _largest_index(guard: FileGuard, split: FileSplit) -> int:
    largest = 0
    with guard.reading(split.file):
        for parsed in _parsed(split, _MAX_SIZE):
            largest = max(largest, int(parsed.indices.max(initial=-1)) + 1)
    return largest


def _batches(size: int, is_dense: bool, positions: list[int], split: FileSplit) -> Iterator[Any]:
    for labels, counts, indices, values in _parsed(split, size):
        kept = values != 0  # Spark drops the zeros that a file spells out.
        ends, indices, values = offsets_of(kept)[offsets_of(counts)], indices[kept], values[kept]
        counts, step = np.diff(ends), max(_DENSE_VALUES // size if is_dense else len(labels), 1)
        for start in range(0, len(labels), step):
            own = counts[start : start + step]
            held, all_rows = slice(ends[start], ends[start + len(own)]), np.ones(len(own), np.bool_)
            sizes = np.full(len(own), size)
            stored = Stored(~all_rows, all_rows, sizes, own, indices[held], values[held])
            stored = Stored.dense(sizes, stored.with_zeros()) if is_dense else stored
            columns = [column_of(labels[start : start + step]), stored.column(ENGINE_FIELDS)]
            yield pa.RecordBatch.from_arrays(columns, ["c0", "c1"]).select(positions)


provider = FileProvider(LibsvmFormat)
