"""Parsers for the values of settings. Each raises ValueError with what it expected."""

import math
import re
from collections.abc import Callable

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30

_BYTES = {"b": 1} | {
    prefix + suffix: 1 << (10 * power)
    for power, prefix in enumerate("kmgtp", start=1)
    for suffix in ("", "b", "ib")
}
_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_QUANTITY = re.compile(r"(\d+(?:\.\d+)?)\s*([a-z]*)")


def _quantity(text: str, units: dict[str, int] | dict[str, float], bare: str) -> float | None:
    match = _QUANTITY.fullmatch(text.lower())
    if match is None or (unit := match[2] or bare) not in units:
        return None
    return float(match[1]) * units[unit]


def size(bare_unit: str = "b", at_least: int = 0) -> Callable[[str], int]:
    """A number of bytes, such as `512m`. A number without a unit is in `bare_unit`."""

    def parse(text: str) -> int:
        amount = _quantity(text, _BYTES, bare_unit)
        if amount is None:
            raise ValueError("a size such as 512m or 4g")
        if amount < at_least:
            raise ValueError(f"a size of at least {format_size(at_least)}")
        return int(amount)

    return parse


def duration(bare_unit: str = "s", at_least_s: float = 0) -> Callable[[str], float]:
    """A time in seconds, such as `500ms`. A number without a unit is in `bare_unit`."""

    def parse(text: str) -> float:
        amount = math.inf if text.lower() == "infinity" else _quantity(text, _SECONDS, bare_unit)
        if amount is None:
            raise ValueError("a time such as 500ms, 30s or 2min")
        if amount < at_least_s:
            raise ValueError(f"a time of at least {at_least_s:g}s")
        return amount

    return parse


def integer(low: int, high: int = 2**31 - 1) -> Callable[[str], int]:
    """A whole number between two bounds."""

    def parse(text: str) -> int:
        if not re.fullmatch(r"[+-]?\d+", text) or not low <= int(text) <= high:
            raise ValueError(f"a whole number from {low} to {high}")
        return int(text)

    return parse


def number(low: float, high: float) -> Callable[[str], float]:
    """A real number between two bounds."""

    def parse(text: str) -> float:
        if not re.fullmatch(r"\d+\.?\d*|\.\d+", text) or not low <= float(text) <= high:
            raise ValueError(f"a number from {low:g} to {high:g}")
        return float(text)

    return parse


def choice(*options: str) -> Callable[[str], str]:
    """One of a few upper-case words, given in any letter case."""

    def parse(text: str) -> str:
        if text.upper() not in options:
            raise ValueError(" or ".join(options).lower())
        return text.upper()

    return parse


def boolean(text: str) -> bool:
    """`true` or `false`, in any letter case."""
    return choice("TRUE", "FALSE")(text) == "TRUE"


def comma_list(text: str) -> list[str]:
    """Items between commas, without the empty ones."""
    return [item.strip() for item in text.split(",") if item.strip()]


def format_size(count: float) -> str:
    """Bytes as a person would say them."""
    for unit, scale in (("GiB", GIB), ("MiB", MIB), ("KiB", KIB)):
        if count >= scale:
            return f"{count / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count:.0f} bytes"
