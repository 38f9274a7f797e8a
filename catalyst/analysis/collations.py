"""Collations. No type carries one, so COLLATE works only where it is used up at once."""

from typing import TYPE_CHECKING

from .. import syntax
from ..errors import analysis_error, unsupported
from ..expressions import Expr, Literal
from ..functions import registry
from ..functions.building import call
from ..functions.coercion import unexpected
from ..functions.constants import constant_value
from ..types import NULL, STRING

if TYPE_CHECKING:
    from .terms import Resolver

_COMPARISONS = {"=", "==", "<=>", "<", "<=", ">", ">=", "in", "between", "equal_null"}
_SEARCHES = {"contains", "startswith", "endswith"}
_KNOWN = ("UTF8_BINARY", "UTF8_LCASE", "UTF8_BINARY_RTRIM", "UTF8_LCASE_RTRIM")


def is_collated(term: syntax.Term) -> bool:
    """Whether a term is a string with a collation."""
    return isinstance(term, syntax.Function) and term.name == "collate" and len(term.args) == 2


def _split(resolver: "Resolver", term: syntax.Term) -> tuple[Expr, str | None]:
    if not is_collated(term):
        return resolver.resolve(term), None
    assert isinstance(term, syntax.Function)
    value, name = map(resolver.resolve, term.args)
    collation = str(constant_value(name, "A collation")).upper()
    if collation not in _KNOWN:
        raise unsupported(f"the collation {collation}. It has {', '.join(_KNOWN)}")
    return value.changed(text=f"collate({value.text}, {name.text})"), collation


def _key(at: registry.Invocation, value: Expr, collation: str, *, searched: bool = False) -> Expr:
    """A string that compares by its bytes as `value` does in a collation."""
    if value.type not in (STRING, NULL):
        raise unexpected(at, value, STRING)
    sql = "CAST({0} AS VARCHAR)"
    if collation.endswith("RTRIM"):
        sql = f"rtrim({sql}, ' ')"
    if "LCASE" in collation:
        # The dotted capital I is two characters in lower case, and a search cannot end between
        # them.
        dotted = "chr(304)" if searched else "'i' || chr(775)"
        sql = f"replace({sql}, chr(304), 'i' || chr(775))"
        sql = f"replace(replace(lower({sql}), chr(962), chr(963)), 'i' || chr(775), {dotted})"
    is_bare = isinstance(value, Literal) and value.text == value.value and collation != _KNOWN[0]
    text = f"'{value.text}' collate {collation}" if is_bare else value.text
    return call(at, sql, [value], STRING, operator="collation_key").changed(text=text)


def collated_key(resolver: "Resolver", term: syntax.Term) -> Expr:
    """What to sort by, for a string with a collation."""
    value, collation = _split(resolver, term)
    return _key(registry.Invocation("collate", resolver.context), value, collation or _KNOWN[0])


def collated_call(resolver: "Resolver", term: syntax.Function) -> Expr | None:
    """A comparison or a search under the collation of an argument, if the term is one."""
    is_known = term.name in _COMPARISONS or term.name in _SEARCHES or term.name == "collation"
    if not is_known or not any(map(is_collated, term.args)):
        return None
    values, names = zip(*[_split(resolver, arg) for arg in term.args], strict=True)
    collation, *others = sorted(set(filter(None, names)))
    if others:
        message = f"`{term.name}` cannot use both {collation} and {others[0]}."
        raise analysis_error("COLLATION_MISMATCH.EXPLICIT", message)
    if term.name == "collation":
        return Literal(f"SYSTEM.BUILTIN.{collation}", STRING, text=f"collation({values[0].text})")
    at = registry.Invocation(term.name, resolver.context, term.origin)
    keys = [_key(at, value, collation, searched=term.name in _SEARCHES) for value in values]
    return registry.invoke(at, keys)
