"""A form of a plan that is equal for two that differ only in the names and ids of columns."""

import dataclasses
from collections.abc import Hashable

from . import plans
from .depth import deep_recursion
from .expressions import Alias, Attribute, Expr, Outer, Subquery
from .plans import Plan
from .sources.file_table import FileTable

# These only help to resolve names.
_IGNORED_FIELDS = ("hidden", "renamed", "sealed")


@deep_recursion()
def canonical(plan: Plan) -> Hashable:
    """Equal forms give equal rows. Unequal ones may do so too."""
    return _Numbering().form(plan)


class _Numbering:
    """Numbers columns, and the parts that a plan may use several times, as it meets them."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}

    def form(self, value: object) -> Hashable:
        match value:
            case Plan():
                return self._plan(value)
            case Attribute():
                return self._numbers.setdefault(value.id, len(self._numbers)), value.type
            case Alias():
                return self.form((value.child, value.attribute))
            case Outer():
                return Outer, self.form(value.column)
            case Subquery():
                return value.kind, self.form((value.plan, value.children))
            case Expr():
                return type(value).__name__, value._key(), self.form(value.children)
            case FileTable():
                options = frozenset(value.format.options.items())
                return value.file_format, options, value.schema.json(), tuple(value.current.files)
            case tuple() | list():
                return tuple(map(self.form, value))
        return value if isinstance(value, Hashable) else id(value)

    def _plan(self, plan: Plan) -> Hashable:
        while isinstance(plan, plans.Project) and plan.items == plan.child.output:
            plan = plan.child
        if plan in self._numbers:
            return self._numbers[plan]
        names = [
            field.name for field in dataclasses.fields(plan) if field.name not in _IGNORED_FIELDS
        ]
        result = type(plan).__name__, self.form([getattr(plan, name) for name in names])
        self._numbers[plan] = len(self._numbers)
        return result
