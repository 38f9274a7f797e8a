"""The rules for GROUP BY, which spell out ROLLUP, CUBE and GROUPING SETS."""

import itertools
from collections.abc import Iterable, Sequence

from ..syntax import Grouping, Term
from .relations import RelationRules

# Each grouping set is some positions among the keys.
Sets = Sequence[tuple[int, ...]]


def _merged(parts: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(itertools.chain.from_iterable(parts))


def _product(factors: Iterable[Sets]) -> Sets:
    return [_merged(choice) for choice in itertools.product(*factors)]


def _spelled_out(kind: str, parts: Sets) -> Sets:
    if kind == "CUBE":
        return _product([part, ()] for part in parts)
    return [_merged(parts[:count]) for count in range(len(parts), -1, -1)]


def _meaning(node: object) -> object:
    """Syntax without its origins, so that a key that is written twice is known to be one."""
    if not isinstance(node, tuple):
        return node
    fields = getattr(node, "_fields", [""] * len(node))
    parts = (_meaning(part) for name, part in zip(fields, node, strict=True) if name != "origin")
    return type(node), *parts


class GroupingRules(RelationRules):
    def grouping(self) -> Grouping:
        """What follows GROUP BY."""
        if self.word == "ALL" and self.peek() not in (",", ".", "("):
            self.take()
            return Grouping(everything=True)
        keys: list[Term] = []
        factors: list[Sets] = []
        is_plain = True
        while not factors or self.accept(","):
            sets = self._sets(keys)
            is_plain &= sets is None
            factors.append(sets or [(self._key(keys),)])
        if not is_plain:
            sets = _product(factors)
        elif self.word == "WITH" and self.peek() in ("ROLLUP", "CUBE"):
            self.take()
            sets = _spelled_out(self.take(), [factor[0] for factor in factors])
        elif self.word == "GROUPING":
            sets = self._sets(keys)
        return Grouping(tuple(keys), None if sets is None else tuple(sets))

    def _key(self, keys: list[Term]) -> int:
        key, known = self.term(), list(map(_meaning, keys))
        if _meaning(key) in known:
            return known.index(_meaning(key))
        keys.append(key)
        return len(known)

    def _sets(self, keys: list[Term]) -> Sets | None:
        if self.word in ("ROLLUP", "CUBE") and self.peek() == "(":
            start, kind = self.start, self.take()
            parts = self.wrapped_list(lambda: self._set(keys))
            if not all(parts):
                message = f"{kind} cannot have an empty set."
                raise self.error("INVALID_SQL_SYNTAX.EMPTY_GROUPING_SET", message, start)
            return _spelled_out(kind, parts)
        if self.accept("GROUPING", "SETS"):
            elements = self.wrapped_list(lambda: self._sets(keys) or [self._set(keys)])
            return [each for element in elements for each in element]
        return None

    def _set(self, keys: list[Term]) -> tuple[int, ...]:
        if self.accept("(", ")"):
            return ()
        if self.word == "(" and self.words[self.after_parentheses(self._index)] in (",", ")"):
            return self.wrapped_list(lambda: self._key(keys))
        return (self._key(keys),)
