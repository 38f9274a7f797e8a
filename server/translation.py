"""Which statements ask about PostgreSQL's catalog, and those in DuckDB's spelling."""

import itertools
from collections.abc import Mapping, Sequence

import sqlglot
from sqlglot import exp

from ..catalyst import syntax
from ..catalyst.expressions import Literal
from ..catalyst.parser.cursor import QUOTED, STRING
from .pg_types import BY_OID, PgType
from .requests import PARAMETER, Edit, Request, edited
from .wire import NOT_SUPPORTED, SYNTAX_ERROR, SqlError

TEMPORARY_SCHEMA = "pg_temp_1"
_SCHEMAS = ("PG_CATALOG", "INFORMATION_SCHEMA")
# The tables that drivers name without their schema.
_TABLES = {
    f"PG_{name}"
    for name in (
        "ATTRIBUTE", "CLASS", "DATABASE", "NAMESPACE", "PROC", "ROLES", "SETTINGS", "TABLES",
        "TYPE", "USER", "VIEWS",
    )
}  # fmt: skip
# A query of nothing but one of these is a driver's, though Spark has the first too.
_PROBES = {
    "VERSION", "CURRENT_SCHEMAS", "CURRENT_SETTING", "PG_ADVISORY_UNLOCK_ALL", "PG_BACKEND_PID",
    "PG_IS_IN_RECOVERY", "SET_CONFIG",
}  # fmt: skip
_BARE_PROBES = {"CURRENT_CATALOG", "CURRENT_SCHEMA"}
_SESSION_FACTS: dict[type, str] = {
    exp.CurrentCatalog: "database",
    exp.CurrentDatabase: "database",
    exp.CurrentSchema: "schema",
    exp.CurrentUser: "user",
    exp.SessionUser: "user",
}
_TYPE_OIDS = {name: kind.oid for kind in BY_OID.values() for name in (kind.name, kind.title)}
_TEXT_TYPES = {"name", '"char"', "regproc", "regprocedure", "regnamespace"}


def is_about_catalog(request: Request) -> bool:
    """Whether a statement is a query for the mirror, and not one for Spark."""
    if request.words[0] not in ("SELECT", "WITH", "("):
        return False
    words = [each.text.upper() if each.word == QUOTED else each.word for each in request.tokens]
    match words:
        case ["SELECT", name, "(", *rest] if name in _PROBES and "FROM" not in rest:
            return True
        case ["SELECT", name] if name in _BARE_PROBES:
            return True
    return any(
        (word in _SCHEMAS and then == ".") or (word in ("FROM", "JOIN") and then in _TABLES)
        for word, then in itertools.pairwise(words)
    )


def cast_parameters(request: Request, known: Sequence[PgType | None]) -> list[PgType | None]:
    """`known`, with the types that a query of the catalog casts its other parameters to."""
    kinds, words = list(known), request.words
    places = [place for place, word in enumerate(words) if word == PARAMETER]
    for index, place in zip(request.markers, places, strict=True):
        match words[place + 1 : place + 4]:
            case ["::", name, *rest] if not kinds[index] and name.lower() in _TYPE_OIDS:
                kind = BY_OID[_TYPE_OIDS[name.lower()]]
                kinds[index] = kind.array() if rest == ["["] else kind
    return kinds


def _plain_text(request: Request) -> str:
    """The statement without schemas, collations and OPERATOR(), and with standard strings."""
    edits, tokens, index = [], request.tokens, 0
    while index < len(tokens):
        token, count, new = tokens[index], 1, None
        ahead = [each.text.upper() for each in tokens[index : index + 8]]
        if token.word == STRING:
            new = exp.Literal.string(token.text).sql("postgres")
        elif ahead[:2] == ["PG_CATALOG", "."]:
            count, new = 2, ""
        elif ahead[:2] == ["INFORMATION_SCHEMA", "."]:
            count, new = 2, "sql_standard."
        elif ahead[:2] == ["::", "OID"]:
            count, new = 2, "::bigint"
        elif token.word == "COLLATE" and ahead[1:]:
            count, new = 4 if ahead[2:3] == ["."] and ahead[3:] else 2, ""
        elif ahead[:4] == ["OPERATOR", "(", "PG_CATALOG", "."] and ")" in ahead:
            count, new = ahead.index(")") + 1, "".join(ahead[4 : ahead.index(")")])
        if new is not None:
            edits.append(Edit(token.start, tokens[index + count - 1].end, new))
        index += count
    return edited(request.text, edits)


