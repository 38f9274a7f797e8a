"""The stored catalog: numbered JSON files in the warehouse's `.catalog`, of which the last counts.

Creating the next file commits a change. That file also lists the moves and removals of data files
that go with the change. Whoever finds such a list carries it out before reading on, so a writer
that is killed leaves all of its change or none.
"""

import contextlib
import json
import os
import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ...api.files.paths import is_within
from ...errors import AnalysisException, SparkException, SparkRuntimeException
from ...storage.filesystems import InputFile, filesystem, is_remote
from ...storage.journal import taking_turns
from ...storage.whole_files import explaining_writes, write_whole
from . import folders
from .records import DEFAULT_DATABASE, Database, Key, Table, redacted, table_from_json, to_json

T = TypeVar("T")

FORMAT_VERSION = 1
_FOLDER = ".catalog"
_FILE = re.compile(r"\d{12}\.json")
# So that a reader can still open the file that it has just listed.
_KEPT_FILES = 4
_STAGING = re.compile(r"\.minispark-rows-(\d+)-\w+")
# After this long, staged rows are taken for those of a writer that was killed.
_STAGING_LIFE_S = 7 * 24 * 3600


class FileSteps(NamedTuple):
    """Done in the order of the fields. Doing any part again does no harm."""

    remove: list[str]
    move: list[tuple[str, str]]
    # Folders that go as far as they are empty, and folders that must exist.
    prune: list[str]
    make: list[str]


def _no_steps() -> FileSteps:
    return FileSteps([], [], [], [])


@dataclass
class Contents:
    """The whole catalog at one moment. Only the copy that `change` hands out may be edited."""

    databases: dict[str, Database]
    tables: dict[Key, Table]
    steps: FileSteps = field(default_factory=_no_steps)
    number: int = 0

    def put(self, table: Table) -> None:
        """Add a table, or the next revision of one."""
        self.tables[table.key] = table._replace(revision=table.revision + 1)

    def following(self) -> "Contents":
        """A copy to edit."""
        return Contents(dict(self.databases), dict(self.tables), number=self.number + 1)


