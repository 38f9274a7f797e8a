"""What the reader and the writer share."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from ...catalyst.sources.providers import Provider, find_provider
from ...catalyst.zones import canonical_zone
from ...configs.sql_table import DEFAULT_FORMAT
from ..conf import setting_text
from ..refusals import refused, value_error, wrong_type

if TYPE_CHECKING:
    from ..session import SparkSession

Path = str | os.PathLike[str]
Flag = bool | str | None
Number = int | float | str | None


def named_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The options among the `locals()` of a method that has a parameter for each."""
    return {
        name: value for name, value in arguments.items() if name not in ("self", "path", "paths")
    }


class FormatAndOptions:
    """The names of options are kept in lower case."""

    def __init__(self, session: SparkSession) -> None:
        self._session = session
        self._format: str | None = None
        self._options: dict[str, str] = {}

    def format(self, source: str) -> Self:
        """Choose the format, such as parquet, csv or jdbc."""
        self._format = source
        return self

    def option(self, key: str, value: Any) -> Self:
        """Set an option of the format. None leaves it unset."""
        if value is not None:
            name, text = key.lower(), setting_text(value)
            self._options[name] = canonical_zone(text) if name == "timezone" else text
        return self

    def options(self, **options: Any) -> Self:
        """Set several options."""
        for key, value in options.items():
            self.option(key, value)
        return self

    def _provider(self) -> Provider:
        name = self._format or self._session._context().settings[DEFAULT_FORMAT]
        return find_provider(name, self._session._engine.providers)

    def _paths_and_options(self, paths: Sequence[Path]) -> tuple[list[str], dict[str, str]]:
        """The paths, which the option `path` may give, and the other options."""
        for path in paths:
            if not isinstance(path, str | os.PathLike):
                raise wrong_type("path", "a str, a Path or a list of them", path)
        options = dict(self._options)
        named = options.pop("path", None)
        if named and paths:
            message = "Give the path either as an argument or as the option `path`."
            raise value_error("INVALID_PATH", message)
        return [named] if named else [os.fspath(path) for path in paths], options

    xml = refused("xml", "XML files")
