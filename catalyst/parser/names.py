"""Column names as the DataFrame API takes them."""

import re

from ..errors import analysis_error

_PART = re.compile(r"`((?:[^`]|``)*)`|[^`.]+")


def split_name(text: str) -> tuple[str, ...]:
    """The parts between the dots. A part in backticks can hold anything."""
    if "." not in text and "`" not in text:
        return (text,)
    parts, position = [], 0
    while found := _PART.match(text, position):
        parts.append(found[0] if found[1] is None else found[1].replace("``", "`"))
        position = found.end() + 1
        if position > len(text):
            return tuple(parts)
        if text[found.end()] != ".":
            break
    raise analysis_error(
        "INVALID_ATTRIBUTE_NAME_SYNTAX",
        f"{text!r} is not a valid name. Put backticks around a part that holds a dot or a "
        "backtick, and double each backtick inside.",
    )
