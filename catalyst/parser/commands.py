"""The rules for statements that are not queries."""

from ..syntax import CacheView, CreateView, DropView, Explain, SetSetting, Statement
from ..types import DayTimeIntervalType
from .cursor import END
from .queries import QueryRules

_OTHER_COMMANDS = frozenset(
    [
        "ADD",
        "ALTER",
        "ANALYZE",
        "BEGIN",
        "CALL",
        "CLEAR",
        "COMMENT",
        "CREATE",
        "DECLARE",
        "DELETE",
        "DESC",
        "DESCRIBE",
        "DROP",
        "EXECUTE",
        "INSERT",
        "LIST",
        "LOAD",
        "MERGE",
        "MSCK",
        "REFRESH",
        "REPAIR",
        "REPLACE",
        "SHOW",
        "TRUNCATE",
        "UPDATE",
        "USE",
    ]
)
_EXPLAIN_MODES = ("EXTENDED", "CODEGEN", "COST", "FORMATTED")
_ZONE_KEY = "spark.sql.session.timeZone"


class CommandRules(QueryRules):
    def statement(self) -> Statement:
        """A command or a query."""
        if self.word == END:
            raise self.error("PARSE_EMPTY_STATEMENT", "The statement is empty.")
        if self.accept("EXPLAIN"):
            mode = self.take().lower() if self.word in _EXPLAIN_MODES else "simple"
            return Explain(self.query(), mode)
        if self.accept("CREATE"):
            return self._create_view()
        if self.accept("DROP", "VIEW") or self.accept("DROP", "TABLE"):
            if_exists = self.accept("IF", "EXISTS")
            return DropView(self._view_name(), if_exists)
        if self.accept("CACHE"):
            return self._cache()
        if self.accept("UNCACHE", "TABLE"):
            if self.word == "IF" and self.peek() == "EXISTS":
                raise self.refusal("UNCACHE TABLE IF EXISTS")
            return CacheView(self._view_name(), keep=False)
        if self.accept("SET", "TIME", "ZONE"):
            return SetSetting(_ZONE_KEY, self._zone())
        if self.word in _OTHER_COMMANDS:
            raise self.refusal(f"this {self.word} statement")
        return self.query()

    def _view_name(self) -> str:
        name, *more = self.table().parts
        if more:
            raise self.refusal("views in a database")
        return name

    def _create_view(self) -> CreateView:
        replace = self.accept("OR", "REPLACE")
        if not (self.accept("TEMPORARY", "VIEW") or self.accept("TEMP", "VIEW")):
            raise self.refusal("CREATE for anything but a TEMPORARY VIEW")
        name = self._view_name()
        columns = self.wrapped_list(self._view_column) if self.word == "(" else ()
        if self.word == "USING":
            raise self.refusal("CREATE TEMPORARY VIEW with USING")
        self._comment()
        self.expect("AS")
        return CreateView(name, self.query(), columns, replace)

    def _view_column(self) -> str:
        name = self.name()
        self._comment()
        return name

    def _comment(self) -> None:
        if self.accept("COMMENT"):
            self.string()

    def _cache(self) -> CacheView:
        lazy = self.accept("LAZY")
        self.expect("TABLE")
        name = self._view_name()
        if self.word == "OPTIONS":
            raise self.refusal("CACHE TABLE with OPTIONS")
        has_query = self.accept("AS") or self.word not in (END, ";")
        return CacheView(name, True, lazy, self.query() if has_query else None)

    def _zone(self) -> str:
        if self.word == "LOCAL":
            raise self.refusal("SET TIME ZONE LOCAL")
        offset = self.interval() if self.word == "INTERVAL" else None
        if offset is None:
            return self.string()
        minutes, rest = divmod(abs(offset.value), 60_000_000)
        if not isinstance(offset.type, DayTimeIntervalType) or rest or minutes > 18 * 60:
            message = "The offset of a time zone is whole minutes, and at most 18 hours."
            raise self.error("INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE", message)
        return f"{'-' if offset.value < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"
