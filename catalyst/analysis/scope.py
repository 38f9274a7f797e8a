"""What names mean at some point of a plan."""

import re
from collections.abc import Iterable, Sequence

from .. import syntax
from ..context import Context
from ..errors import analysis_error, suggestion
from ..expressions import Attribute, Expr, Literal
from ..functions.access import extract, field_at
from ..functions.registry import apply
from ..plans import Plan
from ..types import STRING, StructType
from . import self_joins
from .file_metadata import METADATA_COLUMN, metadata_column
from .reach import hidden_columns, index_of


class Scope:
    """Columns that names are looked up in."""

    def __init__(self, context: Context, plan: Plan) -> None:
        self._context = context
        self._plan = plan
        self._hidden = hidden_columns(plan)

    def find(self, name: syntax.Name) -> Expr | None:
        """A column, or a part of one. A table's name wins over a struct's."""
        parts, index = name.parts, index_of(self._plan)
        for length in range(min(len(parts) - 1, 3), -1, -1):
            spelled, qualifier = parts[length], parts[:length]
            candidates = (*index.get(spelled.lower(), ()), *(self._hidden if length else ()))
            matches = {
                column.id: column
                for column in candidates
                if self._same(column.name, spelled) and self._is_in(column, qualifier)
            }
            if len(matches) > 1:
                options = ", ".join(
                    f"`{'.'.join((*c.qualifier, c.name))}`" for c in matches.values()
                )
                message = f"`{'.'.join(parts)}` could be any of {options}."
                raise analysis_error("AMBIGUOUS_REFERENCE", message, name.origin)
            for column in matches.values():
                found: Expr = (
                    column if column.text == spelled else column.changed(name=spelled, text=spelled)
                )
                return with_fields(self._context, found, name, length + 1)
        return self._metadata(name)

    def _metadata(self, name: syntax.Name) -> Expr | None:
        for length, part in enumerate(name.parts[:3]):
            if self._same(part, METADATA_COLUMN) and (
                not length or any(self._is_in(c, name.parts[:length]) for c in self._plan.output)
            ):
                column = metadata_column(self._context, self._plan)
                return column and with_fields(self._context, column, name, length + 1)
        return None

    def expand(self, star: syntax.Star) -> list[Expr]:
        """The columns or the fields that a star stands for, each with its name as its text."""
        columns = self._plan.output
        found: list[Expr] = list(columns)
        if star.of is not None:
            bound = [syntax.BoundColumn(column, star.of, star.origin) for column in star.of.output]
            found = [self_joins.the_one(self._plan, each) for each in bound]
        elif star.qualifier:
            found = [
                c for c in (*self._hidden, *columns) if self._is_in(c, star.qualifier)
            ] or self._fields(star)
        if star.pattern is not None:
            flags = re.IGNORECASE if self._same("a", "A") else re.NOFLAG
            found = [column for column in found if re.fullmatch(star.pattern, column.text, flags)]
        if star.excluded:
            return self._without(found, [(name, self._path(name)) for name in star.excluded])
        return found

    def _path(self, name: syntax.Name) -> tuple[str, ...]:
        """The parts of a name from its column on."""
        for count in range(1, len(name.parts) + 1):
            if self.find(name._replace(parts=name.parts[:count])) is not None:
                return name.parts[count - 1 :]
        return name.parts

    def _without(
        self, columns: list[Expr], unwanted: list[tuple[syntax.Name, tuple[str, ...]]]
    ) -> list[Expr]:
        """Columns or fields, less those at the end of some paths."""
        inside: dict[int, list[tuple[syntax.Name, tuple[str, ...]]]] = {}
        for name, path in unwanted:
            table = name.parts[: len(name.parts) - len(path)]
            places = [
                place
                for place, column in enumerate(columns)
                if self._same(column.text, path[0])
                and (not isinstance(column, Attribute) or self._is_in(column, table))
            ]
            if not places:
                raise self.unresolved(name)
            inside.setdefault(places[0], []).append((name, path[1:]))
        kept = []
        for place, column in enumerate(columns):
            paths = inside.get(place)
            if paths is None:
                kept.append(column)
            elif all(path for _, path in paths):
                self.find(paths[0][0])  # Raises if there is no such field.
                if not isinstance(column.type, StructType):
                    message = (
                        f"`{column.text}` is not a struct, so EXCEPT cannot take a part of it."
                    )
                    raise analysis_error("EXCEPT_NESTED_COLUMN_INVALID_TYPE", message)
                fields = self._without(_fields_of(column, column.type), paths)
                kept.append(apply(self._context, "struct", *fields).changed(text=column.text))
            elif len(paths) > 1:
                message = f"EXCEPT names `{column.text}` more than once."
                raise analysis_error("EXCEPT_OVERLAPPING_COLUMNS", message, paths[1][0].origin)
        return kept

    def unresolved(self, name: syntax.Name, aliases: Iterable[str] = ()) -> Exception:
        """The error for a name that means nothing."""
        known = [
            c.name if len(name.parts) == 1 else ".".join((*c.qualifier[-1:], c.name))
            for c in self._plan.output
        ] + list(aliases)
        spelled = ".".join(name.parts)
        condition = (
            "UNRESOLVED_COLUMN.WITH_SUGGESTION" if known else "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION"
        )
        return analysis_error(
            condition, f"There is no column `{spelled}`.{suggestion(spelled, known)}", name.origin
        ).with_parameters(objectName=".".join(f"`{part}`" for part in name.parts))

    def _fields(self, star: syntax.Star) -> list[Expr]:
        struct, spelled = (
            self.find(syntax.Name(star.qualifier, star.origin)),
            ".".join(star.qualifier),
        )
        if struct is None:
            message = f"There is no table or struct `{spelled}` for `{spelled}.*`."
            raise analysis_error("CANNOT_RESOLVE_STAR_EXPAND", message, star.origin)
        if not isinstance(struct.type, StructType):
            message = f"`{spelled}` is a {struct.type.simpleString()}, and only a struct has `.*`."
            raise analysis_error("_LEGACY_ERROR_TEMP_1050", message, star.origin)
        return _fields_of(struct, struct.type)

    def _same(self, left: str, right: str) -> bool:
        return left == right or self._context.key(left) == self._context.key(right)

    def _is_in(self, column: Attribute, qualifier: Sequence[str]) -> bool:
        own = column.qualifier[len(column.qualifier) - len(qualifier) :]
        return len(own) == len(qualifier) and all(map(self._same, own, qualifier))


def _fields_of(struct: Expr, kind: StructType) -> list[Expr]:
    return [field_at(struct, n).changed(text=name) for n, name in enumerate(kind.names)]


def with_fields(context: Context, value: Expr, name: syntax.Name, used: int) -> Expr:
    """A value, and then the parts of a name that are left after the first `used`."""
    for part in name.parts[used:]:
        value = extract(context, value, Literal(part, STRING, text=part), name.origin)
    return value
