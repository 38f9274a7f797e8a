"""Finds patterns such as `(a)-[e]->(b); !(b)-[]->(a)`, by joins."""

import re
from typing import NamedTuple

from ..errors import IllegalArgumentException
from ..sql import functions as F
from ..sql.column import Column
from ..sql.dataframe import DataFrame
from ..sql.refusals import lacking

_VERTEX = r"\(\s*(\w*)\s*\)\s*"
_EDGE = r"(<?)-\s*\[\s*(\w*)\s*(\*[\d.\s]*)?\]\s*-(>?)\s*"
_TERM = re.compile(rf"(!?)\s*{_VERTEX}(?:{_EDGE}{_VERTEX})?")


class _Term(NamedTuple):
    """An anonymous element's name is empty. A lone vertex is a `src` whose `edge` is None."""

    src: str
    edge: str | None = None
    dst: str = ""
    negated: bool = False
    backward: bool = False

    @property
    def as_written(self) -> tuple[str | None, ...]:
        return self[2::-1] if self.backward else self[:3]

    @property
    def vertices(self) -> list[str]:
        return [name for name in dict.fromkeys((self.src, self.dst)) if name]


def _invalid(text: str, reason: str) -> IllegalArgumentException:
    return IllegalArgumentException(f"The motif `{text}` is not valid: {reason}.")


def _parse_term(text: str) -> _Term:
    if not (match := _TERM.fullmatch(text)):
        raise _invalid(text, "a term is like `(a)`, `(a)-[e]->(b)` or `!(a)-[]->(b)`")
    negated, left, backward, edge, repeats, forward, right = match.groups()
    if edge is None:
        if negated:
            raise _invalid(text, "only an edge can be negated")
        return _Term(left)
    if repeats or bool(backward) == bool(forward):
        raise lacking(f"repeated, undirected or two-way edges in a motif, as in `{text}`")
    if negated and edge:
        raise _invalid(text, "a negated edge cannot have a name")
    if not (left or edge or right):
        raise _invalid(text, "a term must name a vertex or its edge")
    src, dst = (left, right) if forward else (right, left)
    return _Term(src, edge, dst, bool(negated), bool(backward))


def _parse(pattern: str) -> list[_Term]:
    terms = [_parse_term(text.strip()) for text in pattern.split(";")] if pattern.strip() else []
    taken = {name for term in terms for name in term.vertices}
    for name in filter(None, (term.edge for term in terms)):
        if name in taken:
            raise _invalid(pattern, f"`{name}` names an edge, and something else too")
        taken.add(name)
    return terms


def _id(name: str) -> str:
    """The column with a named vertex's id. Its space keeps it apart from any name."""
    return f"{name} id"


class _Matches:
    """The matches of the terms so far."""

    def __init__(self, vertices: DataFrame, edges: DataFrame) -> None:
        self._vertices, self._edges = vertices, edges
        self.rows: DataFrame | None = None
        self.bound: set[str] = set()

    def add_vertex(self, name: str, at: str | None = None) -> None:
        if name and name not in self.bound:
            rows = self._vertices.select(F.col("id").alias(_id(name)), F.struct("*").alias(name))
            self._join(rows, [F.col(at) == F.col(_id(name))] if at else [])
            self.bound.add(name)

    def add_edge(self, term: _Term) -> None:
        ends = {"edge src": term.src, "edge dst": term.dst}
        named = [F.struct("*").alias(term.edge)] if term.edge else []
        edges = self._edges.select(
            F.col("src").alias("edge src"), F.col("dst").alias("edge dst"), *named
        )
        meets = [F.col(end) == F.col(_id(name)) for end, name in ends.items() if name in self.bound]
        if term.negated:
            # GraphFrames subtracts the matches as sets, which also drops repeated ones.
            self.rows = self._join(edges, meets, "left_anti").distinct()
            return
        rows = self._join(edges, meets)
        if term.src and term.src == term.dst:
            self.rows = rows.where(F.col("edge src") == F.col("edge dst"))
        for end, name in ends.items():
            self.add_vertex(name, end)
        assert self.rows is not None
        self.rows = self.rows.drop(*ends)

    def _join(self, other: DataFrame, conditions: list[Column], how: str = "inner") -> DataFrame:
        if self.rows is None:
            self.rows = other
        else:
            self.rows = self.rows.join(other, conditions or F.lit(True), how)
        return self.rows


def find(vertices: DataFrame, edges: DataFrame, pattern: str) -> DataFrame:
    """A row for each match, with a struct for each name in the order of the pattern."""
    terms = _parse(pattern)
    matches = _Matches(vertices, edges)
    positive = {name for term in terms if not term.negated for name in term.vertices}
    for term in terms:
        for name in term.vertices:
            if name not in positive:
                matches.add_vertex(name)
    waiting: list[_Term] = []
    for term in terms:
        if term.negated:
            waiting.append(term)
        elif term.edge is None:
            matches.add_vertex(term.src)
        else:
            matches.add_edge(term)
        # A negation waits for its vertices, or it would be tried on every pair of them.
        for ready in [each for each in waiting if matches.bound.issuperset(each.vertices)]:
            waiting.remove(ready)
            matches.add_edge(ready)
    if matches.rows is None:
        return vertices.select().limit(0)
    names = dict.fromkeys(name for term in terms for name in term.as_written if name)
    return matches.rows.select(*(F.col(f"`{name}`") for name in names))
