"""Functions that query XML text with XPath 1.0."""

from ..column import Column, ColumnOrName
from .arguments import call


def xpath(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The texts and attributes at a path, as an array."""
    return call("xpath", xml, path)


def xpath_string(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The text of the first match."""
    return call("xpath_string", xml, path)


def xpath_boolean(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """Whether a path matches, or a condition holds."""
    return call("xpath_boolean", xml, path)


def xpath_short(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The first match as a whole number, or 0."""
    return call("xpath_short", xml, path)


def xpath_int(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The first match as a whole number, or 0."""
    return call("xpath_int", xml, path)


def xpath_long(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The first match as a whole number, or 0."""
    return call("xpath_long", xml, path)


def xpath_float(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The first match as a number, or NaN."""
    return call("xpath_float", xml, path)


def xpath_double(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The first match as a number, or NaN."""
    return call("xpath_double", xml, path)


def xpath_number(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The first match as a number, or NaN."""
    return call("xpath_number", xml, path)
