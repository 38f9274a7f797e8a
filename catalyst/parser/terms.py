"""The rules for expressions."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from ..errors import Origin
from ..expressions import FALSE, TRUE, Literal, SubqueryKind
from ..syntax import Aliased, Cast, Extract, Function, Name, Query, Star, SubqueryTerm, Term
from .calls import CallRules
from .cursor import BYTES, END, NUMERAL, STRING
from .literals import NULL, string_literal

T = TypeVar("T")

_LEVELS = (
    ("=", "==", "<=>", "<>", "!=", "<", "<=", "!>", ">", ">=", "!<"),
    ("|",),
    ("^",),
    ("&",),
    ("<<", ">>", ">>>"),
    ("+", "-", "||"),
    ("*", "/", "%", "DIV"),
)
_STRENGTH = {word: strength for strength, words in enumerate(_LEVELS) for word in words}
_RENAMED = {"==": "=", "!>": "<=", "!<": ">=", "DIV": "div"}
_PREFIXES = {"-": "minus_", "+": "positive", "~": "~"}
_CONSTANTS = {"NULL": NULL, "TRUE": TRUE, "FALSE": FALSE}
_PREDICATES = frozenset({"BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"})
_QUERY_STARTS = frozenset({"SELECT", "WITH", "FROM", "VALUES", "TABLE"})
# What can follow a query in parentheses, and not a value.
_QUERY_TAILS = frozenset(
    [
        "UNION",
        "EXCEPT",
        "MINUS",
        "INTERSECT",
        "ORDER",
        "SORT",
        "CLUSTER",
        "DISTRIBUTE",
        "WINDOW",
        "LIMIT",
        "OFFSET",
        "|>",
    ]
)
# Any word can be an alias, but these are one only where no clause can start with them.
_CLAUSES = (_QUERY_TAILS - {"|>"}) | frozenset(
    [
        "INSERT",
        "SELECT",
        "FROM",
        "WHERE",
        "GROUP",
        "HAVING",
        "QUALIFY",
        "LATERAL",
        "PIVOT",
        "UNPIVOT",
        "TABLESAMPLE",
        "FOR",
    ]
)
_AFTER_ITEM = frozenset({",", ")", ";", "FROM", "|>", END})


def balanced(parts: Sequence[T], join: Callable[[T, T], T]) -> T:
    """A chain of an associative operator as a shallow tree, so that walks of it can recurse."""
    if len(parts) == 1:
        return parts[0]
    middle = (len(parts) + 1) // 2
    return join(balanced(parts[:middle], join), balanced(parts[middle:], join))


def fields_of(term: Term) -> tuple[Term, ...]:
    """The values of a row such as `(a, b)`. Anything else is a row of one."""
    if isinstance(term, Function) and term.name == "struct":
        return tuple(arg.child if isinstance(arg, Aliased) else arg for arg in term.args)
    return (term,)


def _chain(operator: str, terms: Sequence[Term], origin: Origin) -> Term:
    return balanced(terms, lambda left, right: Function(operator, (left, right), origin))


def _not_if(negated: bool, term: Term, origin: Origin) -> Term:
    return Function("not", (term,), origin) if negated else term


class TermRules(CallRules):
    def query(self) -> Query:
        """Any query."""
        raise NotImplementedError

    def is_query(self, index: int, doubled: bool = True) -> bool:
        """Whether a query starts at some token. `doubled` says whether `((query))` counts."""
        word = self.words[index]
        if word != "(":
            after = self.words[index + 1]
            is_column = after in (",", ")", "IS", "IN") or after in _LEVELS[0]
            return word in _QUERY_STARTS and not is_column
        if not self.is_query(index + 1):
            return False
        after = self.words[self.after_parentheses(index)]
        return after in _QUERY_TAILS or (doubled and after == ")")

    def has_bare_alias(self) -> bool:
        """Whether an alias without AS comes next."""
        return self.is_name() and (self.word not in _CLAUSES or self.peek() in _AFTER_ITEM)

    def named_term(self) -> Term:
        term = self.term()
        if self.accept("AS") or self.has_bare_alias() or self.word == "(":
            names = self.wrapped_list(self.name) if self.word == "(" else (self.name(),)
            return Aliased(term, names)
        return term

    def term(self) -> Term:
        start = self.start
        alternatives: list[Term] = []
        while True:
            conjuncts = [self._negation()]
            while self.accept("AND"):
                conjuncts.append(self._negation())
            if len(conjuncts) == 1 and not alternatives and self.word != "OR":
                return conjuncts[0]
            alternatives.append(_chain("and", conjuncts, self.span(start)))
            if not self.accept("OR"):
                return _chain("or", alternatives, self.span(start))

    def _negation(self) -> Term:
        start = self.start
        if self.word in ("NOT", "!"):
            self.take()
            return Function("not", (self._negation(),), self.span(start))
        value = self.value()
        if self.accept("IS"):
            return self._test(value, start)
        if self.word == "!" and self.peek() in _PREDICATES:
            raise self.error("SYNTAX_DISCONTINUED.BANG_EQUALS_NOT", "Write NOT instead of `!`.")
        negated = self.word == "NOT" and self.peek() in _PREDICATES and bool(self.take())
        if self.word not in _PREDICATES or self.peek() in _AFTER_ITEM:
            return value
        word = self.take()
        if word in ("LIKE", "ILIKE") and self.word in ("ANY", "SOME", "ALL") and self.peek() == "(":
            return self._like_several(word.lower(), value, negated, start)
        return _not_if(negated, self._predicate(word, value, start), self.span(start))

    def _test(self, value: Term, start: int) -> Term:
        negated = self.accept("NOT")
        if self.accept("NULL") or self.accept("UNKNOWN"):
            return Function("isnotnull" if negated else "isnull", (value,), self.span(start))
        other: Term
        if self.accept("DISTINCT", "FROM"):
            other, negated = self.value(), not negated
        elif self.word in ("TRUE", "FALSE"):
            other = _CONSTANTS[self.take()]
        else:
            raise self.syntax_error("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM")
        origin = self.span(start)
        return _not_if(negated, Function("<=>", (value, other), origin), origin)

    def _predicate(self, word: str, value: Term, start: int) -> Term:
        if word == "IN":
            return self._membership(value, start)
        args = [value, self.value()]
        if word == "BETWEEN":
            self.expect("AND")
            args.append(self.value())
        elif word in ("LIKE", "ILIKE") and self.word == "ESCAPE" and self.peek() == STRING:
            self.take()
            escape = self.string_term()
            if len(escape.value) != 1:
                raise self.error("INVALID_ESC", "ESCAPE takes one character.", start)
            args.append(escape)
        return Function(
            "rlike" if word == "REGEXP" else word.lower(), tuple(args), self.span(start)
        )

    def _membership(self, value: Term, start: int) -> Term:
        if self.accept("(", ")"):
            raise self.error("INVALID_SQL_SYNTAX.EMPTY_IN_PREDICATE", "IN needs a value.", start)
        if self.is_query(self._index + 1, doubled=False):
            query = self.wrapped(self.query)
            return SubqueryTerm(SubqueryKind.IN, query, fields_of(value), self.span(start))
        return Function("in", (value, *self.wrapped_list(self.term)), self.span(start))

    def _like_several(self, like: str, value: Term, negated: bool, start: int) -> Term:
        every = self.take() == "ALL"
        if self.accept("(", ")"):
            message = "LIKE needs a pattern."
            raise self.error("INVALID_SQL_SYNTAX.EMPTY_QUANTIFIED_PATTERN", message, start)
        patterns, origin = self.wrapped_list(self.term), self.span(start)
        if all(isinstance(each, Literal) and isinstance(each.value, str) for each in patterns):
            args = (value, *patterns)
            if like == "ilike":
                args = tuple(Function("lower", (arg,), origin) for arg in args)
            return Function(f"{'not' * negated}like{'all' if every else 'any'}_", args, origin)
        tests = [_not_if(negated, Function(like, (value, p), origin), origin) for p in patterns]
        operator = "and" if every else "or"
        return functools.reduce(lambda *pair: Function(operator, pair, origin), tests)

    def value(self, weakest: int = 0) -> Term:
        start = self.start
        left = self._operand()
        while (strength := _STRENGTH.get(self.word, -1)) >= weakest:
            if self.word == "DIV" and self.peek() in _AFTER_ITEM:
                break
            word = self.take()
            args, origin = (left, self.value(strength + 1)), self.span(start)
            if word in ("<>", "!="):
                left = Function("not", (Function("=", args, origin),), origin)
            else:
                left = Function(_RENAMED.get(word, word), args, origin)
        return left

    def _operand(self) -> Term:
        start = self.start
        if self.word in _PREFIXES and not (self.word == "-" and self.is_number(1)):
            return Function(_PREFIXES[self.take()], (self._operand(),), self.span(start))
        term = self._primary()
        while self.word in ("[", ".", "::", ":", "COLLATE"):
            if self.accept("["):
                key = self.value()
                self.expect("]")
                term = Extract(term, key, self.span(start))
            elif self.accept("."):
                field = self.name()
                if isinstance(term, Name):
                    term = Name((*term.parts, field), self.span(start))
                else:
                    term = Extract(term, string_literal(field), self.span(start))
            elif self.accept("::"):
                term = Cast(term, self.data_type(), False, self.span(start))
            elif self.accept(":"):
                term = Function(":", (term, *self._variant_path()), self.span(start))
            else:
                self.expect("COLLATE")
                term = Function("collate", (term, string_literal(self.name())), self.span(start))
        return term

    def _variant_path(self) -> tuple[Literal, Literal]:
        """What follows a colon, as a path for `variant_get`, and the name of its last field."""
        path, name = "$", None
        while path == "$" or self.word in ("[", "."):
            if not self.accept("["):
                self.accept(".")
                name = self.name()
            elif self.word == STRING:
                name = self.string()
                self.expect("]")
            else:
                path += f"[{self.whole_number()}]"
                self.expect("]")
                continue
            path += f'["{name}"]' if "'" in name else f"['{name}']"
        return string_literal(path), string_literal(path if name is None else name)

    def _primary(self) -> Term:
        word = self.word
        if word in (NUMERAL, "-", "."):
            return self.number()
        if word == STRING:
            return self.string_term()
        if word == "(":
            return self._parenthesized()
        if word in _CONSTANTS:
            return _CONSTANTS[self.take()]
        if word == "*":
            return self._star((), self.start)
        if word in ("?", ":"):
            return self.parameter()
        if word == BYTES:
            return self.binary()
        if not self.is_name():
            raise self.syntax_error("an expression")
        return self._keyword_term() or self._name_or_call()

    def _keyword_term(self) -> Term | None:
        start, word, after = self.start, self.word, self.peek()
        if word == "CASE" and after not in _AFTER_ITEM:
            return self._case()
        if word == "INTERVAL":
            return self.interval()
        if word == "EXISTS" and after == "(" and self.is_query(self._index + 2):
            self.take()
            query = self.wrapped(self.query)
            return SubqueryTerm(SubqueryKind.EXISTS, query, (), self.span(start))
        return self.typed_literal() if after == STRING else None

    def _name_or_call(self) -> Term:
        start, parts = self.start, self.dotted_name()
        if self.word == "(":
            return self.call(".".join(parts).lower(), start)
        if self.word == "." and self.peek() == "*":
            self.take()
            return self._star(parts, start)
        return Name(parts, self.span(start))

    def column(self) -> Name:
        """The name of a column."""
        start = self.start
        return Name(self.dotted_name(), self.span(start))

    def _star(self, qualifier: tuple[str, ...], start: int) -> Star:
        self.take()
        excluded: tuple[Name, ...] = ()
        if self.word == "EXCEPT" and self.peek() == "(" and not self.is_query(self._index + 2):
            self.take()
            excluded = self.wrapped_list(self.column)
        return Star(qualifier, excluded, self.span(start))

    def _parenthesized(self) -> Term:
        start = self.start
        if self.is_query(self._index + 1):
            query = self.wrapped(self.query)
            return SubqueryTerm(SubqueryKind.SCALAR, query, (), self.span(start))
        self.take()
        items = self.listed(self.named_term)
        if len(items) == 1 and isinstance(items[0], Aliased):
            raise self.error("PARSE_SYNTAX_ERROR", "Expected `)` in place of the alias.", start)
        self.expect(")")
        return items[0] if len(items) == 1 else Function("struct", items, self.span(start))

    def _case(self) -> Term:
        start = self.start
        self.take()
        subject = None if self.word == "WHEN" else self.term()
        args: list[Term] = []
        while self.word == "WHEN" or not args:
            branch = self.start
            self.expect("WHEN")
            test = self.term()
            args.append(
                test if subject is None else Function("=", (subject, test), self.span(branch))
            )
            self.expect("THEN")
            args.append(self.term())
        if self.accept("ELSE"):
            args.append(self.term())
        self.expect("END")
        return Function("case", tuple(args), self.span(start))
