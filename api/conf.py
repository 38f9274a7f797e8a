"""An application's settings, before it starts."""

from collections.abc import Iterable
from typing import overload

from ..configs import table
from ..configs.properties import default_properties
from ..configs.settings import redact
from ..errors import PySparkRuntimeError

# What `minispark-submit` and `SparkContext.setSystemProperty` have set.
system_properties: dict[str, str] = {}


class SparkConf:
    """Keys and values as text. They are checked when a SparkContext is made from them."""

    def __init__(self, loadDefaults: bool = True) -> None:
        self._values: dict[str, str] = {}
        if loadDefaults:
            given = {k: v for k, v in system_properties.items() if k.startswith("spark.")}
            self._values = default_properties() | given

    def set(self, key: str, value: str) -> "SparkConf":
        """Set a value."""
        self._values[key] = str(value)
        return self

    def setIfMissing(self, key: str, value: str) -> "SparkConf":
        """Set a value unless the key has one."""
        return self if self.contains(key) else self.set(key, value)

    def setAll(self, pairs: Iterable[tuple[str, str]]) -> "SparkConf":
        """Set several values."""
        for key, value in pairs:
            self.set(key, value)
        return self

    def setMaster(self, value: str) -> "SparkConf":
        """Set where the application runs."""
        return self.set(table.MASTER.name, value)

    def setAppName(self, value: str) -> "SparkConf":
        """Set the application's name."""
        return self.set(table.APP_NAME.name, value)

    def setSparkHome(self, value: str) -> "SparkConf":
        """Set `spark.home`, which minispark has no use for."""
        return self.set("spark.home", value)

    def setExecutorEnv(
        self,
        key: str | None = None,
        value: str | None = None,
        pairs: list[tuple[str, str]] | None = None,
    ) -> "SparkConf":
        """Set one environment variable of executors, or several."""
        if (key is None) == (pairs is None):
            raise PySparkRuntimeError("setExecutorEnv() takes either a key and a value, or pairs.")
        given = [(key, value)] if pairs is None else pairs
        return self.setAll(
            (f"{table.EXECUTOR_ENV_PREFIX}{name}", str(text)) for name, text in given
        )

    @overload
    def get(self, key: str, defaultValue: None = None) -> str | None: ...

    @overload
    def get(self, key: str, defaultValue: str) -> str: ...

    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        """The value that was set, or `defaultValue`."""
        return self._values.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        """Every key that was set, with its value."""
        return list(self._values.items())

    def contains(self, key: str) -> bool:
        """Whether a key was set."""
        return key in self._values

    def toDebugString(self) -> str:
        """A `key=value` line for each setting, with secrets hidden."""
        return "\n".join(
            f"{key}={redact(key, value)}" for key, value in sorted(self._values.items())
        )
