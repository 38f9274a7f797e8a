"""A CHAR column is padded with spaces, and so is what it is compared with."""

from collections.abc import Sequence

from ..expressions import Attribute, Call, Expr, Literal, Outer
from ..types import STRING

# In a column's metadata, as in Spark: its type, if that has a CHAR or a VARCHAR in it.
DECLARED_TYPE = "__CHAR_VARCHAR_TYPE_STRING"
COMPARISONS = frozenset({"=", "==", "<=>", "<", "<=", ">", ">=", "in", "between"})


def padded(text: Expr, length: int) -> Expr:
    """Text with spaces after it, if it is shorter than some length."""
    if isinstance(text, Literal):
        return text if text.value is None else text.changed(value=text.value.ljust(length))
    sql = f"{{0}} || repeat(' ', {length} - length({{0}}))"
    return Call("padded", (text,), STRING, text.nullable, sql, text=text.text)


def padded_alike(operands: list[Expr]) -> list[Expr]:
    """The operands of a comparison, of one length if they are CHAR columns and literals."""
    declared = [_char_length(operand) for operand in operands]
    if not any(declared):
        return operands
    lengths: Sequence[int | None] = [
        len(operand.value or "")
        if isinstance(operand, Literal) and isinstance(operand.value, str | None)
        else length
        for operand, length in zip(operands, declared, strict=True)
    ]
    if None in lengths:
        return operands
    most = max(filter(None, lengths))
    pairs = zip(operands, lengths, strict=True)
    return [operand if length == most else padded(operand, most) for operand, length in pairs]


def _char_length(operand: Expr) -> int | None:
    column = operand.column if isinstance(operand, Outer) else operand
    if not isinstance(column, Attribute) or not column.metadata or column.type != STRING:
        return None
    declared = column.metadata.get(DECLARED_TYPE, "")
    return int(declared[5:-1]) if declared.startswith("char(") else None
