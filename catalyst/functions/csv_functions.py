"""Functions that read or write a line of CSV. The rules are those of files."""

from typing import Any

from .. import types as t
from ..errors import analysis_error
from ..expressions import Expr, Lambda, Literal, Variable
from .access import field_at
from .building import call, kernel_call
from .casts import type_sql
from .constants import constant_value
from .format_arguments import constant_options, constant_schema
from .nested import UNUSED_DEPTH, exactly, mismatch, unless_null
from .registry import Invocation, function

# The text is one record, so nothing in it ends a line.
_READING = {"mode": "permissive", "linesep": "\uffff"}


def _structs(options: Any, schema: t.StructType, lines: Any) -> Any:
    from ..sources.csv.lines import structs_of_lines

    return structs_of_lines(options, schema, lines)


@function("from_csv", text="from_csv({0})")
def _from_csv(at: Invocation, text: Expr, schema: Expr, given: Expr | None = None) -> Expr:
    from ..sources.csv.options import is_field_type, reading

    kind = constant_schema(at, schema)
    if not isinstance(kind, t.StructType) or not kind.fields:
        message = f"The schema of `from_csv` must be a struct, not {type_sql(kind)}."
        raise analysis_error("INVALID_SCHEMA.NON_STRUCT_TYPE", message)
    options = reading(at.context, _READING | constant_options(at, given))
    if options.mode == "dropmalformed":
        raise analysis_error("PARSE_MODE_UNSUPPORTED", "`from_csv` cannot drop a record.")
    options.check_corrupt_column(kind)
    for field in kind:
        if not is_field_type(field.dataType):
            message = f"`from_csv` cannot read `{field.name}`, which is {type_sql(field.dataType)}."
            raise analysis_error("UNSUPPORTED_DATATYPE", message)
    kind = t.StructType([t.StructField(field.name, field.dataType) for field in kind])
    return kernel_call(at, _structs, [exactly(at, text, t.STRING)], kind, constants=(options, kind))


@function("schema_of_csv", text="schema_of_csv({0})")
def _schema_of_csv(at: Invocation, text: Expr, given: Expr | None = None) -> Expr:
    from ..sources.csv.grammar import grammar_of
    from ..sources.csv.options import reading
    from ..sources.csv.values import TypeRules

    options = reading(at.context, _READING | constant_options(at, given))
    sample = constant_value(exactly(at, text, t.STRING), "The CSV of `schema_of_csv`")
    if sample is None:
        raise mismatch(at, "UNEXPECTED_NULL", "needs a line of CSV, not NULL")
    rules, fields = TypeRules(options.spelling, options.prefers_date), []
    for n, field in enumerate(grammar_of(options.dialect).record(sample).fields):
        is_null = not field or field == options.spelling.null
        kind = t.STRING if is_null else rules.widened(t.NULL, field or "")
        fields.append(t.StructField(f"_c{n}", kind))
    return Literal(type_sql(t.StructType(fields)), t.STRING)


@function("to_csv", text="to_csv({0})")
def _to_csv(at: Invocation, struct: Expr, given: Expr | None = None) -> Expr:
    from ..sources.csv.writing import LineWriter

    if not isinstance(struct.type, t.StructType) or t.contains(struct.type, t.VariantType):
        problem = f"needs a struct without variants, not {type_sql(struct.type)}"
        raise mismatch(at, "UNSUPPORTED_INPUT_TYPE", problem)
    row = Variable(UNUSED_DEPTH, 0, struct.type)
    writer = LineWriter(at, constant_options(at, given), for_file=False)
    line = writer.line([field_at(row, n) for n in range(len(struct.type))])
    sql = unless_null([struct], "nullif(invoke({1}, {0}), '')")
    return call(at, sql, (struct, Lambda((row,), line)), t.STRING, nullable=True)
