"""From what users write for a path to the path that it means."""

import os
import re
from collections.abc import Iterator

from ...errors import (
    PathNotFoundError,
    PySparkNotImplementedError,
    PySparkTypeError,
    PySparkValueError,
)
from ...storage.filesystems import InputFile, is_remote

__all__ = [
    "InputFile",
    "is_remote",
    "is_within",
    "local_path",
    "path_text",
    "resolve_path",
    "url_of",
]

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):(?://([^/]*)|(?=/))(.*)", re.DOTALL)
_FILE_SCHEME = re.compile(r"file:(//(localhost)?(?=/))?")
_PASSWORD = re.compile(r"://[^/:@,]*:(?!\d+/)[^@]*@")
_INNERMOST_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")


def path_text(path: object) -> str:
    """A path that was given as a str or a Path."""
    if not isinstance(path, str | os.PathLike):
        raise PySparkTypeError(
            f"A path must be a str or a Path, not a {type(path).__name__}. "
            "Several inputs go in one str, with commas between them."
        )
    text: str = os.fsdecode(path)
    if _PASSWORD.search(text):
        raise PySparkValueError(
            "A URL must not hold a password or a secret key, since paths appear in plans and logs. "
            "Set spark.hadoop.fs.s3a.access.key and secret.key, or use fsspec's configuration."
        )
    return text


def resolve_path(path: "str | os.PathLike[str]", base: str | None = None) -> str:
    """An absolute local path, or a store's URL. Neither ends in a slash, unless it is a root."""
    text = path_text(path)
    if prefix := _FILE_SCHEME.match(text):
        text = text[prefix.end() :]
    elif url := _URL.fullmatch(text):
        scheme, host, key = url[1].lower(), url[2] or "", os.path.normpath("/" + url[3].lstrip("/"))
        if scheme.startswith("s3") and not host:
            raise PySparkValueError(f"{text} names no bucket. Write {scheme}://bucket/key.")
        return f"{scheme}://{host}{key.rstrip('/') if host else key}"
    if not text:
        raise PathNotFoundError("The path is empty.")
    if base and is_remote(base):
        return resolve_path(os.path.join(base, text))
    return os.path.normpath(os.path.join(base or os.getcwd(), text))


def local_path(path: "str | os.PathLike[str]") -> str:
    """The absolute path of something that cannot be on a store."""
    resolved = resolve_path(path)
    if is_remote(resolved):
        raise PySparkNotImplementedError(
            f"{resolved} cannot be used here: it must be a local path."
        )
    return resolved


def url_of(path: str) -> str:
    """A resolved path as Spark shows it."""
    return path if is_remote(path) else f"file:{path}"


def is_within(path: str, folder: str) -> bool:
    """Whether a path is a folder's own, or one below it."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def split_root(path: str) -> tuple[str, list[str]]:
    """The root or the bucket of a resolved path, and the names below that."""
    url = _URL.fullmatch(path)
    root = (f"{url[1]}://{url[2] or '/'}") if url else "/"
    return root, list(filter(None, path[len(root) :].split("/")))


def split_outside_braces(text: str) -> Iterator[str]:
    """The items of a list with commas."""
    depth = start = 0
    for position, character in enumerate(text):
        depth += (character == "{") - (character == "}")
        if character == "," and depth <= 0:
            yield text[start:position]
            start = position + 1
    yield text[start:]


def expand_braces(pattern: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`."""
    braces = _INNERMOST_BRACES.search(pattern)
    if braces is None:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [
        each for option in braces[1].split(",") for each in expand_braces(before + option + after)
    ]
