"""The types of parameters that a client leaves open, from what the statement does with them."""

import contextlib
from collections.abc import Sequence

from ..catalyst import statements, syntax
from ..catalyst import types as t
from ..catalyst.expressions import Call, Literal
from ..catalyst.sources.source import parts_of
from ..errors import PySparkException
from ..sql import SparkSession, commands
from ..sql.literals import literal
from ..sql.warehouse import columns, describing
from . import pg_types as pg
from .pg_types import PgType
from .requests import PARAMETER, Request

# No name that a user writes starts so.
_MARK = "\0"


def inferred(
    session: SparkSession, request: Request, known: Sequence[PgType | None]
) -> list[PgType | None]:
    """`known`, with the types that can be told. Analysis casts a null to the type that it needs."""
    kinds = list(known)
    counts = _row_counts(request)
    marks: list[syntax.Term] = [
        literal(1)
        if index in counts
        else Literal(None, kind.spark if kind else t.NULL, text=f"{_MARK}{index}")
        for index, kind in enumerate(known)
    ]
    found: dict[int, t.DataType] = dict.fromkeys(counts, t.INT)
    # A statement that is wrong says so when it is bound.
    with contextlib.suppress(PySparkException):
        statement = commands.parse(
            session, request.spark_text(), [marks[n] for n in request.markers]
        )
        if isinstance(statement, statements.Insert):
            found |= _inserted(session, statement)
        if not isinstance(statement, statements.Command):
            found = _coerced(session, statement) | found
        elif query := getattr(statement, "query", None):
            found = _coerced(session, query) | found
    for index, kind in found.items():
        kinds[index] = kinds[index] or pg.pg_type(kind)
    return kinds


def stand_ins(
    request: Request, kinds: Sequence[PgType | None], *, nulls: bool
) -> list[syntax.Term]:
    """Values with which a statement can be described before it has its own."""
    counts = _row_counts(request)

    def stand_in(index: int, kind: PgType) -> syntax.Term:
        if index in counts or (not nulls and isinstance(kind.spark, t.IntegralType)):
            return literal(1)
        return Literal(None if nulls or kind.spark != t.STRING else "", kind.spark, text="?")

    return [stand_in(index, kind or pg.TEXT) for index, kind in enumerate(kinds)]


def _row_counts(request: Request) -> set[int]:
    """The parameters of LIMIT and OFFSET, which cannot be null."""
    pairs = zip(["", *request.words], request.words, strict=False)
    before = [word for word, then in pairs if then == PARAMETER]
    return {
        n for n, word in zip(request.markers, before, strict=True) if word in ("LIMIT", "OFFSET")
    }


def _index(term: object) -> int | None:
    return int(term.text[1:]) if isinstance(term, Literal) and term.text[:1] == _MARK else None


def _inserted(session: SparkSession, insert: statements.Insert) -> dict[int, t.DataType]:
    warehouse = session._warehouse()
    key = warehouse.context.key
    fixed = {key(name) for name, value in insert.partition if value is not None}
    every = describing.columns_of(warehouse, insert.name).fields
    fields = [field for field in every if key(field.name) not in fixed]
    if insert.columns:
        fields = columns.named(warehouse, every, insert.columns, "UNRESOLVED_COLUMN")
    match insert.query:
        case syntax.Rows(rows):
            pass
        case syntax.Select(items) if not insert.by_name:
            rows = (items,)
        case _:
            rows = ()
    return {
        index: field.dataType
        for row in rows
        for term, field in zip(row, fields, strict=False)
        if (index := _index(term)) is not None
    }


def _coerced(session: SparkSession, query: syntax.Query) -> dict[int, t.DataType]:
    found: dict[int, t.DataType] = {}
    for operator in parts_of(session._analyzer().query(query)):
        for node in (each for expr in operator.expressions for each in expr.walk()):
            is_cast = isinstance(node, Call) and node.operator in ("cast", "convert")
            index = _index(node.children[0] if is_cast else node)
            if index is not None and node.type != t.NULL:
                found.setdefault(index, node.type)
    return found