class Metastore:
    """The catalog of one warehouse. Nothing is stored until something changes."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._folder = f"{root}/{_FOLDER}"
        self._empty = Contents(
            {DEFAULT_DATABASE: Database(DEFAULT_DATABASE, "", "default database")}, {}
        )
        self._last: tuple[InputFile | None, Contents] = None, self._empty

    def absolute(self, location: str) -> str:
        """The path of a stored location."""
        is_absolute = location.startswith("/") or "://" in location
        return location if is_absolute else f"{self.root}/{location}".rstrip("/")

    def relative(self, path: str) -> str:
        """A path as it is stored."""
        return path[len(self.root) + 1 :] if is_within(path, self.root) else path

    def contents(self) -> Contents:
        """The present catalog, with the files of its tables in place."""
        contents = self._read()
        if any(contents.steps):
            with folders.locked(self._folder):
                return self._settled()
        return contents

    def change(self, edit: Callable[[Contents], T]) -> T:
        """Commit what `edit` does to a copy of the catalog. It may be called several times."""
        if not self._files():  # An edit that fails or changes nothing must create no folder.
            before, after, result = self._tried(edit, self.contents)
            if _same(after, before):
                return result
        with folders.locked(self._folder):
            while True:
                before, after, result = self._tried(edit, self._settled)
                if _same(after, before):
                    return result
                folders.check_possible(after.steps.remove, after.steps.move, after.steps.make)
                if self._write(after):
                    self._settled()
                    return result

    def check(self, edit: Callable[[Contents], object]) -> None:
        """Raise what `change` would raise for an edit, and change nothing."""
        self._tried(edit, self.contents)

    def _tried(
        self, edit: Callable[[Contents], T], present: Callable[[], Contents]
    ) -> tuple[Contents, Contents, T]:
        """The catalog before and after an edit, and the edit's result."""
        while True:
            before = present()
            after = before.following()
            try:
                return before, after, edit(after)
            except AnalysisException:
                # Or else the edit may have seen the files of a later change than its catalog.
                if self._read().number == before.number:
                    raise

    def files_of(self, folder: str, contents: Contents) -> list[str]:
        """The files below a table's folder, but for the catalog's and those of tables inside."""
        if is_within(folder, self.root) and os.path.islink(folder):
            return [folder]
        places = [table.location for table in contents.tables.values() if table.location]
        inside = [
            path
            for path in (self._folder, *map(self.absolute, places))
            if path != folder and is_within(path, folder)
        ]
        return [
            file
            for file in folders.all_files(folder)
            if not _STAGING.search(file, len(folder))
            and not any(is_within(file, path) for path in inside)
        ]

    @contextlib.contextmanager
    def staging(self, folder: str) -> Iterator[str]:
        """A new path for rows, from which they can be moved to a table's folder."""
        parent = self._folder if is_within(folder, self.root) else folder
        for name in folders.names_in(parent):
            if (old := _STAGING.fullmatch(name)) and int(old[1]) < time.time() - _STAGING_LIFE_S:
                filesystem(parent).delete_folder(f"{parent}/{name}")
        path = f"{parent}/.minispark-rows-{int(time.time())}-{uuid.uuid4().hex}"
        try:
            yield path
        finally:
            self.contents()  # If the rows have been committed, they must be moved and not removed.
            filesystem(path).delete_folder(path)

    def _path(self, number: int) -> str:
        return f"{self._folder}/{number:012}.json"

    def _files(self) -> list[InputFile]:
        return filesystem(self._folder).children(
            self._folder, lambda name: bool(_FILE.fullmatch(name))
        )

    def _read(self) -> Contents:
        while files := self._files():
            newest, (known, contents) = files[-1], self._last
            if newest == known:
                return contents
            try:
                with filesystem(newest.path).open(newest) as file:
                    self._last = newest, self._decoded(file.read(), _number(newest))
            except (OSError, SparkRuntimeException) as error:
                if self._files() == files:  # Or else later changes have pushed it out.
                    raise SparkException(
                        f"Cannot read the catalog in {self.root}: {error}"
                    ) from None
        return self._empty

    def _settled(self) -> Contents:
        while any((contents := self._read()).steps):
            remove, move, prune, make = contents.steps
            try:
                folders.remove_files(remove)
                folders.move_files(move)
                folders.prune(prune)
                folders.make(make)
            except OSError as error:
                message = f"The last change of the catalog in {self.root} cannot be finished"
                raise SparkException(f"{message}: {error}. The next use tries again.") from None
            self._write(contents.following())
        return contents

    def _write(self, contents: Contents) -> bool:
        """False if another writer has taken the number."""
        document = {
            "version": FORMAT_VERSION,
            "databases": [to_json(each) for each in contents.databases.values()],
            "tables": [to_json(each) for each in contents.tables.values()],
            "steps": _mapped(contents.steps, self.relative)._asdict(),
        }
        # Other users may read the catalog, unless it has a password.
        private = any(redacted(each.options) != each.options for each in contents.tables.values())
        path, data = self._path(contents.number), json.dumps(document, default=dict).encode()
        with taking_turns(self._folder) if is_remote(path) else contextlib.nullcontext():
            files = self._files()
            if files and _number(files[-1]) >= contents.number:
                return False
            with explaining_writes(path):
                write_whole(path, data, private=private)
        folders.remove_files([file.path for file in files[: 1 - _KEPT_FILES]])
        if (newest := self._files()[-1]).path == path:  # It need not be decoded again.
            self._last = newest, contents
        return True

    def _decoded(self, data: bytes, number: int) -> Contents:
        try:
            document = json.loads(data)
            if (version := document["version"]) > FORMAT_VERSION:
                raise SparkException(
                    f"The catalog in {self.root} has format version {version}, and this minispark "
                    f"reads up to {FORMAT_VERSION}. Use a newer minispark."
                )
            databases = [Database(**each) for each in document["databases"]]
            tables = [table_from_json(each) for each in document["tables"]]
            steps = _mapped(FileSteps(**document["steps"]), self.absolute)
        except (ValueError, KeyError, TypeError) as error:
            raise SparkException(f"{self._path(number)} is damaged: {error!r}") from None
        return Contents({d.name: d for d in databases}, {t.key: t for t in tables}, steps, number)


def _number(file: InputFile) -> int:
    return int(os.path.basename(file.path).removesuffix(".json"))


def _same(after: Contents, before: Contents) -> bool:
    return (after.databases, after.tables) == (before.databases, before.tables) and not any(
        after.steps
    )


def _mapped(steps: FileSteps, convert: Callable[[str], str]) -> FileSteps:
    def each(paths: Iterable[str]) -> list[str]:
        return [convert(path) for path in paths]

    moves = [(convert(source), convert(target)) for source, target in steps.move]
    return FileSteps(each(steps.remove), moves, each(steps.prune), each(steps.make))
