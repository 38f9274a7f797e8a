"""The rules that tell statements apart, and those for the ones that change no table."""

from .. import statements as s
from ..syntax import With
from ..types import DayTimeIntervalType
from .changes import ChangeRules
from .cursor import END, STRING
from .definitions import DATABASE_WORDS, QUERY_STARTS

_OTHER_COMMANDS = ("ADD", "ANALYZE", "BEGIN", "CALL", "DECLARE", "EXECUTE", "LIST", "LOAD")
_EXPLAIN_MODES = ("EXTENDED", "CODEGEN", "COST", "FORMATTED")
_ZONE_KEY = "spark.sql.session.timeZone"
_LISTS: dict[tuple[str, ...], str] = {
    **dict.fromkeys([("DATABASES",), ("SCHEMAS",), ("NAMESPACES",)], "DATABASES"),
    **dict.fromkeys([("FUNCTIONS",), ("ALL", "FUNCTIONS")], "FUNCTIONS"),
    **{
        tuple(what.split()): what
        for what in (
            "CATALOGS",
            "CURRENT NAMESPACE",
            "SYSTEM FUNCTIONS",
            "TABLE EXTENDED",
            "TABLES",
            "USER FUNCTIONS",
            "VIEWS",
        )
    },
}


class CommandRules(ChangeRules):
    def statement(self) -> s.Statement:
        """A command or a query."""
        if self.word == END:
            raise self.error("PARSE_EMPTY_STATEMENT", "The statement is empty.")
        if self.accept("EXPLAIN"):
            mode = self.take().lower() if self.word in _EXPLAIN_MODES else "simple"
            explained = self.statement()
            if isinstance(explained, s.Insert | s.InsertDirectory | s.CreateTable | s.CreateView):
                explained = explained.query or explained
            if isinstance(explained, s.Command):
                raise self.refusal("EXPLAIN of a statement that has no query")
            return s.Explain(explained, mode)
        if self.word in QUERY_STARTS:
            return self._query_or_insert()
        if self.word in ("UPDATE", "DELETE", "MERGE"):
            return self.change_rows()
        rules = {
            "ALTER": self.alter,
            "ANALYZE TABLE": self.analyze,
            "CACHE": self._cache,
            "CLEAR CACHE": s.Uncache,
            "COMMENT ON": self.comment_on,
            "CREATE": self.create,
            "DESC": self._describe,
            "DESCRIBE": self._describe,
            "DROP": self.drop,
            "INSERT": self.insert,
            "MSCK REPAIR TABLE": self.repair,
            "REFRESH": self._refresh,
            "REPAIR TABLE": self.repair,
            "REPLACE TABLE": lambda: self.table_definition("replace"),
            "SET CATALOG": lambda: s.Use((self.property_key(),), is_catalog=True),
            "SET TIME ZONE": lambda: s.SetSetting(_ZONE_KEY, self._zone()),
            "SHOW": self._show,
            "TRUNCATE TABLE": lambda: s.Truncate(self.object_name(), self.partition()),
            "UNCACHE TABLE": self._uncache,
            "USE": self._use,
        }
        for words, rule in rules.items():
            if self.accept(*words.split()):
                command: s.Command = rule()
                return command
        if self.word in _OTHER_COMMANDS:
            raise self.refusal(f"this {self.word} statement")
        raise self.syntax_error("a statement")

    def _query_or_insert(self) -> s.Statement:
        """An INSERT can follow WITH or FROM."""
        if not self._has_insert():
            return self.query()
        tables, recursive = self.with_clause() if self.accept("WITH") else ((), False)
        source = self.from_clause() if self.accept("FROM") else None
        inserts: list[s.Insert | s.InsertDirectory] = []
        while not inserts or (source and self.word == "INSERT"):
            self.expect("INSERT")
            each = self.insert(source)
            inserts.append(
                each._replace(query=With(tables, each.query, recursive)) if tables else each
            )
        return s.MultiInsert(tuple(inserts)) if inserts[1:] else inserts[0]

    def _has_insert(self) -> bool:
        if self.word not in ("WITH", "FROM"):
            return False
        pairs = zip(self.words, self.words[1:], strict=False)
        return any(word == "INSERT" and then in ("INTO", "OVERWRITE") for word, then in pairs)

    def _use(self) -> s.Use:
        if self.word in DATABASE_WORDS and self.is_name(1):
            self.take()
        return s.Use(self.object_name())

    def _refresh(self) -> s.Refresh:
        if self.word == STRING:
            return s.Refresh(self.string())
        self.expect("TABLE")
        return s.Refresh(self.object_name())

    def _cache(self) -> s.Cache:
        lazy = self.accept("LAZY")
        self.expect("TABLE")
        name = self.object_name()
        options = self.properties() if self.accept("OPTIONS") else {}
        level = next((text for key, text in options.items() if key.lower() == "storagelevel"), None)
        has_query = self.accept("AS") or self.word not in (END, ";")
        return s.Cache(name, lazy, self.query() if has_query else None, level)

    def _uncache(self) -> s.Uncache:
        if_exists = self.accept("IF", "EXISTS")
        return s.Uncache(self.object_name(), if_exists)

    def _show(self) -> s.Command:
        if self.accept("CREATE", "TABLE"):
            return s.ShowCreateTable(self.object_name())
        if self.accept("PARTITIONS"):
            return s.ShowPartitions(self.object_name(), self.partition())
        if self.accept("TBLPROPERTIES"):
            name = self.object_name()
            key = self.wrapped(self.property_key) if self.word == "(" else None
            return s.ShowProperties(name, key)
        if self.accept("COLUMNS"):
            name, database = self._inside(), self._inside()
            if not name:
                raise self.syntax_error("`IN`")
            return s.ShowColumns((*database, *name) if len(name) == 1 else name)
        what = next((what for words, what in _LISTS.items() if self.accept(*words)), None)
        if what is None:
            raise self.refusal("this SHOW statement")
        database = self._inside()
        has_pattern = self.accept("LIKE") or self.word not in (END, ";")
        return s.ShowNames(what, database, self.property_key() if has_pattern else None)

    def _inside(self) -> s.Parts:
        return self.object_name() if self.accept("IN") or self.accept("FROM") else ()

    def _describe(self) -> s.Command:
        has_more = self.peek() not in (END, ";", ".")
        if has_more and self.word in DATABASE_WORDS:
            self.take()
            extended = self.accept("EXTENDED")
            return s.DescribeDatabase(self.object_name(), extended)
        if has_more and self.accept("FUNCTION"):
            self.accept("EXTENDED")
            is_named = self.is_name() or self.word == STRING
            return s.DescribeFunction(self.property_key() if is_named else self.take())
        if has_more and (self.accept("QUERY") or self.word in set(QUERY_STARTS) - {"TABLE"}):
            return s.DescribeQuery(self.query())
        self.accept("TABLE")
        extended = self.accept("EXTENDED") or self.accept("FORMATTED")
        name, partition = self.object_name(), self.partition()
        if self.word == "AS":
            raise self.refusal("DESCRIBE AS JSON")
        return s.DescribeTable(name, extended, partition, self.name() if self.is_name() else None)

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
