"""Many JSON texts at once, as Arrow data.

msgspec decodes each text against the schema, and accepts only standard JSON whose values plainly
fit. Those become columns with no Python code run for each value. The other texts go to the
`RecordReader`, which has all of Spark's rules. Both must give the same.
"""

import array
import collections
import functools
import itertools
import operator
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

from .. import types as t
from .json_records import RecordReader, UnfitError
from .json_spellings import spelled_column
from .json_text import STANDARD, parse
from .numeric import bounds

# msgspec cannot look for such a key.
UNUSUAL_KEY = re.compile(r'["\\\x00-\x1f\ud800-\udfff]')


class _Column(NamedTuple):
    # The type that msgspec decodes to, and the value of a field that is absent.
    decoded: Any
    absent: Any
    # From a list of those to an Arrow array.
    build: Callable[[list[Any]], Any]


class _NotPlainError(Exception):
    """The schema, or a value that msgspec has let through, needs the `RecordReader`."""


def decode_each(
    decode: Callable[[Any], Any], texts: Sequence[Any], *, keeps: bool = True
) -> tuple[list[Any], list[int]]:
    """The values of the texts that msgspec accepts, and the positions of the others."""
    import msgspec

    values: list[Any] = []
    refused: list[int] = []
    remaining = iter(texts)
    while True:
        try:
            results = map(decode, remaining)
            collections.deque(map(values.append, results) if keeps else results, 0)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            refused.append(len(texts) - operator.length_hint(remaining) - 1)
        else:
            return values, refused


def integer_type(kind: t.IntegralType) -> Any:
    """The type by which msgspec accepts the integers that fit."""
    import msgspec

    least, most = bounds(kind)
    return Annotated[int, msgspec.Meta(ge=least, le=most)]


def struct_type(fields: dict[str, tuple[Any, Any]], *, closed: bool = False) -> Any:
    """A struct of msgspec with the attributes f0, f1, ..., from each key's type and default."""
    import msgspec

    return msgspec.defstruct(
        "Record",
        [(f"f{n}", *field) for n, field in enumerate(fields.values())],
        rename={f"f{n}": key for n, key in enumerate(fields)},
        forbid_unknown_fields=closed,
        gc=False,
    )


class BatchReader:
    """Made in the process that uses it."""

    def __init__(self, records: RecordReader) -> None:
        import msgspec

        from ..execution.layout import arrow_type

        self.records = records
        self._type = arrow_type(records.kind)
        self._root: _Column | None = None
        try:
            self._root = self._column(records.kind, nullable=False)
            self._decode = msgspec.json.Decoder(self._root.decoded).decode
        except _NotPlainError:
            pass

    def read(self, texts: Sequence[Any], exactly: Callable[[int], list[Any]]) -> Any:
        """An array of all the records. `exactly` gives those of the text at a position."""
        import pyarrow as pa

        plain, others = self._plain(texts)
        if not others:
            return plain
        exact = [exactly(position) for position in others]
        rest = pa.array(list(itertools.chain.from_iterable(exact)), self._type)
        order, done, placed = array.array("q"), 0, len(plain)
        for skipped, (position, records) in enumerate(zip(others, exact, strict=True)):
            order.extend(range(done, done := position - skipped))
            order.extend(range(placed, placed := placed + len(records)))
        order.extend(range(done, len(plain)))
        indices = pa.Array.from_buffers(pa.int64(), len(order), [None, pa.py_buffer(order)])
        return pa.concat_arrays([plain, rest]).take(indices)

    def _plain(self, texts: Sequence[Any]) -> tuple[Any, Sequence[int]]:
        import pyarrow as pa

        if self._root:
            values, others = decode_each(self._decode, texts)
            try:
                return self._root.build(values), others
            except _NotPlainError:
                pass
        return pa.array([], self._type), range(len(texts))

    def _column(self, kind: t.DataType, *, nullable: bool = True) -> _Column:
        import msgspec
        import pyarrow as pa

        from ..execution.layout import arrow_type

        target = arrow_type(kind)
        direct = functools.partial(pa.array, type=target)
        match kind:
            case t.StructType():
                column = self._struct(kind, target)
            case t.ArrayType() | t.MapType():
                column = self._collection(kind, target)
            case t.StringType():
                column = _Column(str | int | bool, None, _strings)
            case t.IntegralType():
                column = _Column(integer_type(kind), None, direct)
            case t.BooleanType() | t.DoubleType():
                decoded = bool if kind == t.BOOLEAN else float
                column = _Column(decoded, None, direct)
            case _:
                return _Column(msgspec.Raw, msgspec.Raw(), self._from_spellings(kind))
        return column._replace(decoded=column.decoded | None) if nullable else column

    def _struct(self, kind: t.StructType, target: Any) -> _Column:
        import pyarrow as pa

        if len(set(kind.names)) < len(kind) or any(map(UNUSUAL_KEY.search, kind.names)):
            raise _NotPlainError
        columns = {field.name: self._column(field.dataType) for field in kind}
        if kind is self.records.kind and self.records.corrupt is not None:
            unread = _Column(Any, None, lambda each: pa.nulls(len(each), pa.string()))
            columns[kind.names[self.records.corrupt]] = unread
        decoded = struct_type({name: each[:2] for name, each in columns.items()})
        empty = decoded()

        def build(rows: list[Any]) -> Any:
            nulls = _nulls(rows)
            if nulls is not None:
                rows = [empty if row is None else row for row in rows]
            children = [
                column.build(list(map(operator.attrgetter(f"f{n}"), rows)))
                for n, column in enumerate(columns.values())
            ]
            children = children or [pa.nulls(len(rows), pa.int32())]
            return pa.StructArray.from_arrays(children, fields=list(target), mask=nulls)

        return _Column(decoded, None, build)

    def _collection(self, kind: t.ArrayType | t.MapType, target: Any) -> _Column:
        import pyarrow as pa

        part, is_map = self._column(t.inner_types(kind)[-1]), isinstance(kind, t.MapType)
        flat = itertools.chain.from_iterable

        def build(values: list[Any]) -> Any:
            nulls = _nulls(values)
            if nulls is not None:
                values = [value or {} for value in values]
            ends = pa.array(list(itertools.accumulate(map(len, values), initial=0)), pa.int32())
            if not is_map:
                return pa.ListArray.from_arrays(ends, part.build(list(flat(values))), mask=nulls)
            items = part.build(list(flat(map(dict.values, values))))
            return pa.MapArray.from_arrays(ends, _strings(list(flat(values))), items, mask=nulls)

        container: Any = dict if is_map else list
        return _Column(container[(str, part.decoded) if is_map else part.decoded], None, build)

    def _from_spellings(self, kind: t.DataType) -> Callable[[list[Any]], Any]:
        convert = self.records.converter(kind, "")

        def read_one(text: str) -> Any:
            try:
                return convert(parse(text, STANDARD)[0], [])
            except (UnfitError, ValueError):
                raise _NotPlainError from None

        return functools.partial(spelled_column, kind, self.records.options, read_one)


def _nulls(values: list[Any]) -> Any:
    """A mask of the values that are None, unless there is none."""
    import pyarrow as pa

    flags = list(map(operator.is_, values, itertools.repeat(None)))
    return pa.array(flags, pa.bool_()) if any(flags) else None


def _strings(values: list[Any]) -> Any:
    import pyarrow as pa

    try:
        return pa.array(values, pa.string())
    except pa.ArrowTypeError:  # Some are integers or booleans.
        texts = [
            each if each is None or type(each) is str else str(each).lower() for each in values
        ]
        return pa.array(texts, pa.string())
