"""Prints docs/functions.md: `python -m minispark.sql.functions.document > docs/functions.md`."""

import importlib
from collections import defaultdict
from collections.abc import Iterable

from ...catalyst.functions.absent import ABSENT
from ...catalyst.functions.registry import entries

_FAMILIES = {
    "basics": "Columns and order",
    "conditions": "Conditions",
    "numbers": "Mathematics and bits",
    "strings": "Strings",
    "patterns": "Patterns and URLs",
    "dates": "Dates and timestamps",
    "times": "Times of day",
    "arrays": "Arrays",
    "vectors": "Vectors",
    "maps": "Maps and structs",
    "lambdas": "Higher-order",
    "generators": "Generators",
    "aggregates": "Aggregates",
    "sketches": "Sketches, with the `sketches` extra",
    "ranks": "Windows",
    "hashes": "Hashes and ciphers",
    "documents": "JSON and CSV",
    "variants": "Variants",
    "xpaths": "XPath",
    "environment": "Session and row",
    "python": "Python code",
}

_PAGE = """\
# Functions

minispark has {present} of the {total} functions of `pyspark.sql.functions` in Spark 4.3, with the
same parameters, result types and column names. Regular expressions are Java's, date patterns are
Spark's, and hashes are equal bit for bit. [differences.md](differences.md) lists the exceptions.

`python -m minispark.sql.functions.document > docs/functions.md` makes this page from the registry.

## Coverage

| Family | Count | In Python and in SQL | Under this name only in Python |
|---|---|---|---|
{families}

Only in SQL, and through `expr` and `call_function`: {sql_only}.

## Absent

Each of these raises an error that names it.

| It needs | Functions |
|---|---|
{absent}

## Collations

No column or type has a collation. `COLLATE` and `collate` work where the result is used at once: as
an operand of a comparison, `IN`, `BETWEEN`, `contains`, `startswith` or `endswith`, or as a sort
key. The collations are `UTF8_BINARY` and `UTF8_LCASE`, each also with `_RTRIM`.

## The comparison with Spark

`benchmarks/differential/` calls every function of the registry on seeded columns of the types that
it takes, with nulls, extremes, NaN, negative zero, and empty and non-ASCII strings. It compares the
column's name, type and nullability, each row's value or error condition, and the Python wrappers,
with ANSI mode on and off. Spark's answers are kept in a file, so only new calls need Java:

```sh
spark-submit benchmarks/differential/compare.py record ~/answers.jsonl
minispark-submit benchmarks/differential/compare.py check ~/answers.jsonl
```

A new function needs an entry in `calls.py` there, or the check fails. `known.py` has the deliberate
differences. With `--cases FILE`, each other one is written as a case for the tests.
"""


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def functions_page() -> str:
    """The whole page."""
    package = importlib.import_module(__package__)
    in_sql = {name for name in entries() if name.isidentifier() and not name.endswith("_")}
    families = defaultdict(set)
    for name in package.__all__:
        if not isinstance(value := getattr(package, name), type):
            families[_FAMILIES[value.__module__.rpartition(".")[2]]].add(name)
    rows = [
        f"| {title} | {len(names)} | {_listed(names & in_sql)} | {_listed(names - in_sql)} |"
        for title in _FAMILIES.values()
        if (names := families[title])
    ]
    present = sum(map(len, families.values()))
    return _PAGE.format(
        present=present,
        total=present + sum(map(len, ABSENT.values())),
        families="\n".join(rows),
        sql_only=_listed(in_sql - {*package.__all__}),
        absent="\n".join(f"| {need} | {_listed(names)} |" for need, names in ABSENT.items()),
    )


if __name__ == "__main__":
    print(functions_page(), end="")
