"""Results as spark-sql prints them: a line for each row, with tabs between the values."""

from collections.abc import Iterator

from ..catalyst import statements
from ..catalyst import types as t
from ..catalyst.expressions import Call
from ..catalyst.functions.building import in_template
from ..catalyst.functions.cast_printing import Printer
from ..sql import Column, DataFrame
from ..sql import functions as F

_DESCRIBED_WIDTH = 20
# In microseconds: a day, an hour, a minute and a second.
_CLOCK_UNITS = (86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000)


class _HivePrinter(Printer):
    """Differs from a cast to string in intervals and in what is nested."""

    def text(self, sql: str, kind: t.DataType, depth: int = 0) -> str:
        sign, size = f"if({sql} < 0, '-', '')", f"abs({sql}::HUGEINT)"
        match kind:
            case t.StringType() if depth:
                return f"'\"' || {sql} || '\"'"
            case t.YearMonthIntervalType():
                return f"{sign} || {size} // 12 || '-' || {size} % 12"
            case t.DayTimeIntervalType():
                day, hour, minute, second = _CLOCK_UNITS
                parts = (f"// {day}", f"// {hour} % 24", f"// {minute} % 60", f"// {second} % 60")
                numbers = ", ".join(f"({size} {part})::BIGINT" for part in (*parts, f"% {second}"))
                return f"{sign} || printf('%d %02d:%02d:%02d.%06d000', {numbers})"
        return super().text(sql, kind, depth)

    def _nested(self, sql: str, kind: t.ArrayType | t.MapType | t.StructType, depth: int) -> str:
        item = f"item{depth}_"

        def part(value: str, name: str, part_type: t.DataType) -> str:
            return self.never_null(f"struct_extract({value}, '{name}')", part_type, depth + 1)

        if isinstance(kind, t.ArrayType):
            each = self.never_null(item, kind.elementType, depth + 1)
            return (
                f"'[' || array_to_string(list_transform({sql}, lambda {item}: {each}), ',') || ']'"
            )
        if isinstance(kind, t.MapType):
            entry = (
                f"{part(item, 'key', kind.keyType)} || ':' || {part(item, 'value', kind.valueType)}"
            )
            texts = f"list_sort(list_transform(map_entries({sql}), lambda {item}: {entry}))"
        else:
            labels = [in_template(f'"{field.name}":') for field in kind]
            values = [part(sql, f"f{n}", field.dataType) for n, field in enumerate(kind)]
            texts = f"[{', '.join(map(' || '.join, zip(labels, values, strict=True)))}]"
        return f"'{{{{' || array_to_string({texts}, ',') || '}}}}'"


def lines_of(frame: DataFrame, statement: statements.Statement) -> Iterator[list[str]]:
    """The lines of a statement's result, some thousands at a time."""
    session, columns = frame.sparkSession, frame._plan.output
    if isinstance(statement, statements.ShowNames) and statement.what in ("TABLES", "VIEWS"):
        columns = columns[1:2]
    is_description = isinstance(statement, statements.DescribeTable | statements.DescribeQuery)
    context = session._context()
    printer = _HivePrinter(context)
    cells = []
    for column in columns:
        text = Column(Call("printed", (column,), t.STRING, True, printer.text("{0}", column.type)))
        text = F.coalesce(text, F.lit("" if is_description else "NULL"))
        if is_description:
            text = F.rpad(text, F.greatest(F.length(text), F.lit(_DESCRIBED_WIDTH)), " ")
        cells.append(text)
    for batch in session._engine.stream(frame.select(F.concat_ws("\t", *cells))._plan, context):
        yield batch.column(0).to_pylist()
