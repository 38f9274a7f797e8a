"""From what users write for a path to the files that it means."""

import glob
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import BadInputError, PathNotFoundError, PySparkNotImplementedError, PySparkTypeError

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_FILE_SCHEME = re.compile(r"file:(//(localhost)?(?=/))?")
_INNERMOST_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")


class InputFile(NamedTuple):
    """A file as it was when it was listed."""

    path: str
    size: int
    modified_ns: int


def path_text(path: object) -> str:
    """A path that was given as a str or a Path."""
    if not isinstance(path, str | os.PathLike):
        raise PySparkTypeError(
            f"A path must be a str or a Path, not a {type(path).__name__}. "
            "Several inputs go in one str, with commas between them."
        )
    return os.fsdecode(path)


def local_path(path: "str | os.PathLike[str]", base: str | None = None) -> str:
    """The absolute path for a path or a `file:` URL."""
    text = path_text(path)
    if prefix := _FILE_SCHEME.match(text):
        text = text[prefix.end() :]
    elif scheme := _SCHEME.match(text):
        raise PySparkNotImplementedError(
            f"{scheme[0]} paths are not supported; only local and mounted files are."
        )
    if not text:
        raise PathNotFoundError("The path is empty.")
    return os.path.normpath(os.path.join(base or os.getcwd(), text))


def list_files(paths: str, base: str, *, recursive: bool) -> list[InputFile]:
    """The files of a comma-separated list of files, folders and patterns, relative to `base`."""
    whole_exists = "," in paths and os.path.exists(local_path(paths, base))
    files: list[InputFile] = []
    for pattern in [paths] if whole_exists else _split_outside_braces(paths):
        for match in _matches(pattern, base):
            files += _files_at(match, recursive)
    return files


def _split_outside_braces(text: str) -> Iterator[str]:
    depth = start = 0
    for position, character in enumerate(text):
        depth += (character == "{") - (character == "}")
        if character == "," and depth <= 0:
            yield text[start:position]
            start = position + 1
    yield text[start:]


def _expand_braces(pattern: str) -> list[str]:
    braces = _INNERMOST_BRACES.search(pattern)
    if braces is None:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [
        each for option in braces[1].split(",") for each in _expand_braces(before + option + after)
    ]


def _matches(pattern: str, base: str) -> list[str]:
    literal = local_path(pattern, base)
    found = set()
    for option in _expand_braces(pattern):
        # Hadoop's spellings: a backslash escapes, and ^ negates a class.
        option = re.sub(
            r"\\(.)", lambda escaped: glob.escape(escaped[1]), option.replace("[^", "[!")
        )
        found.update(glob.glob(local_path(option, glob.escape(base))))
    if not found and os.path.exists(literal):
        found = {literal}
    visible = sorted(
        path for path in found if (os.path.isdir(path) and path == literal) or not _is_hidden(path)
    )
    if not visible:
        why = " (names that start with _ or . are skipped)" if found else ""
        raise PathNotFoundError(f"No input matches {literal}{why}.")
    return visible


def _is_hidden(path: str) -> bool:
    return os.path.basename(path).startswith(("_", "."))


def _files_at(path: str, recursive: bool, *, top: bool = True) -> Iterator[InputFile]:
    try:
        if not os.path.isdir(path):
            info = os.stat(path)
            if not os.path.isfile(path):
                raise BadInputError(f"{path} is not a regular file.")
            yield InputFile(path, info.st_size, info.st_mtime_ns)
        elif top or recursive:
            for name in sorted(os.listdir(path)):
                if not _is_hidden(name):
                    yield from _files_at(os.path.join(path, name), recursive, top=False)
        else:
            raise BadInputError(
                f"{path} is a folder inside an input folder. Read {os.path.dirname(path)}/*, or "
                "set spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive to true."
            )
    except OSError as error:
        raise BadInputError(f"Cannot read {error.filename}: {error.strerror}.") from None
