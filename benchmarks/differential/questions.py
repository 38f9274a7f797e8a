"""Asking either engine: the schema of a call, and its value or its error in each row."""

import ast
import hashlib
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import calls
from columns import KINDS, ORDINARY_ROWS, ROWS, firm_value, table
from pyspark.sql import DataFrame, SparkSession, functions

# Each has a zone of its own, so that both kinds of zone are tried at no further cost.
MODES = {
    "ansi": {"spark.sql.ansi.enabled": "true", "spark.sql.session.timeZone": "America/Los_Angeles"},
    "legacy": {"spark.sql.ansi.enabled": "false", "spark.sql.session.timeZone": "UTC"},
}
# Python cannot hold every value of these.
PRINTED = re.compile("date|timestamp|interval|variant")
QUOTED = r"'[^']*'"
Answer = dict[str, Any]


class Call(NamedTuple):
    function: str
    sql: str
    # `scalar`, `aggregate`, `other` or `wrapper`.
    kind: str

    @property
    def columns(self) -> list[str]:
        words = re.findall(r"\w+\b(?!\()", re.sub(QUOTED, "", self.sql))
        return sorted({word for word in words if word.removesuffix("_2") in KINDS})

    def key(self, mode: str) -> str:
        """It changes when the call's data does."""
        data = hashlib.md5(table(self.columns, list(range(ROWS))).encode()).hexdigest()[:8]
        return f"{mode} {self.kind} {data} {self.sql}"


def expanded(name: str, pattern: str) -> Iterator[str]:
    pattern = pattern.replace("$f", name)
    pattern = re.sub(r"\b[A-Z]+\b", lambda word: calls.CLASSES.get(word[0], word[0]), pattern)
    pieces = re.split(rf"({QUOTED}|\w+(?:\|\w+)+)", pattern)
    choices = [
        piece.split("|") if re.fullmatch(r"\w+(\|\w+)+", piece) else [piece] for piece in pieces
    ]
    return map("".join, itertools.product(*choices))


def all_calls() -> list[Call]:
    found = []
    tables = {"scalar": calls.SCALARS, "aggregate": calls.AGGREGATES, "other": calls.OTHERS}
    for kind, entries in tables.items():
        for names, patterns in entries.items():
            for name, pattern in itertools.product(names.split(), patterns):
                is_whole = "$f" in pattern or not name.isidentifier() or name in calls.KEYWORDS
                whole = pattern if is_whole else f"$f({pattern})"
                found += [Call(name, sql, kind) for sql in expanded(name, whole)]
    return list(dict.fromkeys(found + list(wrapper_calls(found))))


def wrapper_calls(sql_calls: list[Call]) -> Iterator[Call]:
    """One call for each arrangement of columns and constants, with columns as names and as such."""
    seen = set()
    for call in sql_calls:
        found = re.fullmatch(rf"\w+\(((?:(?:{QUOTED}|[\w.-]+)(?:, )?)*)\)", call.sql)
        args = re.findall(rf"{QUOTED}|[\w.-]+", found[1]) if found else []
        is_column = [arg in call.columns for arg in args]
        constants = [arg for arg in args if arg not in call.columns]
        if (
            not call.function.isidentifier()
            or not found
            or not all(re.fullmatch(rf"{QUOTED}|[\d.-]+|true|false", c) for c in constants)
        ):
            continue
        if (shape := (call.function, *is_column)) in seen:
            continue
        seen.add(shape)
        others = [wrapper for wrapper, name in calls.WRAPPERS.items() if name == call.function]
        for name, form in itertools.product([call.function, *others], ("'{}'", "{}")):
            values = [
                form.format(arg) if named else {"true": "True", "false": "False"}.get(arg, arg)
                for arg, named in zip(args, is_column, strict=True)
            ]
            yield Call(name, f"{name}({', '.join(values)})", "wrapper")


def condition(error: Exception) -> str:
    own = error.getCondition() if hasattr(error, "getCondition") else None
    quoted = re.search(r"\[([A-Z_][A-Z0-9_.]+)\]", str(error)[:600]) if not own else None
    return own or (quoted[1] if quoted else type(error).__name__)


