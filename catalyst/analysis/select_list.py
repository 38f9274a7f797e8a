"""The items of a select list, and the operators that compute them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import plans, syntax
from ..errors import analysis_error
from ..expressions import Alias, Attribute, Expr, Generator, Has, Named, new_column
from ..functions.access import metadata_of
from ..plans import Plan
from ..types import INT, ArrayType
from .naming import given_name
from .scope import with_fields
from .terms import Resolver

if TYPE_CHECKING:
    from .analyzer import Analyzer


class Item(NamedTuple):
    """One column of a result. With `plain`, it is a column of the source, as that is."""

    name: str
    value: Expr
    plain: Attribute | None = None
    metadata: Mapping[str, Any] | None = None

    def defined_as(self, value: Expr) -> Named:
        """The item in a projection, with its value in the terms of that projection's input."""
        if self.plain is not None and value == self.plain and value.nullable == self.plain.nullable:
            return self.plain
        column = new_column(self.name, value.type, value.nullable)
        qualifier = self.plain.qualifier if self.plain else ()
        return Alias(
            value,
            column.changed(metadata=self.metadata, qualifier=qualifier)
            if self.metadata or qualifier
            else column,
        )


class Exploding(NamedTuple):
    """A generator whose columns have been made, before the plan that it reads is known."""

    array: Expr
    position: Attribute
    element: Attribute
    outer: bool

    def over(self, plan: Plan) -> Plan:
        """The operator."""
        return plans.Generate(self.array, self.position, self.element, self.outer, plan)


def explode(
    generator: Generator, names: Sequence[str], outer: bool = False
) -> tuple[Exploding, list[Item]]:
    """A generator's operator, and its columns under their default names or under `names`."""
    array, outer = generator.array, outer or generator.outer
    if array.has(Has.GENERATOR):
        raise nested_generator(generator)
    assert isinstance(array.type, ArrayType)
    position = new_column("pos", INT, outer)
    element = new_column("col", array.type.elementType, outer or array.type.containsNull)
    columns = generator.columns(position, element)
    if names and len(names) != len(columns):
        message = (
            f"`{generator.text}` has {len(columns)} columns, but {len(names)} names are given."
        )
        raise analysis_error("UDTF_ALIAS_NUMBER_MISMATCH", message)
    items = [Item(names[n] if names else name, value) for n, (name, value) in enumerate(columns)]
    return Exploding(array, position, element, outer), items


def nested_generator(expr: Expr) -> Exception:
    """The error for a generator that is not a whole item."""
    message = (
        f"`{expr.text}` has a generator inside an expression. Give it a column of its own first."
    )
    return analysis_error("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS", message)


class SelectList:
    """Resolves items from left to right, so that each can use the aliases before it."""

    def __init__(self, analyzer: "Analyzer", source: Plan) -> None:
        self._resolver = Resolver(analyzer, source, last=self._find_lateral)
        self._resolver.lateral_aliases = True
        self.items: list[Item] = []
        self.generators: list[Exploding] = []
        self._aliases: dict[str, list[Item]] = {}
        self.places = self._resolver.places
        # The values that were made with the alias of an earlier item.
        self.lateral: set[Expr] = set()

    def add(self, term: syntax.Term) -> None:
        """Resolve one term, which may give several items."""
        if isinstance(term, syntax.Star):
            for value in self._resolver.expand(term):
                plain = value if isinstance(value, Attribute) else None
                self.items.append(Item(value.text, value, plain, metadata_of(value)))
            return
        inner: syntax.Term = term
        names: tuple[str, ...] = ()
        metadata = None
        if isinstance(term, syntax.Aliased):
            names, metadata = term.names, term.metadata
            while isinstance(inner, syntax.Aliased):
                inner = inner.child
        borrowed = self._resolver.borrowed
        value = self._resolver.resolve(inner)
        if self._resolver.borrowed > borrowed and all(value != item.value for item in self.items):
            self.lateral.add(value)
        if isinstance(value, Generator):
            generator, items = explode(value, names)
            self.generators.append(generator)
        elif value.has(Has.GENERATOR):
            raise nested_generator(value)
        elif len(names) > 1:
            raise analysis_error(
                "MULTI_ALIAS_WITHOUT_GENERATOR", f"`{value.text}` has only one column to name."
            )
        else:
            name = self._name_of(term)
            is_column = (
                isinstance(value, Attribute)
                and not names
                and name in (None, value.name)
                and value.text == value.name
            )
            if metadata is None:
                metadata = metadata_of(value)
            plain = value if is_column and isinstance(value, Attribute) else None
            items = [Item(value.text if name is None else name, value, plain, metadata)]
        self.items += items
        for item in items if names else ():
            self._aliases.setdefault(self._resolver.context.key(item.name), []).append(item)

    def _name_of(self, term: syntax.Term) -> str | None:
        """A cast of a column keeps its name, but a cast of a field does not."""
        if not isinstance(term, syntax.Cast):
            return given_name(term)
        if isinstance(term.child, syntax.Name) and len(term.child.parts) > 1:
            found = self._resolver.resolve(term.child)
            return found.name if isinstance(found, Attribute) else None
        return given_name(term.child)

    def _find_lateral(self, name: syntax.Name) -> Expr | None:
        found = self._aliases.get(self._resolver.context.key(name.parts[0]), [])
        if len(found) > 1:
            message = f"Several items are called `{name.parts[0]}`."
            raise analysis_error("AMBIGUOUS_LATERAL_COLUMN_ALIAS", message, name.origin)
        value = self._first(found, name)
        return value and value.changed(text=f"lateralAliasReference({name.parts[-1]})")

    def find_alias(self, name: syntax.Name) -> Expr | None:
        """The value of the first item that was given this name, unless a generator makes it."""
        found = self._aliases.get(self._resolver.context.key(name.parts[0]), [])
        generated = {
            column.id for each in self.generators for column in (each.position, each.element)
        }
        found = [item for item in found if not item.value.references & generated]
        return self._first(found, name)

    def find_output(self, name: syntax.Name) -> Expr | None:
        """The value of any item with this name."""
        key = self._resolver.context.key
        found = [item for item in self.items if key(item.name) == key(name.parts[0])]
        if len(name.parts) > 1:  # Unless it has fields, the first part is a table's name.
            found = [
                item for item in found if item.value.type.typeName() in ("struct", "array", "map")
            ]
        if len({item.value for item in found}) > 1:
            message = f"Several columns are called `{name.parts[0]}`. Give them different names."
            raise analysis_error("UNRESOLVED_COLUMN.WITH_SUGGESTION", message, name.origin)
        return self._first(found, name)

    def _first(self, found: list[Item], name: syntax.Name) -> Expr | None:
        if not found:
            return None
        return with_fields(
            self._resolver.context, found[0].value.changed(text=name.parts[0]), name, 1
        )
