"""The files that paths and patterns mean, as they are between commits."""

import contextlib
import fnmatch
import functools
import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import BadInputError, PathNotFoundError, SparkException, SparkRuntimeException
from ...storage import journal
from ...storage.commit import SUCCESS
from ...storage.filesystems import AccessDeniedError, InputFile, NameTest, filesystem
from .paths import expand_braces, is_remote, resolve_path, split_outside_braces, split_root

_WILDCARD = re.compile(r"[*?[]")
_MAX_TRIES = 20


class Listing(NamedTuple):
    files: list[InputFile]
    # The folders that were named, and those of the files that were named.
    roots: frozenset[str]
    # The hidden folders that were met, and not looked into.
    skipped: frozenset[str] = frozenset()


def list_files(paths: str, base: str, *, recursive: bool) -> list[InputFile]:
    """An RDD's files: a comma-separated list of files, folders and patterns, relative to `base`."""
    whole = resolve_path(paths, base)
    is_one = "," in paths and "://" not in paths.partition(",")[2] and filesystem(whole).stat(whole)
    patterns = [paths] if is_one else list(split_outside_braces(paths))
    try:
        return list_paths(patterns, base, _is_hidden, recursive=recursive).files
    except PathNotFoundError:
        raise
    except OSError as error:
        raise BadInputError(f"Cannot read {error.filename}: {error.strerror}.") from None


def list_paths(
    patterns: Sequence[str], base: str, hidden: NameTest, *, recursive: bool = True
) -> Listing:
    """The files at or below some patterns. They are listed again if a commit comes between."""
    for _ in range(_MAX_TRIES):
        lister = _Lister(base, hidden, recursive)
        try:
            listing = lister.listing(patterns)
        except (FileNotFoundError, SparkRuntimeException):
            if lister.is_stable():
                raise
        else:
            if lister.is_stable():
                return listing
    raise SparkException(f"{', '.join(patterns)} is written too often to be listed.")


def _is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


class _Lister:
    """One try. Notes the state of each table that it looks into, before it does."""

    def __init__(self, base: str, hidden: NameTest, recursive: bool) -> None:
        self._base, self._hidden, self._recursive = base, hidden, recursive
        self._markers: dict[str, InputFile | None] = {}
        self._literals: set[str] = set()
        self._skipped: set[str] = set()
        self._met_commit = False

    def listing(self, patterns: Sequence[str]) -> Listing:
        if not patterns:
            return Listing([], frozenset())
        each = filesystem(resolve_path(patterns[0], self._base)).each
        matches = [match for found in each(self._matches, patterns) for match in found]
        files = [file for found in each(self._files_at, matches) for file in found]
        roots = {
            match.path if match.is_folder else os.path.dirname(match.path) for match in matches
        }
        return Listing(files, frozenset(roots), frozenset(self._skipped))

    def is_stable(self) -> bool:
        """Whether no commit has begun or ended since the listing began."""
        folders = list(self._markers)
        now = filesystem(folders[0]).each(self._settled, folders) if folders else []
        return not self._met_commit and now == list(self._markers.values())

    def _settled(self, folder: str) -> InputFile | None:
        """The marker of a folder's last commit, once that is finished."""
        # Leave to read a file need not include its folder.
        with contextlib.suppress(PermissionError, AccessDeniedError):
            self._settle(folder)
            return filesystem(folder).file(os.path.join(folder, SUCCESS))
        return None

    def _settle(self, folder: str) -> None:
        if journal.pending(folder):
            journal.settle_for_reading(folder)
            self._met_commit = True

    def _watch(self, folder: str) -> None:
        """A folder, and the table of which it may be a partition."""
        while folder not in self._markers:
            self._markers.setdefault(folder, self._settled(folder))
            if "=" in os.path.basename(folder):
                folder = os.path.dirname(folder)

    def _matches(self, pattern: str) -> list[InputFile]:
        literal = resolve_path(pattern, self._base)
        self._literals.add(literal)
        found = set()
        for option in expand_braces(pattern):
            # Hadoop's spellings: a backslash escapes, and ^ negates a class.
            option = re.sub(
                r"\\(.)", lambda escaped: glob.escape(escaped[1]), option.replace("[^", "[!")
            )
            found.update(self._glob(resolve_path(option, glob.escape(self._base))))
        if not found and re.search(r"[*?[{\\]", literal):
            found = set(self._at(literal))
        visible = sorted(
            each
            for each in found
            if (each.is_folder and each.path == literal)
            or not self._hidden(os.path.basename(each.path))
        )
        if not visible:
            why = " (names that start with _ or . are skipped)" if found else ""
            raise PathNotFoundError(f"No input matches {literal}{why}.")
        return visible

    def _glob(self, pattern: str) -> list[InputFile]:
        start, names = split_root(pattern)
        while names and not _WILDCARD.search(names[0]):
            start = os.path.join(start, names.pop(0))
        return self._matches_in(start, names) if names else self._at(start)

    def _matches_in(self, folder: str, names: list[str]) -> list[InputFile]:
        files, (name, *rest) = filesystem(folder), names
        self._watch(folder)
        if _WILDCARD.search(name):
            found = []
            with contextlib.suppress(PermissionError) if rest else contextlib.nullcontext():
                found = files.children(folder, functools.partial(_fits, name))
        else:
            found = self._at(os.path.join(folder, name))
        if not rest:
            return found
        folders = [each.path for each in found if each.is_folder]
        below = files.each(lambda inner: self._matches_in(inner, rest), folders)
        return [match for matches in below for match in matches]

    def _at(self, path: str) -> list[InputFile]:
        parent = os.path.dirname(path) if split_root(path)[1] else path
        found = filesystem(path).stat(path)
        if not (found and found.is_folder) and parent not in self._markers:
            self._watch(parent)
            found = filesystem(path).stat(path)
        return [found] if found else []

    def _files_at(self, match: InputFile) -> list[InputFile]:
        files, found = filesystem(match.path), [match]
        if match.is_folder:
            self._watch(match.path)
            if self._recursive:
                found = files.walk(match.path, self._hidden)
            else:
                found = files.children(match.path, lambda name: not self._hidden(name))
        visible = list(self._only_files(found))
        if not visible and match.path in self._literals and _is_left_by_a_job(match.path):
            raise PathNotFoundError(f"No input matches {match.path}.")
        return files.pinned(visible)

    def _only_files(self, found: list[InputFile]) -> Iterator[InputFile]:
        for each in found:
            if each.size >= 0:
                yield each
            elif not each.is_folder:
                raise BadInputError(f"{each.path} is not a regular file.")
            elif not self._recursive:
                raise BadInputError(
                    f"{each.path} is a folder inside an input folder. Read "
                    f"{os.path.dirname(each.path)}/*, or set "
                    "spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive to true."
                )
            elif os.path.basename(each.path) == journal.JOBS:
                self._settle(os.path.dirname(each.path))
            elif self._hidden(os.path.basename(each.path)):
                self._skipped.add(each.path)


def _is_left_by_a_job(folder: str) -> bool:
    """On a store, staged files make their table's folder appear before its first commit."""
    if not is_remote(folder):
        return False
    found = filesystem(folder).children(folder, lambda _: True)
    return [os.path.basename(each.path) for each in found] == [journal.JOBS]


def _fits(pattern: str, name: str) -> bool:
    return (name[0] != "." or pattern[0] == ".") and fnmatch.fnmatchcase(name, pattern)
