"""XPath 1.0 over XML text. As in Spark, names match whatever their namespace."""

import functools
import math
import re
import threading
from decimal import Decimal
from typing import Any

from ..errors import IllegalArgumentException
from ..expressions import Expr
from ..types import (
    BOOLEAN,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    SHORT,
    STRING,
    ArrayType,
    DataType,
    IntegralType,
)
from .constants import constant_value
from .numeric import bounds
from .python_values import python_call
from .registry import Invocation, function
from .text_calls import text_of

_TYPES: dict[str, DataType] = {
    "xpath": ArrayType(STRING),
    "xpath_string": STRING,
    "xpath_boolean": BOOLEAN,
    "xpath_short": SHORT,
    "xpath_int": INT,
    "xpath_long": LONG,
    "xpath_float": FLOAT,
    "xpath_double": DOUBLE,
    "xpath_number": DOUBLE,
}
_NUMBER = re.compile(r"\s*-?(\d+\.?\d*|\.\d+)\s*", re.ASCII)


def _invalid(message: str) -> IllegalArgumentException:
    return IllegalArgumentException("INVALID_PARAMETER_VALUE.XPATH", message)


class _Query:
    """lxml starts a path at the root element. In a predicate it can start at the document."""

    def __init__(self, path: str) -> None:
        from lxml import etree

        etree.XPath(path)  # It must be an expression by itself.
        extensions = {(None, "keep"): self._keep}
        self._run = etree.XPath(
            f"/self::node()[keep({path}, string({path}), boolean({path}))]", extensions=extensions
        )
        self._parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal")
        self._result: Any = None

    def _keep(self, context: object, *result: Any) -> bool:
        self._result = result
        return False

    def __call__(self, text: str) -> Any:
        from lxml import etree

        root = etree.fromstring(text.encode(), self._parser)
        if "xmlns" in text:
            for element in root.iter("{*}*"):
                element.tag = etree.QName(element).localname
                for name, value in element.items():
                    del element.attrib[name]
                    element.set(etree.QName(name).localname, value)
        self._run(root)
        return self._result


@functools.lru_cache(maxsize=256)
def _query(path: str, thread: int) -> _Query:
    return _Query(path)


def _as_text(result: Any) -> str:
    if isinstance(result, bool):
        return str(result).lower()
    if isinstance(result, float):
        return format(Decimal(repr(result + 0.0)).normalize(), "f")
    return str(getattr(result, "text", result))


def _as_number(result: Any) -> float:
    if isinstance(result, bool | float):
        return float(result)
    text = _as_text(result)
    return float(text) if _NUMBER.fullmatch(text) else math.nan


def _as_whole(number: float, kind: IntegralType) -> int:
    """Java clamps to a long or an int, and then cuts that down to a short."""
    low, high = bounds(LONG if kind == LONG else INT)
    whole = 0 if math.isnan(number) else int(min(max(number, low), high))
    return (whole - bounds(kind)[0]) % (1 << kind.bits) + bounds(kind)[0]


def _found(kind: DataType, path: str | None, text: str | None) -> Any:
    from lxml import etree

    if not text or not path:
        return None
    try:
        result, as_text, is_true = _query(path, threading.get_ident())(text)
    except etree.XPathError as error:
        raise _invalid(f"'{path}' is not a valid XPath: {error}.") from None
    except etree.XMLSyntaxError as error:
        raise _invalid(f"'{text[:200]}' is not valid XML: {error.msg}.") from None
    if isinstance(kind, ArrayType):
        if not isinstance(result, list):
            raise _invalid(f"`xpath` needs a path to nodes, and '{path}' gives a value.")
        # An element has no value of its own.
        return [None if isinstance(getattr(n, "tag", None), str) else _as_text(n) for n in result]
    if kind == BOOLEAN:
        return is_true
    result = result if isinstance(result, bool | float) else as_text
    if kind == STRING:
        return _as_text(result)
    number = _as_number(result)
    return _as_whole(number, kind) if isinstance(kind, IntegralType) else number


@function(*_TYPES)
def xpath(at: Invocation, text: Expr, path: Expr) -> Expr:
    kind, written = _TYPES[at.name], constant_value(text_of(at, path), "The path")
    return python_call(at, _found, [text_of(at, text)], kind, kind, written)
