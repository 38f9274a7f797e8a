"""Rows of texts, drawn as `show` and the console draw them."""

import re
from collections.abc import Sequence

_NARROWEST = 3
_ESCAPES = str.maketrans(dict(zip("\n\r\t\f\b\v\a", [f"\\{c}" for c in "nrtfbva"], strict=True)))
# Wide East Asian characters, and those that Java stores as two.
_WIDE = (
    "[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f"
    "\uff00-\uff60\uffe0-\uffe6\U00010000-\U0010ffff]"
)


def escaped(text: str) -> str:
    """Text with its control characters spelled out, so that it stays on one line."""
    return text.translate(_ESCAPES)


def cell_text(text: str, longest: int) -> str:
    """A value on one line, cut to a length if that is above 0."""
    return _cut(escaped(text), longest)


def table_text(
    names: Sequence[str], rows: list[list[str]], has_more: bool, longest: int, *, vertical: bool
) -> str:
    """Some cells under the names of their columns."""
    titles = list(map(escaped, names))
    if vertical and not rows:
        return "(0 rows)"
    text = _records(titles, rows) if vertical else _grid(titles, rows, right=longest > 0)
    if has_more:
        text += f"only showing top {len(rows)} {'row' if len(rows) == 1 else 'rows'}"
    return text


def _cut(text: str, longest: int) -> str:
    units = text.encode("utf-16-le")
    if not 0 < longest < len(units) // 2:
        return text
    dots = "..." if longest > 3 else ""
    kept = units[: 2 * (longest - len(dots))].decode("utf-16-le", "surrogatepass")
    return kept.encode(errors="replace").decode() + dots


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(re.findall(_WIDE, text))


def _padded(text: str, width: int, *, right: bool = False) -> str:
    gap = " " * (width - _width(text))
    return gap + text if right else text + gap


def _grid(names: list[str], rows: list[list[str]], *, right: bool) -> str:
    widths = [max(_NARROWEST, *map(_width, column)) for column in zip(names, *rows, strict=True)]
    rule = f"+{'+'.join('-' * width for width in widths)}+\n"

    def line(cells: list[str]) -> str:
        pairs = zip(cells, widths, strict=True)
        return f"|{'|'.join(_padded(cell, width, right=right) for cell, width in pairs)}|\n"

    return rule + line(names) + rule + "".join(map(line, rows)) + rule


def _records(names: list[str], rows: list[list[str]]) -> str:
    left = max([_NARROWEST, *map(_width, names)])
    right = max([_NARROWEST, *(_width(cell) for row in rows for cell in row)])
    lines = []
    for number, row in enumerate(rows):
        lines.append(f"-RECORD {number}".ljust(left + right + 5, "-"))
        pairs = zip(names, row, strict=True)
        lines += [f" {_padded(name, left)} | {_padded(cell, right)} " for name, cell in pairs]
    return "\n".join(lines) + "\n"