class Translation:
    """`facts` are the session's database, schema and user; `oids` are those of tables by name."""

    def __init__(
        self, values: Sequence[syntax.Term], facts: Mapping[str, str], oids: Mapping[str, int]
    ) -> None:
        self._values = values
        self._facts = facts
        self._oids = oids

    def of(self, request: Request) -> str:
        """DuckDB's text of a query."""
        try:
            tree = sqlglot.parse_one(_plain_text(request), "postgres")
        except sqlglot.errors.SqlglotError:
            message = "This is not a query of PostgreSQL's, which one of its catalog must be."
            raise SqlError(SYNTAX_ERROR, message) from None
        if not isinstance(tree, exp.Query) or tree.find(exp.DML, exp.Into):
            raise SqlError(NOT_SUPPORTED, "PostgreSQL's catalog can only be read.")
        for item in tree.selects:
            if not isinstance(item, exp.Alias | exp.Column | exp.Star):
                item.replace(exp.alias_(item.copy(), _column_name(item), quoted=True))
        for node in reversed(list(tree.walk())):  # Children first.
            if (new := self._changed(node)) is not None:
                node.replace(new)
        return tree.sql("duckdb", identify=True, unsupported_level=sqlglot.ErrorLevel.IGNORE)

    def _changed(self, node: exp.Expr) -> exp.Expr | None:
        match node:
            case exp.Identifier() if not node.quoted:
                return exp.to_identifier(node.name.lower())
            case exp.Parameter():
                return _constant(self._values[int(node.name) - 1])
            case exp.CurrentSchemas():
                implicit = [TEMPORARY_SCHEMA, "pg_catalog"] if node.this == exp.true() else []
                return exp.convert([*implicit, self._facts["schema"]])
            case exp.CurrentTimestamp():
                return exp.Anonymous(this="transaction_timestamp")
            case exp.Anonymous() if node.name.lower() == "json_build_object":
                return exp.Anonymous(this="json_object", expressions=node.expressions)
            case exp.Explode():  # DuckDB has it too, and sqlglot would make a join of it.
                return exp.Anonymous(this="unnest", expressions=[node.this])
            case exp.Cast():
                return self._cast(node)
            case exp.Like() | exp.ILike() if not isinstance(node.parent, exp.Escape):
                return exp.Escape(this=node.copy(), expression=exp.Literal.string("\\"))
            case exp.Literal() if node.is_string and _stands_for_array(node):
                items = node.name.strip("{}")
                return exp.convert(items.split(",") if items else [])
            case exp.Table() if isinstance(node.this, exp.Func) and not node.alias_column_names:
                if isinstance(node.this, exp.GenerateSeries | exp.Unnest) and node.alias:
                    node.args["alias"].set("columns", [exp.to_identifier(node.alias)])
        fact = _SESSION_FACTS.get(type(node))
        return exp.Literal.string(self._facts[fact]) if fact else None

    def _cast(self, cast: exp.Cast) -> exp.Expr | None:
        kind, value = cast.to.sql("postgres").lower(), cast.this
        if kind in _TEXT_TYPES:
            return exp.cast(value, "text")
        if kind not in ("regclass", "regtype"):
            return None
        if not value.is_string:
            return exp.Anonymous(this=f"{kind}_name", expressions=[value])
        name = value.name.replace('"', "").lower().removeprefix("pg_catalog.")
        oids = self._oids if kind == "regclass" else _TYPE_OIDS
        if not name.isdecimal() and name not in oids:
            raise SqlError("42P01" if kind == "regclass" else "42704", f"There is no `{name}`.")
        return exp.Literal.number(oids.get(name, name))


def _stands_for_array(text: exp.Literal) -> bool:
    parent = text.parent.parent if isinstance(text.parent, exp.Paren) else text.parent
    is_cast = isinstance(parent, exp.Cast) and parent.to.is_type("array")
    return text.name.startswith("{") and (is_cast or isinstance(parent, exp.Any))


def _constant(term: syntax.Term) -> exp.Expr:
    match term:
        case Literal(value=str() | int() | float() | None):
            return exp.convert(term.value)
        case syntax.Function("array", items):
            return exp.Array(expressions=list(map(_constant, items)))
    raise SqlError(NOT_SUPPORTED, "A query of the catalog takes only strings and numbers.")


def _column_name(item: exp.Expr) -> str:
    """The name that PostgreSQL gives a column that has no alias."""
    while isinstance(item, exp.Cast):
        item = item.this
    if isinstance(item, exp.Column):
        return item.name.lower()
    return (
        item.sql("postgres").partition("(")[0].split()[0].lower()
        if isinstance(item, exp.Func)
        else "?column?"
    )
