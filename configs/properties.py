"""Reads files in the format of `spark-defaults.conf`."""

import os
import re
from collections.abc import Iterator

from ..errors import PySparkValueError

_LINE = re.compile(r"([^\s=:]+)\s*[=:\s]\s*(.*)")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_CONTROL_CHARACTERS = {"f": "\f", "n": "\n", "r": "\r", "t": "\t"}


def read_properties(path: str) -> dict[str, str]:
    """Each line is a key and a value, with white space, `=` or `:` between them."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except (OSError, UnicodeDecodeError) as error:
        raise PySparkValueError(f"Cannot read {path} as UTF-8 settings: {error}") from None
    values = {}
    for line in _logical_lines(text):
        match = _LINE.fullmatch(line + " ")
        if match is None or not match[1].isprintable():
            raise PySparkValueError(f"{path}: {line!r} is not a key followed by a value.")
        values[match[1]] = _ESCAPE.sub(_unescaped, match[2]).strip()
    return values


def _logical_lines(text: str) -> Iterator[str]:
    """Lines without comments. One that ends in a backslash of its own goes on in the next."""
    so_far = ""
    for line in map(str.lstrip, [*text.split("\n"), ""]):
        if not so_far and line.startswith(("#", "!")):
            continue
        if (len(line) - len(line.rstrip("\\"))) % 2:
            so_far += line[:-1]
        elif whole := so_far + line:
            yield whole
            so_far = ""


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROL_CHARACTERS.get(code, code)


def default_properties() -> dict[str, str]:
    """The settings in `$SPARK_CONF_DIR/spark-defaults.conf`, if there is such a file."""
    folder = os.environ.get("SPARK_CONF_DIR")
    path = os.path.join(folder or "", "spark-defaults.conf")
    return read_properties(path) if folder and os.path.exists(path) else {}
