"""Asking either engine: the schema of a call, and its value or its error in each row."""

import ast
import hashlib
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import calls
from columns import KINDS, ORDINARY_ROWS, ROWS, column, table
from pyspark.sql import SparkSession, functions
from pyspark.sql.types import StructField, StructType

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
        data = hashlib.md5(str(list(map(column, self.columns))).encode()).hexdigest()[:8]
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
        firm = [StructField(field.name, field.dataType, False) for field in self.table.schema]
        spark.createDataFrame([], StructType(firm)).createTempView("firm")

    def enter(self, mode: str) -> None:
        for name, value in MODES[mode].items():
            self.spark.conf.set(name, value)

    def schemas(self, batch: list[Call]) -> dict[Call, Answer]:
        """The fields of each call over both tables, or the error of its analysis."""
        try:
            if batch[0].kind == "wrapper":
                frames = [self.table.select(functions.lit(0), *map(wrapped, batch))]
            else:
                texts = [call.sql for call in batch]
                frames = [self.spark.sql(statement(batch[0], texts, t)) for t in ("t", "firm")]
            both = [described(frame.schema.fields[1:]) for frame in frames]
        except Exception as error:
            if len(batch) == 1:
                return {batch[0]: failure(error)}
            # Each call has a line of its own, which the error may name.
            line = re.search(r"\bline (\d+)\b", str(error))
            culprit = batch[int(line[1]) - 2 :][:1] if line else []
            parts = [culprit, [c for c in batch if c not in culprit]] if culprit else halves(batch)
            return self.schemas(parts[0]) | self.schemas(parts[1])
        if len(batch) == 1:
            return {batch[0]: {"fields": [field for fields in both for field in fields]}}
        return {call: {"fields": fields} for call, *fields in zip(batch, *both, strict=True)}

    def values(
        self,
        batch: list[Call],
        schemas: dict[Call, Answer],
        keys: list[int] | None = None,
        *,
        tried: bool = False,
    ) -> list[dict[str, Any]]:
        """Each call's values by row or group. If `tried`, Spark gives None for one that fails."""
        texts = [call.sql for call in batch]
        for position, call in enumerate(batch):
            if PRINTED.search(schemas[call]["fields"][0][1]) and call.function != "window":
                texts[position] = f"string({call.sql})"
        if tried:  # Spark's `try_to_binary` also swallows the errors of its argument.
            test = "try_to_binary(string(array({0})), 'utf-8') IS NOT NULL"
            texts = [f"IF({test}, array({{0}}), NULL) c".format(text) for text in texts]
        frame = self.spark.sql(statement(batch[0], texts, "t", keys))
        if batch[0].function == "window":
            frame = frame.selectExpr("id", "string(window)")
        results: list[dict[str, Any]] = [{} for _ in batch]
        for key, *cells in frame.collect():
            parts = cells if tried else [cells] if len(batch) == 1 else [[cell] for cell in cells]
            for result, part in zip(results, parts, strict=True):
                result[str(key)] = part and result.get(str(key), []) + encoded(part)
        return results


def halves(batch: list[Call]) -> list[list[Call]]:
    return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]


def statement(like: Call, texts: list[str], source: str, keys: list[int] | None = None) -> str:
    key, tail = ("g", " GROUP BY g") if like.kind == "aggregate" else ("id", "")
    where = f" WHERE {key} IN ({', '.join(map(str, keys))})" if keys else ""
    return ",\n".join([f"SELECT {key}", *texts]) + f" FROM {source}{where}{tail}"


def parts_of(call: Call) -> list[list[int]]:
    """The ordinary rows or groups together, and then the others."""
    size = 4 if call.kind == "aggregate" else 1
    first = ORDINARY_ROWS // size
    return [list(range(first)), list(range(first, ROWS // size))]


def wrapped(call: Call) -> Any:
    tree = ast.parse(call.sql, mode="eval").body
    assert isinstance(tree, ast.Call)
    args = [
        functions.col(arg.id) if isinstance(arg, ast.Name) else ast.literal_eval(arg)
        for arg in tree.args
    ]
    with warnings.catch_warnings(action="ignore"):
        return getattr(functions, call.function)(*args)
