"""Reads files in the format of `spark-defaults.conf`."""

import os
import re

from ..errors import PySparkValueError

_LINE = re.compile(r"([^\s=:]+)\s*[=:\s]\s*(.*)")


def read_properties(path: str) -> dict[str, str]:
    """Each line is a key and a value, with white space, `=` or `:` between them."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except (OSError, UnicodeDecodeError) as error:
        raise PySparkValueError(f"Cannot read {path} as UTF-8 settings: {error}") from None
    values = {}
    for line in map(str.strip, re.sub(r"\\\n[ \t]*", "", text).split("\n")):
        if line and not line.startswith(("#", "!")):
            match = _LINE.fullmatch(line + " ")
            if match is None or not match[1].isprintable():
                raise PySparkValueError(f"{path}: {line!r} is not a key followed by a value.")
            values[match[1]] = match[2].strip()
    return values


def default_properties() -> dict[str, str]:
    """The settings in `$SPARK_CONF_DIR/spark-defaults.conf`, if there is such a file."""
    folder = os.environ.get("SPARK_CONF_DIR")
    path = os.path.join(folder or "", "spark-defaults.conf")
    return read_properties(path) if folder and os.path.exists(path) else {}
