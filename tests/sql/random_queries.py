"""Seeded queries, each in Spark's words and in DuckDB's, whose rows do not depend on the plan.

Every relation has the columns a and b (integers), d (a double) and s (a string), so any one can
stand wherever another can.
"""

import itertools
import random
import re

COLUMNS = "abds"
SCHEMA = "a INT, b BIGINT, d DOUBLE, s STRING"
_VALUES = (
    [None, -2, -1, 0, 0, 1, 1, 1, 1, 2, 3],
    [None, -1, 0, 1, 2, 3, 4],
    [None, float("nan"), 0.0, -0.0, 1.0, -1.0, 2.5],
    [None, "", "x", "X", "y", "é"],
)
_SIZES = {"big": 24, "mid": 9, "tiny": 2, "void": 0}
_DIALECTS = re.compile("«([^«»]*)‖([^«»]*)»")


def tables():
    """The rows of each table, with repeats."""
    rng = random.Random(0)
    made = {
        name: [tuple(map(rng.choice, _VALUES)) for _ in range(size)]
        for name, size in _SIZES.items()
    }
    made["big"] += made["mid"][:3] * 2
    return made


class Query:
    def __init__(self, seed):
        self._rng = random.Random(seed)
        self._names = (f"r{n}" for n in itertools.count())
        self.ordered = self._chance(0.3)
        self._text = self._relation(self._pick(1, 2, 2, 3))
        if self.ordered:
            self._text = f"SELECT * FROM ({self._text}) z ORDER BY {self._total_order('z')}"

    def for_spark(self, hint=None):
        text = _DIALECTS.sub(r"\1", self._text)
        return re.sub(r"HINT\((\w+)\)", rf"/*+ {hint}(\1) */" if hint else "", text)

    def for_duckdb(self):
        return re.sub(r"HINT\(\w+\)", "", _DIALECTS.sub(r"\2", self._text))

    def _pick(self, *choices):
        return self._rng.choice(choices)

    def _chance(self, share):
        return self._rng.random() < share

    def _total_order(self, row):
        return ", ".join(
            f"{row}.{column} {self._pick('ASC', 'DESC')} NULLS {self._pick('FIRST', 'LAST')}"
            for column in self._rng.sample(COLUMNS, 4)
        )

    def _column(self, rows, names="ab"):
        return f"{self._pick(*rows)}.{self._pick(*names)}"

    def _integer(self, rows):
        one, other = self._column(rows), self._column(rows)
        if self._chance(0.65):
            return one
        return self._pick(
            f"({one} + {other})",
            f"(-{one})",
            f"coalesce({one}, {self._pick(0, 1, other)})",
            f"CASE WHEN {one} > 0 THEN {other} ELSE 1 END",
            f"CASE WHEN {one} <> 0 THEN {other} % {one} END",
            "(1 + 0)",
        )

    def _pair(self, ours, theirs):
        return self._pick(
            *[(self._integer(ours), self._integer(theirs))] * 4,
            (self._column(ours, "d"), self._column(theirs, "dda")),
            (self._column(ours, "s"), self._column(theirs, "s")),
        )

    def _link(self, ours, theirs):
        """A condition between two sets of rows."""
        terms = []
        for _ in range(self._pick(1, 1, 1, 2)):
            operator = self._pick("=", "=", "=", "=", "«<=>‖IS NOT DISTINCT FROM»", "<", "<>")
            terms.append("({1} {0} {2})".format(operator, *self._pair(ours, theirs)))
        if self._chance(0.3):
            terms.append(self._condition([*ours, *theirs]))
        return f"({self._pick(' AND ', ' AND ', ' AND ', ' OR ').join(terms)})"

    def _condition(self, rows, depth=1):
        one, other = self._column(rows), self._column(rows)
        if depth and self._chance(0.4):
            p, q, r = (self._condition(rows, depth - 1) for _ in range(3))
            return self._pick(
                f"({p} AND {q})", f"({p} OR {q})", f"(NOT {p})", f"({p} AND {q} OR {r} AND {p})"
            )
        term = self._pick(
            f"{self._integer(rows)} {self._pick('=', '<', '>=', '<>')} {self._pick(0, 1, other)}",
            f"{one} {self._pick('<=', '>')} {self._pick(0, 1, 2)}",
            f"{self._column(rows, COLUMNS)} IS {self._pick('', 'NOT ', 'NOT ')}NULL",
            f"{one} {self._pick('', 'NOT ')}IN (1, 2, {self._pick(0, 'NULL', other)})",
            f"{self._column(rows, 'd')} {self._pick('=', '>', '<=')} 0",
            f"{self._column(rows, 's')} {self._pick('=', '>', '<>')} 'x'",
            f"{one} <> 0 AND {other} / {one} >= 1",
            self._pick("1 = 1", "1 = 1", "1 = 0", f"{one} BETWEEN 0 AND 2"),
        )
        return f"({term})"

    def _items(self, rows, **given):
        values = {
            "a": self._integer(rows),
            "b": self._integer(rows),
            "d": self._column(rows, "d"),
            "s": self._column(rows, "s"),
        }
        return ", ".join(f"{value} AS {name}" for name, value in (values | given).items())

    def _where(self, rows, share=0.35):
        return f" WHERE {self._condition(rows)}" if self._chance(share) else ""

    def _source(self, depth, outer=()):
        """An item of FROM, and its name."""
        name = next(self._names)
        if depth > 0 or outer:
            return f"({self._relation(depth, outer)}) {name}", name
        return f"{self._pick(*['big'] * 5, *['mid'] * 6, 'tiny', 'tiny', 'void')} {name}", name

    def _relation(self, depth, outer=()):
        """A query. With `outer` rows, it reads some of their columns."""
        if depth <= 0:
            source, row = self._source(0)
            where = f" WHERE {self._link([row], outer)}" if outer else self._where([row])
            return f"SELECT {self._items([row])} FROM {source}{where}"
        shapes = [self._join, self._grouped, self._window, self._set, self._limit, self._subquery]
        if not outer:
            shapes += [self._join, self._join, self._subquery, self._subquery, self._lateral]
            shapes += [self._grouping_sets, self._in_order, self._common_table, self._exploded]
        return self._pick(*shapes)(depth - 1, outer)

    def _join(self, depth, outer):
        (left, ours), (right, theirs) = self._source(depth, outer), self._source(depth - 1)
        kind = self._pick("INNER", "INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
        if outer and kind in ("RIGHT", "FULL"):
            kind = "LEFT"  # DuckDB has no answer to compare with.
        rows = [ours] if kind in ("SEMI", "ANTI") else [ours, theirs]
        joined = f"{left} {kind} JOIN {right} ON {self._link([ours], [theirs])}"
        if self._chance(0.3):
            third, name = self._source(0)
            joined += f" {self._pick('INNER', 'LEFT')} JOIN {third} ON {self._link(rows, [name])}"
            rows.append(name)
        hint = f"HINT({self._pick(ours, theirs)})"
        return f"SELECT {hint} {self._items(rows)} FROM {joined}{self._where(rows, 0.5)}"

    def _aggregate(self, row):
        value = self._integer([row])
        call = self._pick(
            "count(*)",
            f"count({value})",
            f"{self._pick('count', 'sum')}(DISTINCT {value})",
            f"count(DISTINCT {self._column([row], 'ds')})",
            f"{self._pick('sum', 'min', 'max')}({value})",
        )
        if self._chance(0.15):
            call += f" FILTER (WHERE {self._condition([row])})"
        return f"CAST({call} AS BIGINT)"

    def _grouped(self, depth, outer):
        source, row = self._source(depth, outer)
        keys = self._rng.sample(COLUMNS, self._pick(0, 1, 1, 2, 4))
        values = {"a": self._aggregate(row), "b": self._aggregate(row)}
        values |= {name: f"{self._pick('min', 'max')}({row}.{name})" for name in "ds"}
        items = self._items([row], **values | {key: f"{row}.{key}" for key in keys})
        grouping = f" GROUP BY {', '.join(f'{row}.{key}' for key in keys)}" if keys else ""
        having = f" HAVING count(*) {self._pick('>', '<=')} 1" if self._chance(0.2) else ""
        return f"SELECT {items} FROM {source}{grouping}{having}"

    def _grouping_sets(self, depth, _):
        source, row = self._source(depth)
        a, s = f"{row}.a", f"{row}.s"
        sets = self._pick(
            f"ROLLUP({a}, {s})", f"CUBE({a}, {s})", f"GROUPING SETS (({a}), ({s}), ({a}))"
        )
        b = f"{self._aggregate(row)} + grouping({a})"
        items = self._items([row], a=a, b=b, d=f"max({row}.d)", s=s)
        # Over no rows, the two engines differ on whether there is a grand total.
        return f"SELECT {items} FROM {source} GROUP BY {sets} HAVING count(*) > 0"

    def _in_order(self, depth, _):
        (source, row), name = self._source(depth), next(self._names)
        order = self._total_order(row)
        inside = f"«‖ ORDER BY {order.replace(row + '.', name + '.')}»"
        items = self._items(
            [name],
            a=f"{name}.a",
            b=f"first({name}.b{inside})",
            d=f"last({name}.d{inside})",
            s=f"«concat_ws('', collect_list({name}.s))‖"
            f"coalesce(string_agg({name}.s, ''{inside[2:-1]}), '')»",
        )
        return f"SELECT {items} FROM (SELECT * FROM {source} ORDER BY {order}) {name} GROUP BY 1"

    def _window(self, depth, outer):
        source, row = self._source(depth, outer)
        key = self._pick("", *[f"PARTITION BY {self._column([row], COLUMNS)}"] * 3)
        total, value = f"{key} ORDER BY {self._total_order(row)}", self._column([row])
        partial = f"{key} ORDER BY {self._column([row], COLUMNS)} NULLS FIRST"
        call = self._pick(
            f"row_number() OVER ({total})",
            f"{self._pick('lag', 'lead')}({value}) OVER ({total})",
            f"sum({value}) OVER ({total} ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)",
            f"{self._pick('rank()', 'dense_rank()', f'sum({value})')} OVER ({partial})",
            f"{self._pick('count', 'max')}({value}) OVER ({key})",
        )
        return f"SELECT {self._items([row], b=f'CAST({call} AS BIGINT)')} FROM {source}"

    def _set(self, depth, outer):
        operator = self._pick("UNION", "UNION", "INTERSECT", "EXCEPT") + self._pick("", " ALL")
        if outer:
            operator = self._pick("UNION", "UNION ALL", "INTERSECT", "EXCEPT")
        return f"({self._relation(depth, outer)}) {operator} ({self._relation(depth - 1)})"

    def _limit(self, depth, outer):
        source, row = self._source(depth, outer)
        limit = f"LIMIT {self._pick(0, 1, 2, 5, 12, 12)}{self._pick('', '', ' OFFSET 2')}"
        return f"SELECT * FROM {source} ORDER BY {self._total_order(row)} {limit}"

    def _subquery(self, depth, outer):
        source, row = self._source(depth, outer)
        seen = [row] if self._chance(0.7) else []
        inner, name = self._source(self._pick(0, depth, 1), seen)
        value, column = self._integer([row]), self._column([name])
        scalar = self._pick(
            f"(SELECT {self._aggregate(name)} FROM {inner})",
            f"(SELECT count(*) + 1 FROM {inner} HAVING count(*) < 3)",
            f"(SELECT {column} FROM {inner} ORDER BY {column} DESC NULLS LAST LIMIT 1)",
            f"(SELECT «size(collect_list({column}))‖count({column})» FROM {inner})",
        )
        negation = self._pick("", "NOT ")
        test = self._pick(
            f"{negation}EXISTS (SELECT 1 FROM {inner})",
            f"{value} {negation}IN (SELECT {column} FROM {inner})",
            f"{row}.d {negation}IN (SELECT {name}.d FROM {inner})",
            f"{value} {self._pick('=', '<', '>=')} {scalar}",
        )
        if self._chance(0.4):
            b = self._pick(scalar, f"CAST(({test}) AS INT)")
            return f"SELECT {self._items([row], b=b)} FROM {source}{self._where([row])}"
        if self._chance(0.4):
            test += f" {self._pick('AND', 'OR')} {self._condition([row])}"
        return f"SELECT {self._items([row])} FROM {source} WHERE {test}"

    def _lateral(self, depth, _):
        left, ours = self._source(depth - 1)
        right, theirs = self._source(self._pick(depth, 1), [ours])
        joined = f"{left} {self._pick('INNER', 'LEFT')} JOIN LATERAL {right} ON true"
        return f"SELECT {self._items([ours, theirs])} FROM {joined}{self._where([ours, theirs])}"

    def _common_table(self, depth, _):
        table, ours, theirs = itertools.islice(self._names, 3)
        kind, rows = self._pick("INNER", "LEFT", "FULL"), [ours, theirs]
        return (
            f"SELECT * FROM (WITH {table} AS ({self._relation(depth)}) "
            f"SELECT HINT({theirs}) {self._items(rows)} FROM {table} {ours} {kind} JOIN "
            f"{table} {theirs} ON {self._link([ours], [theirs])}{self._where(rows)}) {table}_"
        )

    def _exploded(self, depth, _):
        source, row = self._source(depth)
        array = f"CASE WHEN {self._condition([row])} THEN «array(‖[»{row}.a, {row}.b, 1«)‖]» END"
        element = self._pick(
            f"«explode‖unnest»({array})", f"«explode_outer(‖unnest(coalesce(»{array}«)‖, [NULL]))»"
        )
        return f"SELECT {self._items([row], b=element)} FROM {source}"
