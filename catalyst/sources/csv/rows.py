"""Fields as typed rows, and what each mode does about those that do not fit."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ....errors import UnreadableInputError
from ... import types as t
from ...execution.layout import arrow_schema
from ..file_format import FileSplit
from .arrays import flags
from .blocks import record_blocks
from .columns import converted
from .fields import Cutter, Fields
from .grammar import BLANKS, STRAY
from .header import Layout, layout_of, read_head, skips_empty_rows
from .options import Reading, Spelling, pattern_option
from .text import FileText, malformed

_TOLERATE = (
    "To go on past such rows, set the option mode=PERMISSIVE or mode=DROPMALFORMED, or add the "
    "column `{}` to the schema."
)


class RowReader(NamedTuple):
    """Gives the columns at some positions of a schema."""

    options: Reading
    schema: t.StructType
    positions: Sequence[int]

    @property
    def stored(self) -> list[t.StructField]:
        """The columns that come from fields."""
        return [field for field in self.schema if field.name != self.options.corrupt_column]

    def of_split(self, split: FileSplit) -> Iterator[Any]:
        """The batches of a split."""
        text, names = FileText(split.file, self.options), [field.name for field in self.stored]
        head = read_head(text, len(names))
        layout = layout_of(split.file.path, head.first, names, self.options)
        cutter = Cutter(
            head.dialect,
            self.wanted(layout),
            layout.width,
            skips_empty_rows(text),
            head.ends_lines_in_crlf,
        )
        for block in record_blocks(text, head, split):
            for fields in cutter.of_block(block):
                yield self.batch(fields, layout, head.spelling)

    def wanted(self, layout: Layout) -> set[int]:
        """The positions of the fields that `batch` needs."""
        return {place for n in self._parsed() if (place := layout.positions[n]) is not None}

    def batch(self, fields: Fields, layout: Layout, spelling: Spelling) -> Any:
        """The rows of some fields."""
        options, stored, parsed = self.options, self.stored, self._parsed()
        values, unfit = {}, {}
        for n in parsed:
            texts = fields.texts(layout.positions[n], spelling)
            column = converted(texts, stored[n].dataType, spelling)
            values[stored[n].name] = column
            if column.null_count > texts.null_count:
                found = pc.indices_nonzero(pc.and_(column.is_null(), texts.is_valid()))
                unfit[n] = found.to_pylist()
        if strays := [n for n in fields.flawed if fields.records()[n].flaw == STRAY]:
            record = fields.records()[strays[0]]
            raise malformed(fields.place(record), f"{STRAY} in {record.text[:200]!r}.")
        faulty = self._misshapen(fields).union(*unfit.values())
        if faulty and (self._is_strict or options.mode == "failfast"):
            raise self._error(fields, layout, min(faulty), unfit)
        if options.corrupt_column in (names := [self.schema[n].name for n in self.positions]):
            values[options.corrupt_column] = fields.raw_texts(faulty)
        columns = [values[name] for name in names] or [pa.nulls(fields.length, pa.bool_())]
        types = [self.schema[n].dataType for n in self.positions]
        batch = pa.RecordBatch.from_arrays(columns, schema=arrow_schema(types))
        if faulty and options.mode == "dropmalformed":
            return batch.filter(flags([n not in faulty for n in range(fields.length)]))
        return batch

    @property
    def _is_strict(self) -> bool:
        """Whether the user has said nothing about faulty rows."""
        return self.options.mode is None and self.options.corrupt_column not in self.schema.names

    def _misshapen(self, fields: Fields) -> set[int]:
        options = self.options
        if self._is_strict:
            is_by_line = options.dialect.multi_line is False
            return {*fields.overfull, *(() if is_by_line else fields.flawed)}
        # As in Spark, a query that reads only some of the fields does not count them.
        is_pruned = options.prunes and len(self._parsed()) < len(self.stored)
        return set(() if is_pruned else fields.uneven)

    def _parsed(self) -> list[int]:
        """Which of the stored columns are converted. Only those can make a row faulty."""
        names = {self.schema[n].name for n in self.positions}
        takes_all = names == {self.options.corrupt_column}
        return [n for n, field in enumerate(self.stored) if takes_all or field.name in names]

    def _error(
        self, fields: Fields, layout: Layout, row: int, unfit: dict[int, list[int]]
    ) -> UnreadableInputError:
        record = fields.records()[row]
        columns = [n for n, rows in unfit.items() if rows[0] == row]
        if record.flaw:
            problem = f"{record.flaw} in {record.text[:200]!r}."
        elif columns and not any(record.fields[layout.width :]):
            field = self.stored[columns[0]]
            value = record.fields[layout.positions[columns[0]] or 0] or ""
            kind = field.dataType.simpleString().upper()
            problem = f"{value[:100]!r} in the column `{field.name}` is not a valid {kind}."
            problem += self._hint(field, value)
        else:
            problem = f"{record.text[:200]!r} has {len(record.fields)} fields, not {layout.width}."
        advice = _TOLERATE.format(self.options.corrupt_column) if not self.options.mode else ""
        return malformed(fields.place(record), f"{problem} {advice or 'The mode is FAILFAST.'}")

    def _hint(self, field: t.StructField, value: str) -> str:
        if value.strip(BLANKS).lower() == field.name.lower():
            is_known = self.options.has_header
            return " It looks like a header." + " Set header=true." * (not is_known)
        if value != value.strip(BLANKS):
            return " The options ignoreLeadingWhiteSpace and ignoreTrailingWhiteSpace trim it."
        if not any(map(str.isdigit, value)):
            return " If it stands for no value, name it in the option nullValue."
        if option := pattern_option(field.dataType):
            return f" The option {option} says how it is written, such as dd/MM/yyyy."
        if re.search(r",|\.\d{3}$", value) and isinstance(field.dataType, t.NumericType):
            return " A DECIMAL column reads 1,234.5 with locale=en-US, and 1.234,5 with de-DE."
        return ""
