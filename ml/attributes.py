"""What a column's values mean, as Spark keeps it in the column's `ml_attr` metadata.

Transformers write it. Trees read from it which features are categories, classifiers how many
classes a label has, and users the names of an assembled vector's elements.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Final, Literal

if TYPE_CHECKING:
    from ..sql.types import StructField

KEY: Final = "ml_attr"
Kind = Literal["numeric", "nominal", "binary"]
_KINDS: Final[tuple[Kind, ...]] = ("nominal", "binary", "numeric")
_STATISTICS: Final = ("min", "max", "std", "sparsity")


@dataclass(frozen=True)
class Attribute:
    """The meaning of a numeric column, or of one element of a vector column."""

    kind: Kind = "numeric"
    name: str | None = None
    values: Sequence[str] | None = None
    """The label of each category, by its index."""
    count: int | None = None
    """How many categories there are, where they have no labels."""
    ordered: bool | None = None
    statistics: dict[str, float] = field(default_factory=dict)

    @property
    def categories(self) -> int | None:
        """How many categories there are, or None for a number or if that is unknown."""
        if self.kind == "binary":
            return 2
        return self.count if self.values is None else len(self.values)

    def named(self, name: str) -> Attribute:
        """The same attribute under another name."""
        # Not `replace`, which is slow for the 262,144 elements of a hashed vector.
        return Attribute(self.kind, name, self.values, self.count, self.ordered, self.statistics)

    def metadata(self) -> dict[str, Any]:
        """The metadata of a column that holds this attribute."""
        kind = {} if self.kind == "numeric" else {"type": self.kind}
        return {KEY: {**self._entry(), **kind}}

    def _entry(self) -> dict[str, Any]:
        entry = {
            "ord": self.ordered,
            "vals": None if self.values is None else list(self.values),
            "num_vals": self.count,
            "name": self.name,
            **self.statistics,
        }
        return {key: value for key, value in entry.items() if value is not None}


def _read(kind: Kind, entry: dict[str, Any]) -> Attribute:
    statistics: dict[str, float] = {key: entry[key] for key in _STATISTICS if key in entry}
    name, values, count = entry.get("name"), entry.get("vals"), entry.get("num_vals")
    return Attribute(kind, name, values, count, entry.get("ord"), statistics)


def _described(column: StructField) -> dict[str, Any]:
    return (column.metadata or {}).get(KEY, {})  # type: ignore[no-any-return]


def attribute_of(column: StructField) -> Attribute | None:
    """The attribute of a numeric column, or None if it has none."""
    if KEY not in (column.metadata or {}):
        return None
    entry = _described(column)
    return _read(entry.get("type", "numeric"), entry).named(column.name)


def vector_size(column: StructField) -> int | None:
    """The size of a column's vectors, if its metadata gives it."""
    return _described(column).get("num_attrs")


def elements_of(column: StructField) -> list[Attribute] | None:
    """The attribute of each element of a vector column, or None if they are not described."""
    described = _described(column)
    if "attrs" not in described:
        return None
    elements = [Attribute()] * described["num_attrs"]
    for kind in _KINDS:
        for entry in described["attrs"].get(kind, ()):
            elements[entry["idx"]] = _read(kind, entry)
    return elements


def size_metadata(size: int) -> dict[str, Any]:
    """The metadata of a vector column of which only the size is known."""
    return {KEY: {"num_attrs": size}}


def vector_metadata(elements: Sequence[Attribute]) -> dict[str, Any]:
    """The metadata of a vector column with these elements."""
    by_kind: dict[str, list[dict[str, Any]]] = {kind: [] for kind in _KINDS}
    for index, element in enumerate(elements):
        entry = element._entry()
        if entry or element.kind != "numeric":
            by_kind[element.kind].append({**entry, "idx": index})
    described = {kind: entries for kind, entries in by_kind.items() if entries}
    return {KEY: {"num_attrs": len(elements), "attrs": described}}


def number_of_classes(label: StructField) -> int | None:
    """How many classes a label column has, if its metadata says."""
    attribute = attribute_of(label)
    return None if attribute is None else attribute.categories


def categorical_features(features: StructField) -> dict[int, int]:
    """The number of categories of each categorical element of a vector column, by its index."""
    found = {}
    for index, element in enumerate(elements_of(features) or ()):
        if element.kind == "numeric":
            continue
        if element.categories is None:
            from ..errors import IllegalArgumentException

            raise IllegalArgumentException(
                f"Feature {index} of column `{features.name}` is marked as categorical, "
                "but its metadata does not say how many categories it has."
            )
        found[index] = element.categories
    return found
