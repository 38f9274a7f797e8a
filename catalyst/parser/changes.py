"""The rules for the statements that change a table: INSERT, ALTER and their like."""

from .. import statements as s
from ..errors import AnalysisException, analysis_error
from ..syntax import Query
from .calls import Windows
from .cursor import END, STRING
from .definitions import DATABASE_WORDS, DefinitionRules


class ChangeRules(DefinitionRules):
    def insert(self, source: Query | None = None) -> s.Insert | s.InsertDirectory:
        """What follows INSERT. `source` is a FROM clause that stood before it."""
        overwrite = self.accept("OVERWRITE")
        if not overwrite:
            self.expect("INTO")
        elif self.accept("LOCAL", "DIRECTORY") or self.accept("DIRECTORY"):
            path = self.string() if self.word == STRING else None
            if self.word not in ("USING", "STORED"):
                raise self.refusal("Hive's text files; try USING csv")
            kind = self.storage_format()
            options = self.properties() if self.accept("OPTIONS") else {}
            return s.InsertDirectory(self._inserted(source), path, kind, options)
        if self.is_name(1) and self.peek() not in ("SELECT", "VALUES"):
            self.accept("TABLE")
        name, partition = self.object_name(), self.partition()
        if_not_exists = overwrite and bool(partition) and self.accept("IF", "NOT", "EXISTS")
        by_name = self.accept("BY", "NAME")
        has_columns = not by_name and self.word == "(" and not self.is_query(self._index + 1)
        columns = self.wrapped_list(self.name) if has_columns else ()
        if self.word == "REPLACE":
            raise self.refusal("INSERT with REPLACE")
        query = self._inserted(source)
        return s.Insert(name, query, overwrite, partition, columns, by_name, if_not_exists)

    def _inserted(self, source: Query | None) -> Query:
        if source is None:
            return self.query()
        return self.with_windows(lambda: self._select_and_arrange(source))

    def _select_and_arrange(self, source: Query) -> tuple[Query, Windows]:
        select, windows = self._select(source)
        query, more = self._arranged(select)
        return query, {**windows, **more}

    def change_rows(self) -> s.ChangeRows:
        """UPDATE, DELETE or MERGE. No table can do them, so only its name is read."""
        verb = self.take()
        if verb != "UPDATE":
            self.expect("FROM" if verb == "DELETE" else "INTO")
        name = self.object_name()
        while self.word != END:
            self.take()
        return s.ChangeRows(name, verb)

    def alter(self) -> s.Command:
        """What follows ALTER."""
        if self.word not in (*DATABASE_WORDS, "TABLE", "VIEW"):
            raise self.refusal("ALTER for anything but a database, a table or a view")
        kind, name = self.take(), self.object_name()
        if kind in DATABASE_WORDS:
            if self.accept("SET", "DBPROPERTIES") or self.accept("SET", "PROPERTIES"):
                return s.AlterDatabase(name, self.properties())
            raise self.refusal("this ALTER DATABASE")
        is_view = kind == "VIEW"
        if self.accept("RENAME", "TO"):
            return s.Rename(name, self.object_name(), is_view)
        if self.accept("SET", "TBLPROPERTIES"):
            return s.SetProperties(name, self.table_properties(), is_view)
        if self.accept("UNSET", "TBLPROPERTIES"):
            self.accept("IF", "EXISTS")
            keys = self.wrapped_list(self.property_key)
            return s.SetProperties(name, dict.fromkeys(keys), is_view)
        if is_view:
            self.accept("AS")
            query, text = self.query_with_text()
            return s.CreateView(name, query, "replace", temporary=False, text=text)
        if self.accept("SET", "LOCATION"):
            return s.SetLocation(name, self.string())
        return self._alter_columns(name) or self._alter_partitions(name)

    def _alter_columns(self, name: s.Parts) -> s.Command | None:
        if self.peek() in ("COLUMN", "COLUMNS") and self.word in ("DROP", "RENAME", "REPLACE"):
            raise self._not_for_files(f"{self.word} {self.peek()}")
        if self.accept("ADD", "COLUMNS") or self.accept("ADD", "COLUMN"):
            wrapped = self.accept("(")
            columns = self.listed(self.column_definition)
            if self.word in ("FIRST", "AFTER"):
                raise self._not_for_files("a place for a new column")
            if wrapped:
                self.expect(")")
            return s.AddColumns(name, columns)
        if not (self.accept("ALTER") or self.accept("CHANGE")):
            return None
        self.accept("COLUMN")
        column = self.name()
        if self.accept("COMMENT"):
            return s.AlterColumn(name, column, {"comment": self.string()})
        if self.accept("SET", "DEFAULT"):
            return s.AlterColumn(name, column, {s.DEFAULT_KEY: self.term_text()})
        if self.accept("DROP", "DEFAULT"):
            return s.AlterColumn(name, column, {s.DEFAULT_KEY: None})
        if self.accept("TYPE"):
            return s.AlterColumn(name, column, {}, self.data_type(lengths=True))
        if self.word in ("SET", "DROP", "FIRST", "AFTER"):
            raise self._not_for_files("this change of a column")
        new = self.column_definition()
        if new.name.lower() != column.lower():
            raise self._not_for_files("RENAME COLUMN")
        return s.AlterColumn(name, column, new.metadata, new.dataType)

    def _not_for_files(self, what: str) -> AnalysisException:
        message = f"A table of files does not support {what}. Make a new table from a query."
        return analysis_error("UNSUPPORTED_FEATURE.TABLE_OPERATION", message, self.here())

    def _alter_partitions(self, name: s.Parts) -> s.Command:
        if self.accept("RECOVER", "PARTITIONS"):
            return s.Repair(name)
        if self.accept("ADD"):
            if_not_exists = self.accept("IF", "NOT", "EXISTS")
            added: list[tuple[s.PartitionSpec, str | None]] = []
            while not added or self.word == "PARTITION":
                spec = self._needed_partition()
                added.append((spec, self.string() if self.accept("LOCATION") else None))
            return s.AddPartitions(name, tuple(added), if_not_exists)
        if self.accept("DROP"):
            if_exists, dropped = self.accept("IF", "EXISTS"), self.listed(self._needed_partition)
            self.accept("PURGE")
            return s.DropPartitions(name, dropped, if_exists)
        if (old := self.partition()) and self.accept("RENAME", "TO"):
            return s.RenamePartition(name, old, self._needed_partition())
        raise self.refusal("this ALTER TABLE")

    def _needed_partition(self) -> s.PartitionSpec:
        if self.word != "PARTITION":
            raise self.syntax_error("`PARTITION`")
        return self.partition()

    def repair(self) -> s.Repair:
        """What follows REPAIR TABLE."""
        name = self.object_name()
        if self.word not in ("ADD", "DROP", "SYNC"):
            return s.Repair(name)
        how = self.take()
        self.expect("PARTITIONS")
        return s.Repair(name, add=how != "DROP", drop=how != "ADD")

    def analyze(self) -> s.Analyze:
        """What follows ANALYZE TABLE."""
        name, partition = self.object_name(), self.partition()
        self.expect("COMPUTE", "STATISTICS")
        scan = not self.accept("NOSCAN") and not partition
        self.accept("FOR", "ALL", "COLUMNS")
        columns = self.listed(self.name) if self.accept("FOR", "COLUMNS") else ()
        return s.Analyze(name, scan, columns)

    def comment_on(self) -> s.Command:
        """What follows COMMENT ON."""
        if self.word not in (*DATABASE_WORDS, "TABLE"):
            raise self.refusal("COMMENT ON anything but a database or a table")
        kind, name = self.take(), self.object_name()
        self.expect("IS")
        comment = None if self.accept("NULL") else self.string()
        if kind == "TABLE":
            return s.SetProperties(name, {"comment": comment})
        return s.AlterDatabase(name, comment=comment or "")