def failure(error: Exception) -> Answer:
    return {"error": condition(error), "message": " ".join(str(error)[:200].split())}


def encoded(value: Any) -> Any:
    if isinstance(value, dict):
        return sorted(map(encoded, value.items()), key=repr)
    if isinstance(value, list | tuple):
        return list(map(encoded, value))
    if isinstance(value, bytes | bytearray):
        return value.hex()
    return value if value is None or isinstance(value, int | float | str) else format(value, "f")


def described(fields: list[Any]) -> list[list[Any]]:
    return [[f.name, f.dataType.simpleString(), f.nullable, f.dataType.json()] for f in fields]


class Engine:
    """A session with the table `t`, and `firm`, whose columns cannot be null."""

    def __init__(self, spark: SparkSession, names: list[str], *, stored: bool) -> None:
        self.spark = spark
        spark.conf.set("spark.sql.session.timeZone", "UTC")
        self.table = spark.sql(f"SELECT * FROM {table(names, list(range(ROWS)))}")
        if stored:  # Else minispark computes the constants in each query.
            self.table = self.table.localCheckpoint()
        self.table.createTempView("t")
        firm = [f"coalesce({name}, {firm_value(name)}) AS {name}" for name in names]
        self.table.selectExpr("id", "g", *firm).createTempView("firm")

    def enter(self, mode: str) -> None:
        for name, value in MODES[mode].items():
            self.spark.conf.set(name, value)

    def query(
        self, batch: list[Call], source: str = "t", keys: list[int] | None = None
    ) -> DataFrame:
        return self.spark.sql(statement(batch, source, keys))

    def schemas(self, batch: list[Call]) -> list[Answer]:
        """The fields of each call over both tables, or the error of its analysis."""
        try:
            if batch[0].kind == "wrapper":
                frames = [self.table.select(functions.lit(0), *map(wrapped, batch))]
            else:
                frames = [self.query(batch, source) for source in ("t", "firm")]
            both = [described(frame.schema.fields[1:]) for frame in frames]
        except Exception as error:
            if len(batch) == 1:
                return [failure(error)]
            return [answer for call in batch for answer in self.schemas([call])]
        if len(batch) == 1:
            return [{"fields": [field for fields in both for field in fields]}]
        return [{"fields": list(fields)} for fields in zip(*both, strict=True)]

    def values(self, batch: list[Call], keys: list[int] | None = None) -> list[dict[str, Any]]:
        """For each call, its values by the id of the row or the group."""
        frame = self.query(batch, keys=keys)
        printed = [PRINTED.search(field.dataType.simpleString()) for field in frame.schema]
        if any(printed):
            names = [f"c{n}" for n in range(len(printed))]
            shown = [f"string({c})" if p else c for c, p in zip(names, printed, strict=True)]
            frame = frame.toDF(*names).selectExpr(*shown)
        results: list[dict[str, Any]] = [{} for _ in batch]
        for key, *cells in frame.collect():
            parts = [cells] if len(batch) == 1 else [[cell] for cell in cells]
            for result, part in zip(results, parts, strict=True):
                result.setdefault(str(key), []).extend(encoded(part))
        return results


def statement(batch: list[Call], source: str, keys: list[int] | None) -> str:
    key, tail = ("g", " GROUP BY g") if batch[0].kind == "aggregate" else ("id", "")
    where = f" WHERE {key} IN ({', '.join(map(str, keys))})" if keys else ""
    return f"SELECT {key}, {', '.join(call.sql for call in batch)} FROM {source}{where}{tail}"


def parts_of(call: Call) -> list[list[int]]:
    """The ordinary rows or groups together, and then each of the others alone."""
    size = 4 if call.kind == "aggregate" else 1
    first = ORDINARY_ROWS // size
    return [list(range(first)), *([key] for key in range(first, ROWS // size))]


def wrapped(call: Call) -> Any:
    tree = ast.parse(call.sql, mode="eval").body
    assert isinstance(tree, ast.Call)
    args = [
        functions.col(arg.id) if isinstance(arg, ast.Name) else ast.literal_eval(arg)
        for arg in tree.args
    ]
    with warnings.catch_warnings(action="ignore"):
        return getattr(functions, call.function)(*args)
