"""Writes one Parquet file, in a task."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ...configs.units import MIB
from .. import types as t
from .arrow_files import named_schema, renamed
from .parquet_footers import SPARK_SCHEMA, SPARK_VERSION

_GROUP_ROWS = 120 * 1024
_GROUP_BYTES = 32 * MIB
_SAMPLED_ROWS = 2048
_MAX_DISTINCT_SHARE = 0.97
# Tells Spark that the dates are Gregorian.
_WRITTEN_AS = "4.0.0"


class ParquetEncoder(NamedTuple):
    schema: t.StructType
    codec: str

    def write(self, file: BinaryIO, batches: Iterator[Any]) -> None:
        schema = named_schema(self.schema)
        # Readers would skip rows with NaN by the bounds of floats, which leave it out.
        bounded = [
            field.name
            for field in self.schema
            if not t.contains(field.dataType, (t.FloatType, t.DoubleType))
        ]
        groups = _row_groups(renamed(batch, schema) for batch in batches)
        first = list(itertools.islice(groups, 1))
        with pq.ParquetWriter(
            file,
            schema,
            compression=self.codec,
            write_statistics=bounded,
            use_dictionary=_worth_dictionaries(first[0][0]) if first else True,
            write_page_checksum=True,
            store_schema=False,
            store_decimal_as_integer=True,
            dictionary_pagesize_limit=MIB // 4,
        ) as writer:
            for group in itertools.chain(first, groups):
                writer.write_table(pa.Table.from_batches(group, schema))
            writer.add_key_value_metadata(
                {SPARK_SCHEMA: self.schema.json(), SPARK_VERSION: _WRITTEN_AS}
            )


def _worth_dictionaries(batch: Any) -> bool | list[str]:
    """Which columns repeat values.

    Trying the others takes a third of a write, and gains nothing.
    """
    sample = batch.slice(0, _SAMPLED_ROWS)
    if len(sample) < _SAMPLED_ROWS or any(kind.num_fields for kind in batch.schema.types):
        return True
    return [
        name
        for name, values in zip(batch.schema.names, sample.columns, strict=True)
        if len(values.unique()) < _SAMPLED_ROWS * _MAX_DISTINCT_SHARE
    ]


def _row_groups(batches: Iterable[Any]) -> Iterator[list[Any]]:
    group, rows, size = [], 0, 0
    for batch in batches:
        group.append(batch)
        rows, size = rows + batch.num_rows, size + batch.nbytes
        if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
            yield group
            group, rows, size = [], 0, 0
    if group:
        yield group
