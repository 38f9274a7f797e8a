"""The rules for CREATE and DROP."""

from typing import Any

from .. import statements as s
from ..syntax import Query, Term
from ..types import StructField
from .cursor import END, STRING
from .queries import QueryRules

DATABASE_WORDS = ("DATABASE", "SCHEMA", "NAMESPACE")
QUERY_STARTS = ("SELECT", "WITH", "VALUES", "FROM", "TABLE", "(")
_HIVE_FORMATS = ("PARQUET", "ORC", "AVRO")
_RESERVED_PROPERTIES = ("provider", "location", "owner", "external")


class DefinitionRules(QueryRules):
    def object_name(self) -> s.Parts:
        """The name of a table, a view or a database."""
        return self.table().parts

    def comment(self) -> str | None:
        """A COMMENT clause, if one comes next."""
        return self.string() if self.accept("COMMENT") else None

    def property_key(self) -> str:
        """A string, or names with dots between them."""
        # One token, since its value may follow with nothing between them.
        return self._prev.text if self.accept(STRING) else ".".join(self.dotted_name())

    def properties(self) -> dict[str, str]:
        """Keys and values, in parentheses."""
        pairs = self.wrapped_list(self._property)
        if len(dict(pairs)) < len(pairs):
            raise self.error("DUPLICATE_KEY", "A key is given twice.")
        return dict(pairs)

    def _property(self) -> tuple[str, str]:
        key = self.property_key()
        self.accept("=")
        if self.word in ("TRUE", "FALSE"):
            return key, self.take().lower()
        return key, str(self.number().value) if self.is_number(self.word == "-") else self.string()

    def table_properties(self) -> dict[str, str]:
        """What follows TBLPROPERTIES."""
        start, properties = self.start, self.properties()
        for key in _RESERVED_PROPERTIES:
            if key in properties:
                message = f"The property `{key}` is the catalog's own."
                raise self.error("UNSUPPORTED_FEATURE.SET_TABLE_PROPERTY", message, start)
        return properties

    def partition(self) -> s.PartitionSpec:
        """A PARTITION clause, if one comes next."""
        start = self.start
        spec = self.wrapped_list(self._partition_value) if self.accept("PARTITION") else ()
        if len({name.lower() for name, _ in spec}) < len(spec):
            raise self.error("DUPLICATE_KEY", "A partition column is given twice.", start)
        return spec

    def _partition_value(self) -> tuple[str, Term | None]:
        return self.name(), self.term() if self.accept("=") else None

    def column_definition(self) -> StructField:
        """A name, a type, and any of NOT NULL, DEFAULT and COMMENT."""
        field = StructField(self.name(), self.data_type(lengths=True))
        while True:
            if self.accept("NOT", "NULL"):
                field.nullable = False
            elif self.accept("DEFAULT"):
                field.metadata[s.DEFAULT_KEY] = self.term_text()
            elif self.accept("COMMENT"):
                field.metadata["comment"] = self.string()
            elif self.word in ("GENERATED", "PRIMARY", "UNIQUE", "REFERENCES", "CHECK"):
                raise self.refusal("generated columns and constraints")
            else:
                return field

    def term_text(self) -> str:
        """An expression, as it was written."""
        start = self.start
        self.term()
        return self._text_since(start)

    def _text_since(self, start: int) -> str:
        return self.sql[start : self.span(start).end]

    def query_with_text(self) -> tuple[Query, str]:
        """A query, and how it was written."""
        start = self.start
        return self.query(), self._text_since(start)

    def storage_format(self) -> str:
        """What follows USING or STORED AS."""
        if self.accept("USING"):
            return ".".join(self.dotted_name())
        self.expect("STORED", "AS")
        if self.word not in _HIVE_FORMATS:
            raise self.refusal(f"Hive's format {self.word}; try USING csv")
        return self.take().lower()

    def create(self) -> s.Command:
        """What follows CREATE."""
        start, replace = self.start, self.accept("OR", "REPLACE")
        if self.word in DATABASE_WORDS and not replace:
            self.take()
            return self._database()
        is_global = self.accept("GLOBAL")
        temporary = self.accept("TEMPORARY") or self.accept("TEMP")
        if self.accept("VIEW") and (temporary or not is_global):
            return self._view(self._mode(replace), temporary, is_global)
        external = self.accept("EXTERNAL")
        if temporary or is_global or not self.accept("TABLE"):
            raise self.refusal("CREATE for anything but a database, a table or a view")
        table = self.table_definition(self._mode(replace))
        if external and table.location is None and "path" not in map(str.lower, table.options):
            raise self.error("CREATE_EXTERNAL_TABLE_WITHOUT_LOCATION", "Give a LOCATION.", start)
        return table

    def _mode(self, replace: bool) -> str:
        if not self.accept("IF", "NOT", "EXISTS"):
            return "overwrite" if replace else "error"
        if replace:
            message = "OR REPLACE cannot be used with IF NOT EXISTS."
            raise self.error("CREATE_VIEW_WITH_IF_NOT_EXISTS_AND_REPLACE", message)
        return "ignore"

    def _database(self) -> s.CreateDatabase:
        if_not_exists = self.accept("IF", "NOT", "EXISTS")
        database = s.CreateDatabase(self.object_name(), if_not_exists)
        while True:
            if self.accept("COMMENT"):
                database = database._replace(comment=self.string())
            elif self.accept("LOCATION"):
                database = database._replace(location=self.string())
            elif self.accept("WITH", "DBPROPERTIES") or self.accept("WITH", "PROPERTIES"):
                database = database._replace(properties=self.properties())
            else:
                return database

    def _view(self, mode: str, temporary: bool, is_global: bool) -> s.Command:
        start, name = self.start, self.object_name()
        if temporary and len(name) > 1:
            message = "A temporary view cannot be in a database."
            raise self.error("INVALID_TEMP_OBJ_QUALIFIER", message, start)
        if temporary and mode == "ignore":
            message = "A temporary view cannot have IF NOT EXISTS."
            raise self.error("_LEGACY_ERROR_TEMP_0053", message)
        name = ("global_temp", *name) if is_global else name
        after = self.after_parentheses(self._index) if self.word == "(" else self._index
        if temporary and self.words[after] == "USING":
            fields = self.wrapped_list(self.column_definition) if self.word == "(" else ()
            source = self.storage_format()
            options = self.properties() if self.accept("OPTIONS") else {}
            return s.CreateSourceView(name, mode == "overwrite", fields, source, options)
        columns = self.wrapped_list(self._view_column) if self.word == "(" else ()
        comment = self.comment()
        if self.accept("WITH", "SCHEMA") and not self.accept("COMPENSATION"):
            raise self.refusal("any WITH SCHEMA but COMPENSATION")
        properties = self.table_properties() if self.accept("TBLPROPERTIES") else {}
        comment = self.comment() or comment
        self.expect("AS")
        query, text = self.query_with_text()
        return s.CreateView(name, query, mode, temporary, columns, text, comment, properties)

    def _view_column(self) -> tuple[str, str | None]:
        return self.name(), self.comment()

    def table_definition(self, mode: str) -> s.CreateTable:
        """What follows the word TABLE."""
        name = self.object_name()
        like = self.object_name() if self.accept("LIKE") else None
        has_columns = self.word == "(" and not self.is_query(self._index + 1)
        columns = list(self.wrapped_list(self.column_definition)) if has_columns else []
        clauses: dict[str, Any] = {}
        is_hive = False
        while clause := self._table_clause(columns):
            is_hive |= clause[0] == "format" and self.peek(-2) == "AS"
            if clause[0] in clauses:
                raise self.error("DUPLICATE_CLAUSES", "A clause is given twice.", self.last_start)
            clauses[clause[0]] = clause[1]
        if is_hive and "partition_by" in clauses:  # An overwrite of Hive's tables is always so.
            clauses["options"] = {**clauses.get("options", {}), "partitionOverwriteMode": "dynamic"}
        start = self.start
        if self.accept("AS") or self.word not in (END, ";"):
            clauses["query"] = self.query()
            if columns:
                message = "A table that is made from a query cannot list its columns."
                raise self.error("_LEGACY_ERROR_TEMP_0035", message, start)
        return s.CreateTable(name, mode, tuple(columns), like=like, **clauses)

    def _table_clause(self, columns: list[StructField]) -> tuple[str, object] | None:
        """The next clause, as a field of the statement. Partition columns may be added."""
        if self.word in ("USING", "STORED"):
            return "format", self.storage_format()
        if self.accept("OPTIONS"):
            return "options", self.properties()
        if self.accept("LOCATION"):
            return "location", self.string()
        if self.accept("COMMENT"):
            return "comment", self.string()
        if self.accept("TBLPROPERTIES"):
            return "properties", self.table_properties()
        if self.accept("PARTITIONED", "BY"):
            return "partition_by", self.wrapped_list(lambda: self._partition_column(columns))
        if self.accept("CLUSTER", "BY"):
            return "cluster_by", self.wrapped_list(self.name)
        if self.accept("CLUSTERED", "BY"):
            keys = self.wrapped_list(self.name)
            order = self.wrapped_list(self._sort_column) if self.accept("SORTED", "BY") else ()
            self.expect("INTO")
            number = self.whole_number()
            self.expect("BUCKETS")
            return "buckets", s.Buckets(number, keys, order)
        if self.word in ("ROW", "SKEWED"):
            raise self.refusal("Hive's ROW FORMAT and SKEWED BY")
        return None

    def _sort_column(self) -> str:
        name = self.name()
        self.accept("ASC")
        return name

    def _partition_column(self, columns: list[StructField]) -> str:
        if self.peek() == "(":
            message = "A table is partitioned by columns, and not by functions of them."
            raise self.error("UNSUPPORTED_PARTITION_TRANSFORM", message)
        if self.peek() in (",", ")"):
            return self.name()
        columns.append(self.column_definition())
        return columns[-1].name

    def drop(self) -> s.Command:
        """What follows DROP."""
        if self.word not in (*DATABASE_WORDS, "TABLE", "VIEW"):
            raise self.refusal("DROP for anything but a database, a table or a view")
        kind, if_exists, name = self.take(), self.accept("IF", "EXISTS"), self.object_name()
        if kind in DATABASE_WORDS:
            cascade = not self.accept("RESTRICT") and self.accept("CASCADE")
            return s.DropDatabase(name, if_exists, cascade)
        self.accept("PURGE")
        return s.Drop(name, kind == "VIEW", if_exists)
