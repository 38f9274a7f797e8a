"""The files of a table, and the options that choose among them."""

import fnmatch
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...api.files.paths import InputFile, _expand_braces, _matches, local_path
from ...errors import PathNotFoundError
from ..errors import IllegalArgumentException, SparkRuntimeException, analysis_error, unsupported


class Listing(NamedTuple):
    files: list[InputFile]
    # The folders that were named, and those of the files that were named.
    roots: frozenset[str]


def check_options(
    options: Mapping[str, str], known: Collection[str], fixed: Mapping[str, str]
) -> None:
    """Refuse all but the `known` options, and those that have the value which `fixed` gives."""
    for name, value in options.items():
        if name not in known and fixed.get(name) != value.lower():
            raise unsupported(f"the Parquet option {name}={value}")


def flag(options: Mapping[str, str], name: str) -> bool:
    """An option that is true or false, and false when it is not given."""
    value = options.get(name.lower(), "false")
    if value.lower() not in ("true", "false"):
        raise bad_option(name, value, "true or false")
    return value.lower() == "true"


def bad_option(name: str, value: str, wanted: str) -> IllegalArgumentException:
    """The error for an option with a value that it cannot have."""
    return IllegalArgumentException(
        "INVALID_OPTIONS", f"The option {name} must be {wanted}, not {value!r}."
    )


def list_table(paths: Sequence[str], name_pattern: str | None) -> Listing:
    """All the visible files at or below some paths or patterns, in the order of their names."""
    files: list[InputFile] = []
    roots = set()
    for path in paths:
        try:
            for match in _matches(path, os.getcwd()):
                is_folder = os.path.isdir(match)
                roots.add(match if is_folder else os.path.dirname(match))
                files += _files_below(match) if is_folder else [_file(match)]
        except PathNotFoundError as error:
            raise analysis_error("PATH_NOT_FOUND", f"Path does not exist. {error}") from None
        except OSError as error:
            message = f"Cannot read {error.filename or local_path(path)}: {error.strerror}."
            raise SparkRuntimeException("FAILED_READ_FILE.NO_HINT", message) from None
    if name_pattern is not None:
        patterns = _expand_braces(name_pattern.replace("[^", "[!"))
        files = [
            file
            for file in files
            if any(fnmatch.fnmatchcase(os.path.basename(file.path), each) for each in patterns)
        ]
    return Listing(files, frozenset(roots))


def is_hidden(name: str) -> bool:
    """Markers, checksums and unfinished files. `_x=1` is a partition."""
    return name[0] == "." or (name[0] == "_" and "=" not in name) or name.endswith("._COPYING_")


def _files_below(folder: str) -> Iterator[InputFile]:
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if not is_hidden(entry.name):
            yield from _files_below(entry.path) if entry.is_dir() else [_file(entry.path)]


def _file(path: str) -> InputFile:
    info = os.stat(path)
    return InputFile(path, info.st_size, info.st_mtime_ns)
