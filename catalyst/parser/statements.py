"""The entry points of the SQL parser. sqlglot is loaded when the first of them is called."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from ..depth import deep_recursion
from ..errors import ParseException, unsupported
from ..syntax import Query, Term

if TYPE_CHECKING:
    from ..statements import Statement
    from .commands import CommandRules

T = TypeVar("T")
Parameters = Sequence[Term] | Mapping[str, Term] | None

# The value of a setting is free text, which need not be made of SQL's tokens.
_SETTING = re.compile(
    r"(?:\s|--[^\n]*\n|/\*.*?\*/)*+(SET|RESET)\b(?!\s+(?:TIME\s+ZONE\b|CATALOG\s+[^=\s]))(.*)",
    re.I | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"(?:`([^`]+)`|([\w.:]+))\s*(?:=\s*(?:`([^`]*)`|(.*)))?", re.DOTALL)
_VARIABLE = re.compile(r"\$\{(?:(\w+?):)?(\S+?)\}")
_SETTING_PREFIXES = (None, "spark", "sparkconf", "hivevar", "hiveconf")


def with_variables(text: str, setting: Callable[[str], str | None]) -> str:
    """Spark's substitution of `${key}` by a setting, or by nothing, and of `${env:NAME}`."""

    def value(found: re.Match[str]) -> str:
        if found[1] == "env":
            return os.environ.get(found[2], found[0])
        if found[1] == "system":
            raise unsupported(f"the Java property {found[0]}")
        return (setting(found[2]) or "") if found[1] in _SETTING_PREFIXES else found[0]

    return _VARIABLE.sub(value, text)


def parse_statement(text: str, parameters: Parameters = None) -> "Statement":
    """A query or a command. `parameters` is a list for `?`, or a dict for `:name`."""
    if setting := _SETTING.match(text):
        return _setting(setting[1].upper() == "RESET", setting[2].strip().rstrip("; \t\n"))
    return _parse(text, lambda rules: rules.statement(), parameters)


def parse_query(text: str) -> Query:
    """A query that has no parameters."""
    return _parse(text, lambda rules: rules.query())


def parse_expression(text: str) -> Term:
    """An expression, perhaps with an alias."""
    if variable := _VARIABLE.search(text):
        raise unsupported(f"variables such as {variable[0]} outside `spark.sql`")
    return _parse(text, lambda rules: rules.named_term())


def parse_string(text: str) -> str:
    """The value of a string in quotes."""
    return _parse(text, lambda rules: rules.string())


def _parse(text: str, rule: "Callable[[CommandRules], T]", parameters: Parameters = None) -> T:
    from .commands import CommandRules

    rules = CommandRules(text, parameters)
    try:
        with deep_recursion():
            result = rule(rules)
    except ParseException as error:
        if error.place:
            raise
        # The value of a literal is wrong, and that has just been passed.
        raise rules.error(error.condition, error.message, rules.last_start) from None
    while rules.accept(";"):
        pass
    rules.expect_end()
    rules.check_windows()
    return result


def _setting(reset: bool, text: str) -> "Statement":
    from ..statements import ResetSetting, SetSetting

    if not text:
        return ResetSetting() if reset else SetSetting()
    found = _ASSIGNMENT.fullmatch(text)
    if not found and re.match(r"-v$|(VAR|VARIABLE|ROLE)\s", text, re.IGNORECASE):
        raise unsupported(f"SET {text.split()[0]}")
    value = found and (found[4] if found[3] is None else found[3])
    if not found or (reset and value is not None):
        condition = "INVALID_RESET_COMMAND_FORMAT" if reset else "INVALID_SET_SYNTAX"
        raise ParseException(condition, "Expected SET key=value, SET key or RESET key.")
    key = found[1] or found[2]
    return ResetSetting(key) if reset else SetSetting(key, value)
